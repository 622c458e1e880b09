//! The buffers that culling fills for one frame size. `shaders/shared/lists.wgsl` describes them.

use super::reuse::reuse;
use crate::{
    Result,
    gpu::{
        Bindings, Buffer, Gpu,
        shaders::{
            Card, CardEntry, Outline, SplatJob, Totals,
            cull::{MESH_LEVELS, SIZE_CLASSES},
            merge::JOB_SLOTS,
            sort::{DEPTH_BUCKETS, LINE_PIXELS, TILE_PIXELS},
        },
    },
    world::CHUNK_SIZE,
};
use wgpu::BufferUsages;

/// WebGPU's default limit on a storage binding, in words.
const LARGEST_BINDING: u64 = 32 << 20;
/// The counters before the size classes.
const TOTALS: u32 = size_of::<Totals>() as u32 / 4;
/// A pass over a list has at most this many workgroups, which stride through it. Indirect dispatches would leave none
/// idle, but a browser checks each of those with a dispatch of its own, which takes the CPU longer than the pass.
const MOST_GROUPS: u32 = 4096;

/// Everything that decides the buffers' sizes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListSpec {
    pub size: [u32; 2],
    pub chunks: u32,
    pub assets: u32,
    /// What each splat cell holds.
    pub cell_words: u32,
}

impl ListSpec {
    fn mask_words(&self, cards: u32) -> u64 {
        let [tiles, lines] =
            [TILE_PIXELS, LINE_PIXELS].map(|pixels| self.size.map(|side| u64::from(side.div_ceil(pixels))));
        let [bottom, middle, top] = [1, 2, 3].map(|level| u64::from(cards.div_ceil(32_u32.pow(level))));
        (top + middle) * tiles[0] * tiles[1] + bottom * (lines[0] + lines[1])
    }

    /// One for every 16 pixels. Past that, cards are too small or too hidden to be worth more than splats.
    pub fn card_capacity(&self) -> u32 {
        let wanted = (self.size[0] * self.size[1] / 16).clamp(1 << 14, 1 << 18).min(self.chunks * CHUNK_SIZE);
        (0..).map(|halvings| wanted >> halvings).find(|&cards| self.mask_words(cards) <= LARGEST_BINDING).unwrap_or(0)
    }

    fn splat_words(&self, shift: u32) -> u64 {
        self.size.iter().map(|side| u64::from(side.div_ceil(1 << shift))).product::<u64>() * u64::from(self.cell_words)
    }

    /// A splat cell is one pixel, unless the frame is too large for that.
    pub fn splat_shift(&self) -> u32 {
        (0..).find(|&shift| self.splat_words(shift) <= LARGEST_BINDING).unwrap_or(0)
    }

    pub fn chunk_groups(&self) -> u32 {
        self.chunks.min(MOST_GROUPS)
    }

    pub fn large_card_groups(&self) -> u32 {
        self.card_capacity().div_ceil(32).min(MOST_GROUPS)
    }

    fn merge_blocks(&self) -> u32 {
        self.size.iter().map(|side| side.div_ceil(2 << self.splat_shift())).product()
    }
}

pub struct Lists {
    pub spec: ListSpec,
    pub counters: Buffer,
    splat_sums: Buffer,
    block_layers: Buffer,
    rest: [(&'static str, Buffer); 7],
}

impl Lists {
    fn new(gpu: &Gpu, spec: ListSpec) -> Result<Self> {
        let (label, storage, cards) = ("view's lists", BufferUsages::STORAGE, spec.card_capacity());
        let counters = TOTALS + SIZE_CLASSES + DEPTH_BUCKETS + spec.assets.max(1) * MESH_LEVELS;
        Ok(Self {
            spec,
            counters: gpu.array::<u32>(label, counters, storage | BufferUsages::COPY_SRC)?,
            splat_sums: gpu.buffer("view's splats", 4 * spec.splat_words(spec.splat_shift()), storage)?,
            block_layers: gpu.array::<u32>("view's splats", spec.merge_blocks(), storage)?,
            rest: [
                ("chunk_lists", gpu.array::<u32>(label, spec.chunks, storage)?),
                ("splat_jobs", gpu.array::<SplatJob>(label, spec.chunks * (CHUNK_SIZE / JOB_SLOTS), storage)?),
                ("cards", gpu.array::<Card>(label, cards, storage)?),
                ("card_entries", gpu.array::<CardEntry>(label, cards, storage)?),
                ("bucketed_entries", gpu.array::<CardEntry>(label, cards, storage)?),
                ("outlines", gpu.array::<Outline>(label, cards, storage)?),
                ("card_masks", gpu.buffer(label, 4 * spec.mask_words(cards), storage)?),
            ],
        })
    }

    pub fn fit<'a>(slot: &'a mut Option<Self>, gpu: &Gpu, spec: ListSpec) -> Result<&'a mut Self> {
        reuse(slot, |lists| lists.spec == spec, || Self::new(gpu, spec))
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set("counters", &self.counters).set("totals", &self.counters).set("splat_sums", &self.splat_sums);
        bindings.set("block_layers", &self.block_layers);
        for (name, buffer) in &self.rest {
            bindings.set(name, buffer);
        }
    }

    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        for buffer in [&self.counters, &self.splat_sums, &self.block_layers] {
            encoder.clear_buffer(buffer, 0, None);
        }
    }
}
