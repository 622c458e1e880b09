//! Scatters instances over a jittered grid, in slices.
//!
//! The grid is walked in blocks, and each block along a Hilbert curve. Any 64 instances in a row along that curve are
//! close together, so they are a chunk without any sorting; where every cell is filled, they are a square of 8 × 8.
//! Chunks are built apart from the store, which takes them over at the end.
//!
//! When cells may stay empty, blocks are added in rings around the centre. The ring that passes the count is walked
//! again, out to the exact ring of cells that reaches it, so the forest is square and centred.
//!
//! An area is walked row by row. To thin it to a count, a first walk finds the rank below which that many cells stand.

mod habitat;
pub(super) mod kinds;
mod options;
mod planter;

use std::collections::BinaryHeap;
use std::ops::Range;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

pub use options::{ScatterOptions, ScatterRule};
pub(super) use planter::{Plant, Planter, STRAY_CELLS};

use super::area::AreaTest;
use super::cells::{CellList, MAX_CELL};
use super::instances::{Chunk, Instance, SLOTS, Usage};
use super::memory::{ensure_room, reserve, reserved};
use super::{Admit, AssetIndex, CellSet, Instances, MAX_INSTANCES, Terrain};
use crate::{Error, ErrorCode, Result};

/// The side of a block, in cells.
pub(super) const BLOCK: i32 = 64;
const BLOCK_CELLS: usize = (BLOCK * BLOCK) as usize;
/// A block closes its last chunk early, rather than share it with the next, while at most one slot in this many is empty.
const HOLE_SHARE: usize = 16;
/// A scatter gives up when it has tried this many cells and fewer than one in [`MAX_CELLS_PER_INSTANCE`] took an instance.
const SEARCH_CELLS: usize = 1 << 22;
const MAX_CELLS_PER_INSTANCE: usize = 100;
/// The most cells in the box around an area, which take some seconds to try, and the most points in its rings.
const MAX_CELLS: f64 = (1 << 27) as f64;
pub const MAX_SCATTER_POINTS: usize = 1 << 16;
/// The fewest cells that a step tries.
const MIN_STEP_CELLS: usize = 64;

/// Which cells of the current blocks are used.
enum Region {
    /// The first `count` cells, row by row, of a grid this wide that starts at cell zero.
    Rows { width: i32 },
    /// All of them, while counting the instances in each ring of cells.
    Ring { counts: Vec<usize> },
    /// The rings of cells below `edge`, and that one until `quota` instances stand in it.
    LastRing { edge: usize, quota: usize },
    /// None. This walk only finds the `count` lowest ranks among the cells that have an instance.
    Ranking { lowest: BinaryHeap<u64> },
    /// Those in the area, up to this rank.
    Area { last_rank: u64 },
}

/// How much was built at some moment.
#[derive(Clone, Default)]
struct Built {
    chunks: usize,
    /// With those in erased cells, which count but are not stored.
    instances: usize,
    stored: usize,
    /// Those that wait for their chunk to fill.
    open: Vec<Instance>,
    /// In the order of the assets.
    usage: Vec<Usage>,
}

/// A scatter under way. Dropping it cancels it and leaves nothing behind.
pub struct Scatter {
    planter: Planter,
    /// The most instances, if an area is to be filled.
    count: usize,
    /// How many more instances the store could take at the start.
    room: usize,
    curve: Vec<IVec2>,
    region: Region,
    /// The current ring of blocks, from 0 at the centre.
    ring: i32,
    /// The first cells of the blocks to walk, and how many of them are done.
    blocks: Vec<IVec2>,
    blocks_done: usize,
    /// How many cells of the next block are done.
    cells_done: usize,
    cells_tried: usize,
    erased: CellSet,
    /// That of each stored instance.
    cells: CellList,
    chunks: Vec<Chunk>,
    built: Built,
    before_ring: Built,
}

impl Scatter {
    /// Checks the arguments, and that `store` has room as it is now.
    pub fn new(
        store: &Instances,
        assets: &[AssetIndex],
        options: &ScatterOptions,
        terrain: Option<&Terrain>,
    ) -> Result<Self> {
        let mut scatter = Self::unassigned(store, assets.len(), options, terrain)?;
        assets.iter().try_for_each(|&asset| store.check_asset("assets", asset))?;
        scatter.assign(assets);
        Ok(scatter)
    }

