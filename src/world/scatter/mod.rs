//! Scatters instances over a jittered grid, in slices.
//!
//! The grid is walked in blocks, and each block along a Hilbert curve. Any 64 instances in a row along that curve are
//! close together, so they are a chunk without any sorting; where every cell is filled, they are a square of 8 × 8.
//! Chunks are built apart from the store, which takes them over at the end.
//!
//! When cells may stay empty, blocks are added in rings around the centre. The ring that passes the count is walked
//! again, out to the exact ring of cells that reaches it, so the forest is square and centred.

mod habitat;
mod options;
mod planter;

use std::ops::Range;

use glam::IVec2;

pub use options::{ScatterOptions, ScatterRule};
use planter::Planter;

use super::instances::{Chunk, Instance, SLOTS, Usage};
use super::memory::{ensure_room, reserved};
use super::{Admit, AssetIndex, Instances, Terrain};
use crate::{Error, ErrorCode, Result};

/// The side of a block, in cells.
const BLOCK: i32 = 64;
const BLOCK_CELLS: usize = (BLOCK * BLOCK) as usize;
/// A block ends its last chunk early, rather than share it with the next, while at most one slot in this many is a
/// hole.
const HOLE_SHARE: usize = 16;
/// A scatter gives up when it has tried this many cells and fewer than one in [`SPARSEST`] took an instance.
const PATIENCE_CELLS: usize = 1 << 22;
const SPARSEST: usize = 100;

/// Which cells of the blocks in hand are used.
enum Region {
    /// The first `count` cells, row by row, of a grid this wide that starts at cell zero.
    Rows { width: i32 },
    /// All of them, while counting the instances in each ring of cells.
    Ring { standing: Vec<usize> },
    /// The rings of cells below `edge`, and that one until `quota` instances stand in it.
    LastRing { edge: usize, quota: usize },
}

/// How much was built at some moment.
#[derive(Clone, Default)]
struct Tally {
    chunks: usize,
    instances: usize,
    /// Those that wait for their chunk to fill.
    open: Vec<Instance>,
    /// In the order of the assets.
    usage: Vec<Usage>,
}

/// A scatter under way. Dropping it cancels it and leaves nothing behind.
pub struct Scatter {
    planter: Planter,
    assets: Vec<AssetIndex>,
    count: usize,
    curve: Vec<IVec2>,
    region: Region,
    /// The ring of blocks in hand, from 0 at the centre.
    ring: i32,
    /// The first cells of the blocks to walk, and how many of them are done.
    blocks: Vec<IVec2>,
    blocks_done: usize,
    cells_tried: usize,
    chunks: Vec<Chunk>,
    tally: Tally,
    before_ring: Tally,
}

impl Scatter {
    /// Checks the arguments, and that `store` has room as it is now.
    pub fn new(
        store: &Instances,
        assets: &[AssetIndex],
        options: &ScatterOptions,
        terrain: Option<&Terrain>,
    ) -> Result<Self> {
        let count = options.count as usize;
        store.check_limit(count)?;
        options.check(assets.len())?;
        assets.iter().try_for_each(|&asset| store.check_asset("assets", asset))?;

        let (region, blocks, middle) = if options.is_selective() {
            (Region::Ring { standing: vec![0; BLOCK as usize] }, ring_of_blocks(0), IVec2::ZERO)
        } else {
            let width = (count as f64).sqrt().ceil().max(1.0) as i32;
            let rows = count.div_ceil(width as usize) as i32;
            let starts = |cells: i32| (0..cells).step_by(BLOCK as usize);
            let blocks = starts(rows).flat_map(|z| starts(width).map(move |x| IVec2::new(x, z))).collect();
            (Region::Rows { width }, blocks, IVec2::new(width, rows))
        };
        let tally = Tally { usage: vec![Usage::default(); assets.len()], ..Tally::default() };
        Ok(Self {
            planter: Planter::new(assets, options, terrain, middle.as_dvec2() / 2.0),
            assets: assets.to_vec(),
            count,
            curve: (0..BLOCK_CELLS as i32).map(hilbert_cell).collect(),
            region,
            ring: 0,
            blocks,
            blocks_done: 0,
            cells_tried: 0,
            chunks: reserved(most_chunks(count))?,
            before_ring: tally.clone(),
            tally,
        })
    }

    /// The most chunks that it builds. It is exact once the scatter is done.
    pub fn chunk_bound(&self) -> u32 {
        (if self.is_done() { self.chunks.len() } else { most_chunks(self.count) }) as u32
    }

    /// From 0 to 1, never falling.
    pub fn progress(&self) -> f32 {
        let settled = if let Region::Rows { .. } = self.region { &self.tally } else { &self.before_ring };
        if self.is_done() { 1.0 } else { settled.instances as f32 / self.count.max(1) as f32 }
    }

