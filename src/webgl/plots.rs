//! The plots of the covers: which ones a camera needs, and the table that holds those that have been planted.
//!
//! Each cover is a quadtree, as in `shaders/passes/plots.wgsl`. A plot splits once its quarters' slots would lie 2.4 pixels apart, so the
//! number of slots follows the pixels. The CPU plants a few plots in each frame, nearest first. Until a plot has come, a coarser or finer one stands in.

use super::{
    gl::{Device, Table, over_budget},
    lists::Culling,
    store::StoredChunk,
};
use crate::{
    Result,
    rules::{HANDOVER_STEPS, PLOT_TEXELS, SLOT_BITS},
    scene::{
        AssetIndex, CHUNK_SIZE, Cover, CoverId, Instances, Lens, PLOT_CHUNKS, PLOT_SIDE, PackedInstance, PlotArea,
        PlotSlots, RECENT_EDITS, SELECTED,
    },
};
use glam::{DVec3, IVec2};
use std::rc::Rc;

const PLOT_SLOTS: u32 = PLOT_CHUNKS as u32 * CHUNK_SIZE;
/// It holds every cell that a cover can have.
const ROOT: PlotArea = PlotArea { first_cell: IVec2::splat(-1 << 30), level: 26 };
/// The table has room for this many plots, or for fewer if the covers are small or the budget is. At 1080p, a view and its
/// far-field layers use about 1,000. With no room to spare, a moving camera would plant twice as many in each frame.
const MAX_PLOTS: u32 = 1536;
const MIN_PLOTS: u32 = 16;
/// A level starts to show when its slots are this many pixels apart, and has taken over at `HANDOVER_END` times that.
const MIN_SLOT_PIXELS: f32 = 2.4;
const HANDOVER_END: f32 = 1.25;
/// A pass plants up to this many plots while its picture would have holes. Each takes 0.2 to 0.6 ms.
pub const MAX_URGENT_PLOTS: u32 = 48;
/// Otherwise it plants this share of those that are missing, within these bounds.
const BACKLOG_SHARE: u32 = 5;
const PLOTS_PER_PASS: [u32; 2] = [4, 20];
/// A stand-in is up to this many levels too coarse.
const STAND_IN_LEVELS: u32 = 2;
/// Plots are evicted when no pass has wanted them for more than this many frames: the first figure, if that makes room.
const EVICTION_AGES: [u32; 2] = [32, 1];
/// Nodes that hold nothing are forgotten after this many frames.
const NODE_LIFE: u32 = 512;

#[derive(Clone, Copy, Default, PartialEq)]
enum Planting {
    #[default]
    Missing,
    /// It shows an edit as not yet made.
    Wrong,
    /// A tile has come or gone since.
    Outdated,
    Current,
}

#[derive(Default)]
struct Node {
    planting: Planting,
    /// Its place in the table, unless it is empty.
    plot: Option<u32>,
    heights: Option<[f64; 2]>,
    quarters: Option<Box<[Node; 4]>>,
    /// The last frame that wanted it.
    used: u32,
    /// As of the last walk: whether it may show, and how many of [`HANDOVER_STEPS`] go to its quarters.
    is_seen: bool,
    handover: u32,
}

struct Tree {
    id: CoverId,
    assets: Vec<AssetIndex>,
    edit_count: u32,
    root: Node,
}

pub struct Plot {
    pub cover: CoverId,
    pub area: PlotArea,
    pub chunks: [StoredChunk; PLOT_CHUNKS],
    /// [`StoredChunk::around`] those.
    pub group: StoredChunk,
    /// At level 0, where an instance can be a mesh.
    pub slots: Vec<[PackedInstance; CHUNK_SIZE as usize]>,
}

#[derive(Default)]
struct Heap {
    table: Option<Table>,
    plots: Vec<Option<Plot>>,
    vacant: Vec<u32>,
    /// Rises whenever a plot comes or goes.
    revision: u32,
}

#[derive(Default)]
pub struct Plots {
    trees: Vec<Tree>,
    heap: Heap,
    /// Counts the passes that draw a whole view.
    frame: u32,
    /// As [`Self::set_view`] found it.
    distance_per_depth: f32,
    /// In steps of 5%, while the plots that the cameras need do not fit.
    coarsening: u32,
    /// What the last whole view chose, if that was all that it needs, and the heap's revision then.
    last: Option<(Culling, u32, Vec<u32>)>,
}

