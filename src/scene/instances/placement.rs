//! Decides which chunk an instance goes to, so that chunks stay compact and well filled.
//!
//! A large batch is cut into full chunks of its own. A lone instance joins the nearest chunk. If that is full it splits
//! in two while there are spare slots; otherwise it shares with its neighbours, as in a B*-tree, since halving alone
//! would settle at 69% full. After every edit, thin chunks merge with their neighbours until the limit on slots holds.
//! All this happens within one [`Region`] at a time.

use glam::DVec3;

use super::batch::Batch;
use super::demand::chunks_for;
use super::partition::{Point, partition};
use super::region::Region;
use super::{Chunk, Instance, Instances, SLOTS, slot_of};
use crate::scene::Aabb;

/// From this size a batch makes its own chunks.
const BATCH: usize = 4 * SLOTS;
/// A new chunk is loose if it overlaps more chunks than this. One as dense as a flat scene overlaps up to nine.
const LOOSE_OVERLAPS: usize = 16;
/// One chunk in this many may be loose. That keeps a sparse batch from splitting a chunk for each of its instances.
const LOOSE_SHARE: usize = 32;
/// Placing the instances of this many chunks one by one takes about ten milliseconds.
const LOOSE_PER_SLICE: usize = 64;
/// Within a chunk this wide, an `f32` offset is exact to a quarter of a millimetre.
const PRECISE_EXTENT_M: f64 = 8192.0;
/// An instance this near to a chunk never gets one to itself, however small that chunk is.
const NEAR_M: f64 = 64.0;
/// How many chunks share their instances when one overflows, and the mean fill above which they gain another.
const SHARING_CHUNKS: usize = 6;
const SHARED_FILL: usize = 61;
/// How many neighbouring chunks try to merge into one fewer, which they can if they are at most 7/8 full.
const MERGING_CHUNKS: usize = 8;

impl Instances {
    /// Gives slots to `count` instances that are already counted.
    pub(super) fn place(&mut self, count: usize, instance: &dyn Fn(usize) -> Instance) {
        if count < BATCH {
            return (0..count).for_each(|index| self.place_one(instance(index)));
        }
        let mut batch = Batch::new(count);
        while !batch.step(instance) {}
        self.settle(batch);
        self.dissolve_loose(usize::MAX);
    }

    /// Takes in a finished batch whose instances are already counted. Too many of its chunks may be loose.
    pub(super) fn settle(&mut self, batch: Batch) {
        // The bits of positive floats sort as the floats do.
        let mut extents: Vec<u32> = batch.chunks.iter().map(|chunk| (chunk.home.extent() as f32).to_bits()).collect();
        extents.sort_unstable();
        let Some(&median) = extents.get(extents.len().saturating_sub(1) / 2) else { return };
        let widest_m = PRECISE_EXTENT_M.max(8.0 * f64::from(f32::from_bits(median)));

        let (first_chunk, is_small) = (self.chunks.len(), batch.len() < BATCH);
        let (mut indices, mut rejected) = (Vec::with_capacity(extents.len()), Vec::new());
        for mut chunk in batch.chunks {
            let home = chunk.home;
            indices.push(self.chunks.len());
            if is_small || chunk.len() < SLOTS / 2 || home.extent() > widest_m {
                rejected.push(chunk);
            } else {
                chunk.loose = self.tree.search(|bounds| bounds.overlaps(home)).nth(LOOSE_OVERLAPS).is_some();
                self.push_chunk(chunk);
            }
        }
        self.ids.absorb(batch.ids, |slot| slot_of(indices[slot as usize / SLOTS], slot as usize % SLOTS));
        self.graft_chunks_from(first_chunk);
        for chunk in rejected {
            chunk.iter().for_each(|instance| self.place_one(instance));
        }
    }

    /// Spends about ten milliseconds on making chunks compact, and returns whether they all are.
    pub fn tidy(&mut self) -> bool {
        if self.has_too_many_loose() {
            self.dissolve_loose(LOOSE_PER_SLICE);
            self.finish_edit();
        }
        !self.has_too_many_loose()
    }

    fn has_too_many_loose(&self) -> bool {
        self.loose_chunks * LOOSE_SHARE > self.chunks.len()
    }

