//! Plans one frame: asks each cache what it must redraw, and adds those passes and the view's own to a graph.

use super::{
    Destination, FrameInput, GpuScene, Output, Renderer,
    frame::{self, FrameConfig},
    graph::{Graph, Step},
    renderer::depth_map_size,
    uniform::frame_uniform,
    window::Rect,
};
use crate::{
    caches::far_plan::{self, Content, Layer},
    scene::{Aabb, ChangeKind, Lens},
    webgpu::{
        caches::{
            history::FrameHistory,
            shadow_map::{self, CASCADE_SIDE, Conditions, Refresh, ShadowMap},
        },
        device::shaders::{Frame, cull, far_store_color, ground, slot},
        passes::Pass,
    },
};
use glam::DVec3;

/// A host's kept shadow texels may have been drawn from this share of the camera's depth range away.
const MAX_DEPTH_DRIFT: f64 = 0.02;
/// The size of the counts of meshes, cards and splats, at the start of `counters`.
const COUNT_BYTES: u64 = 12;

/// What every part of a frame is planned from.
pub(super) struct Planner<'a> {
    pub scene: &'a GpuScene,
    pub input: &'a FrameInput<'a>,
    pub config: FrameConfig,
    pub history: &'a FrameHistory,
    pub graph: Graph,
}

