//! A frame as plain data: its passes in order, the pipelines that they run and the buffers that they clear.
//!
//! Planning needs no device. `execute.rs` runs a plan, `outlook.rs` prepares one's pipelines, and each shader opens with its method.

use super::{Output, Pipeline, Settings, covers::CoverSpec, lists::ListSpec, textures::RasterFormat};
use crate::webgpu::device::{
    Constants,
    shaders::{self, BufferSlot, Entry, slot},
};

/// Whose uniform block and targets a step works on. They take turns with one set of lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eye {
    View,
    Sun,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dispatch {
    pub entry: &'static Entry,
    pub groups: [u32; 2],
}

#[derive(Clone, PartialEq)]
pub enum Step {
    /// Makes one of the blocks that the frame wrote the eye's own.
    Load(Eye, u32),
    /// Zeroes the first bytes of a buffer, by the name that the shaders give it.
    Clear(BufferSlot, u64),
    /// Does nothing unless the terrain, the sun or the canopy has changed.
    MapGround,
    /// A timed compute pass.
    Compute(Eye, &'static str, Vec<Dispatch>),
    /// The ground's depth, so many slots as plain cards, and the meshes.
    Raster { plain_slots: u32 },
    /// The settled frame becomes the history.
    Remember,
    /// In place of all the rest, where there is nothing to draw.
    Blank,
}

/// All that a plan depends on. Its blocks are the view's, one for each sample, and then the cascades'.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub lists: ListSpec,
    pub raster: Option<RasterFormat>,
    /// One bit for each technique in use.
    pub techniques: u32,
    pub ground: bool,
    pub covers: Option<CoverSpec>,
    /// Whether there is nothing to draw, as while a host waits for its first asset. That needs no large shader.
    pub blank: bool,
    /// Whether cards and splats are drawn by the tuned pipeline.
    pub impostors: bool,
    pub plain_slots: u32,
    pub mesh_draws: u32,
    /// How many jittered frames are averaged into the history, or `None` without one.
    pub samples: Option<u32>,
    /// The shadows' lists, and how many cascades are drawn again.
    pub shadows: Option<(ListSpec, u32)>,
}

impl Settings {
    /// Only colour can come from the plain pipeline.
    pub(super) fn for_output(self, output: Output) -> Self {
        Self { pipeline: if output == Output::Color { self.pipeline } else { Pipeline::Tuned }, ..self }
    }
}

/// `solids` is whether there are meshes or a ground.
pub fn raster_format(settings: Settings, output: Output, solids: bool) -> Option<RasterFormat> {
    let plain = settings.pipeline == Pipeline::Plain;
    match output {
        _ if !plain && !solids => None,
        Output::Color if settings.antialias && (plain || !settings.temporal) => Some(RasterFormat::Multisampled),
        Output::Color | Output::Surface => Some(RasterFormat::Surface),
        Output::Depth => None,
    }
}

/// Whether a frame has a history.
pub fn is_smoothed(settings: Settings, output: Output, raster: Option<RasterFormat>) -> bool {
    settings.antialias && output == Output::Color && raster == Some(RasterFormat::Surface)
}

fn run(entry: &'static Entry, groups: u32) -> Dispatch {
    Dispatch { entry, groups: [groups, 1] }
}

/// A workgroup takes `each` pixels across and down.
fn over_pixels(entry: &'static Entry, size: [u32; 2], each: [u32; 2]) -> Dispatch {
    Dispatch { entry, groups: [0, 1].map(|axis| size[axis].div_ceil(each[axis])) }
}

/// Puts what an eye sees of the covers into the store.
fn derive(covers: Option<CoverSpec>) -> Vec<Dispatch> {
    let Some(CoverSpec { count, chunks }) = covers else { return Vec::new() };
    use shaders::derive as program;
    vec![
        run(&shaders::plots::CHOOSE_PLOTS, count),
        Dispatch { entry: &program::DERIVE_CHUNKS, groups: [chunks.div_ceil(8), count] },
        Dispatch { entry: &program::SHOW_CHUNKS, groups: [chunks.div_ceil(64), count] },
    ]
}

fn cull(lists: &ListSpec, mesh_draws: u32) -> Vec<Dispatch> {
    use shaders::cull as program;
    let groups = lists.chunks.div_ceil(64);
    let meshes = mesh_draws > 0;
    let dispatches = [
        Some(run(&program::WEIGH_CHUNKS, groups)),
        Some(run(&program::LIST_CHUNKS, groups)),
        meshes.then(|| run(&program::WEIGH_MESHES, lists.chunk_groups())),
        Some(run(&program::CLASSIFY_INSTANCES, lists.chunk_groups())),
        meshes.then(|| run(&shaders::mesh_draws::COUNT_DRAWS, mesh_draws.div_ceil(64))),
    ];
    dispatches.into_iter().flatten().collect()
}