    /// Hands the instances of the latest loose chunks to their neighbours, while there are too many.
    fn dissolve_loose(&mut self, max_chunks: usize) {
        let (mut end, mut dissolved) = (self.chunks.len(), Vec::new());
        while dissolved.len() < max_chunks && self.has_too_many_loose() {
            let Some(index) = self.chunks[..end].iter().rposition(|chunk| chunk.loose) else { break };
            dissolved.push(self.drop_chunk(index));
            end = index;
        }
        dissolved.into_iter().for_each(|chunk| chunk.iter().for_each(|instance| self.place_one(instance)));
    }

    fn place_one(&mut self, instance: Instance) {
        let position = instance.position;
        let has_spare_slots = self.chunks.len() < chunks_for(self.len, 112) + 12;
        let nearest = self.tree.nearest(position, 3);
        let bounds = |chunk: usize| self.tree.bounds_of(self.chunks[chunk].leaf);
        let is_near = |&chunk: &usize| bounds(chunk).is_within(NEAR_M.max(2.0 * bounds(chunk).extent()), position);
        if nearest.is_empty() || has_spare_slots && !nearest.iter().any(is_near) {
            self.push_chunk(Chunk::new(vec![instance]));
            self.relocate_ids(self.chunks.len() - 1);
            return self.graft_chunks_from(self.chunks.len() - 1);
        }
        let fits = |&chunk: &usize| {
            self.chunks[chunk].len() < SLOTS && (chunk == nearest[0] || bounds(chunk).is_within(0.0, position))
        };
        if let Some(index) = nearest.iter().copied().find(fits) {
            let home = bounds(index).with(position);
            let chunk = &mut self.chunks[index];
            self.ids.set(instance.id, slot_of(index, chunk.len()));
            chunk.set(chunk.len(), instance);
            chunk.home = home;
            self.tree.grow(chunk.leaf, position);
            self.dirty.mark(index);
        } else if has_spare_slots {
            self.regroup(&nearest[..1], Some(instance), 2);
        } else {
            let sharing = self.neighbourhood(nearest[0], SHARING_CHUNKS);
            let crowded = self.population(&sharing) >= sharing.len() * SHARED_FILL;
            self.regroup(&sharing, Some(instance), sharing.len() + usize::from(crowded));
        }
    }

    /// Whether an instance that moves to `position` may keep its slot.
    pub(super) fn may_stay(&self, slot: u32, position: DVec3) -> bool {
        let home = self.chunks[slot as usize / SLOTS].home;
        home.is_within(0.25 * home.extent(), position) && Region::of(position) == Region::of(home.min)
    }

    /// Empties slots, which must be sorted, and drops the chunks that this empties.
    pub(super) fn vacate(&mut self, sorted_slots: &[u32]) {
        // From the top down, whatever moves into a gap comes from a part that is already dealt with.
        for &slot in sorted_slots.iter().rev() {
            let (index, place) = (slot as usize / SLOTS, slot as usize % SLOTS);
            let chunk = &mut self.chunks[index];
            chunk.swap_remove(place);
            if let Some(moved) = chunk.get(place) {
                self.ids.set(moved.id, slot);
            }
            self.dirty.mark(index);
            if chunk.len() == 0 {
                self.drop_chunk(index);
            }
        }
    }

    /// Ends an edit: merges chunks until there are no more than [`Self::chunk_bound`].
    pub(super) fn finish_edit(&mut self) {
        self.revision += 1;
        self.journal.commit();
        let (mut merging, mut misses) = (MERGING_CHUNKS, 0);
        while self.chunk_count() > self.chunk_bound(0) {
            self.merge_cursor = (self.merge_cursor + 1) % self.chunks.len();
            misses += 1;
            let chunk = &self.chunks[self.merge_cursor];
            if chunk.len() * MERGING_CHUNKS <= SLOTS * (MERGING_CHUNKS - 1) {
                // Only when a whole lap finds nothing nearby do chunks merge across their whole region.
                let group = if merging == MERGING_CHUNKS {
                    self.neighbourhood(self.merge_cursor, merging)
                } else {
                    self.tree.around(chunk.leaf, merging)
                };
                let needed = self.population(&group).div_ceil(SLOTS);
                if needed < group.len() {
                    self.regroup(&group, None, needed);
                    misses = 0;
                }
            }
            if misses > self.chunks.len() {
                (merging, misses) = (merging * 2, 0);
            }
        }
    }

