//! A cover: a scatter that is never stored. The GPU derives what each camera sees of it, in
//! `shaders/passes/derive.wgsl`, or with WebGL the CPU plants that. The CPU keeps its options and its edits, and plants single cells as a scatter would.

mod search;

use std::cell::Ref;
use std::collections::VecDeque;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

pub use search::{CoverInstance, Found, Spot};

use super::area::AreaTest;
use super::field::Role;
use super::raster::MAX_AREA_M;
use super::scatter::kinds::Kinds;
use super::scatter::{Plant, Planter, STRAY_CELLS};
use super::{Aabb, Area, AssetIndex, CellSet, Field, MAX_KINDS, Raster, ScatterOptions, Terrain, TiledFields};
use crate::{Error, ErrorCode, Result};

/// How far a cover's area or reach extends from its own middle, in cells. That bounds the depth of its quadtree.
const MAX_RADIUS_CELLS: f64 = 4e6;
/// How far a cover extends from `center`, in cells. The GPU numbers cells with 32 bits.
const MAX_CELLS: f64 = 1e9;
/// The GPU tests each of a polygon's edges for every instance.
const MAX_POINTS: usize = 256;
/// How many of its latest edits a cover remembers.
pub const RECENT_EDITS: usize = 32;

/// One of a cover's sets of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellLayer {
    Erased,
    Selected,
}

/// A rectangle of a cover that changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoverEdit {
    /// The first and the last cell.
    pub cells: [IVec2; 2],
    /// `None` if a tile came or went.
    pub layer: Option<CellLayer>,
}

pub struct Cover {
    options: ScatterOptions,
    reach_m: Option<f64>,
    planter: Planter,
    /// The minimum and the maximum x and z of its area.
    bounds: [DVec2; 2],
    /// By [`CellLayer`].
    cells: [CellSet; 2],
    recent_edits: VecDeque<CoverEdit>,
    edit_count: u32,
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
        let (center, max_radius_m) = (DVec3::from(options.center).xz(), MAX_RADIUS_CELLS * options.spacing);
        if reach_m.is_some_and(|reach| !(reach > 0.0 && reach <= max_radius_m)) {
            return Err(Error::argument("reach", "must be above 0, and at most 4 million cells"));
        }
        let area = options.area.as_ref().map(|area| AreaTest::new(area, MAX_POINTS)).transpose()?;
        let extent_m = MAX_CELLS * options.spacing;
        let bounds @ [low, high] = match &area {
            Some(area) => area.bounds,
            None if reach_m.is_some() => [-1.0, 1.0].map(|side| center + side * extent_m.min(MAX_AREA_M)),
            None => return Err(Error::argument("area", "or `reach` must be given for a cover")),
        };
        let is_far = (low - center).abs().max((high - center).abs()).max_element() > extent_m;
        if area.is_some() && (is_far || reach_m.is_none() && (high - low).max_element() > 2.0 * max_radius_m) {
            let limits = "4 million cells of its own middle, and a billion cells of `center`";
            return past_limit(format!("`area` must lie within {limits}. Raise `spacing`, or give a `reach`."));
        }
        let planter = Planter::new(assets, options, terrain, area, DVec2::ZERO).warped();
        if planter.kinds().list.len() > MAX_KINDS as usize {
            let remedy = "Give variants equal rules, with one `stand`";
            return past_limit(format!("A cover has at most {MAX_KINDS} different `rules`. {remedy}."));
        }
        let mut options = options.clone();
        let cells = [std::mem::take(&mut options.erased), CellSet::default()];
        Ok(Self { options, reach_m, planter, bounds, cells, recent_edits: VecDeque::new(), edit_count: 0 })
    }

    pub fn options(&self) -> &ScatterOptions {
        &self.options
    }

    /// How far from the viewer it is drawn, in metres.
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

    /// The lowest and the highest point of its ground.
    pub fn heights(&self) -> [f32; 2] {
        let of_raster = self.ground().and_then(Field::raster).map(Raster::range);
        of_raster.or(self.tiles().map(|tiles| tiles.heights)).unwrap_or_default()
    }

    /// The minimum and the maximum x and z of its area.
    pub fn bounds(&self) -> [DVec2; 2] {
        self.bounds
    }

    /// A polygon's outline, and then its holes.
    pub fn rings(&self) -> Vec<&[[f64; 2]]> {
        self.options.area.as_ref().map(Area::rings).unwrap_or_default()
    }

    pub fn cells(&self, layer: CellLayer) -> &CellSet {
        &self.cells[layer as usize]
    }

    pub(super) fn cells_mut(&mut self, layer: CellLayer) -> &mut CellSet {
        &mut self.cells[layer as usize]
    }

    /// How many edits it has had. It wraps.
    pub fn edit_count(&self) -> u32 {
        self.edit_count
    }

    /// Up to [`RECENT_EDITS`], the latest first.
    pub fn recent_edits(&self) -> impl Iterator<Item = CoverEdit> {
        self.recent_edits.iter().copied()
    }

    pub(super) fn log_edit(&mut self, edit: CoverEdit) {
        self.recent_edits.truncate(RECENT_EDITS - 1);
        self.recent_edits.push_front(edit);
        self.edit_count = self.edit_count.wrapping_add(1);
    }

    /// The first and the last cell whose instances can stand in a rectangle.
    pub fn cells_over(&self, [low, high]: [DVec2; 2]) -> [IVec2; 2] {
        let cells = |point: DVec2| (point - DVec3::from(self.options.center).xz()) / self.options.spacing;
        [cells(low) - STRAY_CELLS, cells(high) + STRAY_CELLS].map(|cell| cell.floor().as_ivec2())
    }

    /// The rectangle in which the instances of these cells can stand.
    pub fn area_of(&self, [first, last]: [IVec2; 2]) -> [DVec2; 2] {
        let cells = [first.as_dvec2() - STRAY_CELLS, last.as_dvec2() + 1.0 + STRAY_CELLS];
        cells.map(|cell| DVec3::from(self.options.center).xz() + cell * self.options.spacing)
    }

    /// Above `center`. It is NaN where there is no data.
    pub(super) fn ground_at(&self, point: DVec2) -> f32 {
        self.ground().map_or(0.0, |ground| ground.at(point, Role::Ground).unwrap_or(f32::NAN))
    }

    /// Prepares [`Self::plant_for`] for the cells from one to another.
    pub(super) fn prepare_area(&mut self, cells: [IVec2; 2]) {
        self.planter.prepare_area(cells);
    }

    pub(super) fn plant_for(&mut self, cell: IVec2, level: u32) -> Result<Option<Plant>> {
        if self.cells(CellLayer::Erased).contains(cell) { Ok(None) } else { self.planter.plant_for(cell, level) }
    }

    /// A box around its ground within a rectangle.
    pub(super) fn ground_box(&self, [low, high]: [DVec2; 2]) -> Aabb {
        let [min_y, max_y] = self.heights().map(|y| f64::from(y) + self.options.center[1]);
        Aabb { min: DVec3::new(low.x, min_y, low.y), max: DVec3::new(high.x, max_y, high.y) }
    }

    /// A box around the part of its ground that is within reach of a viewer.
    pub(super) fn ground_in_reach(&self, eye: DVec3) -> Option<Aabb> {
        let (all, reach_m) = (self.ground_box(self.bounds), self.reach_m.unwrap_or(f64::INFINITY));
        let (min, max) = (all.min.max(eye - reach_m), all.max.min(eye + reach_m));
        min.cmple(max).all().then_some(Aabb { min, max })
    }
}
