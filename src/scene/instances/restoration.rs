//! Puts instances back with their ids: prepared in slices apart from the store, which then takes them all at once.

use super::batch::{Batch, MAX_PER_SLICE};
use super::edit::repeated;
use super::ids::MAX_BYTES_PER_ID;
use super::region::RegionCounts;
use super::{Admit, Demand, Group, Instance, Instances};
use crate::Result;
use crate::scene::memory::{ensure_room, reserved};

/// A restore under way. Dropping it cancels it.
pub struct Restoration {
    groups: Vec<Group>,
    /// How many instances come before each group.
    starts: Vec<usize>,
    batch: Batch,
}

impl Restoration {
    pub fn new(groups: Vec<Group>) -> Result<Self> {
        groups.iter().try_for_each(Group::check)?;
        let (mut count, mut starts) = (0, Vec::new());
        for group in &groups {
            starts.push(count);
            count += group.ids.len();
        }
        Instances::check_total(0, count)?;
        // A point to sort for each instance, in lists that double.
        ensure_room(count as u64 * 48)?;
        Ok(Self { groups, starts, batch: Batch::new(count) })
    }

    /// Keeps a store from handing out these ids meanwhile, to instances that the restore would then replace.
    pub fn claim_ids(&self, store: &mut Instances) {
        store.ids.skip_to(self.ids().max().unwrap_or(0));
    }

    /// From 0 to 1, never falling.
    pub fn progress(&self) -> f32 {
        self.batch.progress()
    }

    /// Does about ten milliseconds' work, and returns whether it is ready to commit.
    pub fn step(&mut self) -> Result<bool> {
        let Self { groups, starts, batch } = self;
        ensure_room(batch.len().min(MAX_PER_SLICE) as u64 * (size_of::<Instance>() as u64 + MAX_BYTES_PER_ID))?;
        let is_done = batch.step(&|index| {
            let group = starts.partition_point(|&start| start <= index) - 1;
            groups[group].instance(index - starts[group])
        });
        batch.repeated.map_or(Ok(is_done), |id| Err(repeated(id)))
    }

    /// Finishes any steps that remain, and puts the instances in place of any live ones that have their ids. Later ids
    /// come after them all. It may leave work for [`Instances::tidy`].
    pub fn commit(mut self, store: &mut Instances, admit: Admit) -> Result<()> {
        while !self.step()? {}
        let mut replaced = reserved(self.batch.len().min(store.len))?;
        replaced.extend(store.ids.slots_shared_with(&self.batch.ids));
        self.replace(store, replaced, admit)
    }

    /// In the order in which they were given.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.groups.iter().flat_map(|group| &group.ids).copied()
    }

    /// What the store would hold with these instances in place of those in some slots.
    pub(super) fn demand(&self, store: &Instances, replaced: &[u32]) -> Result<Demand> {
        self.groups.iter().try_for_each(|group| store.check_asset("asset", group.asset))?;
        let mut changes = RegionCounts::default();
        replaced.iter().for_each(|&slot| changes.count(store.instance(slot).position, -1));
        self.batch.chunks.iter().for_each(|chunk| changes.count(chunk.home.min, chunk.len() as isize));
        store.demand(self.batch.len(), replaced.len(), &changes)
    }

    /// Its steps must be done, and `replaced` must hold the slot of each of its ids that is live.
    pub(super) fn replace(self, store: &mut Instances, replaced: Vec<u32>, admit: Admit) -> Result<()> {
        let demand = self.demand(store, &replaced)?;
        let Self { groups, batch, .. } = self;
        store.ensure_room_for_chunks(batch.chunks.len())?;
        let colors = groups.iter().map(|group| group.colors.len() / 4).sum();
        store.tints.reserve(groups.iter().flat_map(|group| group.tints.as_chunks().0), colors)?;
        admit(demand)?;

        store.remove_slots(replaced);
        for group in &groups {
            for (index, &id) in group.ids.iter().enumerate() {
                let (tint, color) = group.paint(index);
                store.tints.set(id, tint, color);
            }
        }
        batch.chunks.iter().flat_map(|chunk| chunk.without_ids()).for_each(|instance| store.count_in(instance));
        store.settle(batch);
        store.finish_edit();
        Ok(())
    }
}

impl Instances {
    /// A whole [`Restoration`] at once.
    pub fn restore(&mut self, groups: &[Group]) -> Result<()> {
        Restoration::new(groups.to_vec())?.commit(self, &mut |_| Ok(()))?;
        while !self.tidy() {}
        Ok(())
    }
}
