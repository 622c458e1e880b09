//! Cuts many instances into full, compact chunks, in slices and apart from the store.

use std::ops::Range;

use super::ids::IdTable;
use super::partition::{Point, cut, share};
use super::region::Region;
use super::{Chunk, Instance, Map, SLOTS, slot_of};

/// A slice's work, counted in points that a cut visits: about ten milliseconds.
const SLICE: usize = 1 << 20;
/// What it costs in those units to look at an instance, and to fetch one for its chunk from anywhere in its arrays.
const GATHER_COST: usize = 2;
const FETCH_COST: usize = 12;
/// The most instances that a slice puts into chunks.
pub const MAX_PER_SLICE: usize = SLICE / FETCH_COST + SLOTS;

#[derive(Default)]
pub struct Batch {
    count: usize,
    gathered: usize,
    by_region: Map<Region, Vec<Point>>,
    /// The regions that wait to be cut, and the one in hand.
    waiting: Vec<Vec<Point>>,
    points: Vec<Point>,
    /// Parts of `points`, and how many chunks each is to make.
    parts: Vec<(Range<usize>, usize)>,
    work_done: u64,
    pub chunks: Vec<Chunk>,
    /// With slots that count from the first of `chunks`.
    pub ids: IdTable,
    /// An id that came twice.
    pub repeated: Option<u32>,
}

impl Batch {
    pub fn new(count: usize) -> Self {
        Self { count, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// From 0 to 1, never falling.
    pub fn progress(&self) -> f32 {
        let work_per_instance = GATHER_COST + FETCH_COST + (self.count / SLOTS + 1).ilog2() as usize + 1;
        self.work_done as f32 / (self.count.max(1) as f32 * work_per_instance as f32)
    }

    /// Does a slice of the work, and returns whether that was the last.
    pub fn step(&mut self, instance: &dyn Fn(usize) -> Instance) -> bool {
        let mut work = self.gather(instance);
        while work < SLICE {
            match self.parts.pop() {
                Some((part, 1)) => work += FETCH_COST * self.fill_chunk(part, instance),
                Some((part, chunks)) => {
                    let left = share(part.len(), chunks);
                    cut(&mut self.points[part.clone()], left);
                    let middle = part.start + left;
                    self.parts.extend([(middle..part.end, chunks - chunks / 2), (part.start..middle, chunks / 2)]);
                    work += part.len();
                }
                None => {
                    self.points = self.waiting.pop().unwrap_or_default();
                    if self.points.is_empty() {
                        return true;
                    }
                    self.parts.push((0..self.points.len(), self.points.len().div_ceil(SLOTS)));
                }
            }
        }
        self.work_done += work as u64;
        false
    }

    /// Sorts more instances into their regions, and returns the work that took.
    fn gather(&mut self, instance: &dyn Fn(usize) -> Instance) -> usize {
        let indices = self.gathered..self.count.min(self.gathered + SLICE / GATHER_COST);
        for index in indices.clone() {
            let position = instance(index).position;
            let region = Region::of(position);
            self.by_region.entry(region).or_default().push(Point::new(position - region.center(), index));
        }
        self.gathered = indices.end;
        if self.gathered == self.count {
            self.waiting.extend(std::mem::take(&mut self.by_region).into_values());
        }
        GATHER_COST * indices.len()
    }

    fn fill_chunk(&mut self, part: Range<usize>, instance: &dyn Fn(usize) -> Instance) -> usize {
        let mut members = Vec::with_capacity(SLOTS);
        members.extend(self.points[part].iter().map(|point| instance(point.index as usize)));
        for (place, member) in members.iter().enumerate() {
            if !self.ids.set(member.id, slot_of(self.chunks.len(), place)) {
                self.repeated = Some(member.id);
            }
        }
        self.chunks.push_mut(Chunk::new(members)).len()
    }
}
