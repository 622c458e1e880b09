//! A model's images as textures, with mips that keep their colour and their coverage.

use crate::{
    Result, Task,
    model::Image,
    rules::ImageUsage,
    webgpu::device::shaders::slot,
    webgpu::device::{Bindings, Gpu, PipelineSpec, RenderSpec, Texture, TextureSpec, attachment, shaders::textures},
};
use std::{borrow::Cow, rc::Rc, sync::Arc};
use wgpu::{TextureFormat, TextureUsages};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Models share equal images up to this many texels. A larger one is hashed only if the things of a pack share it.
const LARGEST_SHARED: u32 = 1 << 18;

impl ImageUsage {
    fn format(self) -> TextureFormat {
        if self == Self::Data { TextureFormat::Rgba8Unorm } else { TextureFormat::Rgba8UnormSrgb }
    }

    /// The pipeline that draws a mip, unless that is simply the image.
    fn spec(self, level: u32) -> Option<RenderSpec> {
        let entry = match (self, level) {
            (Self::Blend, 0) => &textures::PREMULTIPLY,
            (Self::Mask(_), 0) => &textures::CENTER_CUTOFF,
            (_, 0) => return None,
            (Self::Mask(_), 1) => &textures::MEASURE_MASK,
            _ => &textures::HALVE,
        };
        Some(RenderSpec::new(&textures::TEXEL_VERTEX, entry, &[self.format()]))
    }

    pub(super) fn pipelines(self, image: &Image) -> impl Iterator<Item = PipelineSpec> + use<> {
        (0..level_count(image).min(3)).filter_map(move |level| Some(self.spec(level)?.into()))
    }
}

fn level_count(image: &Image) -> u32 {
    image.width.max(image.height).ilog2() + 1
}

/// The pipelines that `upload_image` runs.
pub fn image_pipelines() -> Vec<PipelineSpec> {
    ImageUsage::Data.spec(1).into_iter().map(PipelineSpec::from).collect()
}

/// Uploads linear RGBA with all its mips.
pub fn upload_image(gpu: &Gpu, image: &Image) -> Result<Texture> {
    prepare(gpu, image, ImageUsage::Data)
}

/// Uploads opaque sRGB with all its mips.
pub fn upload_color(gpu: &Gpu, image: &Image) -> Result<Texture> {
    prepare(gpu, image, ImageUsage::Color)
}

fn prepare(gpu: &Gpu, image: &Image, usage: ImageUsage) -> Result<Texture> {
    let (format, levels) = (usage.format(), level_count(image));
    let flat = TextureSpec::new("model's texture", [image.width, image.height], format, TextureUsages::COPY_DST);
    let texture = gpu.texture(TextureSpec { levels, usage: flat.usage | TextureUsages::RENDER_ATTACHMENT, ..flat })?;

    let cutoff = if let ImageUsage::Mask(cutoff) = usage { cutoff } else { 0.0 };
    let mut rgba = Cow::from(&image.rgba);
    if usage == ImageUsage::Color && rgba.iter().skip(3).step_by(4).any(|&alpha| alpha != u8::MAX) {
        rgba.to_mut().iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = u8::MAX);
    }
    let original = usage.spec(0).map(|_| gpu.texture(flat)).transpose()?;
    gpu.write_level(original.as_ref().unwrap_or(&texture), 0, &rgba);

    let mask = gpu.buffer_of("cutoff", &[[cutoff; 4]], wgpu::BufferUsages::UNIFORM)?;
    let sampler = gpu.linear_sampler([wgpu::AddressMode::ClampToEdge; 2], wgpu::MipmapFilterMode::Nearest);
    let mut bindings = Bindings::new(gpu);
    bindings.set(slot::MASK, &mask).set(slot::SOURCE_SAMPLER, &sampler);
    let mut encoder = gpu.encoder();
    for (level, spec) in (0..levels).filter_map(|level| Some((level, usage.spec(level)?))) {
        let source = match &original {
            Some(original) if level == 0 => original.view.clone(),
            _ => texture.level_view(level - 1),
        };
        let target = texture.level_view(level);
        let color_attachments = &[attachment(&target, true)];
        let mut pass =
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        bindings.set(slot::SOURCE, source).render(&mut pass, spec).draw(0..3, 0..1);
    }
    gpu.submit(encoder);
    Ok(texture)
}

/// An image, or none for white, and how it is used.
type Key = (Option<usize>, ImageUsage);

/// Prepares each image once for each way that it is used.
pub(super) struct Textures<'a> {
    gpu: &'a Gpu,
    images: &'a [Arc<Image>],
    made: Vec<(Key, Rc<Texture>)>,
}

impl<'a> Textures<'a> {
    pub fn new(gpu: &'a Gpu, images: &'a [Arc<Image>]) -> Self {
        Self { gpu, images, made: Vec::new() }
    }

    /// Without an image, a white texel.
    pub async fn view(
        &mut self,
        image: Option<usize>,
        usage: ImageUsage,
        task: &dyn Task,
    ) -> Result<wgpu::TextureView> {
        let key = (image, if image.is_some() { usage } else { ImageUsage::Data });
        if let Some((_, texture)) = self.made.iter().find(|(made, _)| *made == key) {
            return Ok(texture.view.clone());
        }
        task.yield_if_due().await?;
        let white = Image { width: 1, height: 1, rgba: vec![u8::MAX; 4] };
        let is_of_a_pack = image.is_some_and(|index| Arc::strong_count(&self.images[index]) > 1);
        let image = image.map_or(&white, |index| &self.images[index]);
        let make = || prepare(self.gpu, image, key.1);
        let texture = if is_of_a_pack || image.width * image.height <= LARGEST_SHARED {
            let seed = xxh3_64(format!("{} {:?}", image.width, key.1).as_bytes());
            self.gpu.shared_texture(xxh3_64_with_seed(&image.rgba, seed), make)?
        } else {
            Rc::new(make()?)
        };
        let view = texture.view.clone();
        self.made.push((key, texture));
        Ok(view)
    }

    pub fn finish(self) -> Vec<Rc<Texture>> {
        self.made.into_iter().map(|(_, texture)| texture).collect()
    }
}
