//! A frame as plain data: its passes in order, the pipelines that they run and the buffers that they clear.
//!
//! Planning needs no device. `execute.rs` runs a plan, `outlook.rs` prepares one's pipelines, and each shader opens with its method.

use super::{Output, Pipeline, Settings, covers::CoverSpec, lists::ListSpec, textures::RasterFormat};
use crate::webgpu::device::{
    Constants,
    shaders::{self, Program},
};

/// Whose uniform block and targets a step works on. They take turns with one set of lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eye {
    View,
    Sun,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dispatch {
    pub program: &'static Program,
    pub entry: &'static str,
    pub groups: [u32; 2],
}

#[derive(Clone, PartialEq)]
pub enum Step {
    /// Makes one of the blocks that the frame wrote the eye's own.
    Load(Eye, u32),
    /// Zeroes the first bytes of a buffer, by the name that the shaders give it.
    Clear(&'static str, u64),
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

fn run(program: &'static Program, entry: &'static str, groups: u32) -> Dispatch {
    Dispatch { program, entry, groups: [groups, 1] }
}

/// A workgroup takes `each` pixels across and down.
fn over_pixels(program: &'static Program, entry: &'static str, size: [u32; 2], each: [u32; 2]) -> Dispatch {
    Dispatch { program, entry, groups: [0, 1].map(|axis| size[axis].div_ceil(each[axis])) }
}

/// Puts what an eye sees of the covers into the store.
fn derive(covers: Option<CoverSpec>) -> Vec<Dispatch> {
    let Some(CoverSpec { count, chunks }) = covers else { return Vec::new() };
    let program = &shaders::derive::PROGRAM;
    vec![
        run(&shaders::plots::PROGRAM, "choose_plots", count),
        Dispatch { program, entry: "derive_chunks", groups: [chunks.div_ceil(8), count] },
        Dispatch { program, entry: "show_chunks", groups: [chunks.div_ceil(64), count] },
    ]
}

fn cull(lists: &ListSpec, mesh_draws: u32) -> Vec<Dispatch> {
    let (program, groups) = (&shaders::cull::PROGRAM, lists.chunks.div_ceil(64));
    let meshes = mesh_draws > 0;
    let dispatches = [
        Some(run(program, "weigh_chunks", groups)),
        Some(run(program, "list_chunks", groups)),
        meshes.then(|| run(program, "weigh_meshes", lists.chunk_groups())),
        Some(run(program, "classify_instances", lists.chunk_groups())),
        meshes.then(|| run(&shaders::mesh_draws::PROGRAM, "count_draws", mesh_draws.div_ceil(64))),
    ];
    dispatches.into_iter().flatten().collect()
}

fn sort(lists: &ListSpec) -> Vec<Dispatch> {
    // At least enough threads to clear the masks quickly.
    let (program, groups) = (&shaders::sort::PROGRAM, lists.card_capacity().div_ceil(64).max(32));
    vec![
        run(program, "count_cards", groups),
        run(program, "scan_buckets", 1),
        run(program, "bucket_cards", groups),
        run(program, "mark_cards", groups),
        run(&shaders::outline::PROGRAM, "outline_cards", lists.workgroup_each(lists.card_capacity())),
        over_pixels(&shaders::bin::PROGRAM, "bin_cards", lists.size, [64, 32]),
    ]
}

fn merge(lists: &ListSpec) -> Vec<Dispatch> {
    let (program, groups) = (&shaders::merge::PROGRAM, lists.chunks.div_ceil(64));
    vec![
        run(program, "add_layers", groups),
        run(program, "list_jobs", groups),
        run(&shaders::summarise::PROGRAM, "summarise_chunks", lists.workgroup_each(lists.chunks)),
    ]
}

/// The trace, the splat and the resolve.
fn pixel_work(lists: &ListSpec, multisampled: bool) -> [Vec<Dispatch>; 3] {
    use shaders::*;
    let (trace, splat, resolve) = match lists.output {
        Output::Color if multisampled => {
            (&trace_multisampled::PROGRAM, &splat_color::PROGRAM, &resolve_multisampled::PROGRAM)
        }
        Output::Color => (&trace::PROGRAM, &splat_color::PROGRAM, &resolve_color::PROGRAM),
        Output::Surface => (&trace::PROGRAM, &splat_surface::PROGRAM, &resolve_surface::PROGRAM),
        Output::Depth => (&trace_shadow::PROGRAM, &splat_shadow::PROGRAM, &resolve_shadow::PROGRAM),
    };
    [
        vec![over_pixels(trace, "trace_pixels", lists.size, [8, 8])],
        vec![run(splat, "draw_splats", lists.splat_groups())],
        vec![over_pixels(resolve, "resolve_pixels", lists.size, [16, 8])],
    ]
}

fn clear(lists: &ListSpec, names: &[&str]) -> Vec<Step> {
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
                steps.extend(clear(lists, &["counters", "splat_sums", "block_layers"]));
                let [trace, splat, resolve] = pixel_work(lists, false);
                let all = [derive(self.covers), cull(lists, 0), sort(lists), trace, merge(lists), splat, resolve];
                steps.push(Step::Compute(Eye::Sun, "shadows", all.concat()));
            }
        }
        steps.extend(clear(&self.lists, &["counters"]));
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
        steps.push(Step::Compute(Eye::View, "pick", vec![run(&shaders::pick::PROGRAM, "pick_center", 1)]));
        steps
    }

    /// The whole frame, as far as the view's own textures.
    pub fn frame(&self) -> Vec<Step> {
        if self.blank {
            return [vec![Step::Load(Eye::View, 0), Step::Blank], clear(&self.lists, &["counters"])].concat();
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
                steps.extend(clear(&self.lists, &["splat_sums", "block_layers"]));
                steps.push(Step::Compute(Eye::View, "merge", merge(&self.lists)));
                steps.push(Step::Compute(Eye::View, "splat", splat.clone()));
            }
            steps.push(Step::Compute(Eye::View, "resolve", resolve.clone()));
            if self.samples.is_some() {
                let settle = over_pixels(&shaders::temporal::PROGRAM, "settle_pixels", self.lists.size, [16; 2]);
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
                for Dispatch { program, entry, groups } in dispatches {
                    assert!(program.entries.iter().any(|known| known.name == entry), "{entry}");
                    assert!(groups.iter().all(|count| (1..=65_535).contains(count)), "{entry}: {groups:?}");
                }
            }
        }
    }
}
