//! Hands out ids and finds their slots.
//!
//! Ids mostly come in long consecutive runs, so they lie in pages, found by a hash of the page's number. One array would
//! grow with the largest id, which a restored file chooses, and hashing each id would cost several times the memory.

use std::collections::hash_map::Entry;
use std::ops::Range;

use super::Map;
use crate::{Error, ErrorCode, Result};

const VACANT: u32 = u32::MAX;
/// A page is freed only when all its instances are gone, and a lone id takes a whole one, so pages are short.
const PAGE_IDS: u32 = 64;
/// What an id costs when it has a page to itself.
pub const MAX_BYTES_PER_ID: u64 = size_of::<Page>() as u64 + 64;

struct Page {
    slots: [u32; PAGE_IDS as usize],
    live: u32,
}

impl Page {
    /// Returns whether the id is new.
    fn set(&mut self, id: u32, slot: u32) -> bool {
        let is_new = std::mem::replace(&mut self.slots[(id % PAGE_IDS) as usize], slot) == VACANT;
        self.live += u32::from(is_new);
        is_new
    }
}

#[derive(Default)]
pub struct IdTable {
    pages: Map<u32, Box<Page>>,
    /// The highest id that was handed out or restored. The first is 1.
    highest: u32,
}

impl IdTable {
    /// The next ids. They are taken once they have slots.
    pub fn unused(&self, count: usize) -> Result<Range<u32>> {
        self.unused_after(0, count)
    }

    /// Likewise, and all above `id`.
    pub fn unused_after(&self, id: u32, count: usize) -> Result<Range<u32>> {
        let highest = self.highest.max(id);
        let end = u32::try_from(u64::from(highest) + 1 + count as u64).map_err(|_| {
            Error::new(
                ErrorCode::LimitExceeded,
                "This scene has used up its 32-bit ids. Add its instances to a new one.",
            )
        })?;
        Ok(highest + 1..end)
    }

    /// Keeps this id and all below it from being handed out.
    pub fn skip_to(&mut self, id: u32) {
        self.highest = self.highest.max(id);
    }

    pub fn slot(&self, id: u32) -> Option<u32> {
        Some(self.pages.get(&(id / PAGE_IDS))?.slots[(id % PAGE_IDS) as usize]).filter(|&slot| slot != VACANT)
    }

    pub fn any_live(&self, ids: Range<u32>) -> bool {
        let mut pages = (ids.start / PAGE_IDS..ids.end.div_ceil(PAGE_IDS)).filter(|page| self.pages.contains_key(page));
        pages.any(|page| {
            (0..PAGE_IDS).map(|it| page * PAGE_IDS + it).any(|id| ids.contains(&id) && self.slot(id).is_some())
        })
    }

    /// Enters an id or changes its slot, and returns whether it is new.
    pub fn set(&mut self, id: u32, slot: u32) -> bool {
        self.skip_to(id);
        self.page(id).set(id, slot)
    }

    /// Enters consecutive ids in consecutive slots.
    pub fn set_run(&mut self, ids: Range<u32>, first_slot: u32) {
        let mut start = ids.start;
        while start < ids.end {
            let end = start + (PAGE_IDS - start % PAGE_IDS).min(ids.end - start);
            let page = self.page(start);
            (start..end).for_each(|id| _ = page.set(id, first_slot + (id - ids.start)));
            self.skip_to(end - 1);
            start = end;
        }
    }

    /// Takes over all the ids of another table, with new numbers for their slots.
    pub fn absorb(&mut self, other: Self, renumber: impl Fn(u32) -> u32) {
        self.skip_to(other.highest);
        for (number, mut page) in other.pages {
            page.slots.iter_mut().filter(|slot| **slot != VACANT).for_each(|slot| *slot = renumber(*slot));
            match self.pages.entry(number) {
                Entry::Vacant(free) => _ = free.insert(page),
                Entry::Occupied(mut known) => {
                    let filled = (0..).zip(page.slots).filter(|&(_, slot)| slot != VACANT);
                    filled.for_each(|(id, slot)| _ = known.get_mut().set(id, slot));
                }
            }
        }
    }

    /// The slots here of the ids that another table has too.
    pub fn slots_shared_with(&self, other: &Self) -> impl Iterator<Item = u32> {
        let pages = other.pages.iter().filter_map(|(number, theirs)| Some((self.pages.get(number)?, theirs)));
        let pairs = pages.flat_map(|(ours, theirs)| ours.slots.iter().zip(&theirs.slots));
        pairs.filter(|&(&ours, &theirs)| ours != VACANT && theirs != VACANT).map(|(&ours, _)| ours)
    }

    pub fn remove(&mut self, id: u32) {
        let page = self.pages.get_mut(&(id / PAGE_IDS)).expect("every live id is in the table");
        page.slots[(id % PAGE_IDS) as usize] = VACANT;
        page.live -= 1;
        if page.live == 0 {
            self.pages.remove(&(id / PAGE_IDS));
        }
    }

    pub fn clear(&mut self) {
        *self = Self { highest: self.highest, ..Self::default() };
    }

    /// Every slot in use, in the order of the ids.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        let mut numbers: Vec<u32> = self.pages.keys().copied().collect();
        numbers.sort_unstable();
        numbers.into_iter().flat_map(|number| &self.pages[&number].slots).copied().filter(|&slot| slot != VACANT)
    }

    fn page(&mut self, id: u32) -> &mut Page {
        self.pages.entry(id / PAGE_IDS).or_insert_with(|| Box::new(Page { slots: [VACANT; _], live: 0 }))
    }
}
