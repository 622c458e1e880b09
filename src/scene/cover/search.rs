//! Finds a cover's cells and instances on the CPU, by planting them.

use glam::{DVec3, IVec2, Quat, Vec3Swizzles};

use super::{CellLayer, Cover, past_limit};
use crate::scene::cells::CellList;
use crate::scene::instances::Instance;
use crate::scene::memory::reserve;
use crate::scene::scatter::BLOCK;
use crate::scene::{AssetIndex, CellSet};
use crate::{Error, Result};

/// The side of a chunk, in cells.
const CHUNK_CELLS: i32 = 8;
/// The largest radius of one search, in cells. Planting that many takes about a second.
const MAX_RADIUS_CELLS: i32 = 1024;

/// Which of a cover's instances a call is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    /// Those whose positions lie in a sphere.
    Sphere { center: DVec3, radius: f64 },
    /// The one in a cell, as a pick gives it.
    Cell(IVec2),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoverInstance<A = AssetIndex> {
    pub cell: IVec2,
    pub asset: A,
    pub position: DVec3,
    pub rotation: Quat,
    pub scale: f32,
}

/// The instances in a spot, on their way into the store.
#[derive(Default)]
pub struct Found {
    /// The cells to erase, so that the picture stays the same once the instances are stored.
    pub erased: CellSet,
    pub(in crate::scene) instances: Vec<Instance>,
    /// That of each instance.
    pub(in crate::scene) cells: CellList,
}

impl Found {
    pub fn instances(&self) -> impl Iterator<Item = CoverInstance> {
        let cells = (0..).map_while(|index| self.cells.get(index));
        self.instances.iter().zip(cells).map(|(it, cell)| CoverInstance {
            cell,
            asset: it.asset,
            position: it.position,
            rotation: Quat::from_array(it.rotation),
            scale: it.scale.x,
        })
    }
}

impl Cover {
    /// The cells of a spot that are not yet erased. Empty ones count too, because from afar each cell is drawn by its
    /// chance of being filled.
    pub(in crate::scene) fn find_cells(&mut self, spot: Spot) -> Result<CellSet> {
        let mut cells = CellSet::default();
        self.search(spot, |_, cell, _| {
            cells.insert(cell);
            Ok(())
        })?;
        Ok(cells)
    }

    pub(in crate::scene) fn find_instances(&mut self, spot: Spot) -> Result<Found> {
        let mut found = Found::default();
        self.search(spot, |cover, cell, instance| {
            if let Some(instance) = instance {
                reserve(&mut found.instances, 1)?;
                found.instances.push(instance);
                found.cells.push(cell)?;
            }
            // An empty cell may yet be filled by a finer tile, and erasing it would lose that instance.
            if instance.is_some() || cover.tiles().is_none_or(|tiles| tiles.is_finest_at(cover.planter.point(cell))) {
                found.erased.insert(cell);
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Visits each cell of a spot that is not erased, chunk by chunk, with its instance if it has one.
    fn search(
        &mut self,
        spot: Spot,
        mut visit: impl FnMut(&Self, IVec2, Option<Instance>) -> Result<()>,
    ) -> Result<()> {
        let [low, high] = match spot {
            Spot::Cell(cell) => [cell; 2],
            Spot::Sphere { center, .. } if !center.is_finite() => {
                return Err(Error::argument("center", "must be three finite numbers"));
            }
            Spot::Sphere { radius, .. } if radius.is_nan() || radius < 0.0 => {
                return Err(Error::argument("radius", "must be zero or more"));
            }
            Spot::Sphere { center, radius } => self.cells_over([center.xz() - radius, center.xz() + radius]),
        };
        let [first, last] = self.cells_over(self.bounds);
        let (low, high) = (low.max(first), high.min(last));
        if low.cmpgt(high).any() {
            return Ok(());
        }
        if (high - low).max_element() > 2 * MAX_RADIUS_CELLS + 3 {
            return past_limit(format!("`radius` may be at most {MAX_RADIUS_CELLS} cells. Use a mask."));
        }
        for block in squares(low, high, BLOCK) {
            self.planter.prepare_block(block);
            let (first, last) = (low.max(block), high.min(block + (BLOCK - 1)));
            let of_chunk = |chunk: IVec2| squares(first.max(chunk), last.min(chunk + (CHUNK_CELLS - 1)), 1);
            for cell in squares(first, last, CHUNK_CELLS).flat_map(of_chunk) {
                if self.cells(CellLayer::Erased).contains(cell) {
                    continue;
                }
                let instance = self.planter.plant(cell)?.map(|(_, instance)| instance);
                if let Spot::Sphere { center, radius } = spot {
                    let position = instance.map_or_else(|| self.planter.foot(cell), |it| Ok(it.position))?;
                    // Where the ground is not known, as before its tile has come, the sphere acts as a cylinder.
                    let position = if position.y.is_nan() { position.with_y(center.y) } else { position };
                    if position.distance_squared(center) > radius * radius {
                        continue;
                    }
                }
                visit(self, cell, instance)?;
            }
        }
        Ok(())
    }
}

/// The first cells of the aligned squares of this side, a power of two, that reach from one cell to another.
fn squares(first: IVec2, last: IVec2, side: i32) -> impl Iterator<Item = IVec2> {
    let starts = move |axis: usize| (first[axis] & -side..=last[axis]).step_by(side as usize);
    starts(1).flat_map(move |z| starts(0).map(move |x| IVec2::new(x, z)))
}