    /// Where instances stand does not depend on their assets, so this one can step before it is told them.
    pub fn unassigned(
        store: &Instances,
        assets: usize,
        options: &ScatterOptions,
        terrain: Option<&Terrain>,
    ) -> Result<Self> {
        let count = options.count as usize;
        store.check_limit(count)?;
        options.check(assets)?;
        let assets: Vec<_> = (0..assets).map(|place| place as AssetIndex).collect();

        let area = options.area.as_ref().map(|area| AreaTest::new(area, MAX_SCATTER_POINTS)).transpose()?;
        let (region, blocks, middle) = if let Some(area) = &area {
            let region = match count {
                0 => Region::Area { last_rank: u64::MAX },
                _ => Region::Ranking { lowest: reserved(count + 1)?.into() },
            };
            (region, blocks_over(area.bounds, options)?, IVec2::ZERO)
        } else if options.is_selective() {
            (Region::Ring { counts: vec![0; BLOCK as usize] }, ring_of_blocks(0), IVec2::ZERO)
        } else {
            let width = (count as f64).sqrt().ceil().max(1.0) as i32;
            let rows = count.div_ceil(width as usize) as i32;
            let starts = |cells: i32| (0..cells).step_by(BLOCK as usize);
            let blocks = starts(rows).flat_map(|z| starts(width).map(move |x| IVec2::new(x, z))).collect();
            (Region::Rows { width }, blocks, IVec2::new(width, rows))
        };
        let built = Built { usage: vec![Usage::default(); assets.len()], ..Built::default() };
        let chunks = reserved(max_chunks(count))?;
        let count =
            if area.is_some() && count == 0 { (blocks.len() * BLOCK_CELLS).min(MAX_INSTANCES + 1) } else { count };
        Ok(Self {
            room: MAX_INSTANCES - store.len(),
            planter: Planter::new(&assets, options, terrain, area, middle.as_dvec2() / 2.0),
            count,
            curve: (0..BLOCK_CELLS as i32).map(hilbert_cell).collect(),
            region,
            ring: 0,
            blocks,
            blocks_done: 0,
            cells_done: 0,
            erased: options.erased.clone(),
            cells: CellList::default(),
            cells_tried: 0,
            chunks,
            before_ring: built.clone(),
            built,
        })
    }

    /// Gives an unassigned scatter its assets, before its first step or after its last.
    pub fn assign(&mut self, assets: &[AssetIndex]) {
        self.chunks.iter_mut().for_each(|chunk| chunk.map_assets(assets));
        self.planter.assets = assets.to_vec();
    }

    /// The most chunks that it builds. It is exact once the scatter is done.
    pub fn chunk_bound(&self) -> u32 {
        (if self.is_done() { self.chunks.len() } else { max_chunks(self.count) }) as u32
    }

    /// From 0 to 1, never falling.
    pub fn progress(&self) -> f32 {
        let share = |built: &Built| built.instances as f32 / self.count.max(1) as f32;
        let walks = self.cells_tried as f32 / (self.blocks.len() * BLOCK_CELLS) as f32;
        match self.region {
            _ if self.is_done() => 1.0,
            Region::Rows { .. } => share(&self.built),
            Region::Ring { .. } | Region::LastRing { .. } => share(&self.before_ring),
            Region::Area { last_rank: u64::MAX } => walks,
            Region::Ranking { .. } | Region::Area { .. } => 0.5 * walks,
        }
    }

