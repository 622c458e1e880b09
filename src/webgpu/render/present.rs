//! The ways a frame leaves a view: into a canvas or a host's target, as a layer of textures, or as a picture.

use super::{
    Output, Pipeline, Renderer, Scene, Shot, Target,
    destination::{
        blended, canvas_spec, conventions, layer_color_spec, layer_depth_spec, layer_material_spec, spec, target_specs,
    },
    frame::Prepared,
    textures::{LayerTextures, drawable},
};
use crate::{
    Result,
    scene::{Camera, Environment},
    webgpu::device::shaders::slot,
    webgpu::device::{
        RenderSpec, Texture, attachment, depth_attachment,
        shaders::{plain::DITHER_PHASES, present},
    },
};
use wgpu::{BlendState, TextureFormat};

/// A frame for a host to composite or light. All are single-sampled and linear, with straight alpha that is coverage.
#[derive(Clone, Debug)]
pub struct Layer {
    /// `depth32float`, in the camera's own convention. It holds the far value where nothing was drawn.
    pub depth: wgpu::Texture,
    pub color: Option<wgpu::Texture>,
    pub albedo: Option<wgpu::Texture>,
    /// In world space. It is shorter than 1 where the normals under a pixel disagree.
    pub normal: Option<wgpu::Texture>,
    /// Roughness, metalness and ambient occlusion.
    pub material: Option<wgpu::Texture>,
    pub emission: Option<wgpu::Texture>,
    /// In its one channel, the share of light that also shows on the far side.
    pub translucency: Option<wgpu::Texture>,
    /// On a mesh's edge, x and y point to the neighbour whose surface covers part of the pixel, and are as long as that part.
    pub edge: Option<wgpu::Texture>,
    /// How far the wind has carried the surface since the view's last frame, in world space.
    pub sway: Option<wgpu::Texture>,
}

fn first_level(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() })
}

