//! Adding, changing and removing instances. Each edit checks all its arguments before it changes anything.

use std::ops::Range;

use super::transforms::check_tints;
use super::{AssetIndex, Instance, Instances, SLOTS, Transforms, Usage, tint_byte};
use crate::world::constants::{CYLINDRICAL, HIDDEN, PINNED, POINTING, SELECTED};
use crate::world::memory::{ensure_room, reserve, reserved};
use crate::{Error, ErrorCode, Result};

/// The flags that a caller may set.
pub(super) const EDITABLE_FLAGS: u32 = HIDDEN | SELECTED | PINNED | POINTING | CYLINDRICAL;

impl Instances {
    /// Adds an instance at each position, and returns their ids in the same order.
    pub fn add(&mut self, asset: AssetIndex, transforms: Transforms) -> Result<Range<u32>> {
        self.check_asset("asset", asset)?;
        let positions = transforms.positions.ok_or_else(|| Error::argument("positions", "must be given"))?;
        let count = positions.len().div_ceil(3);
        self.check_limit(count)?;
        transforms.check(count)?;
        self.ensure_room_to_place(count)?;
        let ids = self.ids.hand_out(count)?;
        let instance = |index: usize| transforms.apply(index, Instance::at_origin(ids.start + index as u32, asset));
        self.ids.enter(&mut ids.clone());
        (0..count).for_each(|index| self.count_in(&instance(index)));
        self.place(count, &instance);
        self.finish_edit();
        Ok(ids)
    }

    /// Replaces the parts of their transforms that are given.
    pub fn update(&mut self, ids: &[u32], transforms: Transforms) -> Result<()> {
        transforms.check(ids.len())?;
        let slots = self.slots_of(ids)?;
        let positions = transforms.positions.unwrap_or_default().as_chunks::<3>().0;
        let leaving = slots.iter().zip(positions).filter(|&(&slot, &to)| !self.may_stay(slot, to.into())).count();
        let (mut movers, mut vacated) = (reserved(leaving)?, reserved(leaving)?);
        self.ensure_room_to_place(leaving)?;
        for (index, &slot) in slots.iter().enumerate() {
            let instance = self.modify(slot, |instance| transforms.apply(index, instance));
            if positions.is_empty() {
                continue;
            }
            if self.may_stay(slot, instance.position) {
                let chunk = &mut self.chunks[slot as usize / SLOTS];
                chunk.oversized = true;
                self.tree.grow(chunk.leaf, instance.position);
            } else {
                movers.push(instance);
                vacated.push(slot);
            }
        }
        vacated.sort_unstable();
        self.vacate(&vacated);
        self.place(movers.len(), &|index| movers[index]);
        self.finish_edit();
        Ok(())
    }

    pub fn remove(&mut self, ids: &[u32]) -> Result<()> {
        let slots = self.slots_of(ids)?;
        self.remove_slots(slots);
        self.finish_edit();
        Ok(())
    }

    /// Removes every instance. Assets stay declared, and no id is used again.
    pub fn clear(&mut self) {
        let Self { mut ids, mut assets, revision, .. } = std::mem::take(self);
        ids.clear();
        assets.iter_mut().for_each(|asset| asset.usage = Usage::default());
        *self = Self { ids, assets, revision: revision + 1, ..Self::default() };
    }

    /// Sets linear RGB multipliers from 0 to 2, kept in steps of 1/128: one for all the instances, or one for each.
    pub fn set_tint(&mut self, ids: &[u32], tints: &[f32]) -> Result<()> {
        check_tints(tints, if tints.len() == 3 { 1 } else { ids.len() })?;
        for (slot, rgb) in self.slots_of(ids)?.into_iter().zip(tints.as_chunks::<3>().0.iter().cycle()) {
            self.modify(slot, |instance| Instance { tint: rgb.map(tint_byte), ..instance });
        }
        self.finish_edit();
        Ok(())
    }

