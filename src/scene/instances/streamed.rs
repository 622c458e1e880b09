//! The instances that streams bring. A tile owns its ids for as long as it is held, so no other tile can take them, and
//! an instance that is removed and then restored still goes with its tile.

use super::{Admit, Demand, Group, Instances, Map, Restoration};
use crate::scene::memory::reserved;
use crate::{Error, ErrorCode, Result};

/// One bit per id, in words of 64.
#[derive(Default)]
pub(super) struct IdSet(Map<u32, u64>);

impl IdSet {
    fn contains(&self, id: u32) -> bool {
        self.0.get(&(id / 64)).is_some_and(|bits| bits >> (id % 64) & 1 == 1)
    }

    fn insert(&mut self, ids: &[u32]) {
        ids.iter().for_each(|id| *self.0.entry(id / 64).or_default() |= 1 << (id % 64));
    }

    fn remove(&mut self, ids: &[u32]) {
        for id in ids {
            let bits = self.0.entry(id / 64).or_default();
            *bits &= !(1 << (id % 64));
            if *bits == 0 {
                self.0.remove(&(id / 64));
            }
        }
    }
}

impl Instances {
    /// How often [`Self::clear`] has been called. That releases every tile.
    pub fn clear_count(&self) -> u32 {
        self.clears
    }

    pub fn is_live(&self, id: u32) -> bool {
        self.ids.slot(id).is_some()
    }

    /// Gives new ids to the groups of a tile that have none. They are taken by [`Restoration::claim_ids`].
    pub fn number_groups(&self, groups: &mut [Group]) -> Result<()> {
        let last_given = groups.iter().flat_map(|group| &group.ids).copied().max().unwrap_or(0);
        let mut next = self.ids.unused_after(last_given, 0).map_or(u32::MAX, |ids| ids.start);
        for group in groups.iter_mut().filter(|group| group.ids.is_empty() && !group.positions.is_empty()) {
            let count = group.positions.len().div_ceil(3);
            let ids = self.ids.unused_after(next - 1, count)?;
            next = ids.end;
            group.ids = reserved(count)?;
            group.ids.extend(ids);
        }
        Ok(())
    }

    /// Checks that a finished tile can take the place of the one that has the ids `evicted`, and changes nothing.
    pub fn check_tile(&self, tile: &Restoration, evicted: &[u32]) -> Result<Demand> {
        let mut freed = IdSet::default();
        freed.insert(evicted);
        if let Some(id) = tile.ids().find(|&id| (self.is_live(id) || self.streamed.contains(id)) && !freed.contains(id))
        {
            let message = format!("`ids` holds {id}, which is in use. Leave `ids` out, and the stream gives new ones.");
            return Err(Error::new(ErrorCode::InUse, message));
        }
        tile.demand(self, &self.live_slots(evicted))
    }

    /// Puts a finished tile in the place of another, all or nothing. Returns its ids.
    pub fn swap_tile(&mut self, tile: Restoration, evicted: &[u32], admit: Admit) -> Result<Vec<u32>> {
        self.check_tile(&tile, evicted)?;
        let (ids, replaced): (Vec<_>, _) = (tile.ids().collect(), self.live_slots(evicted));
        tile.replace(self, replaced, admit)?;
        self.streamed.remove(evicted);
        self.streamed.insert(&ids);
        Ok(ids)
    }

    /// Removes what is left of tiles, and frees their ids.
    pub fn release_tiles(&mut self, ids: &[u32]) {
        self.streamed.remove(ids);
        self.remove_live(ids.iter().copied());
    }

    fn live_slots(&self, ids: &[u32]) -> Vec<u32> {
        ids.iter().filter_map(|&id| self.ids.slot(id)).collect()
    }
}
