//! A view's frame, in order. With nothing edited or resized it costs one buffer write and a fixed list of commands.

use super::{
    Output, Pipeline, Scene, Shot,
    cull::cull,
    lists::{ListSpec, Lists},
    merge::merge,
    meshes::{MeshBundles, MeshStyle},
    plain,
    present::LayerTextures,
    resolve::resolve,
    reuse::reuse_if_wanted,
    shadows::Shadows,
    sort::sort,
    splat::{cell_words, splat},
    temporal::Temporal,
    textures::{Raster, RasterFormat, Resolved},
    uniform::{STRIDE, allow_meshes, frame_block},
};
use crate::{
    Error, Result,
    gpu::{
        Bindings, Buffer, Gpu, PassTime, Resource, Timer,
        shaders::{Frame, meshes::CASCADES},
    },
    world::{CHUNK_SIZE, Camera, Lens, SkyKind},
};
use serde::Serialize;
use std::future::Future;

/// WebGPU's default limit on a texture's side.
const LARGEST_FRAME: u32 = 8192;

/// How many instances a frame drew in each class. One that is cross-fading counts twice, and splats
/// are counted by whole chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Drawn {
    pub meshes: u32,
    pub cards: u32,
    pub splats: u32,
}

pub(super) fn block_resource(uniform: &Buffer, index: u32) -> Resource {
    Resource::Buffer(
        (**uniform).clone(),
        u64::from(index) * STRIDE as u64,
        wgpu::BufferSize::new(size_of::<Frame>() as u64),
    )
}

/// What one camera needs to draw a scene: its own textures, lists and shadows.
pub struct Renderer {
    pub(super) gpu: Gpu,
    pub(super) bindings: Bindings,
    pub(super) timer: Timer,
    uniform: Buffer,
    pub(super) lists: Option<Lists>,
    raster: Option<Raster>,
    pub(super) resolved: Option<Resolved>,
    pub(super) layer: Option<LayerTextures>,
    pub(super) frame_bytes: Option<Buffer>,
    shadows: Option<Shadows>,
    temporal: Option<Temporal>,
    bundles: Option<MeshBundles>,
    /// The cards of the last frame, if the plain pipeline drew it.
    plain_cards: Option<u32>,
}

