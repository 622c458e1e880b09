//! A view: what it holds between frames, and how it gets ready for the next. With nothing edited or resized,
//! that allocates nothing.

use super::{
    Output, Pipeline, Representation, Scene, Settings, Shot,
    continuity::Moment,
    lists::{ListSpec, Lists},
    mesh_calls::{MeshCalls, MeshStyle},
    plan::{Eye, Shape, is_smoothed, raster_format},
    reuse::reuse_if_wanted,
    shadows::Shadows,
    summaries::Summaries,
    temporal::{SAMPLES, Temporal},
    textures::{LayerTextures, Raster, RasterFormat, Resolved},
    uniform::{allow_meshes, frame_block},
};
use crate::{
    Error, Result,
    scene::{CHUNK_SIZE, Camera, Lens, SkyKind},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, PassTime, Timer,
        shaders::{Frame, meshes::CASCADES},
    },
};
use serde::Serialize;
use std::future::Future;
use tsify::Tsify;

/// WebGPU's default limit on a texture's side.
const LARGEST_FRAME: u32 = 8192;

/// How many instances a frame drew in each class. One that is cross-fading counts twice, and splats
/// are counted by whole chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Tsify)]
pub struct Drawn {
    pub meshes: u32,
    pub cards: u32,
    pub splats: u32,
}

/// What one camera needs to draw a scene: its own textures, lists and shadows.
pub struct Renderer {
    pub(super) gpu: Gpu,
    pub(super) bindings: Bindings,
    pub(super) sun_bindings: Bindings,
    pub(super) timer: Timer,
    /// All the blocks of a frame, and the one that the view's shaders read.
    pub(super) blocks: Buffer,
    block: Buffer,
    lists: Option<Lists>,
    summaries: Option<Summaries>,
    pub(super) raster: Option<Raster>,
    pub(super) resolved: Option<Resolved>,
    pub(super) layer: Option<LayerTextures>,
    pub(super) shadows: Option<Shadows>,
    pub(super) temporal: Option<Temporal>,
    pub(super) meshes: Option<MeshCalls>,
    /// What meshes were last found not to fit with: the lists, the format, and the bytes that were left.
    no_room: Option<(ListSpec, Option<RasterFormat>, u64)>,
    /// The last frame that was encoded.
    last: Option<Moment>,
    /// The cards of the last frame, if the plain pipeline drew it.
    plain_cards: Option<u32>,
}

/// A frame whose resources are ready.
pub(super) struct Prepared {
    pub moment: Moment,
    pub shape: Shape,
    /// In the order that the shape gives.
    pub blocks: Vec<Frame>,
}

