//! The instance store.
//!
//! Instances live in chunks of up to [`CHUNK_SIZE`] neighbours, and a slot is a chunk's index times that size plus a
//! place within it. Only the exact transforms are kept, at 64 bytes each; the GPU's form is packed on demand. A table
//! leads from ids to slots, and a tree of boxes from places to chunks. Any edit may move instances between slots and
//! change the number of chunks in either direction.

mod batch;
mod canopy;
mod chunk;
mod covers;
mod demand;
mod dirty;
mod edit;
mod groups;
mod ids;
mod on_screen;
mod pack;
mod partition;
mod placement;
mod planted;
mod plots;
mod reach;
mod region;
mod restoration;
mod streamed;
mod tints;
mod transforms;
mod tree;

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;
use std::ops::Range;
use std::rc::Weak;

use glam::{DVec3, Vec3};

pub use canopy::{Canopy, CanopyPatch};
pub(super) use chunk::{Chunk, Instance, NO_TINT, SLOTS};
pub use covers::{CoverId, MAX_COVERS};
pub use demand::{Admit, Demand, MAX_CHUNKS, MAX_INSTANCES};
pub use groups::Group;
pub use on_screen::ScreenSize;
pub use pack::{PackedChunk, PackedInstance};
pub use plots::{MAX_PLOT_SLOPE, PLOT_CHUNKS, PLOT_SIDE, PlotArea, PlotSlots};
pub use restoration::Restoration;
pub(super) use tints::tint_byte;
pub(super) use transforms::{MAX_COORDINATE_M, SCALE_RANGE};
pub use transforms::{Placements, Transforms};

use super::constants::{CHUNK_SIZE, PINNED, SELECTED};
use super::{Aabb, ChangeKind, Journal};
use crate::{Error, Result};

/// Quick for small keys, and in the same order on every run.
pub(super) type Map<K, V> = HashMap<K, V, BuildHasherDefault<rustc_hash::FxHasher>>;

/// An asset's place in the engine's table.
pub type AssetIndex = u16;

#[derive(Clone, Copy, Default)]
struct AssetEntry {
    known: bool,
    marker: bool,
    center: Vec3,
    radius: f32,
    usage: Usage,
}

impl AssetEntry {
    /// How far from its position an instance of this scale can extend.
    fn reach(&self, scale: f32) -> f64 {
        f64::from((self.center.length() + self.radius) * scale)
    }

    /// That of its largest instance.
    fn max_reach(&self) -> f64 {
        self.reach(self.usage.largest_scale)
    }
}

/// What the instances of one asset amount to.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub count: usize,
    /// No instance has a larger scale. It only falls when the last one goes.
    pub largest_scale: f32,
}

impl Usage {
    pub fn include(&mut self, count: usize, largest_scale: f32) {
        self.count += count;
        self.largest_scale = self.largest_scale.max(largest_scale);
    }
}

/// Every instance of a scene, and its covers. A call that fails changes nothing.
#[derive(Default)]
pub struct Instances {
    chunks: Vec<Chunk>,
    tree: tree::Tree,
    ids: ids::IdTable,
    region_counts: region::RegionCounts,
    tints: tints::ExactTints,
    covers: covers::Covers,
    planted: planted::PlantedRuns,
    /// The ids that the tiles of streams hold, whether or not their instances are live.
    streamed: streamed::IdSet,
    clears: u32,
    dirty: dirty::DirtySet,
    canopies: RefCell<Vec<Weak<RefCell<Canopy>>>>,
    assets: Vec<AssetEntry>,
    len: usize,
    selected: usize,
    pinned: usize,
    revision: u64,
    journal: Journal,
    /// How many chunks are [`Chunk::loose`].
    loose_chunks: usize,
    /// Where the search for chunks to merge goes on.
    merge_cursor: usize,
    left_handed: bool,
}

impl Instances {
    pub fn new() -> Self {
        Self::default()
    }

    /// For a world whose axes are left-handed. Each model is drawn with its x reversed, and so is not its own mirror image.
    pub fn left_handed() -> Self {
        Self { left_handed: true, ..Self::default() }
    }

    pub fn is_left_handed(&self) -> bool {
        self.left_handed
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Stored instances that are selected, plus the selected cells of covers.
    pub fn selected_count(&self) -> usize {
        self.selected + self.covers.selected_cells
    }

    pub fn pinned_count(&self) -> usize {
        self.pinned
    }

    /// Rises with every change. A slot read from the GPU means something only at the revision that was drawn.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    pub fn chunk_count(&self) -> u32 {
        self.chunks.len() as u32
    }

    /// Declares an asset, or changes its bounding sphere in model space.
    pub fn set_asset(&mut self, index: AssetIndex, center: Vec3, radius: f32) {
        if self.assets.len() <= index.into() {
            self.assets.resize(usize::from(index) + 1, AssetEntry::default());
        }
        let entry = &mut self.assets[usize::from(index)];
        let refit = entry.usage.count > 0 && (entry.center, entry.radius) != (center, radius);
        let old_reach = entry.max_reach();
        *entry = AssetEntry { known: true, marker: false, center, radius, usage: entry.usage };
        if refit {
            self.edit_instances_of(index, old_reach, |_| {});
        }
    }

