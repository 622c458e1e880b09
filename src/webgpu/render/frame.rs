//! The order of a frame's passes, and the configuration that decides them.

use super::{
    FrameInput, GpuScene, Output, Pipeline, Representation, Settings,
    covers::{CoverSpec, Covers},
    graph::{Graph, Step},
};
use crate::webgpu::{
    caches::{far_field, shadow_map},
    device::shaders::{Frame, cull, ground},
    passes::{self, Pass, present::Destination, raster::RasterFormat},
};

/// A scene with fewer instances than this, and no cover or ground, gains too little from the far-field cache.
const MIN_CACHED_INSTANCES: usize = 4096;

/// What a scene holds, as far as that decides a frame's passes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SceneConfig {
    pub chunks: u32,
    pub assets: u32,
    /// One bit for each technique in use.
    pub techniques: u32,
    /// How many indirect draws the meshes take.
    pub mesh_draws: u32,
    /// Whether every instance has a mesh, and room in the mesh lists.
    pub meshes_for_all: bool,
    /// Whether an instance or the view may be mirrored.
    pub mirrored: bool,
    pub ground: bool,
    pub covers: Option<CoverSpec>,
    pub shadows: bool,
    pub many_instances: bool,
    pub emissive: bool,
    pub reads_emission: bool,
    /// As the device's quirks have it.
    pub slow_workgroup_memory: bool,
}

impl SceneConfig {
    pub fn of(scene: &GpuScene, input: &FrameInput) -> Self {
        Self {
            chunks: scene.store.all_chunks(),
            assets: (scene.assets().len() as u32).next_multiple_of(64),
            techniques: scene.tables.techniques,
            mesh_draws: scene.mesh_lists.draw_count,
            meshes_for_all: scene.mesh_lists.holds_all,
            mirrored: input.mirrored,
            ground: scene.ground.is_some(),
            covers: scene.covers.as_ref().map(Covers::spec),
            shadows: input.environment.shadows,
            many_instances: input.instances.len() >= MIN_CACHED_INSTANCES,
            emissive: scene.tables.emissive,
            reads_emission: scene.tables.reads_emission,
            slow_workgroup_memory: scene.gpu.quirks.slow_workgroup_memory,
        }
    }

    /// Whether it is worth spending memory on speed.
    pub fn is_large(&self) -> bool {
        self.many_instances || self.covers.is_some() || self.ground
    }
}

/// Everything that decides a view's passes, pipelines and memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameConfig {
    /// It is less than the target's where `Settings::max_pixels` says so.
    pub size: [u32; 2],
    pub target_size: [u32; 2],
    pub destination: Destination,
    pub scene: SceneConfig,
    pub output: Output,
    /// Whether the plain pipeline draws the impostors.
    pub plain: bool,
    /// Whether the tuned pipeline draws cards and splats.
    pub impostors: bool,
    pub raster: Option<RasterFormat>,
    pub taa: bool,
    pub far_field: bool,
}

impl FrameConfig {
    pub fn new(size: [u32; 2], destination: Destination, settings: Settings, mut scene: SceneConfig) -> Self {
        let output = destination.output();
        let (is_color, is_depth) = (output == Output::Color, output == Output::Depth);
        let plain = is_color && settings.pipeline == Pipeline::Plain;
        if is_depth || settings.representation == Representation::Impostor {
            scene.mesh_draws = 0;
        }
        scene.shadows &= is_color;
        scene.ground &= !is_depth;
        scene.covers = scene.covers.filter(|_| !plain);
        let only_meshes = !is_depth && settings.representation == Representation::Mesh && scene.meshes_for_all;
        let msaa = is_color && settings.antialias && (plain || !settings.temporal);
        let format = if msaa { RasterFormat::Multisampled } else { RasterFormat::Surface };
        let raster = (plain || scene.mesh_draws > 0 || scene.ground).then_some(format);
        let may_cache =
            settings.far_field_cache && settings.temporal && settings.representation != Representation::Mesh;
        Self {
            size,
            target_size: size,
            destination,
            scene,
            output,
            plain,
            impostors: !plain && !only_meshes,
            raster,
            taa: is_color && settings.antialias && raster == Some(RasterFormat::Surface),
            far_field: may_cache && scene.is_large() && !plain && !is_depth && destination != Destination::Pick,
        }
    }

    /// For the view's own pixels.
    pub fn view_pass(&self) -> Pass {
        Pass { frame: *self, size: self.size, max_size: self.size, has_few_splats: false }
    }

