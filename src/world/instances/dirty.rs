//! Which chunks the GPU has yet to see.

use std::ops::Range;

/// One bit a chunk. It is empty while nothing has changed, so a still frame scans nothing.
#[derive(Default)]
pub struct DirtySet {
    words: Vec<u64>,
}

impl DirtySet {
    pub fn mark(&mut self, chunk: usize) {
        if self.words.len() <= chunk / 64 {
            self.words.resize(chunk / 64 + 1, 0);
        }
        self.words[chunk / 64] |= 1 << (chunk % 64);
    }

    pub fn take(&mut self, chunk_count: usize) -> Vec<Range<u32>> {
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