fn sort(lists: &ListSpec) -> Vec<Dispatch> {
    // At least enough threads to clear the masks quickly.
    use shaders::sort as program;
    let groups = lists.card_capacity().div_ceil(64).max(32);
    vec![
        run(&program::COUNT_CARDS, groups),
        run(&program::SCAN_BUCKETS, 1),
        run(&program::BUCKET_CARDS, groups),
        run(&program::MARK_CARDS, groups),
        run(&shaders::outline::OUTLINE_CARDS, lists.workgroup_each(lists.card_capacity())),
        over_pixels(&shaders::bin::BIN_CARDS, lists.size, [64, 32]),
    ]
}

fn merge(lists: &ListSpec) -> Vec<Dispatch> {
    use shaders::merge as program;
    let groups = lists.chunks.div_ceil(64);
    vec![
        run(&program::ADD_LAYERS, groups),
        run(&program::LIST_JOBS, groups),
        run(&shaders::summarise::SUMMARISE_CHUNKS, lists.workgroup_each(lists.chunks)),
    ]
}

/// The trace, the splat and the resolve.
fn pixel_work(lists: &ListSpec, multisampled: bool) -> [Vec<Dispatch>; 3] {
    use shaders::*;
    let (trace, splat, resolve) = match lists.output {
        Output::Color if multisampled => {
            (&trace_multisampled::TRACE_PIXELS, &splat_color::DRAW_SPLATS, &resolve_color_multisampled::RESOLVE_PIXELS)
        }
        Output::Color => (&trace_view::TRACE_PIXELS, &splat_color::DRAW_SPLATS, &resolve_color::RESOLVE_PIXELS),
        Output::Surface => (&trace_view::TRACE_PIXELS, &splat_surface::DRAW_SPLATS, &resolve_surface::RESOLVE_PIXELS),
        Output::Depth => (&trace_shadow::TRACE_PIXELS, &splat_shadow::DRAW_SPLATS, &resolve_shadow::RESOLVE_PIXELS),
    };
    [
        vec![over_pixels(trace, lists.size, [8, 8])],
        vec![run(splat, lists.splat_groups())],
        vec![over_pixels(resolve, lists.size, [16, 8])],
    ]
}

fn clear(lists: &ListSpec, names: &[BufferSlot]) -> Vec<Step> {
    let named = lists.buffers().into_iter().filter(|(name, _)| names.contains(name));
    named.map(|(name, bytes)| Step::Clear(name, bytes)).collect()
}

impl Shape {
    /// What every pipeline of an eye is given.
    pub fn constants(&self, eye: Eye) -> Constants {
        let raster = eye == Eye::View && self.raster.is_some();
        let mut constants = vec![
            ("TECHNIQUES", self.techniques as i32),
            ("RASTER", raster.into()),
            ("GROUND", (raster && self.ground).into()),
        ];
        constants.extend(self.samples.map(|_| ("SUMMED", 1)));
        constants
    }

    fn sample_count(&self) -> u32 {
        self.samples.unwrap_or(1)
    }

    fn raster_step(&self) -> Option<Step> {
        self.raster.map(|_| Step::Raster { plain_slots: self.plain_slots })
    }

    /// Everything before the pixels are finished: shadows, culling, and the raster pass.
    fn visibility(&self) -> Vec<Step> {
        let mut steps = vec![Step::Load(Eye::View, 0), Step::MapGround];
        if let Some((lists, cascades)) = &self.shadows {
            for cascade in 0..*cascades {
                steps.push(Step::Load(Eye::Sun, self.sample_count() + cascade));
                steps.extend(clear(lists, &[slot::COUNTERS, slot::SPLAT_SUMS, slot::BLOCK_LAYERS]));
                let [trace, splat, resolve] = pixel_work(lists, false);
                let all = [derive(self.covers), cull(lists, 0), sort(lists), trace, merge(lists), splat, resolve];
                steps.push(Step::Compute(Eye::Sun, "shadows", all.concat()));
            }
        }
        steps.extend(clear(&self.lists, &[slot::COUNTERS]));
        steps.extend(self.covers.map(|_| Step::Compute(Eye::View, "cover", derive(self.covers))));
        if self.impostors || self.mesh_draws > 0 {
            steps.push(Step::Compute(Eye::View, "cull", cull(&self.lists, self.mesh_draws)));
        }
        if self.impostors {
            steps.push(Step::Compute(Eye::View, "sort", sort(&self.lists)));
        }
        steps.extend(self.raster_step());
        steps
    }