/// A frame whose resources are ready.
pub(super) struct Prepared {
    pub lens: Lens,
    pub block: Frame,
    output: Output,
    cascade_blocks: Vec<Frame>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            bindings: Bindings::new(gpu),
            timer: Timer::new(gpu),
            uniform: gpu.array::<[u8; STRIDE]>("view's uniform", 1 + CASCADES, wgpu::BufferUsages::UNIFORM)?,
            lists: None,
            raster: None,
            resolved: None,
            layer: None,
            frame_bytes: None,
            shadows: None,
            temporal: None,
            bundles: None,
            plain_cards: None,
        })
    }

    /// Does all that can fail. It allocates only when the scene, the settings or the size have changed.
    pub(super) fn prepare(
        &mut self,
        scene: &Scene,
        shot: &Shot,
        camera: &Camera,
        size: [u32; 2],
        output: Output,
    ) -> Result<Prepared> {
        if !size.iter().all(|side| (1..=LARGEST_FRAME).contains(side)) {
            return Err(Error::argument("width", format_args!("and `height` must be from 1 to {LARGEST_FRAME}")));
        }
        let mut shot = *shot;
        if output != Output::Color {
            shot.settings.pipeline = Pipeline::Tuned;
        }
        let (gpu, bindings, lens) = (&self.gpu, &mut self.bindings, Lens::new(camera, size));
        let assets = (scene.assets().len() as u32).next_multiple_of(64);
        let lists = Lists::fit(
            &mut self.lists,
            gpu,
            ListSpec { size, chunks: scene.store.capacity(), assets, cell_words: cell_words(output) },
        )?;
        let mut block = frame_block(scene, &shot, &lens, &lists.spec);
        if output != Output::Depth {
            allow_meshes(&mut block, scene, &shot);
            block.outline = (shot.instances.selected_count() > 0).into();
            block.show_sky = (shot.environment.show_sky && shot.environment.sky != SkyKind::None).into();
        }

        let plain = shot.settings.pipeline == Pipeline::Plain;
        self.plain_cards = plain.then_some(shot.instances.len() as u32);
        let temporal = shot.settings.antialias && shot.settings.temporal && !plain;
        let format = match output {
            _ if !plain && scene.mesh_lists.draw_count == 0 && scene.ground.is_none() => None,
            Output::Color if shot.settings.antialias && !temporal => Some(RasterFormat::Multisampled),
            Output::Color => Some(RasterFormat::Color),
            Output::Surface => Some(RasterFormat::Surface),
            Output::Depth => None,
        };
        Raster::fit(&mut self.raster, gpu, size, format)?;
        Raster::bind(self.raster.as_ref(), scene, bindings);
        let resolved = Resolved::fit(&mut self.resolved, gpu, size, output)?;
        resolved.bind(bindings);
        Temporal::fit(&mut self.temporal, gpu, (temporal && format == Some(RasterFormat::Color)).then_some(size))?;
        self.temporal.iter_mut().for_each(|temporal| temporal.advance(&lens, &mut block, bindings));
        let shown = self.temporal.as_ref().map(|temporal| &temporal.settled).or(resolved.color.as_ref());
        bindings.set("shown_color", shown.unwrap_or(&scene.blank_color));
        scene.bind(bindings);
        lists.bind(bindings);
        bindings.set("frame", block_resource(&self.uniform, 0));

        let shadowed = shot.environment.shadows && output == Output::Color;
        reuse_if_wanted(&mut self.shadows, shadowed.then_some(()), |_, ()| true, |()| Shadows::new(gpu))?;
        let cascade_blocks = match &mut self.shadows {
            Some(shadows) => shadows.prepare(scene, &shot, &lens, &self.uniform, &mut block)?,
            None => Vec::new(),
        };
        bindings
            .set("shadow_cascades", self.shadows.as_ref().map_or(&scene.blank_cascades, |shadows| &shadows.texture));

        let cull = !shot.mirrored && !lens.mirrored;
        let style = format.filter(|_| scene.mesh_lists.draw_count > 0).map(|format| MeshStyle { format, cull });
        let kept = self
            .bundles
            .take()
            .filter(|bundles| Some(bundles.made_for) == style.map(|style| (style, bindings.revision())));
        self.bundles = kept.or_else(|| style.map(|style| MeshBundles::new(scene, bindings, style)));
        Ok(Prepared { lens, block, output, cascade_blocks })
    }

    /// Everything before the pixels are finished: the uniform write, shadows, culling, and the raster passes.
    pub(super) fn encode_visibility(&mut self, scene: &Scene, frame: &Prepared) -> wgpu::CommandEncoder {
        let mut bytes = vec![0; STRIDE * (1 + frame.cascade_blocks.len())];
        for (slot, block) in bytes.chunks_mut(STRIDE).zip([&frame.block].into_iter().chain(&frame.cascade_blocks)) {
            slot[..size_of::<Frame>()].copy_from_slice(bytemuck::bytes_of(block));
        }
        self.gpu.queue.write_buffer(&self.uniform, 0, &bytes);

        let (mut encoder, timer, bindings) = (self.gpu.encoder(), &mut self.timer, &mut self.bindings);
        timer.start_frame();
        if let Some(ground) = &scene.ground {
            ground.update_map(&mut encoder, timer, bindings);
        }
        if let Some(shadows) = &mut self.shadows {
            shadows.draw(&mut encoder, timer);
        }
        if let Some(lists) = self.lists.as_ref().filter(|_| frame.block.impostors != 0 || self.bundles.is_some()) {
            lists.clear(&mut encoder);
            let mut pass = timer.compute_pass(&mut encoder, "cull");
            cull(&mut pass, bindings, lists);
            if self.bundles.is_some() {
                scene.mesh_lists.count_draws(&mut pass, bindings);
            }
            drop(pass);
            sort(&mut timer.compute_pass(&mut encoder, "sort"), bindings, lists);
        }
        if let Some(raster) = &self.raster {
            let mut pass =
                raster.pass(&mut encoder, timer, if self.plain_cards.is_some() { "plain" } else { "raster" });
            if let Some(ground) = &scene.ground {
                ground.draw(&mut pass, bindings, raster.format);
            }
            if self.plain_cards.is_some() {
                plain::draw(&mut pass, bindings, raster.format, frame.block.chunk_count * CHUNK_SIZE);
            }
            pass.execute_bundles(self.bundles.iter().flat_map(|bundles| &bundles.steps));
        }
        encoder
    }

    /// The whole frame, as far as the view's own textures.
    pub(super) fn encode(&mut self, scene: &Scene, frame: &Prepared) -> wgpu::CommandEncoder {
        let mut encoder = self.encode_visibility(scene, frame);
        let multisampled = self.raster.as_ref().is_some_and(|raster| raster.format == RasterFormat::Multisampled);
        if let Some(lists) = self.lists.as_ref().filter(|_| frame.block.impostors != 0) {
            merge(&mut self.timer.compute_pass(&mut encoder, "merge"), &mut self.bindings, lists, multisampled);
            splat(
                &mut self.timer.compute_pass(&mut encoder, "splat"),
                &mut self.bindings,
                lists,
                frame.output,
                multisampled,
            );
        }
        resolve(
            &mut self.timer.compute_pass(&mut encoder, "resolve"),
            &mut self.bindings,
            frame.lens.size,
            frame.output,
            multisampled,
        );
        if let Some(temporal) = &self.temporal {
            temporal.settle(&mut encoder, &mut self.timer, &mut self.bindings);
        }
        encoder
    }

    /// What the last frame drew, and how long its passes took.
    pub fn statistics(&self) -> impl Future<Output = Result<(Drawn, Vec<PassTime>)>> + use<> {
        let counters = self.lists.as_ref().map(|lists| self.gpu.read_buffer::<u32>(&lists.counters, 0..12));
        let (times, plain_cards, any_meshes) = (self.timer.read(), self.plain_cards, self.bundles.is_some());
        async move {
            let Some(counters) = counters else { return Ok(Default::default()) };
            let counts = counters.await?;
            let meshes = if any_meshes { counts[0] } else { 0 };
            let drawn = match plain_cards {
                Some(instances) => Drawn { meshes, cards: instances.saturating_sub(meshes), splats: 0 },
                None => Drawn { meshes, cards: counts[1], splats: counts[2] },
            };
            Ok((drawn, times.await?))
        }
    }
}
