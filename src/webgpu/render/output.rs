//! The ways to draw a frame: into a canvas or a host's target, as a layer of textures, or as a picture.

use super::{FrameInput, GpuScene, Output, Pipeline, Renderer, Settings, Target, graph::Graph, plan::Planner};
use crate::{
    Result,
    scene::{Camera, Environment, Lens},
    webgpu::{
        caches::history::FrameHistory,
        device::{
            Texture, TextureSpec,
            shaders::{Frame, present::DITHER_PHASES, slot},
        },
        passes::present::{self, Destination},
    },
};
use wgpu::{TextureFormat, TextureUsages};

/// Where one frame goes.
pub(in crate::webgpu) struct Presentation<'a> {
    pub destination: Destination,
    /// Empty for a layer, which goes to the view's own textures.
    pub outputs: &'a [&'a wgpu::Texture],
    /// The frame's top left corner in them.
    pub origin: [u32; 2],
}

impl Renderer {
    /// Draws a frame and submits it. `adjust` may change the view's uniform.
    pub(in crate::webgpu) fn draw(
        &mut self,
        scene: &GpuScene,
        input: &FrameInput,
        lens: Lens,
        to: Presentation,
        adjust: impl Fn(&mut Frame),
    ) -> Result<()> {
        // If this frame fails, the next has nothing to build on.
        let config = self.configure(scene, input, &lens, to.destination).inspect_err(|_| self.last = None)?;
        let (last, last_uniform) = self.last.take().unzip();
        let casters = last.as_ref().map(|last| last.state.casters);
        let history =
            FrameHistory::new(scene, input, lens.resized(config.size), last, std::mem::take(&mut self.repeat));
        if casters != Some(history.state.casters) {
            (self.cascades, self.depth_map) = Default::default();
        }
        self.timer.start_frame();
        self.plain_instances = config.plain.then_some(input.instances.len() as u32);

        let mut planner = Planner { scene, input, config, history: &history, graph: config.new_graph() };
        let uniform =
            Frame { target_origin: to.origin.map(|pixel| pixel as f32), ..planner.plan(self, last_uniform, adjust) };
        let mut graph = planner.graph;
        if !graph.uniforms.is_empty() {
            self.scratch.iter().for_each(|lease| lease.mark_written());
        }
        let is_current = !self.layer.is_empty() && history.is_settled() && graph.uniforms.is_empty();
        if !is_current {
            graph.set_uniform(uniform);
            present::add(&mut graph, &config, to.origin);
            let layer: Vec<_> = self.layer.iter().map(|texture| wgpu::Texture::clone(texture)).collect();
            self.execute(scene, graph, &layer.iter().chain(to.outputs.iter().copied()).collect::<Vec<_>>())?;
        }
        self.last = Some((history, uniform));
        Ok(())
    }

    pub fn render(&mut self, scene: &GpuScene, input: &FrameInput, camera: &Camera, target: Target) -> Result<()> {
        let ([x, y, width, height], _) = target.check()?;
        let outputs: Vec<_> = [target.color, target.depth].into_iter().flatten().collect();
        let to = Presentation { destination: Destination::of(&target, camera)?, outputs: &outputs, origin: [x, y] };
        self.draw(scene, input, Lens::new(camera, [width, height]), to, |_| {})
    }

    /// Returns the view's own textures, as `layer_formats` lists them. They stay the same objects until the size changes.
    pub fn render_layer(
        &mut self,
        scene: &GpuScene,
        input: &FrameInput,
        camera: &Camera,
        size: [u32; 2],
        output: Output,
    ) -> Result<Vec<wgpu::Texture>> {
        let input = FrameInput { environment: &Environment { show_sky: false, ..*input.environment }, ..*input };
        let to = Presentation { destination: Destination::Layer(output), outputs: &[], origin: [0; 2] };
        self.draw(scene, &input, Lens::new(camera, size), to, |_| {})?;
        Ok(self.layer.iter().map(|texture| wgpu::Texture::clone(texture)).collect())
    }

    /// A frame that owes nothing to earlier ones, in a new texture with straight alpha: `rgba8unorm` as a user sees it,
    /// or `rgba16float` light. The plain pipeline's is the mean of its dithered frames.
    pub fn picture(
        &mut self,
        scene: &GpuScene,
        input: &FrameInput,
        camera: &Camera,
        size: [u32; 2],
        format: TextureFormat,
    ) -> Result<Texture> {
        let (input, lens) = (
            FrameInput { settings: Settings { temporal: false, ..input.settings }, ..*input },
            Lens::new(camera, size),
        );
        let is_dithered = input.settings.pipeline == Pipeline::Plain && input.settings.antialias;
        let destination = if is_dithered { Destination::Accumulator } else { Destination::Picture(format) };
        // This checks the size, before any texture of that size is made.
        self.last = None;
        self.configure(scene, &input, &lens, destination)?;
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let picture = self.gpu.texture(TextureSpec::new("picture", size, format, usage))?;
        if !is_dithered {
            self.draw(scene, &input, lens, Presentation { destination, outputs: &[&picture], origin: [0; 2] }, |_| {})?;
            return Ok(picture);
        }
        let sum = self.gpu.texture(TextureSpec::new("picture", size, TextureFormat::Rgba16Float, usage))?;
        for phase in 0..DITHER_PHASES {
            let to = Presentation { destination, outputs: &[&sum], origin: [0; 2] };
            self.last.iter_mut().for_each(|(history, _)| history.unsettle());
            self.draw(scene, &input, lens, to, |uniform| uniform.dither_phase = phase)?;
        }
        let mut graph = Graph::default();
        self.last.iter().for_each(|&(_, uniform)| graph.set_uniform(uniform));
        present::add_accumulated(&mut graph, size, format);
        self.bindings.set(slot::ACCUMULATED, &sum);
        self.execute(scene, graph, &[&picture])?;
        Ok(picture)
    }
}
