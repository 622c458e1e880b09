//! The covers' data on the GPU, in a form in which one part can change without the rest being uploaded again.

use crate::{
    Result,
    math::scramble,
    scene::CellSet,
    webgpu::device::{Buffer, Gpu, shaders::derive::NO_SQUARE},
};
use glam::IVec2;
use wgpu::BufferUsages;

/// WebGPU's default limit on a storage binding, in words.
pub const MAX_HEAP_WORDS: u32 = 32 << 20;

/// Room that a heap keeps for small blocks, so that they can come and go without a new buffer.
const SPARE_WORDS: u32 = 1 << 14;

struct Allocation<K> {
    key: K,
    start: u32,
    words: u32,
    is_written: bool,
}

/// A buffer of words that is shared among blocks, by first fit.
pub struct Heap<K> {
    pub buffer: Buffer,
    /// In the order of their starts.
    blocks: Vec<Allocation<K>>,
}

fn heap_buffer(gpu: &Gpu, words: u32) -> Result<Buffer> {
    gpu.array::<u32>("covers", words.max(4), BufferUsages::STORAGE | BufferUsages::COPY_SRC)
}

impl<K: PartialEq> Heap<K> {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { buffer: heap_buffer(gpu, 0)?, blocks: Vec::new() })
    }

    /// Makes these its blocks, each with its size in words. Those that it already has keep their contents.
    pub fn arrange(&mut self, gpu: &Gpu, wanted: Vec<(K, u32)>) -> Result<()> {
        self.blocks.retain(|block| wanted.iter().any(|(key, words)| (key, *words) == (&block.key, block.words)));
        for (key, words) in wanted {
            if !self.blocks.iter().any(|block| block.key == key) {
                let end_of = |index: usize| self.blocks[..index].last().map_or(0, |block| block.start + block.words);
                let fits = |&index: &usize| self.blocks[index].start - end_of(index) >= words;
                let index = (0..self.blocks.len()).find(fits).unwrap_or(self.blocks.len());
                self.blocks.insert(index, Allocation { key, start: end_of(index), words, is_written: false });
            }
        }
        let used: u32 = self.blocks.iter().map(|block| block.words).sum();
        // Under a budget, spare room could keep a view from fitting.
        let spare = if gpu.room() == u64::MAX && used > 0 { used / 8 + SPARE_WORDS } else { 0 };
        let (capacity, size) = ((self.buffer.size() / 4) as u32, (used + spare).min(MAX_HEAP_WORDS));
        let overflows = self.blocks.last().is_some_and(|block| block.start + block.words > capacity);
        if overflows || capacity > 2 * (size + SPARE_WORDS) { self.compact(gpu, size) } else { Ok(()) }
    }

    /// Moves the blocks to the start of a new buffer.
    fn compact(&mut self, gpu: &Gpu, words: u32) -> Result<()> {
        if 4 * u64::from(words) > gpu.room() {
            self.buffer.free();
            self.blocks.iter_mut().for_each(|block| block.is_written = false);
        }
        let (buffer, mut encoder, mut end) = (heap_buffer(gpu, words)?, gpu.encoder(), 0);
        for block in &mut self.blocks {
            if block.is_written {
                let [from, to, size] = [block.start, end, block.words].map(|words| 4 * u64::from(words));
                encoder.copy_buffer_to_buffer(&self.buffer, from, &buffer, to, size);
            }
            (block.start, end) = (end, end + block.words);
        }
        gpu.submit(encoder);
        self.buffer = buffer;
        Ok(())
    }

    pub fn start(&self, key: &K) -> u32 {
        self.blocks.iter().find(|block| block.key == *key).expect("the block has been arranged").start
    }

    /// The blocks that have no contents yet, with their starts. The caller must write them.
    pub fn take_unwritten(&mut self) -> Vec<(K, u32)>
    where
        K: Clone,
    {
        let unwritten =
            self.blocks.iter_mut().filter_map(|it| (!std::mem::replace(&mut it.is_written, true)).then_some(it));
        unwritten.map(|block| (block.key.clone(), block.start)).collect()
    }

    pub fn write<T: bytemuck::Pod>(&self, gpu: &Gpu, word: u32, items: &[T]) {
        gpu.queue.write_buffer(&self.buffer, 4 * u64::from(word), bytemuck::cast_slice(items));
    }
}

/// A [`CellSet`] as the hash table with linear probing that `has_cell` in `shaders/shared/planting.wgsl` reads.
#[derive(Default)]
pub struct CellTable {
    /// A square's x and z, and the halves of its bits. A square that has been emptied keeps its entry.
    pub entries: Vec<[u32; 4]>,
    used: usize,
}

impl CellTable {
    pub fn new(cells: &CellSet) -> Self {
        let capacity = if cells.is_empty() { 0 } else { (2 * cells.squares().len()).next_power_of_two().max(256) };
        let mut table = Self { entries: vec![[NO_SQUARE, 0, 0, 0]; capacity], used: 0 };
        cells.squares().for_each(|(square, bits)| _ = table.set(square, bits));
        table
    }

    /// Brings a rectangle of cells up to date, and adds the entries that changed to a list. Returns false if the table
    /// should be built again instead.
    pub fn update(&mut self, cells: &CellSet, [first, last]: [IVec2; 2], changed: &mut Vec<usize>) -> bool {
        let (first, last) = (first >> 3_i32, last >> 3_i32);
        if cells.is_empty() || (last - first + 1).as_i64vec2().element_product() > self.entries.len() as i64 {
            return false;
        }
        for square in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))) {
            changed.extend(self.set(square, cells.bits(square)));
            if 4 * self.used > 3 * self.entries.len() {
                return false;
            }
        }
        true
    }

    /// Returns the entry, if it changed.
    fn set(&mut self, square: IVec2, bits: u64) -> Option<usize> {
        let entry = [square.x as u32, square.y as u32, bits as u32, (bits >> 32) as u32];
        let (mask, hash) = (self.entries.len() - 1, scramble(u64::from(entry[0]) << 32 | u64::from(entry[1])) as u32);
        let mut index = hash as usize & mask;
        while self.entries[index][0] != NO_SQUARE && self.entries[index][..2] != entry[..2] {
            index = (index + 1) & mask;
        }
        (self.entries[index][2..] != entry[2..]).then(|| {
            self.used += usize::from(self.entries[index][0] == NO_SQUARE);
            self.entries[index] = entry;
            index
        })
    }
}