    /// Turns flags on or off: any of `HIDDEN`, `SELECTED`, `PINNED`, `POINTING` and `CYLINDRICAL`.
    pub fn set_flags(&mut self, ids: &[u32], flags: u32, on: bool) -> Result<()> {
        if flags & !EDITABLE_FLAGS != 0 {
            return Err(Error::argument("flags", "must hold only flags that can be edited"));
        }
        let (mask, value) = (flags as u8, if on { flags as u8 } else { 0 });
        for slot in self.slots_of(ids)? {
            self.modify(slot, |instance| Instance { flags: instance.flags & !mask | value, ..instance });
        }
        self.finish_edit();
        Ok(())
    }

    /// Makes every instance of `from` an instance of `to`.
    pub fn replace_asset(&mut self, from: AssetIndex, to: AssetIndex) -> Result<()> {
        self.check_asset("from", from)?;
        self.check_asset("to", to)?;
        if from != to && self.count_of(from) > 0 {
            self.edit_instances_of(from, |instance| instance.asset = to);
            let moved = std::mem::take(&mut self.assets[usize::from(from)].usage);
            self.assets[usize::from(to)].usage.include(moved.count, moved.largest_scale);
        }
        Ok(())
    }

    pub(super) fn edit_instances_of(&mut self, asset: AssetIndex, edit: impl Fn(&mut Instance)) {
        for (index, chunk) in self.chunks.iter_mut().enumerate() {
            for place in 0..chunk.len() {
                if let Some(mut instance) = chunk.get(place).filter(|instance| instance.asset == asset) {
                    edit(&mut instance);
                    chunk.set(place, instance);
                    self.dirty.mark(index);
                }
            }
        }
        self.revision += 1;
    }

    pub(super) fn remove_slots(&mut self, mut slots: Vec<u32>) {
        for &slot in &slots {
            let instance = self.instance(slot);
            self.count_out(&instance);
            self.ids.remove(instance.id);
        }
        slots.sort_unstable();
        self.vacate(&slots);
    }

    /// The slot of each id, if all are live and none is repeated.
    pub(super) fn slots_of(&self, ids: &[u32]) -> Result<Vec<u32>> {
        sorted_without_repeats(ids.len(), &mut ids.iter().copied())?;
        let mut slots = reserved(ids.len())?;
        for &id in ids {
            slots.push(self.ids.slot(id).ok_or_else(|| {
                Error::new(ErrorCode::UnknownId, format!("`ids` holds {id}, which was removed or never handed out."))
            })?);
        }
        Ok(slots)
    }

    pub(super) fn ensure_room_to_place(&mut self, count: usize) -> Result<()> {
        let new_chunks = (self.chunk_bound(count) as usize).saturating_sub(self.chunks.len()).min(count);
        // A lone instance can split a chunk, and a batch fills its chunks at least half.
        let new_chunks = new_chunks.min(count / 32 + 1024);
        reserve(&mut self.chunks, new_chunks)?;
        self.tree.reserve(new_chunks)?;
        // For each instance, a point to sort and an id; and a pool for chunks that share theirs.
        ensure_room(count as u64 * 24 + (new_chunks as u64 + 32) * (SLOTS * size_of::<Instance>() + 128) as u64)
    }

    fn modify(&mut self, slot: u32, change: impl FnOnce(Instance) -> Instance) -> Instance {
        let before = self.instance(slot);
        let after = change(before);
        self.count_out(&before);
        self.count_in(&after);
        self.chunks[slot as usize / SLOTS].set(slot as usize % SLOTS, after);
        let class = |instance: &Instance| (instance.is_drawn(), instance.has(PINNED), instance.asset);
        if class(&before) == class(&after) {
            self.dirty.touch(slot);
        } else {
            self.dirty.mark(slot as usize / SLOTS);
        }
        after
    }
}

pub(super) fn sorted_without_repeats(count: usize, ids: &mut dyn Iterator<Item = u32>) -> Result<Vec<u32>> {
    let mut sorted = reserved(count)?;
    sorted.extend(ids);
    sorted.sort_unstable();
    match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::argument("ids", format!("must not repeat an id, and holds {} twice", pair[0]))),
        None => Ok(sorted),
    }
}
