//! Finds the flat sheets that things stand on: shadow blots, and the floors of showrooms.

use super::source::{Surface, runs};
use crate::model::Bounds;

/// Only the widest are examined, since each is compared with everything that stands.
const MAX_FLOORS: usize = 256;

pub struct Floor {
    /// Its place among all the runs.
    pub run: usize,
    pub node: usize,
    pub bounds: Bounds,
}

impl Floor {
    pub fn is_under(&self, other: Bounds) -> bool {
        let center = other.center().with_y(self.bounds.min.y);
        center.cmpge(self.bounds.min).all() && center.cmple(self.bounds.max).all()
    }
}

/// In the order of their runs.
pub fn find(surfaces: &[Surface]) -> Vec<Floor> {
    let all = runs(surfaces).enumerate().map(|(index, (surface, run))| Floor {
        run: index,
        node: run.node,
        bounds: surface.bounds(run),
    });
    let is_flat = |it: &Floor| it.bounds.size().y < 0.005 * it.bounds.size().x.min(it.bounds.size().z);
    let (mut floors, standing): (Vec<_>, Vec<_>) = all.partition(is_flat);
    let Some(whole) = standing.iter().map(|it| it.bounds).reduce(Bounds::union) else { return Vec::new() };

    // Roots may go below the floor, and a leaf that lies on the ground is no floor.
    floors
        .retain(|it| it.bounds.max.y < whole.min.y + whole.size().y / 5.0 && it.bounds.width() > whole.size().y / 4.0);
    floors.sort_by(|a, b| b.bounds.width().total_cmp(&a.bounds.width()));
    floors.truncate(MAX_FLOORS);
    floors.retain(|floor| standing.iter().any(|it| floor.is_under(it.bounds)));
    floors.sort_by_key(|floor| floor.run);
    floors
}