/// What a camera draws of the covers.
#[derive(Default)]
pub struct Chosen {
    /// Each plot's first slot, with its handover in the top byte, as `shaders/webgl/plots.wgsl` reads it.
    pub plots: Vec<u32>,
    /// Whether a later frame would draw it better.
    pub is_pending: bool,
    /// Whether some part has not even a stand-in.
    pub has_holes: bool,
}

/// One descent of the trees.
struct Walk<'a> {
    instances: &'a mut Instances,
    heap: &'a mut Heap,
    culling: &'a Culling,
    frame: u32,
    distance_per_depth: f32,
    /// They multiply the size of a pixel: for all rules, and for the rule on slots alone.
    coarseness: [f32; 2],
    /// How many more plots it may plant, and how many it has had to leave.
    budget: u32,
    missing: u32,
}

/// What a walk needs to know of a cover.
struct Shape {
    id: CoverId,
    cells: [IVec2; 2],
    reach_m: f64,
    spacing_m: f32,
    mean_slope: f32,
    /// [`Instances::cover_extent`].
    extent: [f32; 2],
}

impl Node {
    fn mark(&mut self, area: PlotArea, cells: [IVec2; 2], planting: Planting) {
        if !overlap(area.cells(), cells) {
            return;
        }
        if matches!(self.planting, Planting::Current | Planting::Outdated) {
            self.planting = planting;
        }
        self.heights = None;
        for (index, quarter) in (0..).zip(self.quarters.iter_mut().flat_map(|it| it.iter_mut())) {
            quarter.mark(area.quarter(index), cells, planting);
        }
    }

    /// Frees what was last wanted before this frame.
    fn evict(&mut self, frame: u32, heap: &mut Heap) {
        self.quarters.iter_mut().flat_map(|it| it.iter_mut()).for_each(|quarter| quarter.evict(frame, heap));
        if self.used < frame {
            heap.free(self.plot.take());
            self.planting = Planting::Missing;
            self.quarters.take_if(|all| all.iter().all(|it| it.planting == Planting::Missing && it.quarters.is_none()));
        }
    }

    /// Lists the plots to draw. `arrival` is how many of [`HANDOVER_STEPS`] its parent has handed over.
    fn list(&self, arrival: u32, plots: &mut Vec<u32>) {
        if !self.is_seen {
            return;
        }
        // A slot can be handed over to it or from it, but not both.
        let is_planted = self.planting != Planting::Missing;
        let handover = if arrival < HANDOVER_STEPS && is_planted { 0 } else { self.handover };
        if let Some(plot) = self.plot.filter(|_| handover < HANDOVER_STEPS) {
            plots.push((plot * PLOT_SLOTS) | arrival << 24 | handover << 28);
        }
        for quarter in self.quarters.iter().flat_map(|it| it.iter()).filter(|_| handover > 0) {
            quarter.list(handover.min(arrival), plots);
        }
    }
}

fn overlap([first, last]: [IVec2; 2], [low, high]: [IVec2; 2]) -> bool {
    first.x <= high.x && first.y <= high.y && low.x <= last.x && low.y <= last.y
}

impl Heap {
    fn free(&mut self, plot: Option<u32>) {
        if let Some(plot) = plot {
            self.plots[plot as usize] = None;
            self.vacant.push(plot);
            self.revision += 1;
        }
    }
}

