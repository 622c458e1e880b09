//! Gives each sample that has no data the value of the nearest one that has, by a breadth-first flood.

use std::collections::VecDeque;

/// A flood under way, which can pause.
pub struct GapFill {
    pub values: Vec<f32>,
    columns: usize,
    /// How many samples have been searched for the rim of a gap.
    searched: usize,
    /// Samples with data whose neighbours may have none.
    rim: VecDeque<u32>,
}

impl GapFill {
    pub fn new(values: Vec<f32>, columns: u32) -> Self {
        Self { values, columns: columns as usize, searched: 0, rim: VecDeque::new() }
    }

    /// Visits at most this many samples, and returns whether it is done. If no sample has data, all stay NaN.
    pub fn step(&mut self, samples: usize) -> bool {
        let (columns, count) = (self.columns, self.values.len());
        let neighbours = |index: usize| {
            let x = index % columns;
            let below = if index + columns < count { index + columns } else { index };
            [
                index.checked_sub(columns).unwrap_or(index),
                below,
                index - usize::from(x > 0),
                index + usize::from(x + 1 < columns),
            ]
        };
        for _ in 0..samples {
            if self.searched < count {
                let is_gap = |index: usize| self.values[index].is_nan();
                if !is_gap(self.searched) && neighbours(self.searched).into_iter().any(is_gap) {
                    self.rim.push_back(self.searched as u32);
                }
                self.searched += 1;
                continue;
            }
            let Some(index) = self.rim.pop_front() else { return true };
            for neighbour in neighbours(index as usize) {
                if self.values[neighbour].is_nan() {
                    self.values[neighbour] = self.values[index as usize];
                    self.rim.push_back(neighbour as u32);
                }
            }
        }
        false
    }
}