impl Renderer {
    /// Packs the frame's bytes in a compute pass and copies them, which is quicker than drawing them.
    fn render_by_copy(
        &mut self,
        scene: &Scene,
        frame: &Prepared,
        color: &wgpu::Texture,
        [x, y]: [u32; 2],
    ) -> Result<()> {
        let [width, height] = frame.moment.lens.size;
        let row_bytes = 4 * width.next_multiple_of(64);
        let mut encoder = self.encode(scene, frame);

        let mut pass = self.timer.compute_pass(&mut encoder, "present");
        self.bindings.compute(&mut pass, canvas_spec(color.format())).dispatch_workgroups(
            width.div_ceil(64),
            height.div_ceil(4),
            1,
        );
        drop(pass);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes), ..Default::default() };
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer: self.bindings.buffer(slot::FRAME_BYTES).unwrap(), layout },
            wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..color.as_image_copy() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
        self.gpu.submit(encoder);
        self.gpu.check_pipelines()
    }

    pub fn render(&mut self, scene: &Scene, shot: &Shot, camera: &Camera, target: Target) -> Result<()> {
        let ([x, y, width, height], samples) = target.check()?;

        let mut frame = self.prepare(scene, shot, camera, [width, height], target.output())?;
        frame.adjust(|block| block.target_origin = [x as f32, y as f32]);
        if let Some(color) = target.copyable([width, height]) {
            return self.render_by_copy(scene, &frame, color, [x, y]);
        }
        let mut encoder = self.encode(scene, &frame);

        let depth = target.depth.map(|depth| (depth.format(), frame.moment.lens.reversed_depth()));
        let draws = target_specs(target.color.map(wgpu::Texture::format), depth, samples);
        let (color, depth) = (target.color.map(first_level), target.depth.map(first_level));
        let replaces_all = depth.is_none() && target.viewport.is_none();
        let colors: Vec<_> = color.iter().map(|view| attachment(view, replaces_all)).collect();
        let mut pass = self.timer.render_pass(
            &mut encoder,
            "present",
            &colors,
            depth.as_ref().map(|view| depth_attachment(view, None)),
        );
        pass.set_viewport(x as f32, y as f32, width as f32, height as f32, 0.0, 1.0);
        pass.set_scissor_rect(x, y, width, height);
        draws.into_iter().for_each(|spec| self.bindings.render(&mut pass, spec).draw(0..3, 0..1));
        drop(pass);
        self.gpu.submit(encoder);
        self.gpu.check_pipelines()
    }

    /// The textures stay the same objects until the size changes.
    pub fn render_layer(
        &mut self,
        scene: &Scene,
        shot: &Shot,
        camera: &Camera,
        size: [u32; 2],
        output: Output,
    ) -> Result<Layer> {
        let shot = Shot { environment: &Environment { show_sky: false, ..*shot.environment }, ..*shot };
        let frame = self.prepare(scene, &shot, camera, size, output)?;
        let kept = self.layer.take().filter(|layer| layer.output == output && layer.depth.spec.size == size);
        let layer = kept.map_or_else(|| LayerTextures::new(&self.gpu, size, output), Ok)?;
        let mut encoder = self.encode(scene, &frame);
        // The host's texture is the same one whether or not there are meshes to smooth.
        if let Some(color) = self.temporal.as_ref().and(self.resolved.as_ref()).and_then(|set| set.color.as_ref()) {
            let pass = &mut self.timer.render_pass(&mut encoder, "present", &[attachment(&color.view, true)], None);
            self.bindings.render(pass, layer_color_spec()).draw(0..3, 0..1);
        }

        let far = if frame.moment.lens.reversed_depth() { 0.0 } else { 1.0 };
        let mut pass =
            self.timer.render_pass(&mut encoder, "present", &[], Some(depth_attachment(&layer.depth.view, Some(far))));
        self.bindings.render(&mut pass, layer_depth_spec(output)).draw(0..3, 0..1);
        drop(pass);
        if output == Output::Surface {
            let colors: Vec<_> = layer.materials.iter().map(|texture| attachment(&texture.view, true)).collect();
            let pass = &mut self.timer.render_pass(&mut encoder, "present", &colors, None);
            self.bindings.render(pass, layer_material_spec()).draw(0..3, 0..1);
        }
        self.gpu.submit(encoder);

        let raw = |texture: Option<&Texture>| texture.map(|texture| (**texture).clone());
        let resolved = self.resolved.as_ref();
        let first = raw(resolved.and_then(|set| set.color.as_ref()));
        let layer = self.layer.insert(layer);
        self.gpu.check_pipelines()?;
        Ok(Layer {
            depth: (*layer.depth).clone(),
            color: first.clone().filter(|_| output == Output::Color),
            albedo: first.filter(|_| output == Output::Surface),
            normal: raw(resolved.and_then(|set| set.normal.as_ref())),
            material: raw(layer.materials.first()),
            emission: raw(layer.materials.get(1)),
            translucency: raw(layer.materials.get(2)),
            edge: raw(layer.materials.get(3)),
            sway: raw(layer.materials.get(4)),
        })
    }

    fn draw_to(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        target: &Texture,
        spec: RenderSpec,
        clear: bool,
        weight: f64,
    ) {
        let mut pass = self.timer.render_pass(&mut encoder, "present", &[attachment(&target.view, clear)], None);
        pass.set_blend_constant(wgpu::Color { r: weight, g: weight, b: weight, a: weight });
        self.bindings.render(&mut pass, spec).draw(0..3, 0..1);
        drop(pass);
        self.gpu.submit(encoder);
    }

    /// The mean of the plain pipeline's dithered frames, premultiplied and linear.
    fn settle_plain(&mut self, scene: &Scene, frame: &mut Prepared) -> Result<Texture> {
        let sum = drawable(&self.gpu, frame.moment.lens.size, TextureFormat::Rgba16Float)?;
        let share = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::Constant,
            dst_factor: wgpu::BlendFactor::One,
            ..Default::default()
        };
        let add = blended(
            spec(&present::COLOR_FRAGMENT, &[sum.format()], &conventions(sum.format())),
            BlendState { color: share, alpha: share },
        );
        for phase in 0..DITHER_PHASES {
            frame.adjust(|block| block.dither_phase = phase);
            let encoder = self.encode(scene, frame);
            self.draw_to(encoder, &sum, add.clone(), phase == 0, 1.0 / f64::from(DITHER_PHASES));
        }
        Ok(sum)
    }

    /// The settled frame in a new texture, with straight alpha: `rgba8unorm` as a user sees it, or `rgba16float` light.
    pub fn picture(
        &mut self,
        scene: &Scene,
        shot: &Shot,
        camera: &Camera,
        size: [u32; 2],
        format: TextureFormat,
    ) -> Result<Texture> {
        let mut frame = self.prepare(scene, &shot.alone(), camera, size, Output::Color)?;
        let picture = drawable(&self.gpu, size, format)?;
        let dithered = shot.settings.pipeline == Pipeline::Plain && shot.settings.antialias;
        let sum = dithered.then(|| self.settle_plain(scene, &mut frame)).transpose()?;
        let encoder = match &sum {
            Some(sum) => {
                self.bindings.set(slot::SHOWN_COLOR, sum);
                self.gpu.encoder()
            }
            None => self.encode(scene, &frame),
        };
        let [display, encode] = conventions(format);
        let constants = [display, encode, ("PREMULTIPLY", 0), ("SUMMED", dithered.into())];
        self.draw_to(encoder, &picture, spec(&present::COLOR_FRAGMENT, &[format], &constants), true, 1.0);
        Ok(picture)
    }
}
