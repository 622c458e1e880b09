//! The buffers that culling fills for one frame size. `shaders/shared/lists.wgsl` describes them.

use super::{Output, reuse::reuse};
use crate::{
    Result,
    scene::CHUNK_SIZE,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, Texture, TextureSpec,
        shaders::{
            BufferSlot, CardEntry, ListedCard, Outline, SplatJob, Square, Totals,
            bin::MOST_SQUARES,
            cull::{MESH_CLASSES, MESH_LEVELS, SIZE_CLASSES},
            merge::JOB_SLOTS,
            sort::{DEPTH_BUCKETS, LINE_PIXELS, TILE_PIXELS},
            splat_color, splat_shadow, splat_surface,
            trace_view::CARD_BITS,
        },
    },
};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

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
    pub output: Output,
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
        let wanted = (self.size[0] * self.size[1] / 16).clamp(1 << 14, 1 << CARD_BITS).min(self.chunks * CHUNK_SIZE);
        (0..).map(|halvings| wanted >> halvings).find(|&cards| self.mask_words(cards) <= LARGEST_BINDING).unwrap_or(0)
    }

    /// Each cell holds its thickness, weight and depth, and then the paint.
    fn splat_words(&self, shift: u32) -> u64 {
        let paint = match self.output {
            Output::Color => splat_color::PAINT_WORDS,
            Output::Surface => splat_surface::PAINT_WORDS,
            Output::Depth => splat_shadow::PAINT_WORDS,
        };
        self.size.iter().map(|side| u64::from(side.div_ceil(1 << shift))).product::<u64>() * u64::from(3 + paint)
    }

    /// A splat cell is one pixel, unless the frame is too large for that.
    pub fn splat_shift(&self) -> u32 {
        (0..).find(|&shift| self.splat_words(shift) <= LARGEST_BINDING).unwrap_or(0)
    }

    pub fn chunk_groups(&self) -> u32 {
        self.chunks.min(MOST_GROUPS)
    }

    /// Each of these has 8 KB to zero before it starts, so they are fewer.
    pub fn splat_groups(&self) -> u32 {
        (self.size[0] * self.size[1] / 1024).clamp(16, MOST_GROUPS / 2).min(self.chunks)
    }

    /// For a pass that gives a whole workgroup to each of the few in a list that need it.
    pub fn workgroup_each(&self, capacity: u32) -> u32 {
        capacity.div_ceil(32).min(MOST_GROUPS)
    }

    /// Each buffer's name in the shaders, and its bytes.
    pub fn buffers(&self) -> [(BufferSlot, u64); 12] {
        fn array<T>(count: u32) -> u64 {
            u64::from(count.max(1)) * size_of::<T>() as u64
        }
        let (cards, shift) = (self.card_capacity(), self.splat_shift());
        let canvas_words = u64::from(self.size[0].next_multiple_of(64) * self.size[1]);
        let mesh_counts = self.assets.max(1) * MESH_LEVELS * 2 * MESH_CLASSES;
        [
            (slot::COUNTERS, array::<u32>(TOTALS + SIZE_CLASSES + DEPTH_BUCKETS + mesh_counts)),
            // The resolve is done with these by the time that a canvas's bytes need somewhere to be packed.
            (slot::SPLAT_SUMS, 4 * self.splat_words(shift).max(canvas_words.min(LARGEST_BINDING))),
            (slot::BLOCK_LAYERS, array::<u32>(self.size.iter().map(|side| side.div_ceil(2 << shift)).product())),
            // A chunk with pinned instances can be both near and far.
            (slot::CHUNK_LISTS, array::<u32>(2 * self.chunks)),
            (slot::STALE_CHUNKS, array::<u32>(self.chunks)),
            (slot::SPLAT_JOBS, array::<SplatJob>(self.chunks * (CHUNK_SIZE / JOB_SLOTS))),
            (slot::CARDS, array::<ListedCard>(cards)),
            (slot::CARD_ENTRIES, array::<CardEntry>(cards)),
            (slot::BUCKETED_ENTRIES, array::<CardEntry>(cards)),
            (slot::OUTLINES, array::<Outline>(cards)),
            (
                slot::SQUARES,
                array::<Square>(
                    self.size.iter().map(|side| side.div_ceil(LINE_PIXELS)).product::<u32>().min(MOST_SQUARES),
                ),
            ),
            (slot::CARD_MASKS, 4 * self.mask_words(cards)),
        ]
    }
}

/// The view's own, and the shadows' if it has any.
type Users = (ListSpec, Option<ListSpec>);

/// Each buffer is as large as either needs.
fn shared_buffers((view, shadows): Users) -> impl Iterator<Item = (BufferSlot, u64)> {
    let pairs = view.buffers().into_iter().zip(shadows.unwrap_or(view).buffers());
    pairs.map(|((name, first), (_, second))| (name, first.max(second)))
}

pub struct Lists {
    users: Users,
    /// The counters are the first, and the splats' sums the second.
    buffers: Vec<(BufferSlot, Buffer)>,
    /// What the trace leaves at each pixel.
    traced: Texture,
    limits: Texture,
}

impl Lists {
    fn new(gpu: &Gpu, users: Users) -> Result<Self> {
        let (label, usage) = ("view's lists", BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let size = [0, 1].map(|axis| users.0.size[axis].max(users.1.map_or(0, |shadows| shadows.size[axis])));
        let texture = |format| gpu.texture(TextureSpec::new(label, size, format, TextureUsages::STORAGE_BINDING));
        let buffers = shared_buffers(users).map(|(name, bytes)| Ok((name, gpu.buffer(label, bytes, usage)?)));
        Ok(Self {
            users,
            buffers: buffers.collect::<Result<_>>()?,
            traced: texture(TextureFormat::Rgba32Uint)?,
            limits: texture(TextureFormat::R32Float)?,
        })
    }

    pub fn fit<'a>(slot: &'a mut Option<Self>, gpu: &Gpu, users: Users) -> Result<&'a mut Self> {
        reuse(slot, |lists| lists.users == users, || Self::new(gpu, users))
    }

    /// How many more bytes they take for a store with room for so many more chunks.
    pub fn growth(&self, more: i32) -> i64 {
        let bytes = |users| shared_buffers(users).map(|(_, bytes)| bytes as i64).sum::<i64>();
        let grown = |spec: ListSpec| ListSpec { chunks: spec.chunks.saturating_add_signed(more), ..spec };
        bytes((grown(self.users.0), self.users.1.map(grown))) - bytes(self.users)
    }

    pub fn counters(&self) -> &Buffer {
        &self.buffers[0].1
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set(slot::TOTALS, self.counters()).set(slot::TRACED, &self.traced).set(slot::LIMITS, &self.limits);
        bindings.set(slot::FRAME_BYTES, &self.buffers[1].1);
        for (name, buffer) in &self.buffers {
            bindings.set(*name, buffer);
        }
    }
}