    pub fn is_done(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Tries about `cells` more cells, and returns whether the scatter is done. Only this calls fields that are functions.
    pub fn step(&mut self, cells: usize) -> Result<bool> {
        for _ in 0..cells.div_ceil(MIN_STEP_CELLS).max(1) {
            let Some(&block) = self.blocks.get(self.blocks_done) else { break };
            if self.planter.sample_heights() {
                continue;
            }
            if self.cells_done == 0 {
                self.start_block(block)?;
            }
            self.plant_cells(block, self.cells_done..self.cells_done + MIN_STEP_CELLS)?;
            self.cells_done += MIN_STEP_CELLS;
            if self.cells_done == BLOCK_CELLS {
                self.finish_block()?;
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
        store.adopt(
            self.chunks,
            self.cells,
            &self.planter.assets.into_iter().zip(self.built.usage).collect::<Vec<_>>(),
            admit,
        )
    }

    /// Tries some of a block's cells, by their indices along the curve.
    fn plant_cells(&mut self, first_cell: IVec2, steps: Range<usize>) -> Result<()> {
        self.cells_tried += steps.len();
        for step in steps {
            let cell = first_cell + self.curve[step];
            // Cells -1 and 0 are both in the first ring.
            let cell_ring = (cell.max(!cell).max_element() % BLOCK) as usize;
            let is_used = match self.region {
                Region::Rows { width } => cell.x < width && ((cell.y * width + cell.x) as usize) < self.count,
                Region::Ring { .. } => true,
                Region::LastRing { edge, quota } => cell_ring < edge || cell_ring == edge && quota > 0,
                Region::Ranking { ref lowest } => {
                    lowest.len() < self.count || lowest.peek() > Some(&self.planter.rank(cell))
                }
                Region::Area { last_rank } => self.planter.rank(cell) <= last_rank && self.built.instances < self.count,
            };
            let planted = if is_used { self.planter.plant(cell)? } else { None };
            let Some((choice, instance)) = planted else { continue };
            match &mut self.region {
                Region::Ranking { lowest } => {
                    lowest.push(self.planter.rank(cell));
                    if lowest.len() > self.count {
                        lowest.pop();
                    }
                    continue;
                }
                Region::Ring { counts } => counts[cell_ring] += 1,
                Region::LastRing { edge, quota } if cell_ring == *edge => *quota -= 1,
                _ => {}
            }
            self.built.instances += 1;
            if self.erased.contains(cell) {
                continue;
            }
            self.cells.push(cell)?;
            self.built.usage[choice].include(1, instance.scale.x);
            self.built.open.push(Instance { id: self.built.stored as u32, ..instance });
            self.built.stored += 1;
            if self.built.open.len() == SLOTS {
                self.close_chunk();
            }
        }
        Ok(())
    }

    fn is_bounded(&self) -> bool {
        matches!(self.region, Region::Ranking { .. } | Region::Area { .. })
    }

    fn start_block(&mut self, first_cell: IVec2) -> Result<()> {
        let (found, tried) = (self.built.instances, self.cells_tried);
        if !self.is_bounded() && tried > SEARCH_CELLS && found * MAX_CELLS_PER_INSTANCE < tried {
            let message = format!(
                "`rules`, `mask`, `density` and `clearings` let only {found} instances stand in {tried} cells, fewer than 1 \
                 in {MAX_CELLS_PER_INSTANCE}. Widen the altitude and slope ranges, raise the density, or give an `area`."
            );
            return Err(Error::new(ErrorCode::InvalidArgument, message));
        }
        ensure_room(2 * (BLOCK_CELLS * size_of::<Instance>()) as u64)?;
        reserve(&mut self.chunks, 2 * BLOCK_CELLS / SLOTS)?;
        self.planter.prepare_block(first_cell);
        Ok(())
    }

    fn finish_block(&mut self) -> Result<()> {
        if ((self.chunks.len() + 1) * SLOTS - self.built.stored) * HOLE_SHARE <= self.built.stored {
            self.close_chunk();
        }
        if self.is_bounded() && self.built.stored > self.room {
            let message = format!(
                "`area` holds more than the {} instances that the scene has room for. Raise `spacing`, give a \
                 `count`, or use a cover.",
                self.room
            );
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        (self.blocks_done, self.cells_done) = (self.blocks_done + 1, 0);
        if self.blocks_done == self.blocks.len() {
            self.choose_next_blocks();
        }
        Ok(())
    }

    fn close_chunk(&mut self) {
        if !self.built.open.is_empty() {
            self.chunks.push(Chunk::new(std::mem::replace(&mut self.built.open, Vec::with_capacity(SLOTS))));
            self.built.chunks += 1;
        }
    }

    fn choose_next_blocks(&mut self) {
        self.blocks_done = 0;
        match self.region {
            Region::Ranking { ref lowest } => self.region = Region::Area { last_rank: *lowest.peek().unwrap_or(&0) },
            Region::Ring { ref counts } if self.built.instances > self.count => {
                self.built = self.before_ring.clone();
                self.chunks.truncate(self.built.chunks);
                self.cells.truncate(self.built.stored);
                self.cells_tried -= self.blocks.len() * BLOCK_CELLS;
                let (mut edge, mut quota) = (0, self.count - self.built.instances);
                while counts[edge] < quota {
                    (edge, quota) = (edge + 1, quota - counts[edge]);
                }
                self.region = Region::LastRing { edge, quota };
            }
            Region::Ring { .. } if self.built.instances < self.count => {
                self.before_ring = self.built.clone();
                self.ring += 1;
                self.blocks = ring_of_blocks(self.ring);
                self.region = Region::Ring { counts: vec![0; BLOCK as usize] };
            }
            _ => {
                self.close_chunk();
                self.blocks.clear();
            }
        }
    }
}

fn max_chunks(count: usize) -> usize {
    (count + count / HOLE_SHARE).div_ceil(SLOTS) + 1
}

/// The first cells of the blocks whose instances can lie in a box, each next to the last.
fn blocks_over([low, high]: [DVec2; 2], options: &ScatterOptions) -> Result<Vec<IVec2>> {
    let cells = |corner: DVec2| (corner - DVec3::from(options.center).xz()) / options.spacing;
    let [first, last] = [cells(low) - STRAY_CELLS, cells(high) + STRAY_CELLS].map(|at| (at / f64::from(BLOCK)).floor());
    let count = (last - first + 1.0).element_product() * BLOCK_CELLS as f64;
    if count > MAX_CELLS || first.abs().max(last.abs()).max_element() > f64::from(MAX_CELL / BLOCK - 1) {
        let message = format!(
            "`area` spans {count} cells, and the limit is {MAX_CELLS}, within 2 billion cells of `center`. Raise \
             `spacing`, or use a cover."
        );
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    let (first, last) = (first.as_ivec2(), last.as_ivec2());
    let row =
        |z| (first.x..=last.x).map(move |x| IVec2::new(if z % 2 == 0 { x } else { first.x + last.x - x }, z) * BLOCK);
    Ok((first.y..=last.y).flat_map(row).collect())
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
