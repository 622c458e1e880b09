//! A view's own textures.

use super::{
    Output,
    reuse::{reuse, reuse_if_wanted},
};
use crate::{
    Result,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Gpu, RenderSpec, Texture, TextureSpec, Timer, attachment, depth_attachment, shaders::Entry,
    },
};
use wgpu::{TextureFormat, TextureUsages};

/// What the raster pass writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RasterFormat {
    /// One unlit sample a pixel. `shaders/shared/raster_texel.wgsl` has its layout.
    Surface,
    /// Lit colour, with four samples.
    Multisampled,
}

impl RasterFormat {
    pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

    pub fn color(self) -> TextureFormat {
        if self == Self::Surface { TextureFormat::Rgba32Uint } else { TextureFormat::Rgba16Float }
    }

    pub fn samples(self) -> u32 {
        if self == Self::Multisampled { 4 } else { 1 }
    }

    pub fn spec(self, vertex: &'static Entry, fragment: &'static Entry) -> RenderSpec {
        RenderSpec { samples: self.samples(), ..RenderSpec::new(vertex, fragment, &[self.color()]) }
    }
}

/// Where meshes, plain cards and the ground's depth are drawn.
pub struct Raster {
    pub format: RasterFormat,
    pub color: Texture,
    pub depth: Texture,
}

impl Raster {
    fn new(gpu: &Gpu, size: [u32; 2], format: RasterFormat) -> Result<Self> {
        let target = |texels| {
            let spec = TextureSpec::new("view's meshes", size, texels, TextureUsages::RENDER_ATTACHMENT);
            gpu.texture(TextureSpec { samples: format.samples(), ..spec })
        };
        Ok(Self { format, color: target(format.color())?, depth: target(RasterFormat::DEPTH)? })
    }

    pub fn fit(slot: &mut Option<Self>, gpu: &Gpu, size: [u32; 2], format: Option<RasterFormat>) -> Result<()> {
        let suits = |raster: &Self, format| raster.format == format && raster.depth.spec.size == size;
        reuse_if_wanted(slot, format, suits, |format| Self::new(gpu, size, format))
    }

    pub fn pass<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        timer: &mut Timer,
        name: &'static str,
    ) -> wgpu::RenderPass<'e> {
        let colors = [attachment(&self.color.view, true)];
        timer.render_pass(encoder, name, &colors, Some(depth_attachment(&self.depth.view, Some(0.0))))
    }
}

/// What the resolve writes.
pub struct Resolved {
    pub output: Output,
    pub depth: Texture,
    /// Lit colour or albedo.
    pub color: Option<Texture>,
    pub normal: Option<Texture>,
    material: Option<Texture>,
}

impl Resolved {
    fn new(gpu: &Gpu, size: [u32; 2], output: Output) -> Result<Self> {
        let spec = |format| {
            let besides = TextureUsages::COPY_SRC | TextureUsages::RENDER_ATTACHMENT;
            TextureSpec::new("view's frame", size, format, TextureUsages::STORAGE_BINDING | besides)
        };
        let when = |wanted: bool, format| wanted.then(|| gpu.texture(spec(format))).transpose();
        Ok(Self {
            output,
            depth: gpu.texture(TextureSpec { layers: Some(1), ..spec(TextureFormat::Rg32Uint) })?,
            color: when(output != Output::Depth, TextureFormat::Rgba16Float)?,
            normal: when(output == Output::Surface, TextureFormat::Rgba16Float)?,
            material: when(output == Output::Surface, TextureFormat::Rgba32Uint)?,
        })
    }

    /// Keeps what is in `slot` if it suits, so that a host's textures stay the same objects until it resizes.
    pub fn fit<'a>(slot: &'a mut Option<Self>, gpu: &Gpu, size: [u32; 2], output: Output) -> Result<&'a mut Self> {
        reuse(slot, |set| set.output == output && set.depth.spec.size == size, || Self::new(gpu, size, output))
    }

    /// Leaves every pixel uncovered.
    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        for texture in [&self.color, &self.normal, &self.material].into_iter().flatten().chain([&self.depth]) {
            let color_attachments = &[attachment(&texture.view, true)];
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        }
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set(slot::RESOLVED_DEPTH, &self.depth);
        for (name, texture) in [
            (slot::RESOLVED_COLOR, &self.color),
            (slot::RESOLVED_NORMAL, &self.normal),
            (slot::RESOLVED_MATERIAL, &self.material),
        ] {
            texture.iter().for_each(|texture| _ = bindings.set(name, texture));
        }
    }
}

pub const MATERIAL_FORMATS: [TextureFormat; 5] = [
    TextureFormat::Rgba8Unorm,
    TextureFormat::Rgba16Float,
    TextureFormat::R8Unorm,
    TextureFormat::Rg16Float,
    TextureFormat::Rgba16Float,
];

/// The textures of a layer that the resolve does not write itself.
pub struct LayerTextures {
    pub output: Output,
    pub depth: Texture,
    /// Material, emission, translucency, edge and sway, for a surface.
    pub materials: Vec<Texture>,
}

impl LayerTextures {
    pub fn new(gpu: &Gpu, size: [u32; 2], output: Output) -> Result<Self> {
        let formats = MATERIAL_FORMATS.into_iter().filter(|_| output == Output::Surface);
        let materials = formats.map(|format| drawable(gpu, size, format)).collect::<Result<_>>()?;
        Ok(Self { output, materials, depth: drawable(gpu, size, RasterFormat::DEPTH)? })
    }
}

pub fn drawable(gpu: &Gpu, size: [u32; 2], format: TextureFormat) -> Result<Texture> {
    gpu.texture(TextureSpec::new(
        "view's layer",
        size,
        format,
        TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
    ))
}