    /// For a window of the far-field cache.
    pub fn far_pass(&self, size: [u32; 2]) -> Pass {
        let raster = self.raster.filter(|_| self.scene.ground);
        let frame = Self { scene: SceneConfig { mesh_draws: 0, ..self.scene }, raster, ..*self };
        Pass { frame, size, max_size: far_field::max_window(self), has_few_splats: false }
    }

    /// For a window of a shadow map whose whole side is `map_size`.
    pub fn shadow_pass(&self, map_size: [u32; 2], size: [u32; 2]) -> Pass {
        let max_size = shadow_map::max_window(map_size);
        let frame = Self::new(max_size, Destination::Layer(Output::Depth), Settings::default(), self.scene);
        Pass { frame, size, max_size, has_few_splats: false }
    }

    pub fn new_graph(&self) -> Graph {
        let mut graph = Graph { constants: vec![("TECHNIQUES", self.scene.techniques as i32)], ..Graph::default() };
        graph.constants.push(("GROUND", self.scene.ground.into()));
        graph.constants.push(("READS_EMISSION", self.scene.reads_emission.into()));
        graph.steps.extend(self.scene.ground.then_some(Step::GroundMap(self.scene.covers.is_some())));
        graph
    }

    /// A graph with one of each pass that a frame may run. It gives the view's pipelines and its scratch memory.
    pub fn full_graph(&self) -> Graph {
        let mut graph = self.new_graph();
        let uniform =
            Frame { has_ground_patches: self.scene.ground.into(), meshes: cull::MESHES_NEAR, ..Frame::default() };
        if self.output == Output::Depth {
            shadow_window(&mut graph, &self.shadow_pass(self.size, [1; 2]), uniform);
        } else {
            if self.scene.shadows {
                shadow_window(&mut graph, &self.shadow_pass([shadow_map::CASCADE_SIDE; 2], [1; 2]), uniform);
            }
            if self.far_field {
                far_window(&mut graph, &self.far_pass([1; 2]), uniform, vec![0]);
            }
            view(&mut graph, &self.view_pass(), &[uniform], vec![0]);
        }
        // A frame without a near field has no TAA.
        graph.is_packed = false;
        passes::present::add(&mut graph, self, [0; 2]);
        graph
    }
}

/// Decides what each instance is drawn as, and draws the ground and the meshes. `shaders/shared/occlusion.wgsl` explains
/// the order. Without `may_occlude` the mesh lists end up whole, so that further samples can draw them again.
fn visibility(graph: &mut Graph, pass: &Pass, uniform: Frame, ground_patches: &[u32], may_occlude: bool) -> Frame {
    let frame = pass.frame;
    let culls =
        frame.impostors && frame.raster == Some(RasterFormat::Surface) && frame.destination != Destination::Pick;
    // The near field's ground hides too little to pay for a pyramid.
    let by_ground = culls && uniform.has_ground_patches != 0 && uniform.split_side != ground::SPLIT_NEAR;
    let by_meshes = culls && may_occlude && frame.scene.mesh_draws > 0 && uniform.meshes == cull::MESHES_NEAR;
    let uniform = Frame { has_ground_pyramid: by_ground.into(), has_occluders: by_meshes.into(), ..uniform };

    graph.set_uniform(uniform);
    passes::pyramid::declare(graph, pass);
    passes::raster::add_ground(graph, pass, ground_patches);
    if by_ground {
        passes::pyramid::add(graph, pass, false);
    }
    passes::covers::add(graph, pass);
    passes::cull::add_chunks(graph, pass);
    if by_meshes {
        passes::cull::add_occluders(graph, pass);
        passes::raster::add_instances(graph, pass, &uniform, true);
        passes::pyramid::add(graph, pass, true);
    }
    passes::cull::add_instances(graph, pass);
    passes::sort::add(graph, pass);
    passes::raster::add_instances(graph, pass, &uniform, !by_meshes);
    uniform
}

/// Finishes the pixels of the screen tiles that hold anything, band by band.
fn pixels(graph: &mut Graph, pass: &Pass, uniform: Frame) {
    for band in pass.bands() {
        graph.set_uniform(Frame { band, ..uniform });
        passes::bin::add(graph, pass);
        passes::trace::add(graph, pass);
        passes::splat::add(graph, pass);
        passes::resolve::add(graph, pass);
    }
}

