//! Sets and lists of the cells of a scatter's or a cover's grid.

use glam::IVec2;

use super::instances::Map;
use super::memory::reserve;
use super::scatter::BLOCK;
use crate::{Error, Result};

/// How far from cell zero a cell may be, along each axis.
pub(super) const MAX_CELL: i32 = i32::MAX - 2 * BLOCK;

/// A sparse set of cells. Each square of 8 × 8 cells that has any is a word of 64 bits, one byte per row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellSet(Map<IVec2, u64>);

fn locate(cell: IVec2) -> (IVec2, u64) {
    (cell >> 3, 1 << ((cell.y & 7) * 8 + (cell.x & 7)))
}

impl CellSet {
    /// Reads what [`Self::to_words`] wrote. Several such lists in a row give their union.
    pub fn from_words(words: &[i32]) -> Result<Self> {
        let (squares, rest) = words.as_chunks::<4>();
        let is_valid = |&[x, z, ..]: &[i32; 4]| x.unsigned_abs().max(z.unsigned_abs()) <= MAX_CELL as u32 / 8;
        if !rest.is_empty() || !squares.iter().all(is_valid) {
            return Err(Error::argument("cells", "must be what `erase`, `erased` or `cellsOf` gave"));
        }
        let mut set = Self::default();
        for &[x, z, low, high] in squares.iter().filter(|square| square[2..] != [0, 0]) {
            *set.0.entry(IVec2::new(x, z)).or_default() |= u64::from(high as u32) << 32 | u64::from(low as u32);
        }
        Ok(set)
    }

    /// For each square in order: its x and z, and the low and the high half of its bits.
    pub fn to_words(&self) -> Vec<i32> {
        let mut squares: Vec<_> =
            self.squares().map(|(at, bits)| [at.x, at.y, bits as i32, (bits >> 32) as i32]).collect();
        squares.sort_unstable();
        squares.into_flattened()
    }

    /// Each square that has a cell, with its bits, in no order.
    pub fn squares(&self) -> impl ExactSizeIterator<Item = (IVec2, u64)> {
        self.0.iter().map(|(&square, &bits)| (square, bits))
    }

    pub fn bits(&self, square: IVec2) -> u64 {
        self.0.get(&square).copied().unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        let (square, bit) = locate(cell);
        !self.is_empty() && self.bits(square) & bit != 0
    }

    pub fn insert(&mut self, cell: IVec2) {
        let (square, bit) = locate(cell);
        *self.0.entry(square).or_default() |= bit;
    }

    /// Flips the cells of `other`, in time proportional to `other`. Doing so twice changes nothing.
    pub fn toggle(&mut self, other: &Self) {
        for (square, bits) in other.squares() {
            match self.bits(square) ^ bits {
                0 => self.0.remove(&square),
                bits => self.0.insert(square, bits),
            };
        }
    }

    /// The cells of this set that `other` has too, in time proportional to this set.
    pub fn intersection(&self, other: &Self) -> Self {
        let shared = self.squares().map(|(square, bits)| (square, bits & other.bits(square)));
        Self(shared.filter(|&(_, bits)| bits != 0).collect())
    }
}

/// A list of cells that come block by block, at two bytes each.
#[derive(Default)]
pub(super) struct CellList {
    /// The index at which each block starts, and its first cell.
    blocks: Vec<(usize, IVec2)>,
    in_block: Vec<[u8; 2]>,
}

impl CellList {
    pub fn len(&self) -> usize {
        self.in_block.len()
    }

    pub fn push(&mut self, cell: IVec2) -> Result<()> {
        let block = cell & -BLOCK;
        if self.blocks.last().is_none_or(|&(_, last)| last != block) {
            reserve(&mut self.in_block, (BLOCK * BLOCK) as usize)?;
            self.blocks.push((self.len(), block));
        }
        self.in_block.push((cell - block).as_u8vec2().into());
        Ok(())
    }

    pub fn shrink_to_fit(&mut self) {
        self.in_block.shrink_to_fit();
    }

    pub fn truncate(&mut self, len: usize) {
        self.in_block.truncate(len);
        self.blocks.retain(|&(start, _)| start < len);
    }

    pub fn get(&self, index: usize) -> Option<IVec2> {
        let in_block = IVec2::from(self.in_block.get(index)?.map(i32::from));
        Some(self.blocks[self.blocks.partition_point(|&(start, _)| start <= index) - 1].1 + in_block)
    }
}