impl Walk<'_> {
    /// Returns whether the node's square can be drawn without a hole, and the fewest levels by which a plot of the node's
    /// own would be too coarse for some part of it.
    fn visit(&mut self, cover: &Shape, node: &mut Node, area: PlotArea) -> Result<(bool, u32)> {
        node.is_seen = false;
        if !overlap(area.cells(), cover.cells) {
            return Ok((true, 0));
        }
        let [bottom, top] = match node.heights {
            Some(heights) => heights,
            None => *node.heights.insert(self.instances.plot_heights(cover.id, area)?),
        };
        let [low, high] = self.instances.cover(cover.id)?.area_of(area.cells());
        let (min, max) = (DVec3::new(low.x, bottom, low.y), DVec3::new(high.x, top, high.y));
        let slot_m = cover.spacing_m * (1 << area.level) as f32;
        let margin = cover.extent[1] + 1.5 * (slot_m - cover.spacing_m);
        let Some(seen) = self.culling.see_ground([min, max], margin, cover.reach_m) else { return Ok((true, 0)) };
        (node.is_seen, node.used) = (true, self.frame);

        // At a low angle, slots pile up behind each other, so the far levels can spare some.
        let max_squeeze = [1.0, 1.0, 0.8, 0.64].get(area.level as usize).unwrap_or(&0.5);
        let squeeze = (seen.facing + cover.mean_slope).min(1.0).sqrt().max(*max_squeeze);
        let by_slots = squeeze * 0.5 * slot_m / (MIN_SLOT_PIXELS * self.coarseness[1]);
        // Only a splat can be merged, so the handover must end before an instance is large enough for a card.
        let by_instances = HANDOVER_END * 2.0 * cover.extent[0] / self.culling.settings.splat_pixels.max(0.25);
        let pixel_m = self.culling.pixel_width_at(seen.distance / self.distance_per_depth) * self.coarseness[0];
        let into_handover = (by_slots.max(by_instances) / pixel_m - 1.0) / (HANDOVER_END - 1.0);
        let wanted = if area.level > 0 { (into_handover.min(1.0) * HANDOVER_STEPS as f32) as u32 } else { 0 };

        if wanted < HANDOVER_STEPS && node.planting != Planting::Current {
            self.plant(cover, node, area)?;
        }
        let is_shown = matches!(node.planting, Planting::Outdated | Planting::Current);
        node.handover = wanted;
        if wanted == 0 {
            if node.planting != Planting::Missing {
                return Ok((is_shown, 0));
            }
            node.handover = HANDOVER_STEPS;
            return Ok((self.use_finer(node, area, cover), 0));
        }
        let (mut is_whole, mut depth) = (true, 0);
        let nearest = seen.nearest_quarter;
        let quarters = node.quarters.get_or_insert_default();
        for index in [nearest, nearest ^ 1, nearest ^ 2, nearest ^ 3] {
            let (is_covered, below) = self.visit(cover, &mut quarters[index as usize], area.quarter(index))?;
            (is_whole, depth) = (is_whole && is_covered, depth.max(below + 1));
        }
        let can_stand_in = is_shown && depth <= STAND_IN_LEVELS + 1 && by_instances < HANDOVER_END * pixel_m;
        if !is_whole && can_stand_in {
            node.handover = 0;
        } else if !is_shown {
            node.handover = HANDOVER_STEPS;
        }
        Ok((is_whole || can_stand_in, depth))
    }

    /// Lets the plots below a missing one stand in for it. Returns whether they leave no hole.
    fn use_finer(&mut self, node: &mut Node, area: PlotArea, cover: &Shape) -> bool {
        let Some(quarters) = &mut node.quarters else { return false };
        let mut is_whole = true;
        for (index, quarter) in (0..).zip(quarters.iter_mut()) {
            let (area, is_missing) = (area.quarter(index), quarter.planting == Planting::Missing);
            (quarter.is_seen, quarter.handover) =
                (overlap(area.cells(), cover.cells), HANDOVER_STEPS * u32::from(is_missing));
            is_whole &= !quarter.is_seen
                || if is_missing { self.use_finer(quarter, area, cover) } else { quarter.planting != Planting::Wrong };
        }
        is_whole
    }

    fn plant(&mut self, cover: &Shape, node: &mut Node, area: PlotArea) -> Result<()> {
        if self.budget == 0 || self.heap.vacant.is_empty() {
            self.missing += 1;
            return Ok(());
        }
        let mut slots: PlotSlots = bytemuck::Zeroable::zeroed();
        let packed = self.instances.plant_plot(cover.id, area, &mut slots)?;
        self.budget -= 1;
        self.heap.revision += 1;
        self.heap.free(node.plot.take());
        node.planting = Planting::Missing;
        if packed.iter().any(|chunk| chunk.drawn > 0)
            && let (Some(table), Some(&index)) = (&self.heap.table, self.heap.vacant.last())
        {
            // `PlotHeader`.
            let parity = (area.first_cell >> area.level) & PLOT_SIDE;
            let header =
                [cover.reach_m as f32, cover.spacing_m, (1 << area.level) as f32, (parity.x + 2 * parity.y) as f32];
            table.write(
                index * PLOT_TEXELS,
                &[bytemuck::cast_slice(&header), bytemuck::cast_slice::<_, u8>(&slots)].concat(),
            )?;
            let chunks = std::array::from_fn(|index| StoredChunk {
                packed: packed[index],
                has_selection: slots[index].iter().any(|slot| u32::from(slot.flags) & SELECTED != 0),
            });
            let slots = if area.level == 0 { slots.to_vec() } else { Vec::new() };
            self.heap.plots[index as usize] =
                Some(Plot { cover: cover.id, area, chunks, group: StoredChunk::around(&chunks), slots });
            node.plot = self.heap.vacant.pop();
        }
        node.planting = Planting::Current;
        Ok(())
    }

    /// Returns whether the picture is without holes.
    fn descend(&mut self, trees: &mut [Tree], slot_coarseness: f32, budget: u32) -> Result<bool> {
        let mut is_whole = true;
        (self.coarseness[1], self.budget, self.missing) = (slot_coarseness, budget, 0);
        for Tree { id, root, .. } in trees {
            let cover = self.instances.cover(*id)?;
            let ground_slope = cover.ground().and_then(|ground| ground.raster()).map(|raster| raster.slopes()[1]);
            let shape = Shape {
                id: *id,
                cells: cover.cells_over(cover.bounds()),
                reach_m: cover.reach().unwrap_or(1e30),
                spacing_m: cover.options().spacing as f32,
                mean_slope: ground_slope.or(cover.tiles().map(|tiles| tiles.mean_slope)).unwrap_or(0.0),
                extent: self.instances.cover_extent(cover),
            };
            is_whole &= self.visit(&shape, root, ROOT)?.0;
        }
        Ok(is_whole)
    }
}