/// The view's own pixels, with a uniform for each TAA sample.
pub fn view(graph: &mut Graph, pass: &Pass, samples: &[Frame], ground_patches: Vec<u32>) {
    for (index, mut uniform) in samples.iter().copied().enumerate() {
        if index == 0 {
            uniform = visibility(graph, pass, uniform, &ground_patches, samples.len() == 1);
        } else {
            graph.set_uniform(uniform);
            passes::raster::add_ground(graph, pass, &ground_patches);
            passes::raster::add_instances(graph, pass, &uniform, true);
        }
        if pass.frame.destination != Destination::Pick {
            pixels(graph, pass, uniform);
            passes::taa::add(graph, pass);
        }
    }
}

pub fn far_window(graph: &mut Graph, pass: &Pass, uniform: Frame, ground_patches: Vec<u32>) {
    graph.group = Some("far field");
    let uniform = visibility(graph, pass, uniform, &ground_patches, false);
    pixels(graph, pass, uniform);
    passes::far_store::add(graph, pass);
    graph.group = None;
}

pub fn shadow_window(graph: &mut Graph, pass: &Pass, uniform: Frame) {
    graph.group = Some("shadows");
    let uniform = visibility(graph, pass, uniform, &[], false);
    pixels(graph, pass, uniform);
    graph.group = None;
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOREST: SceneConfig = SceneConfig {
        chunks: 16_384,
        assets: 64,
        techniques: 1,
        mesh_draws: 0,
        meshes_for_all: false,
        mirrored: false,
        ground: false,
        covers: None,
        shadows: false,
        many_instances: false,
        emissive: false,
        reads_emission: false,
        slow_workgroup_memory: false,
    };

    fn config(size: [u32; 2], output: Output, scene: SceneConfig) -> FrameConfig {
        FrameConfig::new(size, Destination::Layer(output), Settings::default(), scene)
    }

    fn labels(graph: &Graph) -> String {
        let label = |step: &Step| match step {
            Step::Compute(label, _) => Some(*label),
            Step::Render(pass) => Some(pass.label),
            _ => None,
        };
        let mut labels: Vec<_> = graph.steps.iter().filter_map(label).collect();
        labels.dedup();
        labels.join(" ")
    }

    #[test]
    fn a_frame_has_only_the_passes_that_its_scene_needs() {
        let passes = |scene| labels(&config([640, 360], Output::Color, scene).full_graph());
        assert_eq!(passes(FOREST), "cull sort bin trace merge splat resolve present");
        let covers = Some(CoverSpec { count: 1, chunks: 64 });
        assert_eq!(
            passes(SceneConfig { covers, mesh_draws: 6, shadows: true, ..FOREST }),
            "shadows far field cover cull raster occlusion cull sort raster bin trace merge splat resolve temporal present"
        );
    }

    #[test]
    fn a_cut_repeats_only_the_passes_that_jitter_changes() {
        let config = config([640, 360], Output::Color, SceneConfig { mesh_draws: 6, ..FOREST });
        let mut graph = config.new_graph();
        view(&mut graph, &config.view_pass(), &[1, 2].map(|sample| Frame { sample, ..Frame::default() }), Vec::new());
        let pixels = "bin trace merge splat resolve temporal";
        assert_eq!(labels(&graph), format!("cull sort raster {pixels} raster {pixels}"));
    }

    #[test]
    fn few_workgroups_draw_splats_where_zeroing_their_memory_is_slow() {
        let groups = |slow_workgroup_memory| {
            let graph =
                config([1920, 1080], Output::Color, SceneConfig { slow_workgroup_memory, ..FOREST }).full_graph();
            graph.steps.iter().find_map(|step| match step {
                Step::Compute("splat", dispatches) => Some(dispatches.last()?.1[0]),
                _ => None,
            })
        };
        assert!(groups(true) == Some(256) && groups(false) > Some(1000));
    }

    #[test]
    fn the_largest_frame_fits_the_default_limits() {
        let scene = SceneConfig { chunks: 1 << 18, mesh_draws: 6, shadows: true, many_instances: true, ..FOREST };
        for output in [Output::Color, Output::Surface, Output::Depth] {
            let graph = config([8192; 2], output, scene).full_graph();
            assert!(graph.scratch.buffers.iter().all(|&(_, bytes)| bytes <= 128 << 20));
            assert!(graph.scratch.textures.iter().flat_map(|(_, spec)| spec.size).all(|side| side <= 8192));
            for step in graph.steps {
                let Step::Compute(label, dispatches) = step else { continue };
                let mut counts = dispatches.iter().flat_map(|(_, groups)| groups);
                assert!(counts.all(|count| (1..=65_535).contains(count)), "{label}");
            }
        }
    }
}