impl Prepared {
    /// Changes what every sample of the view is drawn with.
    pub fn adjust(&mut self, change: impl FnMut(&mut Frame)) {
        self.blocks.iter_mut().take(self.shape.samples.unwrap_or(1) as usize).for_each(change);
    }
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let blocks = |count, usage| gpu.array::<Frame>("view's uniform", count, usage);
        Ok(Self {
            gpu: gpu.clone(),
            bindings: Bindings::new(gpu),
            sun_bindings: Bindings::new(gpu),
            timer: Timer::new(gpu),
            blocks: blocks(SAMPLES.len() as u32 + CASCADES, wgpu::BufferUsages::COPY_SRC)?,
            block: blocks(1, wgpu::BufferUsages::UNIFORM)?,
            lists: None,
            summaries: None,
            raster: None,
            resolved: None,
            layer: None,
            shadows: None,
            temporal: None,
            meshes: None,
            no_room: None,
            last: None,
            plain_cards: None,
        })
    }

    /// How many more bytes its last frame would take again, with room for so many stored chunks.
    pub fn growth(&self, chunks: u32) -> i64 {
        let Some(kept) = self.summaries.as_ref().map(|summaries| summaries.chunks) else { return 0 };
        let lists = self.lists.as_ref().map_or(0, |lists| lists.growth(chunks as i32 - kept as i32));
        lists + Summaries::bytes(chunks) as i64 - Summaries::bytes(kept) as i64
    }

    /// Makes and binds the textures and lists that a frame needs.
    fn fit(&mut self, scene: &Scene, shot: &Shot, spec: ListSpec, format: Option<RasterFormat>) -> Result<()> {
        let (gpu, bindings, size) = (&self.gpu, &mut self.bindings, spec.size);
        let shadowed = shot.environment.shadows && spec.output == Output::Color;
        let lists = Lists::fit(&mut self.lists, gpu, (spec, shadowed.then(|| Shadows::lists(scene))))?;
        lists.bind(bindings);
        let summaries = &Summaries::fit(&mut self.summaries, scene)?.buffer;
        Raster::fit(&mut self.raster, gpu, size, format)?;
        scene.bind_raster(self.raster.as_ref(), bindings);
        let resolved = Resolved::fit(&mut self.resolved, gpu, size, spec.output)?;
        resolved.bind(bindings);
        let smoothed = is_smoothed(shot.settings, spec.output, format);
        Temporal::fit(&mut self.temporal, gpu, smoothed.then_some(size))?;
        self.temporal.iter().for_each(|temporal| temporal.bind(bindings));
        reuse_if_wanted(&mut self.shadows, shadowed.then_some(()), |_, ()| true, |()| Shadows::new(gpu))?;

        scene.bind(bindings);
        let shown = self.temporal.as_ref().map(|temporal| &temporal.settled).or(resolved.color.as_ref());
        bindings.set(slot::SHOWN_COLOR, shown.unwrap_or(&scene.blank_color));
        bindings.set(slot::SHADOW_CASCADES, self.shadows.as_ref().map_or(&scene.blank_cascades, |it| &it.texture));
        bindings.set(slot::FRAME, &self.block).set(slot::SUMMARIES, summaries);
        if let Some(shadows) = &self.shadows {
            shadows.bind(scene, &mut self.sun_bindings);
            lists.bind(self.sun_bindings.set(slot::SUMMARIES, summaries));
        }
        Ok(())
    }

    /// The first instance that could be a mesh must not make frames fail. Without room to draw meshes, it is an impostor.
    fn fit_within_budget(&mut self, scene: &Scene, shot: &mut Shot, lists: ListSpec) -> Result<Option<RasterFormat>> {
        let raster =
            raster_format(shot.settings, lists.output, scene.mesh_lists.draw_count > 0 || scene.ground.is_some());
        let Settings { pipeline, representation, .. } = shot.settings;
        let optional = raster.is_some()
            && scene.ground.is_none()
            && (pipeline, representation) == (Pipeline::Tuned, Representation::Auto);
        if self.no_room.take() != Some((lists, raster, self.gpu.room())) || !optional {
            match self.fit(scene, shot, lists, raster) {
                Err(_) if optional => self.temporal = None,
                result => return result.map(|()| raster),
            }
        }
        shot.settings.representation = Representation::Impostor;
        self.fit(scene, shot, lists, None)?;
        self.no_room = Some((lists, raster, self.gpu.room()));
        Ok(None)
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
        let mut shot = Shot { settings: shot.settings.for_output(output), ..*shot };
        // Unless this frame is encoded, the next has nothing to follow on from.
        let (last, lens) = (self.last.take(), Lens::new(camera, size));
        let moment = Moment::new(scene, &shot, lens, last.as_ref());
        let followed = last.filter(|last| moment.follows(last)).map(|last| last.lens);

        let assets = (scene.assets().len() as u32).next_multiple_of(64);
        let lists = ListSpec { size, chunks: scene.store.all_chunks(), assets, output };
        let raster = self.fit_within_budget(scene, &mut shot, lists)?;

        let cull = !shot.mirrored && !lens.mirrored;
        let style = raster.filter(|_| scene.mesh_lists.draw_count > 0).map(|format| MeshStyle { format, cull, output });
        let kept = self
            .meshes
            .take()
            .filter(|meshes| style.is_some_and(|style| meshes.is_current(scene, &mut self.bindings, style)));
        self.meshes = kept.or_else(|| style.map(|style| MeshCalls::new(scene, &mut self.bindings, style)));

        let mut block = frame_block(scene, &shot, &lens, lens.eye, &lists);
        block.last_wind = moment.winds[0].into();
        block.summary_stamp = self.summaries.as_mut().map_or(0, |summaries| summaries.stamp(scene, &shot));
        if output != Output::Depth {
            allow_meshes(&mut block, scene, &shot);
            block.finds_edges = (shot.settings.antialias && style.is_some()).into();
            block.outline = (shot.instances.selected_count() > 0).into();
            block.show_sky = (shot.environment.show_sky && shot.environment.sky != SkyKind::None).into();
        }
        let covers = scene.drawn_covers(shot.settings);
        let blank = block.chunk_count == 0 && covers.is_none() && raster.is_none() && block.show_sky == 0;
        let cascades = (self.shadows.as_mut().filter(|_| !blank))
            .map(|shadows| shadows.prepare(scene, &shot, &lens, followed.is_some(), &mut block))
            .unwrap_or_default();
        let samples = self.temporal.as_mut().map(|temporal| temporal.advance(&block, &lens, followed.as_ref()));

        let plain = shot.settings.pipeline == Pipeline::Plain;
        self.plain_cards = plain.then_some(shot.instances.len() as u32);
        let shape = Shape {
            lists,
            raster,
            techniques: scene.tables.techniques,
            ground: scene.ground.is_some(),
            covers,
            blank,
            impostors: block.impostors != 0,
            plain_slots: if plain { block.chunk_count * CHUNK_SIZE } else { 0 },
            mesh_draws: style.map_or(0, |_| scene.mesh_lists.draw_count),
            samples: samples.as_ref().map(|samples| samples.len() as u32),
            shadows: self.shadows.as_ref().map(|_| (Shadows::lists(scene), cascades.len() as u32)),
        };
        (self.bindings.constants, self.sun_bindings.constants) =
            (shape.constants(Eye::View), shape.constants(Eye::Sun));
        Ok(Prepared { moment, shape, blocks: [samples.unwrap_or_else(|| vec![block]), cascades].concat() })
    }

    /// Has the next frame measure its sway from where the last one did.
    pub fn repeat(&mut self) {
        self.last.iter_mut().for_each(|last| last.winds[1] = last.winds[0]);
    }

    /// The whole frame, as far as the view's own textures.
    pub(super) fn encode(&mut self, scene: &Scene, frame: &Prepared) -> wgpu::CommandEncoder {
        self.last = Some(frame.moment);
        self.execute(scene, &frame.blocks, &frame.shape.frame())
    }

    /// What the last frame drew, and how long its passes took.
    pub fn statistics(&self) -> impl Future<Output = Result<(Drawn, Vec<PassTime>)>> + use<> {
        let counters = self.lists.as_ref().map(|lists| self.gpu.read_buffer::<u32>(lists.counters(), 0..12));
        let (times, plain_cards) = (self.timer.read(), self.plain_cards);
        async move {
            let Some(counters) = counters else { return Ok(Default::default()) };
            let counts = counters.await?;
            let meshes = counts[0];
            let drawn = match plain_cards {
                Some(instances) => Drawn { meshes, cards: instances.saturating_sub(meshes), splats: 0 },
                None => Drawn { meshes, cards: counts[1], splats: counts[2] },
            };
            Ok((drawn, times.await?))
        }
    }
}