    /// Says, before it has instances, whether a declared asset keeps its size on screen, so is never small enough to splat.
    pub fn set_marker(&mut self, index: AssetIndex, marker: bool) {
        self.assets.get_mut(usize::from(index)).into_iter().for_each(|entry| entry.marker = marker);
    }

    /// How many instances an asset has.
    pub fn count_of(&self, index: AssetIndex) -> usize {
        self.assets.get(usize::from(index)).map_or(0, |entry| entry.usage.count)
    }

    pub fn id_at(&self, slot: u32) -> Option<u32> {
        self.chunks.get((slot / CHUNK_SIZE) as usize)?.get((slot % CHUNK_SIZE) as usize).map(|instance| instance.id)
    }

    pub fn position_of(&self, id: u32) -> Option<DVec3> {
        self.ids.slot(id).map(|slot| self.instance(slot).position)
    }

    /// A box around every instance's bounding sphere, hidden ones too, or `None` without instances. It is not tight.
    pub fn bounds(&self) -> Option<Aabb> {
        let reach = self.assets.iter().map(AssetEntry::max_reach).fold(0.0, f64::max);
        self.tree.bounds().map(|positions| positions.grown(reach))
    }

    /// The ids of the instances whose positions are within `radius` of `center`, hidden ones too, in rising order.
    pub fn query(&self, center: DVec3, radius: f64) -> Result<Vec<u32>> {
        if !center.is_finite() {
            return Err(Error::argument("center", "must be three finite numbers"));
        }
        if radius.is_nan() || radius < 0.0 {
            return Err(Error::argument("radius", "must be zero or more"));
        }
        let mut found = Vec::new();
        for chunk in self.tree.search(|bounds| bounds.is_within(radius, center)) {
            let inside = self.chunks[chunk].iter().filter(|i| i.position.distance_squared(center) <= radius * radius);
            found.extend(inside.map(|instance| instance.id));
        }
        found.sort_unstable();
        Ok(found)
    }

    /// The chunks that changed since the last call, as sorted ranges that do not touch, all below `chunk_count`.
    pub fn take_dirty(&mut self) -> Vec<Range<u32>> {
        let ranges = self.dirty.take(self.chunks.len());
        // Edits only ever grow a chunk's box. It is cheap to shrink now, when the chunk is about to be read anyway.
        for index in ranges.iter().cloned().flatten() {
            let chunk = &mut self.chunks[index as usize];
            if std::mem::take(&mut chunk.oversized) {
                self.tree.set_bounds(chunk.leaf, chunk.tight_bounds());
            }
        }
        ranges
    }

    /// Takes out of the next [`Self::take_dirty`] the slots, in order, that [`Self::patch_slot`] can bring up to date.
    pub fn take_touched(&mut self) -> Vec<u32> {
        self.dirty.take_touched(self.chunks.len())
    }

    /// Puts a chunk into the next [`Self::take_dirty`].
    pub fn mark_dirty(&mut self, chunk: u32) {
        self.dirty.mark(chunk as usize);
    }

    pub fn mark_all_dirty(&mut self) {
        (0..self.chunks.len()).for_each(|chunk| self.dirty.mark(chunk));
    }

    pub(super) fn check_asset(&self, name: &str, index: AssetIndex) -> Result<()> {
        let known = self.assets.get(usize::from(index)).is_some_and(|entry| entry.known);
        if known { Ok(()) } else { Err(Error::argument(name, "must name an asset of this scene")) }
    }

    fn instance(&self, slot: u32) -> Instance {
        self.chunks[slot as usize / SLOTS].get(slot as usize % SLOTS).expect("the id table holds only filled slots")
    }

    fn count_in(&mut self, instance: &Instance) {
        self.count_kind_in(instance);
        self.count_place(instance, 1);
        self.record(instance, ChangeKind::Shape);
    }

    fn count_out(&mut self, instance: &Instance) {
        self.count_kind_out(instance);
        self.count_place(instance, -1);
        self.record(instance, ChangeKind::Shape);
    }

    /// Adds an instance's bounding sphere, at any rotation, to the journal's current edit.
    fn record(&mut self, instance: &Instance, kind: ChangeKind) {
        let reach = self.assets[usize::from(instance.asset)].reach(instance.largest_scale());
        self.journal.record(Aabb { min: instance.position, max: instance.position }.grown(reach), kind);
    }

    fn count_kind_in(&mut self, instance: &Instance) {
        self.assets[usize::from(instance.asset)].usage.include(1, instance.largest_scale());
        self.len += 1;
        self.selected += usize::from(instance.has(SELECTED));
        self.pinned += usize::from(instance.has(PINNED));
    }

    fn count_kind_out(&mut self, instance: &Instance) {
        let usage = &mut self.assets[usize::from(instance.asset)].usage;
        *usage = if usage.count == 1 { Usage::default() } else { Usage { count: usage.count - 1, ..*usage } };
        self.len -= 1;
        self.selected -= usize::from(instance.has(SELECTED));
        self.pinned -= usize::from(instance.has(PINNED));
    }

    fn count_place(&mut self, instance: &Instance, sign: i8) {
        self.region_counts.count(instance.position, sign.into());
        self.count_crown(instance, sign.into());
    }
}

fn slot_of(chunk: usize, place: usize) -> u32 {
    (chunk * SLOTS + place) as u32
}