    pub fn is_done(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Tries about `cells` more cells, and at least 4096. With rules, 16384 take a few milliseconds. Returns whether
    /// the scatter is done.
    pub fn step(&mut self, cells: usize) -> Result<bool> {
        for _ in 0..cells.div_ceil(BLOCK_CELLS).max(1) {
            if self.is_done() {
                break;
            }
            if self.cells_tried > PATIENCE_CELLS && self.tally.instances * SPARSEST < self.cells_tried {
                let message = format!(
                    "`rules`, `density` and `clearings` let only {} instances stand in {} cells, fewer than 1 in \
                     {SPARSEST}. Widen the altitude and slope ranges, or raise the density.",
                    self.tally.instances, self.cells_tried
                );
                return Err(Error::new(ErrorCode::InvalidArgument, message));
            }
            ensure_room(2 * (BLOCK_CELLS * size_of::<Instance>()) as u64)?;
            self.plant_block(self.blocks[self.blocks_done]);
            self.blocks_done += 1;
            if self.blocks_done == self.blocks.len() {
                self.choose_next_blocks();
            }
        }
        Ok(self.is_done())
    }

    /// Finishes any steps that remain, adds all the instances to the store at once, and returns their ids.
    pub fn commit(self, store: &mut Instances) -> Result<Range<u32>> {
        self.commit_if(store, &mut |_| Ok(()))
    }

    pub fn commit_if(mut self, store: &mut Instances, admit: Admit) -> Result<Range<u32>> {
        self.step(usize::MAX)?;
        store.adopt(self.chunks, &self.assets.into_iter().zip(self.tally.usage).collect::<Vec<_>>(), admit)
    }

    fn plant_block(&mut self, first_cell: IVec2) {
        self.planter.survey(first_cell);
        self.cells_tried += BLOCK_CELLS;
        for step in 0..BLOCK_CELLS {
            let cell = first_cell + self.curve[step];
            // Cells -1 and 0 are both in the first ring.
            let cell_ring = (cell.max(!cell).max_element() % BLOCK) as usize;
            let is_used = match self.region {
                Region::Rows { width } => cell.x < width && ((cell.y * width + cell.x) as usize) < self.count,
                Region::Ring { .. } => true,
                Region::LastRing { edge, quota } => cell_ring < edge || cell_ring == edge && quota > 0,
            };
            let Some((choice, instance)) = is_used.then(|| self.planter.plant(cell)).flatten() else { continue };
            match &mut self.region {
                Region::Ring { standing } => standing[cell_ring] += 1,
                Region::LastRing { edge, quota } if cell_ring == *edge => *quota -= 1,
                _ => {}
            }
            self.tally.usage[choice].include(1, instance.scale.x);
            self.tally.open.push(Instance { id: self.tally.instances as u32, ..instance });
            self.tally.instances += 1;
            if self.tally.open.len() == SLOTS {
                self.close_chunk();
            }
        }
        if ((self.chunks.len() + 1) * SLOTS - self.tally.instances) * HOLE_SHARE <= self.tally.instances {
            self.close_chunk();
        }
    }

    fn close_chunk(&mut self) {
        if !self.tally.open.is_empty() {
            self.chunks.push(Chunk::new(std::mem::replace(&mut self.tally.open, Vec::with_capacity(SLOTS))));
            self.tally.chunks += 1;
        }
    }

    fn choose_next_blocks(&mut self) {
        self.blocks_done = 0;
        match self.region {
            Region::Ring { ref standing } if self.tally.instances > self.count => {
                self.tally = self.before_ring.clone();
                self.chunks.truncate(self.tally.chunks);
                self.cells_tried -= self.blocks.len() * BLOCK_CELLS;
                let (mut edge, mut quota) = (0, self.count - self.tally.instances);
                while standing[edge] < quota {
                    (edge, quota) = (edge + 1, quota - standing[edge]);
                }
                self.region = Region::LastRing { edge, quota };
            }
            Region::Ring { .. } if self.tally.instances < self.count => {
                self.before_ring = self.tally.clone();
                self.ring += 1;
                self.blocks = ring_of_blocks(self.ring);
                self.region = Region::Ring { standing: vec![0; BLOCK as usize] };
            }
            _ => {
                self.close_chunk();
                self.blocks.clear();
            }
        }
    }
}

fn most_chunks(count: usize) -> usize {
    (count + count / HOLE_SHARE).div_ceil(SLOTS) + 1
}

/// The first cells of the blocks in a square ring around cell zero, each next to the last.
fn ring_of_blocks(ring: i32) -> Vec<IVec2> {
    // In half blocks, the centres are odd numbers, and a quarter turn takes one side to the next.
    let side = (-ring..=ring).map(|along| IVec2::new(2 * along - 1, -2 * ring - 1));
    let turns = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].into_iter();
    turns.flat_map(|turn| side.clone().map(move |center| (turn.rotate(center) - 1) * (BLOCK / 2))).collect()
}

/// The cell at a distance along the Hilbert curve through a block.
fn hilbert_cell(distance: i32) -> IVec2 {
    (0..BLOCK.ilog2()).fold(IVec2::ZERO, |cell, level| {
        let size = 1 << level;
        match distance >> (2 * level) & 3 {
            0 => IVec2::new(cell.y, cell.x),
            1 => cell + IVec2::new(0, size),
            2 => cell + size,
            _ => IVec2::new(2 * size - 1 - cell.y, size - 1 - cell.x),
        }
    })
}
