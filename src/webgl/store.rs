//! The instances that a context holds. Only the chunks that have changed are uploaded.

use super::{
    gl::{Device, Table},
    orders::{Orders, orders_of},
};
use crate::{
    Result,
    scene::{CHUNK_SIZE, Instances, PackedChunk, PackedInstance, SELECTED},
};
use bytemuck::cast_slice;
use std::rc::Rc;

const SLOT_TEXELS: u32 = 2 * CHUNK_SIZE;
const ORDER_TEXELS: u32 = size_of::<Orders>() as u32 / 16;
/// Chunks that follow each other are mostly neighbours.
pub const GROUP_CHUNKS: usize = 16;
/// The most chunks that are packed and uploaded at once.
const BATCH_CHUNKS: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct StoredChunk {
    pub packed: PackedChunk,
    pub has_selection: bool,
}

impl StoredChunk {
    /// One that stands for all of these, so that a single test can cull them.
    pub fn around(chunks: &[Self]) -> Self {
        let mut all = Self::default();
        for Self { packed: chunk, has_selection } in chunks.iter().filter(|chunk| chunk.packed.drawn > 0) {
            let own = &mut all.packed;
            if own.drawn == 0 {
                *own = PackedChunk { drawn: 0, ..*chunk };
            }
            own.drawn += chunk.drawn;
            let shift = chunk.origin - own.origin;
            (own.min, own.max) = (own.min.min(chunk.min + shift), own.max.max(chunk.max + shift));
            let sign = own.largest_radius.min(chunk.largest_radius);
            own.largest_radius = own.largest_radius.abs().max(chunk.largest_radius.abs()).copysign(sign);
            all.has_selection |= has_selection;
        }
        all
    }
}

#[derive(Default)]
pub struct Store {
    pub chunks: Vec<StoredChunk>,
    /// [`StoredChunk::around`] each [`GROUP_CHUNKS`] of those.
    pub groups: Vec<StoredChunk>,
    /// The slots and the orders.
    pub tables: Option<[Table; 2]>,
    capacity: u32,
}

impl Store {
    /// An eighth to spare, so that painting does not upload everything again at each stroke.
    fn capacity_for(chunks: u32) -> u32 {
        (chunks + chunks / 8).max(1)
    }

    pub fn bytes_for(chunks: u32) -> u64 {
        [SLOT_TEXELS, ORDER_TEXELS].iter().map(|texels| Table::bytes_for(texels * Self::capacity_for(chunks))).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.tables.iter().flatten().map(|table| table.texture.bytes).sum()
    }

    /// Calls `changed` with each chunk that changes, both before and after.
    pub fn upload(
        &mut self,
        device: &Rc<Device>,
        instances: &mut Instances,
        mut changed: impl FnMut(&PackedChunk),
    ) -> Result<()> {
        let count = instances.chunk_count();
        if self.tables.is_none() || count > self.capacity || Self::capacity_for(count) < self.capacity / 2 {
            (self.tables, self.capacity) = (None, Self::capacity_for(count));
            self.tables = Some([
                Table::new(device, SLOT_TEXELS * self.capacity)?,
                Table::new(device, ORDER_TEXELS * self.capacity)?,
            ]);
            instances.mark_all_dirty();
        }
        self.chunks.iter().skip(count as usize).for_each(|chunk| changed(&chunk.packed));
        self.chunks.resize(count as usize, StoredChunk::default());
        self.groups.resize(self.chunks.len().div_ceil(GROUP_CHUNKS), StoredChunk::default());
        // If a write fails, the tables stay absent, and the next upload starts again.
        let [slot_table, order_table] = self.tables.take().expect("they were just checked");
        for range in instances.take_dirty() {
            for first in range.clone().step_by(BATCH_CHUNKS) {
                let mut batch = vec![
                    [PackedInstance::default(); CHUNK_SIZE as usize];
                    BATCH_CHUNKS.min((range.end - first) as usize)
                ];
                for (index, slots) in (first..).zip(&mut batch) {
                    let packed = instances.pack_chunk(index, slots);
                    let has_selection = slots.iter().any(|slot| u32::from(slot.flags) & SELECTED != 0);
                    changed(
                        &std::mem::replace(&mut self.chunks[index as usize], StoredChunk { packed, has_selection })
                            .packed,
                    );
                    changed(&packed);
                }
                let orders: Vec<_> = batch.iter().map(orders_of).collect();
                slot_table.write(SLOT_TEXELS * first, cast_slice(batch.as_flattened()))?;
                order_table.write(ORDER_TEXELS * first, cast_slice(&orders))?;
            }
            let groups = self.groups.iter_mut().zip(self.chunks.chunks(GROUP_CHUNKS));
            for (group, chunks) in
                groups.take((range.end as usize).div_ceil(GROUP_CHUNKS)).skip(range.start as usize / GROUP_CHUNKS)
            {
                *group = StoredChunk::around(chunks);
            }
        }
        self.tables = Some([slot_table, order_table]);
        Ok(())
    }
}
