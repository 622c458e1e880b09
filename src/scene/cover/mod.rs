//! A cover: a scatter that is never stored. The GPU derives what each eye sees of it, in `shaders/passes/derive.wgsl`. The
//! CPU keeps its options and which cells are erased, and plants single cells as a scatter would.

mod erasure;

use std::cell::Ref;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

pub use erasure::Erasure;

use super::area::Fence;
use super::instances::Instance;
use super::scatter::kinds::Kinds;
use super::scatter::{BLOCK, Planter, STRAY_CELLS};
use super::{Aabb, Area, AssetIndex, Field, Raster, ScatterOptions, Terrain, TiledFields};
use crate::{Error, ErrorCode, Result};

/// The side of a chunk, in cells.
const CHUNK_CELLS: i32 = 8;
/// How far a cover goes from its centre, in cells. Within that, the GPU places a chunk exactly with 32 bits.
const MOST_CELLS: f64 = 4e6;
/// The GPU tests each of a polygon's edges, and weighs each kind, for every instance.
const MOST_POINTS: usize = 256;
pub const MAX_COVER_KINDS: usize = 64;
/// The widest sphere that one edit may take, in cells. Planting that many takes about a second.
const WIDEST_EDIT_CELLS: f64 = 2048.0;

pub struct Cover {
    options: ScatterOptions,
    reach_m: Option<f64>,
    planter: Planter,
    /// The least and the greatest x and z of its area.
    bounds: [DVec2; 2],
    pub(super) erased: Erasure,
}

/// Which of a cover's instances an edit is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    /// Those whose positions lie in a sphere.
    Sphere { center: DVec3, radius: f64 },
    /// The one in a cell, as a pick gives it.
    Cell(IVec2),
}

/// What a cover has in a spot.
pub struct Found {
    pub cells: Erasure,
    pub(super) instances: Vec<Instance>,
}

impl Found {
    /// That of each instance.
    pub fn assets(&self) -> impl Iterator<Item = AssetIndex> {
        self.instances.iter().map(|instance| instance.asset)
    }
}

fn past_limit<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorCode::LimitExceeded, message))
}

impl Cover {
    pub(super) fn new(
        assets: &[AssetIndex],
        options: &ScatterOptions,
        reach_m: Option<f64>,
        terrain: Option<&Terrain>,
    ) -> Result<Self> {
        options.check(assets.len())?;
        if options.count != 0 {
            return Err(Error::argument("count", "is not for a cover. Give a `density`"));
        }
        if let Some((role, _)) = options.fields.all().find(|(_, field)| matches!(field, Field::Function(_))) {
            return Err(Error::argument(&role.name(), "must be a raster or an image, since the GPU reads it"));
        }
        let (center, widest_m) = (DVec3::from(options.center).xz(), MOST_CELLS * options.spacing);
        if reach_m.is_some_and(|reach| !(reach > 0.0 && reach <= widest_m)) {
            return Err(Error::argument("reach", "must be above 0, and at most 4 million cells"));
        }
        let fence = options.area.as_ref().map(|area| Fence::new(area, MOST_POINTS)).transpose()?;
        let bounds = match &fence {
            Some(fence) => fence.bounds,
            None if reach_m.is_some() => [center - widest_m, center + widest_m],
            None => return Err(Error::argument("area", "or `reach` must be given for a cover")),
        };
        if fence.is_some() && bounds.iter().any(|corner| (corner - center).abs().max_element() > widest_m) {
            return past_limit("`area` must lie within 4 million cells of `center`. Raise `spacing`.".into());
        }
        let planter = Planter::new(assets, options, terrain, fence, DVec2::ZERO).bent();
        if planter.kinds().list.len() > MAX_COVER_KINDS {
            let remedy = "Give variants equal rules, with one `stand`";
            return past_limit(format!("A cover has at most {MAX_COVER_KINDS} different `rules`. {remedy}."));
        }
        Ok(Self { options: options.clone(), reach_m, planter, bounds, erased: Erasure::default() })
    }

    pub fn options(&self) -> &ScatterOptions {
        &self.options
    }

    /// How far from the eye it is drawn, in metres.
    pub fn reach(&self) -> Option<f64> {
        self.reach_m
    }

    pub fn assets(&self) -> &[AssetIndex] {
        &self.planter.assets
    }

    pub(super) fn replace_asset(&mut self, from: AssetIndex, to: AssetIndex) {
        self.planter.assets.iter_mut().filter(|asset| **asset == from).for_each(|asset| *asset = to);
    }

    pub fn kinds(&self) -> &Kinds {
        self.planter.kinds()
    }

    /// What its cells are hashed with.
    pub fn seed(&self) -> u64 {
        self.planter.seed
    }