impl Planner<'_> {
    /// The box around all that the eye can see, or a point at the eye if there is nothing.
    fn instance_bounds(&self) -> Aabb {
        let eye = self.history.lens.eye;
        self.input.instances.bounds_seen_from(self.input.focus(eye)).unwrap_or(Aabb { min: eye - 1.0, max: eye + 1.0 })
    }

    fn shadow_conditions(&self) -> Conditions {
        let focus = self.input.focus(self.history.lens.eye);
        // From high above, a cover with a reach shows nothing.
        let height = self.input.instances.bounds_seen_from(focus).map_or(0.0, |bounds| focus.y - bounds.max.y);
        let reaches = self.input.instances.covers().iter().filter_map(|(_, cover)| cover.reach());
        Conditions {
            wind: self.history.winds[1],
            seconds: self.history.seconds,
            detail: self.scene.detail_revision,
            lean: f64::from(cull::MAX_LEAN * self.scene.sizes.swaying_size),
            focus,
            min_reach: reaches.filter(|&reach| reach > height).reduce(f64::min),
        }
    }

    fn add_shadow_window(&mut self, map_size: [u32; 2], layer: u32, window: &shadow_map::Window) {
        let pass = self.config.shadow_pass(map_size, window.lens.size);
        let uniform = Frame {
            cascade: layer,
            target_origin: window.origin.map(|texel| texel as f32),
            depth_offset: window.depth_offset as f32,
            ..frame_uniform(self.scene, self.input, &pass, &window.lens, self.input.focus(self.history.lens.eye))
        };
        frame::shadow_window(&mut self.graph, &pass, uniform);
    }

    /// A uniform for colour or a surface, and the patches of ground that it draws.
    fn lit_uniform(
        &self,
        renderer: &Renderer,
        pass: &Pass,
        lens: &Lens,
        split: Option<(&Layer, u32)>,
    ) -> (Frame, Vec<u32>) {
        let input = FrameInput {
            seconds: split.filter(|it| it.1 == ground::SPLIT_FAR).map_or(self.input.seconds, |it| it.0.seconds),
            ..*self.input
        };
        let mut uniform = frame_uniform(self.scene, &input, pass, lens, lens.eye);
        renderer.cascades.describe(lens.eye, &mut uniform);
        split.iter().for_each(|(layer, side)| layer.split(*side, &mut uniform));
        let distances = split.map_or(0.0..f64::INFINITY, |(layer, side)| match side {
            ground::SPLIT_FAR => 0.95 * f64::from(ground::GROUND_OVERLAP) * layer.radius..f64::INFINITY,
            _ => 0.0..layer.radius + lens.eye.distance(layer.lens.eye),
        });
        let has_covers = self.config.scene.covers.is_some();
        let patches =
            self.scene.ground.as_ref().map(|ground| ground.patches(lens, distances, has_covers)).unwrap_or_default();
        uniform.has_ground_patches = (!patches.is_empty()).into();
        uniform.has_raster = (uniform.has_raster_color != 0 || !patches.is_empty()).into();
        (uniform, patches)
    }

    fn far_content(&self) -> Content {
        let (sizes, eye) = (self.scene.sizes, self.history.lens.eye);
        let ground = self.scene.ground.as_ref().map(|ground| ground.bounds_around(eye));
        let bounds = self.input.instances.bounds_seen_from(eye).into_iter().chain(ground).reduce(Aabb::union);
        let (wind, mesh_switch) = (self.input.environment.wind, self.input.settings.mesh_switch);
        sizes.content(bounds.unwrap_or(Aabb { min: eye, max: eye }), ground.is_some(), wind, mesh_switch)
    }

    fn add_far_window(&mut self, renderer: &Renderer, window: &far_plan::Window) {
        let (pass, lens) = (self.config.far_pass(window.rect.size()), window.layer.lens.window(window.rect));
        let (mut uniform, patches) = self.lit_uniform(renderer, &pass, &lens, Some((&window.layer, ground::SPLIT_FAR)));
        uniform.target_origin = window.rect.min.as_vec2().into();
        uniform.lod_rect = window.rect.ndc_of(window.layer.view_rect(self.config.size).union(window.rect));
        uniform.far_counting = match (window.is_first, window.is_new) {
            (true, _) => far_store_color::COUNTS_REPLACED,
            (_, true) => far_store_color::COUNTS_ADDED,
            _ => 0,
        };
        frame::far_window(&mut self.graph, &pass, uniform, patches);
    }

    /// Whether any instance can be on the near side of the split, and in view.
    fn has_near_instances(&self, front: Option<&Layer>) -> bool {
        let (lens, margin) = (&self.history.lens, 8.0 + f64::from(self.scene.tables.marker_pixels));
        let Some(bounds) = self.input.instances.bounds_seen_from(lens.eye) else { return false };
        let all_far = front.is_some_and(|layer| {
            let cached_pixel_width = self.scene.sizes.max_pixel_width / self.input.settings.mesh_switch.min(1.0);
            let radius = layer.radius.max(f64::from(cached_pixel_width) / layer.lens.pixel_width().y);
            self.input.instances.pinned_count() == 0 && bounds.nearest_squared(layer.lens.eye) > radius * radius
        });
        // The wind leans instances out of their bounds.
        !all_far && lens.sees(bounds.grown(0.1 * bounds.size().y), margin)
    }

    /// The pixels whose TAA history an edit has made wrong.
    fn edited_pixels(&self) -> [f32; 4] {
        let (lens, edits) =
            (&self.history.lens, self.history.changes.iter().filter(|change| change.kind == ChangeKind::Look));
        let rect = edits
            .map(|change| lens.rect_of(change.bounds, lens.near).intersection(Rect::of_size(lens.size)))
            .fold(Rect::default(), Rect::union);
        [rect.min.x, rect.min.y, rect.max.x, rect.max.y].map(|pixel| pixel as f32)
    }

    /// Updates a depth frame's map, and returns the uniform that presents it.
    fn plan_depth(&mut self, renderer: &mut Renderer) -> Frame {
        let (FrameHistory { lens, changes, .. }, now) = (self.history, self.shadow_conditions());
        renderer.depth_map.take_if(|map| !map.suits(lens));
        let empty = || ShadowMap::new(lens, depth_map_size(lens.size), MAX_DEPTH_DRIFT * (lens.far - lens.near));
        let map = renderer.depth_map.get_or_insert_with(empty);
        let refresh = if self.history.last_lens.is_some() { Refresh::Stalest } else { Refresh::All };
        for window in map.update(lens, changes, &now, refresh) {
            self.add_shadow_window(lens.size, 0, &window);
        }
        let (placement, pass) = (map.placement(lens), self.config.shadow_pass(lens.size, lens.size));
        let mut uniform = frame_uniform(self.scene, self.input, &pass, lens, lens.eye);
        uniform.cascade_offsets[0] = placement.origin.extend(placement.depth_offset).extend(0.0).as_vec4().into();
        uniform
    }

    /// Adds all but the presenting pass, and returns the uniform for that. `last` is the last frame's.
    pub fn plan(&mut self, renderer: &mut Renderer, last: Option<Frame>, adjust: impl Fn(&mut Frame)) -> Frame {
        if self.config.output == Output::Depth {
            return self.plan_depth(renderer);
        }
        let (history, lens) = (self.history, &self.history.lens);
        let is_empty =
            self.input.instances.is_empty() && self.config.scene.covers.is_none() && !self.config.scene.ground;
        if self.config.scene.shadows && !is_empty {
            let (bounds, sun) = (self.instance_bounds(), self.input.lighting.sun_direction);
            let (ground, plant_height) = (self.scene.ground.as_ref(), 2.0 * self.scene.sizes.common_radius);
            let canopy_height = |at: DVec3| Some(f64::from(ground?.terrain.height(at.x, at.z) + plant_height));
            for (index, window) in
                renderer.cascades.update(history, bounds, &canopy_height, sun, &self.shadow_conditions())
            {
                self.add_shadow_window([CASCADE_SIDE; 2], index, &window);
            }
        } else {
            renderer.cascades = Default::default();
        }
        let content = self.far_content();
        let before = renderer.far_field.as_ref().and_then(|cache| Some(cache.front()?.lens));
        let windows = renderer
            .far_field
            .as_mut()
            .map(|cache| cache.update(&self.config, self.scene, self.input, history, &content));
        windows.iter().flatten().for_each(|window| self.add_far_window(renderer, window));
        let front = renderer.far_field.as_ref().and_then(|cache| cache.front());

        // A layer's textures still hold the last frame. Any other destination needs it composited again.
        let is_intact = !renderer.layer.is_empty() || renderer.scratch.as_ref().is_some_and(|lease| lease.is_intact());
        let is_unchanged =
            history.is_settled() && self.graph.uniforms.is_empty() && before == front.map(|layer| layer.lens);
        if let Some(last) = last.filter(|_| is_unchanged && is_intact) {
            return last;
        }

        let pass = Pass { has_few_splats: front.is_some(), ..self.config.view_pass() };
        let (mut uniform, patches) =
            self.lit_uniform(renderer, &pass, lens, front.as_ref().map(|layer| (layer, ground::SPLIT_NEAR)));
        front.iter().for_each(|layer| layer.show(lens, &content, &mut uniform));
        uniform.last_wind = history.winds[0].into();
        uniform.edited_pixels = self.edited_pixels();
        adjust(&mut uniform);
        if patches.is_empty()
            && !self.has_near_instances(front.as_ref())
            && self.config.destination != Destination::Pick
        {
            self.graph.steps.push(Step::Clear(slot::DRAWN_COUNTS, 0..COUNT_BYTES));
            return Frame { has_near: 0, ..uniform };
        }
        let samples = renderer.taa.as_mut().map_or(vec![uniform], |taa| taa.advance(&uniform, history));
        frame::view(&mut self.graph, &pass, &samples, patches);
        self.graph.steps.push(Step::Copy(slot::COUNTERS, slot::DRAWN_COUNTS, COUNT_BYTES));
        samples[samples.len() - 1]
    }
}
