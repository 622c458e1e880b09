//! A view's renderer: what it holds between frames, and how that follows its configuration.
//! While the configuration stays the same, a frame allocates nothing.

use super::{
    FrameInput, GpuScene, Output, Pipeline, Representation, Settings,
    frame::{FrameConfig, SceneConfig},
    graph::ScratchNeeds,
    mesh_calls::MeshCalls,
    reuse::reuse_if_wanted,
    scratch::Lease,
};
use crate::{
    Error, Result,
    scene::Lens,
    webgpu::{
        caches::{
            cascades::Cascades,
            far_field::FarField,
            history::FrameHistory,
            shadow_map::{CASCADE_SIDE, SCROLL_MARGIN, ShadowMap},
        },
        device::{
            Bindings, Buffer, Gpu, PassTime, Texture, TextureSpec, Timer,
            shaders::{Frame, meshes::CASCADES, slot},
        },
        passes::{
            present::{Destination, layer_formats},
            taa::TaaHistory,
        },
    },
};
use serde::Serialize;
use std::future::Future;
use tsify::Tsify;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

/// WebGPU's default limit on a texture's side.
const MAX_FRAME_SIDE: u32 = 8192;
/// Under a memory budget, the far-field cache takes at most this share of what is free.
const MAX_CACHE_SHARE: u64 = 4;

/// How many instances a frame shows in each class. One that is cross-fading counts twice. Splats are counted by whole
/// chunks, and the far-field cache counts all that it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Tsify)]
pub struct Drawn {
    pub meshes: u32,
    pub cards: u32,
    pub splats: u32,
}