/// About how many plots a cover can use at once.
fn max_plots(cover: &Cover) -> u32 {
    let [low, high] = cover.bounds();
    let side_m = (high - low).max_element().min(2.0 * cover.reach().unwrap_or(f64::INFINITY));
    let plots = side_m / (f64::from(PLOT_SIDE) * cover.options().spacing) + 2.0;
    (1.5 * plots * plots).min(MAX_PLOTS.into()) as u32
}

impl Plots {
    pub fn table(&self) -> Option<&Table> {
        self.heap.table.as_ref()
    }

    /// It changes whenever a list that holds plots may have become wrong.
    pub fn revision(&self) -> u32 {
        self.heap.revision
    }

    /// The plot that holds a slot, and the slot's place in it.
    pub fn locate(&self, slot: u32) -> Option<(&Plot, usize)> {
        let slot = slot & SLOT_BITS;
        Some((self.heap.plots.get((slot / PLOT_SLOTS) as usize)?.as_ref()?, (slot % PLOT_SLOTS) as usize))
    }

    /// Follows the scene's covers and their edits. The table takes up to half of `room`, and fails if its smallest size does not fit.
    pub fn follow(&mut self, device: &Rc<Device>, instances: &Instances, room: u64) -> Result<()> {
        let (covers, heap) = (instances.covers(), &mut self.heap);
        let is_kept = |tree: &Tree| covers.iter().any(|(id, cover)| *id == tree.id && cover.assets() == tree.assets);
        if covers.len() != self.trees.len() || !self.trees.iter().all(is_kept) {
            let wanted = covers.iter().map(|(_, cover)| max_plots(cover)).sum::<u32>().min(MAX_PLOTS);
            let plot_bytes = 16 * u64::from(PLOT_TEXELS);
            let capacity =
                u64::from(wanted).min(room / 2 / plot_bytes).max(MIN_PLOTS.into()) as u32 * u32::from(wanted > 0);
            if capacity > 0 && Table::bytes_for(capacity * PLOT_TEXELS) > room {
                return Err(over_budget("this cover"));
            }
            if capacity as usize != heap.plots.len() {
                self.trees.clear();
                *heap = Heap { revision: heap.revision, ..Heap::default() };
                heap.table = (capacity > 0).then(|| Table::new(device, capacity * PLOT_TEXELS)).transpose()?;
                heap.plots.resize_with(capacity as usize, || None);
                heap.vacant = (0..capacity).rev().collect();
            }
            heap.revision += 1;
            self.trees.retain_mut(|tree| is_kept(tree) || (tree.root.evict(u32::MAX, heap), false).1);
            for (id, cover) in covers {
                if !self.trees.iter().any(|tree| tree.id == *id) {
                    let (assets, edit_count) = (cover.assets().to_vec(), cover.edit_count());
                    self.trees.push(Tree { id: *id, assets, edit_count, root: Node::default() });
                }
            }
        }
        for tree in &mut self.trees {
            let cover = instances.cover(tree.id)?;
            let behind = cover.edit_count().wrapping_sub(std::mem::replace(&mut tree.edit_count, cover.edit_count()));
            heap.revision += u32::from(behind > 0);
            if behind as usize > RECENT_EDITS {
                tree.root.mark(ROOT, ROOT.cells(), Planting::Outdated);
            }
            for edit in cover.recent_edits().take(behind as usize) {
                tree.root.mark(
                    ROOT,
                    edit.cells,
                    if edit.layer.is_some() { Planting::Wrong } else { Planting::Outdated },
                );
            }
        }
        Ok(())
    }

