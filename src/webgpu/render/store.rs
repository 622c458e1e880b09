//! The instances on the GPU: a texture of slots, since a default storage binding holds only four million,
//! and a buffer of chunks.

use super::cover_records::MAX_TOTAL_PLOTS;
use crate::{
    Error, ErrorCode, Result,
    scene::{CHUNK_SIZE, DRAWN, Instances, MAX_CHUNKS, PINNED, PackedChunk, PackedInstance, SELECTED},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, PipelineSpec, Texture, TextureSpec,
        shaders::{ChunkSummaries, Entry, cull, derive::PLOT_CHUNKS, meshes, upload},
    },
};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

const _: () = assert!(
    CHUNK_SIZE == upload::CHUNK_SIZE
        && DRAWN == cull::INSTANCE_DRAWN
        && PINNED == cull::INSTANCE_PINNED
        && SELECTED == meshes::INSTANCE_SELECTED
);

const CHUNKS_PER_ROW: u32 = upload::STORE_WIDTH / (2 * CHUNK_SIZE);
/// The most that one write carries: 2 MB.
const CHUNKS_PER_WRITE: u32 = 1024;
/// Patches only ever widen a chunk, so one that keeps changing is packed afresh once in this many frames.
const REPACK_PERIOD: u32 = 32;

/// `ChunkUpload` in `shaders/passes/upload.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ChunkUpload {
    chunk: PackedChunk,
    index: [u32; 4],
    instances: [PackedInstance; CHUNK_SIZE as usize],
}

/// `SlotUpload` in `shaders/passes/upload.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SlotUpload {
    chunk: PackedChunk,
    slot: [u32; 4],
    instance: PackedInstance,
}

struct Storage {
    slots: Texture,
    chunks: Buffer,
    /// The GPU makes a chunk's summaries when it first needs them. An upload marks them as out of date.
    summaries: Buffer,
    uploads: Buffer,
}

impl Storage {
    fn new(gpu: &Gpu, rows: u32) -> Result<Self> {
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let capacity = rows * CHUNKS_PER_ROW;
        Ok(Self {
            slots: gpu.texture(TextureSpec::new(
                "instance store",
                [upload::STORE_WIDTH, rows],
                TextureFormat::Rgba32Uint,
                usage,
            ))?,
            chunks: gpu.array::<PackedChunk>(
                "instance store",
                capacity,
                BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            )?,
            summaries: gpu.array::<ChunkSummaries>("instance store", capacity, BufferUsages::STORAGE)?,
            uploads: gpu.array::<ChunkUpload>(
                "instance uploads",
                capacity.min(CHUNKS_PER_WRITE),
                BufferUsages::STORAGE,
            )?,
        })
    }
}

/// It grows by at least an eighth, so that many small additions copy little in all. Its spare room never takes the slot
/// numbers that covers may need.
fn grown_capacity(capacity: u32, needed: u32) -> u32 {
    needed.max((capacity + capacity / 8).min(MAX_CHUNKS as u32 - MAX_TOTAL_PLOTS * PLOT_CHUNKS))
}

/// Sizes that the engine needs also while it has no device.
impl Store {
    /// The capacity of a store with room for so many chunks.
    pub fn capacity_for(chunks: u32) -> u32 {
        chunks.max(1).next_multiple_of(CHUNKS_PER_ROW)
    }

    /// The memory of a store with room for so many chunks.
    pub fn bytes_for(chunks: u32) -> u64 {
        let capacity = Self::capacity_for(chunks);
        u64::from(capacity)
            * (size_of::<PackedChunk>()
                + size_of::<ChunkSummaries>()
                + CHUNK_SIZE as usize * size_of::<PackedInstance>()) as u64
            + u64::from(capacity.min(CHUNKS_PER_WRITE)) * size_of::<ChunkUpload>() as u64
    }
}

pub struct Store {
    bindings: Bindings,
    storage: Storage,
    /// The last chunks, which a large scatter has yet to upload. Frames leave them out until it has.
    backlog: Range<u32>,
    /// Each chunk as the GPU has it.
    uploaded: Vec<PackedChunk>,
    /// The storage was replaced without a copy, so every chunk must be uploaded again.
    blank: bool,
    syncs: u32,
    /// How many chunks at its end are the covers' to fill. They are whole rows.
    derived: u32,
    /// Increments whenever the covers' chunks may have been lost.
    generation: u64,
}

