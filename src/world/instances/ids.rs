//! Hands out ids and finds their slots.
//!
//! Ids mostly come in long consecutive runs, so each run is an array, found through an ordered map. One array would
//! grow with the largest id, which a restored file chooses, and a hash map would cost several times the memory.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Error, ErrorCode, Result};

const VACANT: u32 = u32::MAX;
/// A run is freed only when all its instances are gone, so runs are kept short.
const RUN_LENGTH: usize = 4096;
/// Vacant entries cost less than a run of its own up to about this many.
const BRIDGED_GAP: usize = 16;

#[derive(Default)]
struct Run {
    slots: Vec<u32>,
    live: usize,
}

#[derive(Default)]
pub struct IdTable {
    /// By first id.
    runs: BTreeMap<u32, Run>,
    /// The highest id that was handed out or restored. The first is 1.
    highest: u32,
}

impl IdTable {
    pub fn hand_out(&mut self, count: usize) -> Result<Range<u32>> {
        let end = u32::try_from(u64::from(self.highest) + 1 + count as u64).map_err(|_| {
            Error::new(
                ErrorCode::LimitExceeded,
                "This scene has used up its 32-bit ids. Add its instances to a new one.",
            )
        })?;
        let first = self.highest + 1;
        self.highest = end - 1;
        Ok(first..end)
    }

    pub fn slot(&self, id: u32) -> Option<u32> {
        let (first, run) = self.runs.range(..=id).next_back()?;
        run.slots.get((id - first) as usize).copied().filter(|&slot| slot != VACANT)
    }

    /// Enters `count` consecutive ids, above all in the table, with consecutive slots.
    pub fn append(&mut self, first_id: u32, first_slot: u32, count: usize) {
        let run = self.run_reaching(first_id);
        run.slots.extend(first_slot..first_slot + count as u32);
        run.live += count;
    }

    /// Enters ids, which must be sorted, ahead of their slots. In any other order they would not share runs.
    pub fn enter(&mut self, sorted_ids: impl Iterator<Item = u32>) {
        for id in sorted_ids {
            self.highest = self.highest.max(id);
            match self.entry(id) {
                Some((run, index)) => {
                    run.live += usize::from(run.slots[index] == VACANT);
                    run.slots[index] = 0;
                }
                None => self.append(id, 0, 1),
            }
        }
    }

    /// Changes the slot of an id that is in the table.
    pub fn relocate(&mut self, id: u32, slot: u32) {
        if let Some((run, index)) = self.entry(id) {
            run.slots[index] = slot;
        }
    }

    pub fn remove(&mut self, id: u32) {
        let Some((run, index)) = self.entry(id) else { return };
        run.slots[index] = VACANT;
        run.live -= 1;
        if run.live == 0 {
            self.runs.remove(&(id - index as u32));
        }
    }

    pub fn clear(&mut self) {
        self.runs.clear();
    }

    /// Every slot in use, in the order of the ids.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.runs.values().flat_map(|run| &run.slots).copied().filter(|&slot| slot != VACANT)
    }

    fn entry(&mut self, id: u32) -> Option<(&mut Run, usize)> {
        let (first, run) = self.runs.range_mut(..=id).next_back()?;
        let index = (id - first) as usize;
        (index < run.slots.len()).then_some((run, index))
    }

    /// A run whose next entry will be that of `id`, which no run covers yet.
    fn run_reaching(&mut self, id: u32) -> &mut Run {
        let before = self.runs.range(..=id).next_back();
        let near =
            before.filter(|&(first, run)| ((id - first) as usize) < RUN_LENGTH.min(run.slots.len() + BRIDGED_GAP));
        let first = near.map_or(id, |(&first, _)| first);
        let run = self.runs.entry(first).or_default();
        run.slots.resize((id - first) as usize, VACANT);
        run
    }
}
