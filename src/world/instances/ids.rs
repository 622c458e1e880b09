//! Hands out ids and finds their slots.
//!
//! Ids mostly come in long consecutive runs, so each run is an array, found by binary search. One array would grow with
//! the largest id, which a restored file chooses, and a hash map would cost several times the memory.

use std::ops::Range;

use super::SLOTS;
use crate::{Error, ErrorCode, Result};

const VACANT: u32 = u32::MAX;
/// A run is freed only when all its instances are gone, so runs are kept short.
const RUN_LENGTH: usize = 4096;
/// Vacant entries cost less than a run of its own up to about this many.
const BRIDGED_GAP: usize = 16;

struct Run {
    first_id: u32,
    slots: Vec<u32>,
    live: usize,
}

impl Run {
    fn new(first_id: u32) -> Self {
        Self { first_id, slots: Vec::new(), live: 0 }
    }

    /// Whether an id from its first upwards is in the run, or may join it.
    fn reaches(&self, id: u32) -> bool {
        let index = (id - self.first_id) as usize;
        index < self.slots.len() || index < RUN_LENGTH.min(self.slots.len() + BRIDGED_GAP)
    }

    fn enter(&mut self, id: u32) {
        let index = (id - self.first_id) as usize;
        self.slots.resize(self.slots.len().max(index + 1), VACANT);
        self.live += usize::from(std::mem::replace(&mut self.slots[index], 0) == VACANT);
    }
}

#[derive(Default)]
pub struct IdTable {
    /// In the order of their ids.
    runs: Vec<Run>,
    /// How many runs have emptied since they were last swept out.
    emptied: usize,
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
        let run = &self.runs[self.run_before(id)?];
        run.slots.get((id - run.first_id) as usize).copied().filter(|&slot| slot != VACANT)
    }

    /// Enters the consecutive ids of one chunk, above all in the table.
    pub fn append(&mut self, first_id: u32, first_slot: u32, count: usize) {
        let run = last_reaching(&mut self.runs, first_id);
        run.slots.resize((first_id - run.first_id) as usize, VACANT);
        // Doubling would leave some runs nearly half empty.
        if run.slots.len() + count > RUN_LENGTH / 2 {
            run.slots.reserve_exact(RUN_LENGTH + SLOTS - run.slots.len());
        }
        run.slots.extend(first_slot..first_slot + count as u32);
        run.live += count;
    }

    /// Enters ids, which must be sorted, ahead of their slots.
    pub fn enter(&mut self, sorted_ids: &mut dyn Iterator<Item = u32>) {
        let mut added: Vec<Run> = Vec::new();
        for id in sorted_ids {
            self.highest = self.highest.max(id);
            let before = self.run_before(id).map(|run| &mut self.runs[run]);
            match before.filter(|run| added.last().is_none_or(|last| last.first_id < run.first_id)) {
                Some(run) if run.reaches(id) => run.enter(id),
                Some(_) => added.push_mut(Run::new(id)).enter(id),
                None => last_reaching(&mut added, id).enter(id),
            }
        }
        let Some(first) = added.first() else { return };
        let mut later =
            self.runs.split_off(self.run_before(first.first_id).map_or(0, |run| run + 1)).into_iter().peekable();
        for run in added {
            self.runs.extend(std::iter::from_fn(|| later.next_if(|other| other.first_id < run.first_id)));
            self.runs.push(run);
        }
        self.runs.extend(later);
    }

    /// Changes the slot of an id that is in the table.
    pub fn relocate(&mut self, id: u32, slot: u32) {
        let run = self.run_holding(id);
        run.slots[(id - run.first_id) as usize] = slot;
    }

    pub fn remove(&mut self, id: u32) {
        let run = self.run_holding(id);
        run.slots[(id - run.first_id) as usize] = VACANT;
        run.live -= 1;
        if run.live == 0 {
            run.slots = Vec::new();
            self.emptied += 1;
        }
        if self.emptied > self.runs.len() / 2 {
            self.runs.retain(|run| run.live > 0);
            self.emptied = 0;
        }
    }

    pub fn clear(&mut self) {
        *self = Self { highest: self.highest, ..Self::default() };
    }

    /// Every slot in use, in the order of the ids.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.runs.iter().flat_map(|run| &run.slots).copied().filter(|&slot| slot != VACANT)
    }

    /// The last run that starts at or before an id.
    fn run_before(&self, id: u32) -> Option<usize> {
        self.runs.partition_point(|run| run.first_id <= id).checked_sub(1)
    }

    fn run_holding(&mut self, id: u32) -> &mut Run {
        let run = self.run_before(id).expect("every live id is in the table");
        &mut self.runs[run]
    }
}

/// The last of some runs, after starting a new one if `id` lies beyond its reach.
fn last_reaching(runs: &mut Vec<Run>, id: u32) -> &mut Run {
    if !runs.last().is_some_and(|run| run.reaches(id)) {
        runs.push(Run::new(id));
    }
    let last = runs.len() - 1;
    &mut runs[last]
}
