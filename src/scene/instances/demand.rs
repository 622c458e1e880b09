//! The memory that an edit needs, which its caller may refuse before anything has changed.

use super::region::RegionCounts;
use super::{Instance, Instances, SLOTS};
use crate::scene::memory::{ensure_room, reserve};
use crate::{Error, ErrorCode, Result};

/// The most instances that a store holds.
pub const MAX_INSTANCES: usize = 12_000_000;
/// So that slots number less than 2²⁴.
pub const MAX_CHUNKS: usize = (1 << 24) / SLOTS;

/// What a store holds after an edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Demand {
    pub instances: usize,
    /// The most chunks that they take. It depends on where they stand, and never on how they came there.
    pub chunks: u32,
}

/// Asked once an edit has passed every check of its own. If it agrees, the edit succeeds.
pub type Admit<'a> = &'a mut dyn FnMut(Demand) -> Result<()>;

pub(super) fn chunks_for(instances: usize, slots_per_hundred: u64) -> usize {
    (instances as u64 * slots_per_hundred).div_ceil(100 * SLOTS as u64) as usize
}

/// 40 bytes per instance on the GPU, spares for the outliers of a small scene, and a part-filled chunk for each region.
fn chunk_limit(instances: usize, regions: usize) -> usize {
    instances.min(chunks_for(instances, 122) + 16 + regions)
}

impl Instances {
    /// The most chunks that the instances take as they stand, with `added` more among them.
    pub fn chunk_bound(&self, added: usize) -> u32 {
        let regions = self.region_counts.regions_after(&RegionCounts::default());
        chunk_limit(self.len.saturating_add(added).min(MAX_INSTANCES), regions) as u32
    }

    /// Fails if `added` more instances would pass [`MAX_INSTANCES`].
    pub fn check_limit(&self, added: usize) -> Result<()> {
        Self::check_total(self.len, added)
    }

    /// Likewise for a scene that has `present` instances.
    pub fn check_total(present: usize, added: usize) -> Result<()> {
        if added <= MAX_INSTANCES - present {
            return Ok(());
        }
        let message = format!(
            "A scene holds at most {MAX_INSTANCES} instances, and this one would have {}.",
            present as u64 + added as u64
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    pub(super) fn demand(&self, added: usize, removed: usize, changes: &RegionCounts) -> Result<Demand> {
        Self::check_total(self.len - removed, added)?;
        let (instances, regions) = (self.len - removed + added, self.region_counts.regions_after(changes));
        let chunks = chunk_limit(instances, regions);
        if chunks > MAX_CHUNKS {
            let most = MAX_CHUNKS - chunk_limit(instances, 0);
            let message = format!(
                "The instances would lie in {regions} separate cubes of 131 km, and a scene of {instances} can use \
                 {most}. Place them closer together, or use a larger unit of length."
            );
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        Ok(Demand { instances, chunks: chunks as u32 })
    }

    /// Makes sure of the memory to place so many instances, some of them in new regions.
    pub(super) fn ensure_room_to_place(&mut self, count: usize, demand: Demand) -> Result<()> {
        let new_regions = demand.chunks.saturating_sub(self.chunk_bound(count)) as usize;
        // A lone instance can split a chunk, and a batch fills its chunks at least half.
        let new_chunks = (count / 32 + 1024 + new_regions).min(count).min(demand.chunks as usize);
        self.ensure_room_for_chunks(new_chunks)?;
        // For each instance, a point to sort and an id; and a pool for chunks that share theirs.
        ensure_room(count as u64 * 48 + (new_chunks as u64 + 32) * (SLOTS * size_of::<Instance>() + 128) as u64)
    }

    /// Makes room in the store's own lists.
    pub(super) fn ensure_room_for_chunks(&mut self, count: usize) -> Result<()> {
        reserve(&mut self.chunks, count)?;
        self.tree.reserve(count)
    }
}