/// What one camera needs to draw a scene.
pub struct Renderer {
    pub(in crate::webgpu) gpu: Gpu,
    pub(in crate::webgpu) bindings: Bindings,
    pub(super) timer: Timer,
    /// A frame's one buffer write, and the uniform that each run of the passes copies out of it.
    pub(super) upload: Option<Buffer>,
    pub(super) uniform: Buffer,
    /// Meshes, cards and splats: of the near field, and of each far layer.
    pub(super) counts: Buffer,
    /// The configuration that was asked for, the one that fits the budget, and the room that was then left.
    config: Option<(FrameConfig, FrameConfig, u64)>,
    pub(super) scratch: Option<Lease>,
    pub(super) meshes: Option<MeshCalls>,
    pub(super) layer: Vec<Texture>,
    pub(super) taa: Option<TaaHistory>,
    pub(super) far_field: Option<FarField>,
    /// A colour frame's cascades, or a depth frame's own map.
    shadow_texture: Option<Texture>,
    pub(super) cascades: Cascades,
    pub(super) depth_map: Option<ShadowMap>,
    /// The last frame that was submitted, and the uniform that presented it.
    pub(in crate::webgpu) last: Option<(FrameHistory, Frame)>,
    pub(super) repeat: bool,
    /// How many instances the plain pipeline last drew, if it did.
    pub(super) plain_instances: Option<u32>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            bindings: Bindings::new(gpu),
            timer: Timer::new(gpu),
            upload: None,
            uniform: gpu.array::<Frame>("view's uniform", 1, BufferUsages::UNIFORM)?,
            counts: gpu.array::<[u32; 4]>("view's counts", 3, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?,
            config: None,
            scratch: None,
            meshes: None,
            layer: Vec::new(),
            taa: None,
            far_field: None,
            shadow_texture: None,
            cascades: Cascades::default(),
            depth_map: None,
            last: None,
            repeat: false,
            plain_instances: None,
        })
    }

    /// How many more bytes of scratch memory these renderers would take, with a store of so many chunks.
    pub fn scratch_growth<'a>(renderers: impl Iterator<Item = &'a Self>, chunks: u32) -> i64 {
        let configs: Vec<_> = renderers.filter_map(|renderer| Some(renderer.config?.1)).collect();
        if configs.iter().all(|config| config.scene.chunks == chunks) {
            return 0;
        }
        let bytes = |chunks: Option<u32>| {
            let mut needs = ScratchNeeds::default();
            for mut config in configs.iter().copied() {
                config.scene.chunks = chunks.unwrap_or(config.scene.chunks);
                needs.merge(&config.full_graph().scratch);
            }
            needs.bytes() as i64
        };
        bytes(Some(chunks)) - bytes(None)
    }

    fn allocate(&mut self, scene: &GpuScene, config: &FrameConfig) -> Result<()> {
        let Self { gpu, bindings, .. } = self;
        let needs = config.full_graph().scratch;
        if self.scratch.as_ref().is_none_or(|lease| !lease.is_for(&needs)) {
            self.scratch = None;
            self.scratch = Some(scene.scratch.lease(needs)?);
        }
        let taa = config.taa.then_some(config.size);
        reuse_if_wanted(&mut self.taa, taa, |taa, size| taa.size == size, |size| TaaHistory::new(gpu, size, bindings))?;

        let map = |size, layers| TextureSpec {
            layers: Some(layers),
            ..TextureSpec::new("view's shadows", size, TextureFormat::Rg32Uint, TextureUsages::STORAGE_BINDING)
        };
        let own = (config.output == Output::Depth).then(|| map(depth_map_size(config.size), 1));
        let shadows = own.or(config.scene.shadows.then(|| map([CASCADE_SIDE; 2], CASCADES)));
        if self.shadow_texture.as_ref().map(|texture| texture.spec) != shadows {
            (self.shadow_texture, self.cascades, self.depth_map) = Default::default();
            self.shadow_texture = shadows.map(|spec| gpu.texture(spec)).transpose()?;
        }

        let formats = if let Destination::Layer(output) = config.destination { layer_formats(output) } else { &[] };
        let specs = formats.iter().map(|&format| {
            let is_packed = config.destination == Destination::Layer(Output::Gbuffer);
            let usage = if is_packed { TextureUsages::STORAGE_BINDING } else { TextureUsages::RENDER_ATTACHMENT };
            TextureSpec::new("view's layer", config.target_size, format, usage | TextureUsages::COPY_SRC)
        });
        if self.layer.iter().map(|texture| texture.spec).ne(specs.clone()) {
            self.layer.clear();
            self.layer = specs.map(|spec| gpu.texture(spec)).collect::<Result<_>>()?;
        }
        reuse_if_wanted(&mut self.far_field, config.far_field.then_some(config), FarField::suits, |it| {
            FarField::new(gpu, it)
        })
    }

    /// Allocates for the first of these that fits the memory budget: all that was asked for, no far-field cache, or
    /// no meshes either. So the first instance that could be a mesh does not make frames fail.
    fn allocate_within_budget(
        &mut self,
        scene: &GpuScene,
        wanted: FrameConfig,
        settings: Settings,
    ) -> Result<FrameConfig> {
        let uncached = FrameConfig { far_field: false, ..wanted };
        let has_room = self.far_field.is_some() || FarField::bytes(&wanted) <= self.gpu.room() / MAX_CACHE_SHARE;
        if wanted.far_field && has_room && self.allocate(scene, &wanted).is_ok() {
            return Ok(wanted);
        }
        self.far_field = None;
        let meshes_are_optional =
            (settings.pipeline, settings.representation) == (Pipeline::Tuned, Representation::Auto);
        match self.allocate(scene, &uncached) {
            Err(_) if meshes_are_optional && wanted.scene.mesh_draws > 0 => {
                let scene_config = SceneConfig { mesh_draws: 0, ..wanted.scene };
                let bare = FrameConfig {
                    far_field: false,
                    target_size: wanted.target_size,
                    ..FrameConfig::new(wanted.size, wanted.destination, settings, scene_config)
                };
                self.taa = None;
                self.allocate(scene, &bare).map(|()| bare)
            }
            result => result.map(|()| uncached),
        }
    }

    /// Makes and binds the resources that a frame needs, and returns its configuration.
    pub(super) fn configure(
        &mut self,
        scene: &GpuScene,
        input: &FrameInput,
        lens: &Lens,
        destination: Destination,
    ) -> Result<FrameConfig> {
        if !lens.size.iter().all(|side| (1..=MAX_FRAME_SIDE).contains(side)) {
            return Err(Error::argument("width", format_args!("and `height` must be from 1 to {MAX_FRAME_SIDE}")));
        }
        let mut scene_config = SceneConfig::of(scene, input);
        scene_config.mirrored |= lens.mirrored;
        let size = if destination.may_be_upscaled() { input.settings.frame_size(lens.size) } else { lens.size };
        let mut wanted = FrameConfig::new(size, destination, input.settings, scene_config);
        wanted.target_size = lens.size;
        wanted.far_field &= lens.perspective;
        // A configuration that had to give something up is tried again when more of the budget is free.
        let kept = self
            .config
            .take()
            .filter(|&(asked, used, room)| asked == wanted && (used == wanted || self.gpu.room() <= room));
        let configs @ (_, config, _) = match kept {
            Some(kept) => kept,
            None => {
                self.last.iter_mut().for_each(|(history, _)| history.unsettle());
                let config = self.allocate_within_budget(scene, wanted, input.settings)?;
                (wanted, config, self.gpu.room())
            }
        };
        self.config = Some(configs);

        self.bind_shared(scene);
        let Self { bindings, .. } = self;
        self.scratch.iter().for_each(|lease| lease.bind(bindings));
        self.far_field.iter().for_each(|far_field| far_field.bind(bindings));
        self.shadow_texture.iter().for_each(|texture| _ = bindings.set(slot::SHADOW_MAPS, texture));
        if self.taa.is_none() {
            bindings.set(slot::TAA_RESULT, &scene.blank_color);
        }
        if let (Destination::Layer(Output::Gbuffer), [first, second]) = (destination, &self.layer[..]) {
            bindings.set(slot::GBUFFER_FIRST, first).set(slot::GBUFFER_SECOND, second);
        }
        Ok(config)
    }

    /// Whether its last frame drew impostors in place of meshes, for lack of memory.
    pub fn lacks_meshes(&self) -> bool {
        self.config.is_some_and(|(wanted, used, _)| used.scene.mesh_draws < wanted.scene.mesh_draws)
    }

    /// Reuses the previous wind state in the next frame, so that a second pass of one frame gets the same motion vectors.
    pub fn repeat(&mut self) {
        self.repeat = true;
    }

    /// What the last frame showed, and how long its passes took.
    pub fn statistics(&self) -> impl Future<Output = Result<(Drawn, Vec<PassTime>)>> + use<> {
        let counts = self.gpu.read_buffer::<[u32; 4]>(&self.counts, 0..self.counts.size());
        let front = self.far_field.as_ref().and_then(FarField::front).map(|layer| 1 + layer.index as usize);
        let (times, plain_instances) = (self.timer.read(), self.plain_instances);
        async move {
            let counts = counts.await?;
            let [meshes, cards, splats] =
                [0, 1, 2].map(|class| counts[0][class] + front.map_or(0, |front| counts[front][class]));
            let cards = plain_instances.map_or(cards, |instances| instances.saturating_sub(meshes));
            Ok((Drawn { meshes, cards, splats }, times.await?))
        }
    }
}

/// The size of the texture that keeps a depth frame.
pub(super) fn depth_map_size(size: [u32; 2]) -> [u32; 2] {
    size.map(|side| (side + SCROLL_MARGIN).min(MAX_FRAME_SIDE))
}
