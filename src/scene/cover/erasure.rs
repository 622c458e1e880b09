//! A sparse set of a cover's cells.

use glam::IVec2;

use crate::scene::instances::Map;
use crate::{Error, Result, math::sorted_by};

/// Cells, as a bit each in their chunk of 8 × 8, a byte a row. No chunk is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Erasure(Map<[i32; 2], u64>);

fn locate(cell: IVec2) -> ([i32; 2], u64) {
    ([cell.x >> 3, cell.y >> 3], 1 << ((cell.y & 7) * 8 + (cell.x & 7)))
}

impl Erasure {
    /// Reads what [`Self::to_words`] wrote.
    pub fn from_words(words: &[i32]) -> Result<Self> {
        let (chunks, []) = words.as_chunks() else {
            return Err(Error::argument("cells", "must hold four numbers for each chunk, as a cover gave them"));
        };
        let mut erasure = Self::default();
        for &[x, z, low, high] in chunks.iter().filter(|chunk| chunk[2..] != [0, 0]) {
            *erasure.0.entry([x, z]).or_default() |= u64::from(high as u32) << 32 | u64::from(low as u32);
        }
        Ok(erasure)
    }

    /// For each chunk in order: its x and z, and the low and the high half of its bits.
    pub fn to_words(&self) -> Vec<i32> {
        let chunks: Vec<_> = self.0.iter().map(|(&[x, z], &bits)| [x, z, bits as i32, (bits >> 32) as i32]).collect();
        sorted_by(&chunks, Ord::cmp).flatten().copied().collect()
    }

    /// How many chunks have a cell in it.
    pub fn chunk_count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn holds(&self, cell: IVec2) -> bool {
        let (chunk, bit) = locate(cell);
        self.0.get(&chunk).is_some_and(|bits| bits & bit != 0)
    }

    pub(super) fn insert(&mut self, cell: IVec2) {
        let (chunk, bit) = locate(cell);
        *self.0.entry(chunk).or_default() |= bit;
    }

    pub fn with(&self, other: &Self) -> Self {
        let mut all = self.clone();
        other.0.iter().for_each(|(&chunk, bits)| *all.0.entry(chunk).or_default() |= bits);
        all
    }

    pub fn without(&self, other: &Self) -> Self {
        let rest = self.0.iter().map(|(&chunk, bits)| (chunk, bits & !other.0.get(&chunk).unwrap_or(&0)));
        Self(rest.filter(|&(_, bits)| bits != 0).collect())
    }
}