    /// Its own, or the terrain as it was when the cover was made.
    pub fn ground(&self) -> Option<&Field> {
        self.planter.ground.as_ref()
    }

    pub fn tiles(&self) -> Option<Ref<'_, TiledFields>> {
        if let Some(Field::Tiled(tiles, _)) = self.ground() { Some(tiles.borrow()) } else { None }
    }

    /// Its ground's lowest and highest.
    pub fn heights(&self) -> [f32; 2] {
        let of_raster = self.ground().and_then(Field::raster).map(Raster::range);
        of_raster.or(self.tiles().map(|tiles| tiles.heights)).unwrap_or_default()
    }

    /// The least and the greatest x and z of its area.
    pub fn bounds(&self) -> [DVec2; 2] {
        self.bounds
    }

    /// A polygon's outline, and then its holes.
    pub fn rings(&self) -> Vec<&[[f64; 2]]> {
        self.options.area.as_ref().map(Area::rings).unwrap_or_default()
    }

    pub fn erased(&self) -> &Erasure {
        &self.erased
    }

    /// A box around the feet of all that an eye can see of it.
    pub(super) fn feet_seen_from(&self, eye: DVec3) -> Option<Aabb> {
        let ([low, high], reach_m) = (self.bounds, self.reach_m.unwrap_or(f64::INFINITY));
        let [least, most] = self.heights().map(|y| f64::from(y) + self.options.center[1]);
        let min = DVec3::new(low.x, least, low.y).max(eye - reach_m);
        let max = DVec3::new(high.x, most, high.y).min(eye + reach_m);
        min.cmple(max).all().then_some(Aabb { min, max })
    }

    /// The cells of a spot that are not erased, and the instances that stand in them. Empty cells count too, since
    /// from afar each cell is drawn by its chance of being filled.
    pub(super) fn find(&mut self, spot: Spot) -> Result<Found> {
        let (corner, spacing_m) = (DVec3::from(self.options.center).xz(), self.options.spacing);
        let cell_at = |point: DVec2, margin: f64| ((point - corner) / spacing_m + margin).floor().as_ivec2();
        let (low, high) = match spot {
            Spot::Cell(cell) => (cell, cell),
            Spot::Sphere { center, .. } if !center.is_finite() => {
                return Err(Error::argument("center", "must be three finite numbers"));
            }
            Spot::Sphere { radius, .. } if radius.is_nan() || radius < 0.0 => {
                return Err(Error::argument("radius", "must be zero or more"));
            }
            Spot::Sphere { center, radius } => {
                (cell_at(center.xz() - radius, -STRAY_CELLS), cell_at(center.xz() + radius, STRAY_CELLS))
            }
        };
        let (low, high) =
            (low.max(cell_at(self.bounds[0], -STRAY_CELLS)), high.min(cell_at(self.bounds[1], STRAY_CELLS)));
        let (mut cells, mut instances) = (Erasure::default(), Vec::new());
        if low.cmpgt(high).any() {
            return Ok(Found { cells, instances });
        }
        if f64::from((high - low).max_element()) > WIDEST_EDIT_CELLS + 3.0 {
            return past_limit(format!("`radius` may be at most {} cells. Use a mask.", WIDEST_EDIT_CELLS / 2.0));
        }
        for block in squares(low, high, BLOCK) {
            self.planter.survey(block);
            let (first, last) = (low.max(block), high.min(block + (BLOCK - 1)));
            let of_chunk = |chunk: IVec2| squares(first.max(chunk), last.min(chunk + (CHUNK_CELLS - 1)), 1);
            for cell in squares(first, last, CHUNK_CELLS).flat_map(of_chunk).filter(|&cell| !self.erased.holds(cell)) {
                let instance = self.planter.plant(cell)?.map(|(_, instance)| instance);
                if let Spot::Sphere { center, radius } = spot {
                    let position =
                        instance.map_or_else(|| self.planter.foot(cell), |instance| Ok(instance.position))?;
                    if position.distance_squared(center) > radius * radius {
                        continue;
                    }
                }
                cells.insert(cell);
                super::memory::reserve(&mut instances, 1)?;
                instances.extend(instance);
            }
        }
        Ok(Found { cells, instances })
    }
}

/// The first cells of the aligned squares of this side, a power of two, that reach from one cell to another.
fn squares(first: IVec2, last: IVec2, side: i32) -> impl Iterator<Item = IVec2> {
    let starts = move |axis: usize| (first[axis] & -side..=last[axis]).step_by(side as usize);
    starts(1).flat_map(move |z| starts(0).map(move |x| IVec2::new(x, z)))
}
