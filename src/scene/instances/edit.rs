//! Adding, changing and removing instances. Each edit checks all its arguments before it changes anything.

use std::ops::Range;

use super::region::{Region, RegionCounts};
use super::tints::Color;
use super::transforms::{check_entries, check_tints, is_share};
use super::{Admit, AssetIndex, Chunk, Instance, Instances, Placements, SLOTS, Usage, slot_of};
use crate::scene::cells::CellList;
use crate::scene::constants::{CYLINDRICAL, HIDDEN, LEAVES_ONLY, PINNED, POINTING, SELECTED};
use crate::scene::memory::{ensure_room, reserved};
use crate::scene::{Aabb, ChangeKind};
use crate::{Error, ErrorCode, Result};

/// The flags that a caller may set.
pub(super) const EDITABLE_FLAGS: u32 = HIDDEN | SELECTED | PINNED | POINTING | CYLINDRICAL | LEAVES_ONLY;

/// The flags that change an instance's silhouette.
const SHAPE_FLAGS: u32 = HIDDEN | POINTING | CYLINDRICAL;
/// From this many instances of a chunk, hiding them is journalled as a change to the whole chunk.
const MIN_HIDDEN_AT_ONCE: usize = 4;

impl Instances {
    /// Adds an instance at each position, and returns their ids in the same order.
    pub fn add<'a>(&mut self, asset: AssetIndex, placements: impl Into<Placements<'a>>) -> Result<Range<u32>> {
        self.add_if(asset, placements, &mut |_| Ok(()))
    }

    pub fn add_if<'a>(
        &mut self,
        asset: AssetIndex,
        placements: impl Into<Placements<'a>>,
        admit: Admit,
    ) -> Result<Range<u32>> {
        let placements @ Placements { transforms, tints, .. } = placements.into();
        self.check_asset("asset", asset)?;
        let positions = transforms.positions.ok_or_else(|| Error::argument("positions", "must be given"))?;
        let count = positions.len().div_ceil(3);
        self.check_limit(count)?;
        let expanded = placements.expanded(count)?;
        let transforms = transforms.with(&expanded);
        transforms.check(count)?;
        let tints = tints.unwrap_or(&[1.0; 3]);
        check_tints(tints, if tints.len() == 3 { 1 } else { count })?;
        let tints = tints.as_chunks::<3>().0;
        self.tints.reserve(tints.iter().cycle().take(count), 0)?;
        let mut changes = RegionCounts::default();
        positions.as_chunks().0.iter().for_each(|&position| changes.count(position.into(), 1));
        let (demand, ids) = (self.demand(count, 0, &changes)?, self.ids.unused(count)?);
        self.ensure_room_to_place(count, demand)?;
        admit(demand)?;

        let instance = |index: usize| {
            let plain = transforms.apply(index, Instance::at_origin(ids.start + index as u32, asset));
            plain.painted(tints[index.min(tints.len() - 1)], Color::default())
        };
        ids.clone().zip(tints.iter().cycle()).for_each(|(id, &tint)| self.tints.set(id, tint, Color::default()));
        (0..count).for_each(|index| self.count_in(&instance(index)));
        self.place(count, &instance);
        self.finish_edit();
        Ok(ids)
    }

    /// Takes over chunks that were built elsewhere, whose instances are numbered in order from 0. Returns their ids.
    pub(in crate::scene) fn adopt(
        &mut self,
        chunks: Vec<Chunk>,
        cells: CellList,
        usage: &[(AssetIndex, Usage)],
        admit: Admit,
    ) -> Result<Range<u32>> {
        usage.iter().try_for_each(|&(asset, _)| self.check_asset("assets", asset))?;
        let count = usage.iter().map(|(_, usage)| usage.count).sum();
        let straddles = |chunk: &Chunk| Region::of(chunk.home.min) != Region::of(chunk.home.max);
        let count_into = |region_counts: &mut RegionCounts, chunk: &Chunk| match straddles(chunk) {
            true => chunk.without_ids().iter().for_each(|instance| region_counts.count(instance.position, 1)),
            false => region_counts.count(chunk.home.min, chunk.len() as isize),
        };
        let mut changes = RegionCounts::default();
        chunks.iter().for_each(|chunk| count_into(&mut changes, chunk));
        let (demand, ids) = (self.demand(count, 0, &changes)?, self.ids.unused(count)?);
        let mut straddling = reserved(chunks.iter().filter(|chunk| straddles(chunk)).count() * SLOTS)?;
        self.ensure_room_to_place(straddling.capacity(), demand)?;
        self.ensure_room_for_chunks(chunks.len())?;
        ensure_room(count as u64 * 8)?;
        admit(demand)?;

        let reach = |&(asset, usage): &(AssetIndex, Usage)| self.assets[usize::from(asset)].reach(usage.largest_scale);
        let reach = usage.iter().map(reach).fold(0.0, f64::max);
        chunks.iter().for_each(|chunk| self.journal.record(chunk.home.grown(reach), ChangeKind::Shape));

        let (first_chunk, mut next_id) = (self.chunks.len(), ids.start);
        for mut chunk in chunks {
            chunk.id_offset = ids.start;
            let own_ids = next_id..next_id + chunk.len() as u32;
            next_id = own_ids.end;
            count_into(&mut self.region_counts, &chunk);
            chunk.without_ids().iter().for_each(|instance| self.count_crown(instance, 1));
            if straddles(&chunk) {
                straddling.extend(chunk.iter());
            } else {
                self.ids.set_run(own_ids, slot_of(self.chunks.len(), 0));
                self.push_chunk(chunk);
            }
        }
        self.graft_chunks_from(first_chunk);
        for &(asset, usage) in usage {
            self.assets[usize::from(asset)].usage.include(usage.count, usage.largest_scale);
        }
        self.len += count;
        self.place(straddling.len(), &|index| straddling[index]);
        self.remember_cells(ids.start, cells);
        self.finish_edit();
        Ok(ids)
    }

    /// Replaces the parts of their transforms that are given. Tints are not changed.
    pub fn update<'a>(&mut self, ids: &[u32], placements: impl Into<Placements<'a>>) -> Result<()> {
        self.update_if(ids, placements.into(), &mut |_| Ok(()))
    }

    pub fn update_if(&mut self, ids: &[u32], placements: Placements, admit: Admit) -> Result<()> {
        let expanded = placements.expanded(ids.len())?;
        let transforms = placements.transforms.with(&expanded);
        transforms.check(ids.len())?;
        let slots = self.slots_of(ids)?;
        let positions = transforms.positions.unwrap_or_default().as_chunks::<3>().0;
        let (mut leaving, mut changes) = (0, RegionCounts::default());
        for (&slot, &to) in slots.iter().zip(positions).filter(|&(&slot, &to)| !self.may_stay(slot, to.into())) {
            leaving += 1;
            changes.count(self.instance(slot).position, -1);
            changes.count(to.into(), 1);
        }
        let demand = self.demand(0, 0, &changes)?;
        let (mut movers, mut vacated) = (reserved(leaving)?, reserved(leaving)?);
        self.ensure_room_to_place(leaving, demand)?;
        admit(demand)?;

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

    /// Removes those of a run of ids that are live.
    pub fn remove_run(&mut self, ids: Range<u32>) {
        self.remove_live(ids);
    }

    /// Removes those of these ids that are live.
    pub fn remove_live(&mut self, ids: impl IntoIterator<Item = u32>) {
        let mut slots: Vec<_> = ids.into_iter().filter_map(|id| self.ids.slot(id)).collect();
        slots.sort_unstable();
        slots.dedup();
        self.remove_slots(slots);
        self.finish_edit();
    }

    /// Removes every instance. Assets and covers stay, and no id is used again.
    pub fn clear(&mut self) {
        self.bounds().into_iter().for_each(|bounds| self.journal.record(bounds, ChangeKind::Shape));
        let Self { mut ids, mut assets, covers, planted, clears, canopies, revision, journal, left_handed, .. } =
            std::mem::take(self);
        let clears = clears.wrapping_add(1);
        ids.clear();
        assets.iter_mut().for_each(|asset| asset.usage = Usage::default());
        *self =
            Self { ids, assets, covers, planted, clears, canopies, revision, journal, left_handed, ..Self::default() };
        self.recount_canopies();
        self.finish_edit();
    }

    /// Sets linear RGB multipliers from 0 to 2: one for all the instances, or one for each.
    pub fn set_tint(&mut self, ids: &[u32], tints: &[f32]) -> Result<()> {
        check_tints(tints, if tints.len() == 3 { 1 } else { ids.len() })?;
        let (slots, tints) = (self.slots_of(ids)?, tints.as_chunks::<3>().0.iter().cycle().take(ids.len()));
        self.tints.reserve(tints.clone(), 0)?;
        for (slot, &tint) in slots.into_iter().zip(tints) {
            self.paint(slot, tint, self.tints.get(&self.instance(slot)).1);
        }
        self.finish_edit();
        Ok(())
    }

    /// Replaces the hue and keeps the texture's light and dark. Colours are linear RGB from 0 to 1: one for all the
    /// instances, or one for each. `mix` runs from 0, which takes the colour away, to 1. A colour hides a tint.
    pub fn set_color(&mut self, ids: &[u32], colors: &[f32], mix: f32) -> Result<()> {
        let count = if colors.len() == 3 { 1 } else { ids.len() };
        check_entries("colors", colors, count, "from 0 to 1", |rgb: &[f32; 3]| rgb.iter().all(is_share))?;
        if !is_share(&mix) {
            return Err(Error::argument("mix", "must be from 0 to 1"));
        }
        let slots = self.slots_of(ids)?;
        self.tints.reserve([].iter(), if mix > 0.0 { ids.len() } else { 0 })?;
        for (slot, &[red, green, blue]) in slots.into_iter().zip(colors.as_chunks().0.iter().cycle()) {
            let color = if mix > 0.0 { [red, green, blue, mix] } else { Color::default() };
            self.paint(slot, self.tints.get(&self.instance(slot)).0, color);
        }
        self.finish_edit();
        Ok(())
    }

    fn paint(&mut self, slot: u32, tint: [f32; 3], color: Color) {
        let id = self.modify(slot, |instance| instance.painted(tint, color)).id;
        self.tints.set(id, tint, color);
    }

    /// Turns flags on or off: any of `HIDDEN`, `SELECTED`, `PINNED`, `POINTING`, `CYLINDRICAL` and `LEAVES_ONLY`.
    pub fn set_flags(&mut self, ids: &[u32], flags: u32, on: bool) -> Result<()> {
        if flags & !EDITABLE_FLAGS != 0 {
            return Err(Error::argument("flags", "must hold only flags that can be edited"));
        }
        let (mask, value) = (flags as u8, if on { flags as u8 } else { 0 });
        let mut slots = self.slots_of(ids)?;
        slots.sort_unstable();
        for run in slots.chunk_by(|a, b| *a as usize / SLOTS == *b as usize / SLOTS) {
            if flags == HIDDEN && run.len() >= MIN_HIDDEN_AT_ONCE {
                self.hide_in_chunk(run, on);
                continue;
            }
            for &slot in run {
                self.modify(slot, |instance| Instance { flags: instance.flags & !mask | value, ..instance });
            }
        }
        self.finish_edit();
        Ok(())
    }

    /// Hides or shows slots of one chunk, as one change. A filter does that to most of a scene at once.
    fn hide_in_chunk(&mut self, slots: &[u32], hidden: bool) {
        let (index, mut reach) = (slots[0] as usize / SLOTS, 0.0_f64);
        for &slot in slots {
            let before = self.instance(slot);
            let after =
                Instance { flags: before.flags & !(HIDDEN as u8) | (HIDDEN as u8 * u8::from(hidden)), ..before };
            self.count_crown(&before, -1);
            self.count_crown(&after, 1);
            self.chunks[index].set(slot as usize % SLOTS, after);
            reach = reach.max(self.assets[usize::from(after.asset)].reach(after.largest_scale()));
        }
        self.journal.record(self.chunks[index].tight_bounds().grown(reach), ChangeKind::Shape);
        self.dirty.mark(index);
    }

    /// Makes every instance of `from` an instance of `to`.
    pub fn replace_asset(&mut self, from: AssetIndex, to: AssetIndex) -> Result<()> {
        self.check_asset("from", from)?;
        self.check_asset("to", to)?;
        self.replace_in_covers(from, to)?;
        if from != to && self.count_of(from) > 0 {
            self.edit_instances_of(from, self.assets[usize::from(from)].max_reach(), |instance| instance.asset = to);
            let moved = std::mem::take(&mut self.assets[usize::from(from)].usage);
            self.assets[usize::from(to)].usage.include(moved.count, moved.largest_scale);
        }
        Ok(())
    }

    /// `old_reach` is how far from their positions the instances extended before.
    pub(super) fn edit_instances_of(&mut self, asset: AssetIndex, old_reach: f64, edit: impl Fn(&mut Instance)) {
        let scale = self.assets[usize::from(asset)].usage.largest_scale;
        let (mut positions, mut reach) = (Aabb::EMPTY, old_reach);
        for (index, chunk) in self.chunks.iter_mut().enumerate() {
            for place in 0..chunk.len() {
                if let Some(mut instance) = chunk.get(place).filter(|instance| instance.asset == asset) {
                    edit(&mut instance);
                    positions = positions.with(instance.position);
                    reach = reach.max(self.assets[usize::from(instance.asset)].reach(scale));
                    chunk.set(place, instance);
                    self.dirty.mark(index);
                }
            }
        }
        self.recount_canopies();
        self.journal.record(positions.grown(reach), ChangeKind::Shape);
        self.finish_edit();
    }

    pub(super) fn remove_slots(&mut self, mut slots: Vec<u32>) {
        for &slot in &slots {
            let instance = self.instance(slot);
            self.count_out(&instance);
            self.ids.remove(instance.id);
            self.tints.remove(instance.id);
        }
        slots.sort_unstable();
        self.vacate(&slots);
    }

    /// The slot of each id, if all are live and none is repeated.
    pub(super) fn slots_of(&self, ids: &[u32]) -> Result<Vec<u32>> {
        let mut slots = reserved(ids.len())?;
        slots.extend(ids);
        slots.sort_unstable();
        if let Some(pair) = slots.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(repeated(pair[0]));
        }
        slots.clear();
        for &id in ids {
            slots.push(self.ids.slot(id).ok_or_else(|| unknown_id(id))?);
        }
        Ok(slots)
    }

    fn modify(&mut self, slot: u32, change: impl FnOnce(Instance) -> Instance) -> Instance {
        let before = self.instance(slot);
        let after = change(before);
        self.count_kind_out(&before);
        self.count_kind_in(&after);
        if (before.position, before.scale, before.is_drawn()) != (after.position, after.scale, after.is_drawn()) {
            self.count_place(&after, 1);
            self.count_place(&before, -1);
        }
        let shape = |it: &Instance| (it.position, it.rotation, it.scale, it.flags & SHAPE_FLAGS as u8);
        let look = |it: &Instance| (it.tint, it.flags & !(SELECTED as u8));
        if shape(&before) == shape(&after) {
            self.record(&after, if look(&before) == look(&after) { ChangeKind::Selection } else { ChangeKind::Look });
        } else {
            self.record(&before, ChangeKind::Shape);
            self.record(&after, ChangeKind::Shape);
        }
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

pub(super) fn unknown_id(id: u32) -> Error {
    Error::new(ErrorCode::UnknownId, format!("`ids` holds {id}, which was removed or never handed out."))
}

pub(super) fn repeated(id: u32) -> Error {
    Error::argument("ids", format!("must not repeat an id, and holds {id} twice"))
}