    /// Finds what shows at the middle of the frame.
    pub fn pick(&self) -> Vec<Step> {
        let mut steps = self.visibility();
        steps.push(Step::Compute(Eye::View, "pick", vec![run(&shaders::pick::PICK_CENTER, 1)]));
        steps
    }

    /// The whole frame, as far as the view's own textures.
    pub fn frame(&self) -> Vec<Step> {
        if self.blank {
            return [vec![Step::Load(Eye::View, 0), Step::Blank], clear(&self.lists, &[slot::COUNTERS])].concat();
        }
        let [trace, splat, resolve] = pixel_work(&self.lists, self.raster == Some(RasterFormat::Multisampled));
        let mut steps = self.visibility();
        for sample in 0..self.sample_count() {
            if sample > 0 {
                steps.push(Step::Load(Eye::View, sample));
                steps.extend(self.raster_step());
            }
            if self.impostors {
                steps.push(Step::Compute(Eye::View, "trace", trace.clone()));
                steps.extend(clear(&self.lists, &[slot::SPLAT_SUMS, slot::BLOCK_LAYERS]));
                steps.push(Step::Compute(Eye::View, "merge", merge(&self.lists)));
                steps.push(Step::Compute(Eye::View, "splat", splat.clone()));
            }
            steps.push(Step::Compute(Eye::View, "resolve", resolve.clone()));
            if self.samples.is_some() {
                let settle = over_pixels(&shaders::temporal::SETTLE_PIXELS, self.lists.size, [16; 2]);
                steps.extend([Step::Compute(Eye::View, "temporal", vec![settle]), Step::Remember]);
            }
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTS: ListSpec = ListSpec { size: [1920, 1080], chunks: 16_384, assets: 64, output: Output::Color };
    const IMPOSTORS: Shape = Shape {
        lists: LISTS,
        raster: None,
        techniques: 1,
        ground: false,
        covers: None,
        blank: false,
        impostors: true,
        plain_slots: 0,
        mesh_draws: 0,
        samples: None,
        shadows: None,
    };
    const CUT: Shape = Shape {
        raster: Some(RasterFormat::Surface),
        mesh_draws: 6,
        samples: Some(4),
        shadows: Some((LISTS, 5)),
        ..IMPOSTORS
    };

    fn passes(shape: Shape) -> String {
        let name = |step: &Step| match step {
            Step::Compute(_, name, _) => Some(*name),
            Step::Raster { .. } => Some("raster"),
            _ => None,
        };
        shape.frame().iter().filter_map(name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_frame_has_only_the_passes_that_its_scene_needs() {
        assert_eq!(passes(IMPOSTORS), "cull sort trace merge splat resolve");
        let meshes = Shape { impostors: false, samples: Some(1), shadows: Some((LISTS, 0)), ..CUT };
        assert_eq!(passes(meshes), "cull raster resolve temporal");
        let covers = Some(CoverSpec { count: 1, chunks: 64 });
        assert_eq!(passes(Shape { covers, ..IMPOSTORS }), "cover cull sort trace merge splat resolve");
        assert_eq!(passes(Shape { blank: true, ..IMPOSTORS }), "");
    }

    #[test]
    fn a_cut_repeats_only_what_jitter_changes_and_loads_each_block_once() {
        let each = " raster trace merge splat resolve temporal";
        assert_eq!(passes(CUT), ["shadows ".repeat(5), "cull sort".into(), each.repeat(4)].concat());
        let block = |step: Step| if let Step::Load(_, block) = step { Some(block) } else { None };
        assert_eq!(CUT.frame().into_iter().filter_map(block).collect::<Vec<_>>(), [0, 4, 5, 6, 7, 8, 1, 2, 3]);
    }

    #[test]
    fn every_dispatch_names_an_entry_point_and_fits_the_default_limit() {
        let largest = ListSpec { size: [8192; 2], chunks: 1 << 18, ..LISTS };
        for output in [Output::Color, Output::Surface, Output::Depth] {
            for step in (Shape { lists: ListSpec { output, ..largest }, ..CUT }).frame() {
                let Step::Compute(_, _, dispatches) = step else { continue };
                for Dispatch { entry, groups } in dispatches {
                    assert!(groups.iter().all(|count| (1..=65_535).contains(count)), "{}: {groups:?}", entry.name);
                }
            }
        }
    }
}