    /// Plots are chosen by distance, as if all lay half-way to the side of this view. Chosen by depth, each would be planted
    /// at two levels as a turn carries it across the view.
    pub fn set_view(&mut self, lens: &Lens) {
        let tangent = 0.25 * lens.size[0].max(lens.size[1]) as f32 * lens.pixel_width().y as f32;
        self.distance_per_depth = (1.0 + tangent * tangent).sqrt();
    }

    /// Chooses a camera's plots, and plants some of those that are missing.
    /// `max_plots` is `None` for a pass that draws a whole view.
    pub fn choose(&mut self, instances: &mut Instances, culling: &Culling, max_plots: Option<u32>) -> Result<Chosen> {
        let (is_view, max_plots) = (max_plots.is_none(), max_plots.unwrap_or(MAX_URGENT_PLOTS));
        let (trees, mut chosen) = (&mut self.trees, Chosen::default());
        if trees.is_empty() {
            return Ok(chosen);
        }
        // A camera's passes differ only in what they draw of the same plots.
        let key = culling.of_camera();
        if let Some((.., plots)) =
            self.last.as_ref().filter(|last| is_view && (last.0, last.1) == (key, self.heap.revision))
        {
            return Ok(Chosen { plots: plots.clone(), ..chosen });
        }
        self.frame += u32::from(is_view);
        let (frame, coarseness) = (self.frame, [(0..self.coarsening).fold(1.0, |it, _| it * 1.05), 1.0]);
        let (heap, distance_per_depth) = (&mut self.heap, self.distance_per_depth.max(1.0));
        let mut walk = Walk { instances, heap, culling, frame, distance_per_depth, coarseness, budget: 0, missing: 0 };
        // A shadow map is filtered, and can do with fewer slots.
        let fine = if culling.is_shadow { 2.0 } else { 1.0 };
        // A moving camera mostly lacks so few that one walk is enough.
        let mut is_whole = walk.descend(trees, fine, PLOTS_PER_PASS[0])?;
        let (missing, max_plots) = (walk.missing, max_plots - (PLOTS_PER_PASS[0] - walk.budget));
        let ages = EVICTION_AGES.into_iter().chain((is_view && frame.is_multiple_of(NODE_LIFE)).then_some(NODE_LIFE));
        for age in ages {
            if age == NODE_LIFE || (walk.heap.vacant.len() as u32) < missing.min(2 * MAX_URGENT_PLOTS) {
                trees.iter_mut().for_each(|tree| tree.root.evict(frame.saturating_sub(age), walk.heap));
            }
        }
        if missing > 0 {
            let mut budget = (missing / BACKLOG_SHARE).clamp(PLOTS_PER_PASS[0], PLOTS_PER_PASS[1]);
            if !is_whole && missing <= max_plots {
                budget = missing;
            } else if !is_whole {
                walk.descend(trees, fine * (1 << STAND_IN_LEVELS) as f32, max_plots)?;
                budget = budget.min(walk.budget);
            }
            is_whole = walk.descend(trees, fine, budget)?;
        }
        let (vacant, capacity) = (walk.heap.vacant.len(), walk.heap.plots.len());
        (chosen.is_pending, chosen.has_holes) = (walk.missing > 0, !is_whole);
        if is_view && chosen.is_pending && vacant == 0 {
            self.coarsening += 1;
        } else if is_view && !chosen.is_pending && self.coarsening > 0 {
            // What the cameras still use shows whether a finer picture would fit.
            trees.iter_mut().for_each(|tree| tree.root.evict(frame.saturating_sub(EVICTION_AGES[1]), walk.heap));
            chosen.is_pending = 2 * walk.heap.vacant.len() > capacity;
            self.coarsening -= u32::from(chosen.is_pending);
        }
        trees.iter().for_each(|tree| tree.root.list(HANDOVER_STEPS, &mut chosen.plots));
        if is_view {
            self.last = (!chosen.is_pending).then(|| (key, self.heap.revision, chosen.plots.clone()));
        }
        Ok(chosen)
    }
}