impl Store {
    /// The pipeline that uploads new instances. The patch pipeline is tiny, and compiles at the first edit.
    pub fn pipeline() -> PipelineSpec {
        PipelineSpec::from(&upload::SPREAD_UPLOADS)
    }

    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            bindings: Bindings::new(gpu),
            storage: Storage::new(gpu, 1)?,
            backlog: 0..0,
            uploaded: Vec::new(),
            blank: false,
            syncs: 0,
            derived: 0,
            generation: 0,
        })
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set(slot::INSTANCE_STORE, &self.storage.slots).set(slot::STORE_OUT, &self.storage.slots);
        bindings.set(slot::CHUNKS, &self.storage.chunks).set(slot::SUMMARIES, &self.storage.summaries);
    }

    /// In chunks, for stored instances.
    pub fn capacity(&self) -> u32 {
        self.all_chunks() - self.derived
    }

    pub fn all_chunks(&self) -> u32 {
        self.storage.slots.height() * CHUNKS_PER_ROW
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    pub(super) fn set_derived(&mut self, chunks: u32) -> Result<()> {
        self.reallocate(self.capacity() + chunks)?;
        self.derived = chunks;
        Ok(())
    }

    /// Shaders hold a slot's number in 24 bits, and the covers' slots come after the stored ones.
    pub(super) fn check_slot_numbers(&self) -> Result<()> {
        if self.all_chunks() <= MAX_CHUNKS as u32 {
            return Ok(());
        }
        let message = "The instances lie in too many cubes of 131 km to leave room for covers. Place them closer together, or dispose of covers.";
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    /// How many of the instances' chunks a frame may draw.
    pub fn ready_chunks(&self, instances: &Instances) -> u32 {
        instances.chunk_count().min(if self.backlog.is_empty() { u32::MAX } else { self.backlog.start })
    }

    /// Gives it room for so many chunks and no more. It needs only the difference from the budget: where there is no
    /// room to copy from the old storage, that goes first, and the next `sync` fills the new one.
    pub fn resize(&mut self, chunks: u32) -> Result<()> {
        self.reallocate(Self::capacity_for(chunks) + self.derived)
    }

    fn reallocate(&mut self, chunks: u32) -> Result<()> {
        let (gpu, bytes, capacity) = (&self.bindings.gpu, Self::bytes_for(chunks), self.all_chunks());
        if Self::capacity_for(chunks) == capacity {
            return Ok(());
        }
        let old = &mut self.storage;
        if bytes > gpu.room() && bytes - gpu.room() <= Self::bytes_for(capacity) {
            old.slots.free();
            old.chunks.free();
            old.summaries.free();
            old.uploads.free();
            (self.blank, self.uploaded) = (true, Vec::new());
        }
        let new = Storage::new(gpu, Self::capacity_for(chunks) / CHUNKS_PER_ROW)?;
        if !self.blank {
            let kept = wgpu::Extent3d { height: old.slots.height().min(new.slots.height()), ..old.slots.size() };
            let mut encoder = gpu.encoder();
            encoder.copy_texture_to_texture(old.slots.as_image_copy(), new.slots.as_image_copy(), kept);
            encoder.copy_buffer_to_buffer(&old.chunks, 0, &new.chunks, 0, old.chunks.size().min(new.chunks.size()));
            gpu.submit(encoder);
        }
        (self.storage, self.generation) = (new, self.generation + 1);
        Ok(())
    }

    /// What to grow to for so many chunks.
    pub fn with_spare(&self, chunks: u32) -> u32 {
        grown_capacity(self.capacity(), chunks)
    }

    /// Makes room for so many chunks, with some to spare where the budget allows.
    pub fn reserve(&mut self, chunks: u32) -> Result<()> {
        match chunks > self.capacity() {
            true => self.resize(self.with_spare(chunks)).or_else(|_| self.resize(chunks)),
            false => Ok(()),
        }
    }

    /// Likewise, and gives memory back if that frees a quarter even after growing again.
    pub fn fit(&mut self, chunks: u32) -> Result<()> {
        match 4 * Self::capacity_for(chunks + chunks / 8) <= 3 * self.capacity() {
            true => self.resize(chunks),
            false => self.reserve(chunks),
        }
    }

    /// Writes records to the upload buffer, and dispatches an entry point that scatters them.
    fn spread<T: Pod>(&mut self, entry: &'static Entry, records: &[T]) {
        let (gpu, Storage { slots, chunks, summaries, uploads }) = (self.bindings.gpu.clone(), &self.storage);
        self.bindings
            .set(slot::INSTANCE_STORE, slots)
            .set(slot::CHUNKS, chunks)
            .set(slot::SUMMARIES, summaries)
            .set(slot::CHUNK_UPLOADS, uploads)
            .set(slot::SLOT_UPLOADS, uploads);
        for run in records.chunks(uploads.size() as usize / size_of::<T>()) {
            gpu.queue.write_buffer(uploads, 0, bytemuck::cast_slice(run));
            let mut encoder = gpu.encoder();
            let mut pass = encoder.begin_compute_pass(&Default::default());
            self.bindings.compute(&mut pass, entry).dispatch_workgroups(run.len() as u32, 1, 1);
            drop(pass);
            gpu.submit(encoder);
        }
    }

    fn upload(&mut self, instances: &Instances, mut chunks: impl Iterator<Item = u32>) {
        self.uploaded.resize(instances.chunk_count() as usize, PackedChunk::zeroed());
        let mut staged = Vec::new();
        loop {
            staged.clear();
            for index in chunks.by_ref().take(CHUNKS_PER_WRITE as usize) {
                let upload = staged.push_mut(ChunkUpload { index: [index; 4], ..Zeroable::zeroed() });
                upload.chunk = instances.pack_chunk(index, &mut upload.instances);
                self.uploaded[index as usize] = upload.chunk;
            }
            if staged.is_empty() {
                return;
            }
            self.spread(&upload::SPREAD_UPLOADS, &staged);
        }
    }

    /// Uploads the slots that changed in place, which is far less than their chunks.
    fn patch(&mut self, instances: &mut Instances) {
        self.syncs = self.syncs.wrapping_add(1);
        let mut patches = Vec::new();
        for slots in instances.take_touched().chunk_by(|a, b| a / CHUNK_SIZE == b / CHUNK_SIZE) {
            let index = slots[0] / CHUNK_SIZE;
            let due = self.syncs.wrapping_add(index).is_multiple_of(REPACK_PERIOD) || self.backlog.contains(&index);
            let Some(chunk) = self.uploaded.get_mut(index as usize).filter(|_| !due) else {
                instances.mark_dirty(index);
                continue;
            };
            let packed: Vec<_> = slots.iter().map(|&slot| (slot, instances.patch_slot(slot, chunk))).collect();
            patches.extend(packed.into_iter().map(|(slot, instance)| SlotUpload {
                chunk: *chunk,
                slot: [slot; 4],
                instance,
            }));
        }
        if !patches.is_empty() {
            self.spread(&upload::PATCH_SLOTS, &patches);
        }
    }

    /// Uploads what has changed, apart from the backlog.
    pub fn sync(&mut self, instances: &mut Instances) -> Result<()> {
        self.reserve(instances.chunk_count())?;
        if std::mem::take(&mut self.blank) {
            instances.mark_all_dirty();
        }
        self.patch(instances);
        let waiting = self.backlog.clone();
        let dirty = instances.take_dirty();
        self.upload(instances, dirty.into_iter().flatten().filter(|chunk| !waiting.contains(chunk)));
        Ok(())
    }

    /// Leaves these chunks, the last in the store, for `catch_up`.
    pub fn defer(&mut self, chunks: Range<u32>) {
        if chunks.is_empty() {
            return;
        }
        self.backlog = if self.backlog.is_empty() { chunks } else { self.backlog.start.min(chunks.start)..chunks.end };
    }

    /// Uploads a few milliseconds' worth of the backlog, and returns how many chunks are left.
    pub fn catch_up(&mut self, instances: &Instances) -> u32 {
        let end = self.backlog.end.min(instances.chunk_count());
        let slice = self.backlog.start..end.min(self.backlog.start + 4 * CHUNKS_PER_WRITE);
        self.backlog = slice.end..end;
        self.upload(instances, slice);
        self.backlog.len() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_that_grows_to_the_limit_in_small_steps_leaves_slot_numbers_for_covers() {
        let full = Instances::default().chunk_bound(crate::scene::MAX_INSTANCES);
        for mut capacity in (1000..1200).map(Store::capacity_for) {
            while capacity < full {
                capacity = Store::capacity_for(grown_capacity(capacity, capacity + 1));
            }
            assert!(capacity + MAX_TOTAL_PLOTS * PLOT_CHUNKS <= MAX_CHUNKS as u32, "{capacity}");
        }
    }
}