    /// Appends a chunk. Its leaf is not yet in the tree.
    pub(super) fn push_chunk(&mut self, mut chunk: Chunk) {
        chunk.leaf = self.tree.new_leaf(self.chunks.len(), chunk.home);
        self.loose_chunks += usize::from(chunk.loose);
        self.dirty.mark(self.chunks.len());
        self.chunks.push(chunk);
    }

    pub(super) fn graft_chunks_from(&mut self, first: usize) {
        self.tree.graft(&self.chunks[first..].iter().map(|chunk| chunk.leaf).collect::<Vec<_>>());
    }

    /// Up to `count` chunks around one, without those that lie across a wide gap.
    fn neighbourhood(&self, chunk: usize, count: usize) -> Vec<usize> {
        let leaf = self.chunks[chunk].leaf;
        let (point, mut chunks) = (self.tree.bounds_of(leaf).center(), self.tree.around(leaf, count));
        let reach = |chunk: usize| self.tree.bounds_of(self.chunks[chunk].leaf).farthest_squared(point).sqrt();
        let limit_m = 8.0 * reach(chunks[0]).max(NEAR_M);
        chunks.retain(|&chunk| reach(chunk) <= limit_m);
        chunks
    }

    fn population(&self, chunks: &[usize]) -> usize {
        chunks.iter().map(|&chunk| self.chunks[chunk].len()).sum()
    }

    /// Deals the instances of some chunks, and perhaps a new one, evenly into `count` chunks.
    fn regroup(&mut self, chunks: &[usize], added: Option<Instance>, count: usize) {
        let mut pool = Vec::with_capacity(self.population(chunks) + 1);
        pool.extend(chunks.iter().flat_map(|&chunk| self.chunks[chunk].iter()).chain(added));
        let mut points: Vec<_> =
            pool.iter().enumerate().map(|(index, i)| Point::new(i.position - pool[0].position, index)).collect();
        let mut unused = chunks.to_vec();
        let sibling = self.chunks[chunks[0]].leaf;
        for group in partition(&mut points, count) {
            let chunk = Chunk::new(group.iter().map(|point| pool[point.index as usize]).collect());
            let index = match self.take_closest(&mut unused, chunk.home) {
                Some(index) => {
                    let leaf = self.chunks[index].leaf;
                    self.loose_chunks -= usize::from(self.chunks[index].loose);
                    self.tree.set_bounds(leaf, chunk.home);
                    self.chunks[index] = chunk;
                    self.chunks[index].leaf = leaf;
                    self.dirty.mark(index);
                    index
                }
                None => {
                    self.push_chunk(chunk);
                    self.tree.attach(self.chunks[self.chunks.len() - 1].leaf, sibling);
                    self.chunks.len() - 1
                }
            };
            self.relocate_ids(index);
        }
        while let Some(highest) = (0..unused.len()).max_by_key(|&place| unused[place]) {
            self.drop_chunk(unused.swap_remove(highest));
        }
    }

    /// Takes the chunk that lay closest to `bounds` from a list, so that leaves stay where the tree expects them.
    fn take_closest(&self, chunks: &mut Vec<usize>, bounds: Aabb) -> Option<usize> {
        let distance = |place: usize| self.chunks[chunks[place]].home.center().distance_squared(bounds.center());
        let closest = (0..chunks.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b)))?;
        Some(chunks.swap_remove(closest))
    }

    /// Drops a chunk and moves the last one to its index, so that the GPU's copy has no gaps.
    fn drop_chunk(&mut self, index: usize) -> Chunk {
        let dropped = self.chunks.swap_remove(index);
        self.tree.remove(dropped.leaf);
        self.loose_chunks -= usize::from(dropped.loose);
        if let Some(moved) = self.chunks.get(index) {
            self.tree.set_chunk(moved.leaf, index);
            self.dirty.mark(index);
            self.relocate_ids(index);
        }
        dropped
    }

    fn relocate_ids(&mut self, chunk: usize) {
        for (place, instance) in self.chunks[chunk].iter().enumerate() {
            self.ids.set(instance.id, slot_of(chunk, place));
        }
    }
}
