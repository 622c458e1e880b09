//! Which cell each instance that was scattered, or taken from a cover, came from.

use super::Instances;
use super::edit::unknown_id;
use crate::Result;
use crate::scene::CellSet;
use crate::scene::cells::CellList;

/// The first id of each scatter or take, in rising order, and the cell of each id from there on.
pub(super) type PlantedRuns = Vec<(u32, CellList)>;

impl Instances {
    /// The cells in which these instances were planted, even if they have since been moved or removed. An instance that
    /// was added or streamed has none.
    pub fn cells_of(&self, ids: &[u32]) -> Result<CellSet> {
        let mut cells = CellSet::default();
        for &id in ids {
            let run = self.planted[..self.planted.partition_point(|&(first, _)| first <= id)].last();
            match run.and_then(|(first, list)| list.get((id - first) as usize)) {
                Some(cell) => cells.insert(cell),
                None if self.ids.slot(id).is_some() => {}
                None => return Err(unknown_id(id)),
            }
        }
        Ok(cells)
    }

    /// Remembers a new run. Whenever the cost is small beside the work so far, it forgets the runs that have no instance
    /// left, so that scattering a wood again and again takes no more memory.
    pub(super) fn remember_cells(&mut self, first_id: u32, mut cells: CellList) {
        if cells.len() >= self.planted.len() || self.planted.len().is_power_of_two() {
            self.planted.retain(|(first, list)| self.ids.any_live(*first..first + list.len() as u32));
        }
        if cells.len() > 0 {
            cells.shrink_to_fit();
            self.planted.push((first_id, cells));
        }
    }
}
