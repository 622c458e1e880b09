//! Which chunks the GPU has yet to see.

use std::ops::Range;

use super::SLOTS;

/// The most slots that are kept singly, and the most of them in one chunk. Past either, whole chunks are cheaper.
const MAX_TOUCHED: usize = 8192;
const MAX_TOUCHED_PER_CHUNK: usize = 8;

/// One bit per chunk. It is empty while nothing has changed, so a still frame scans nothing.
#[derive(Default)]
pub struct DirtySet {
    words: Vec<u64>,
    /// Slots that changed in place, without changing what kind of instances their chunk has.
    touched: Vec<u32>,
}

impl DirtySet {
    pub fn mark(&mut self, chunk: usize) {
        if self.words.len() <= chunk / 64 {
            self.words.resize(chunk / 64 + 1, 0);
        }
        self.words[chunk / 64] |= 1 << (chunk % 64);
    }

    pub fn touch(&mut self, slot: u32) {
        if self.touched.len() < MAX_TOUCHED {
            self.touched.push(slot);
        } else {
            self.mark(slot as usize / SLOTS);
        }
    }

    /// The touched slots, in order, that are few in chunks with no other change. The rest mark their chunks.
    pub fn take_touched(&mut self, chunk_count: usize) -> Vec<u32> {
        let mut touched = std::mem::take(&mut self.touched);
        touched.sort_unstable();
        touched.dedup();
        for run in touched.chunk_by(|a, b| *a as usize / SLOTS == *b as usize / SLOTS) {
            if run.len() > MAX_TOUCHED_PER_CHUNK {
                self.mark(run[0] as usize / SLOTS);
            }
        }
        let is_clean = |chunk: usize| self.words.get(chunk / 64).is_none_or(|word| word >> (chunk % 64) & 1 == 0);
        touched.retain(|&slot| (slot as usize / SLOTS) < chunk_count && is_clean(slot as usize / SLOTS));
        touched
    }

    pub fn take(&mut self, chunk_count: usize) -> Vec<Range<u32>> {
        std::mem::take(&mut self.touched).into_iter().for_each(|slot| self.mark(slot as usize / SLOTS));
        let mut ranges: Vec<Range<u32>> = Vec::new();
        for (first, mut word) in (0..).step_by(64).zip(self.words.drain(..)) {
            while word != 0 {
                let chunk = first + word.trailing_zeros();
                word &= word - 1;
                match ranges.last_mut() {
                    _ if chunk as usize >= chunk_count => {}
                    Some(last) if last.end == chunk => last.end += 1,
                    _ => ranges.push(chunk..chunk + 1),
                }
            }
        }
        ranges
    }
}
