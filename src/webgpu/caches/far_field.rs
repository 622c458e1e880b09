//! The far-field cache's textures, and the uniforms that fill and read them. `src/caches/far_plan.rs` has the method.

use super::history::{FrameHistory, SceneState, affected_bounds};
use crate::{
    Result,
    caches::{
        far_plan::{Content, FINE_SCALE, FarPlan, Layer, Viewpoint, Window, padded_size},
        reprojection::Warp,
    },
    scene::{Environment, Lens},
    webgpu::{
        device::{
            Bindings, Gpu, Texture, TextureSpec,
            shaders::{Frame, TextureSlot, far_store_color::TILE_PIXELS, ground, slot},
        },
        render::{FrameInput, GpuScene, Output, frame::FrameConfig, uniform::columns},
    },
};
use wgpu::{TextureFormat, TextureUsages};

/// A layer is larger than the view, so that the camera can turn.
fn layer_size(view: [u32; 2]) -> [u32; 2] {
    padded_size(view, [1.3, 1.25])
}

/// The largest window that is drawn at once. A whole layer takes two. The scratch textures must be as tall as this.
pub fn max_window(config: &FrameConfig) -> [u32; 2] {
    padded_size(config.size, [0.7, if config.scene.ground { 1.06 } else { 1.06 * FINE_SCALE }])
}

/// All that a layer's texels depend on. A surface is unlit, so of the environment only the wind counts.
fn contents(state: SceneState, output: Output) -> SceneState {
    let Environment { wind, wind_direction, .. } = state.environment;
    let unlit = Environment { wind, wind_direction, ..Environment::default() };
    SceneState { environment: if output == Output::Color { state.environment } else { unlit }, ..state }
}

pub struct FarField {
    textures: Vec<(TextureSlot, Texture)>,
    plan: FarPlan,
    contents: Option<SceneState>,
    /// The scene's `detail_revision` in the last frame.
    detail: u64,
}

impl FarField {
    /// Each has a slice for either layer. A surface has two planes of `far_surface`, and emission in a second of `far_color`.
    fn specs(config: &FrameConfig) -> Vec<(TextureSlot, TextureSpec)> {
        let (size, is_surface) = (layer_size(config.size), config.output == Output::Surface);
        let spec = |size, format, planes: u32| TextureSpec {
            layers: Some(2 * planes),
            ..TextureSpec::new("view's far field", size, format, TextureUsages::STORAGE_BINDING)
        };
        let mut specs = vec![
            (
                slot::FAR_COLOR,
                spec(size, TextureFormat::Rgba16Float, 1 + u32::from(is_surface && config.scene.emissive)),
            ),
            (slot::FAR_DEPTH, spec(size, TextureFormat::R32Uint, 1)),
            (slot::FAR_TILES, spec(size.map(|side| side / TILE_PIXELS), TextureFormat::Rgba16Float, 1)),
        ];
        specs.extend(is_surface.then(|| (slot::FAR_SURFACE, spec(size, TextureFormat::Rgba8Snorm, 2))));
        specs
    }

    pub fn bytes(config: &FrameConfig) -> u64 {
        Self::specs(config).iter().map(|(_, spec)| spec.bytes()).sum()
    }

    pub fn new(gpu: &Gpu, config: &FrameConfig) -> Result<Self> {
        let textures = Self::specs(config).into_iter().map(|(slot, spec)| Ok((slot, gpu.texture(spec)?)));
        Ok(Self { textures: textures.collect::<Result<_>>()?, plan: FarPlan::default(), contents: None, detail: 0 })
    }

    pub fn suits(&self, config: &FrameConfig) -> bool {
        self.textures.iter().map(|(slot, texture)| (*slot, texture.spec)).eq(Self::specs(config))
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        self.textures.iter().for_each(|(slot, texture)| _ = bindings.set(*slot, texture));
    }

    /// The layer that the frame shows.
    pub fn front(&self) -> Option<Layer> {
        self.plan.front
    }

    /// The windows to draw in this frame. A new light is drawn without the cache, and so is a cut in a view without TAA.
    /// With TAA, a cut draws a layer at once, so that its further samples repeat only the near field.
    pub fn update(
        &mut self,
        config: &FrameConfig,
        scene: &GpuScene,
        input: &FrameInput,
        history: &FrameHistory,
        content: &Content,
    ) -> Vec<Window> {
        let now = contents(history.state, config.output);
        if self.contents.replace(now) != Some(now) || history.last_lens.is_none() {
            if history.last_lens.is_some() || !config.taa {
                self.plan.reset();
                return Vec::new();
            }
            self.plan.restart();
        }
        self.plan.is_outdated |= std::mem::replace(&mut self.detail, scene.detail_revision) != scene.detail_revision;
        let changes: Vec<_> = history.changes.iter().map(|change| affected_bounds(change, scene, input)).collect();
        let view = Viewpoint { lens: &history.lens, seconds: history.seconds, motion: history.motion, content };
        let pieces = |window: Window| {
            let rects = window.rect.pieces(max_window(config)).enumerate();
            rects.map(move |(index, rect)| Window { rect, is_first: window.is_first && index == 0, ..window })
        };
        self.plan.update(&view, layer_size(config.size), &changes).into_iter().flat_map(pieces).collect()
    }
}

impl Layer {
    /// Makes a uniform draw only one side of this layer's split.
    pub fn split(&self, side: u32, uniform: &mut Frame) {
        uniform.split_side = side;
        uniform.split_center = self.lens.eye.as_vec3().into();
        uniform.split_radius = self.radius as f32;
        uniform.split_pixel_width = self.lens.pixel_width().y as f32;
        uniform.far_layer = self.index;
    }

    /// Makes a view's uniform draw the near side, and reproject this layer behind it.
    pub fn show(&self, lens: &Lens, content: &Content, uniform: &mut Frame) {
        self.split(ground::SPLIT_NEAR, uniform);
        let warp = Warp::new(self, lens, content);
        uniform.far_from_pixel = columns(warp.texel_from_pixel);
        uniform.far_texel_size = self.lens.size.map(|side| 1.0 / side as f32);
        uniform.far_parallax = warp.parallax.as_vec3().into();
        uniform.far_guess = warp.guess.as_vec4().into();
    }
}
