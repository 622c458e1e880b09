//! What a caller may ask of a scatter.

use serde::{Deserialize, Serialize};

use crate::scene::instances::{MAX_COORDINATE_M, SCALE_RANGE};
use crate::scene::{Area, CellSet, Field, Fields};
use crate::{Error, Result};
use tsify::Tsify;

/// Without `rules`, `density`, `clearings`, an area or a mask, every cell of a square grid is filled. With any of them,
/// the grid is warped to hide its rows. It then fills the area, or grows outwards until `count` instances stand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ScatterOptions {
    /// With an area, it thins the instances evenly to at most so many, unless it is 0.
    pub count: u32,
    pub area: Option<Area>,
    #[serde(skip)]
    pub fields: Fields,
    /// Cells that stay empty. They still count towards `count`, so that no other instance changes.
    #[serde(skip)]
    pub erased: CellSet,
    /// The side of a cell, in metres. No two instances are nearer than 0.3 times this.
    pub spacing: f64,
    pub seed: u32,
    /// The minimum and the maximum uniform scale.
    pub scale: [f32; 2],
    /// The middle of the grid. Its y is added to every height.
    pub center: [f64; 3],
    /// The share of suitable cells that are filled, above 0 and up to 1.
    pub density: f32,
    /// About what share of the land is open, from 0 to below 1.
    pub clearings: f32,
    /// How far across a typical clearing or stand is, in metres. The default is 40 cells.
    pub patch_size: Option<f32>,
    /// How much colours vary between individuals and between stands, from 0 to 1.
    pub tint: f32,
    /// One for each asset, or none.
    pub rules: Vec<ScatterRule>,
}

impl Default for ScatterOptions {
    fn default() -> Self {
        Self {
            count: 0,
            area: None,
            fields: Fields::default(),
            erased: CellSet::default(),
            spacing: 6.0,
            seed: 0,
            scale: [1.0, 1.0],
            center: [0.0; 3],
            density: 1.0,
            clearings: 0.0,
            patch_size: None,
            tint: 0.0,
            rules: Vec::new(),
        }
    }
}

/// Where and how one asset grows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ScatterRule {
    /// How common it is, relative to the others. Where the suitable assets have under 30% of the total weight, the
    /// density falls in proportion, so that a rare asset does not fill the land that it has to itself.
    pub weight: f32,
    /// In place of the scatter's own range.
    pub scale: Option<[f32; 2]>,
    /// The heights it stands between, in metres. It thins out raggedly towards a limit that the terrain passes.
    pub altitude: Option<[f32; 2]>,
    /// The slopes it stands between, in degrees. It thins out towards a limit other than 0 or 90.
    pub slope: Option<[f32; 2]>,
    /// From 0, evenly mixed, to 1, almost only in stands of its own.
    pub patchiness: f32,
    /// Assets with the same number share their stands. By default each has its own.
    pub stand: Option<u32>,
    /// From 0, upright, to 1, perpendicular to the ground.
    pub lean: f32,
    /// How deep its origin is buried, in the model's units, so it scales with the instance.
    pub sink: f32,
    /// The share of its size that it has lost at the top of its altitude range, from 0 to 0.9.
    pub shrink: f32,
    /// From 0, kept out of clearings, to 1, as common there as elsewhere.
    pub in_clearings: f32,
    /// From 0, only in clearings, to 1.
    pub in_woods: f32,
}

impl Default for ScatterRule {
    fn default() -> Self {
        Self {
            weight: 1.0,
            scale: None,
            altitude: None,
            slope: None,
            patchiness: 0.0,
            stand: None,
            lean: 0.0,
            sink: 0.0,
            shrink: 0.4,
            in_clearings: 0.0,
            in_woods: 1.0,
        }
    }
}

impl ScatterOptions {
    pub(in crate::scene) fn check(&self, asset_count: usize) -> Result<()> {
        require(asset_count > 0, "assets", "must hold at min one asset")?;
        require((1e-4..=1e4).contains(&self.spacing), "spacing", "must be from 0.1 mm to 10 km")?;
        check_scale("scale", self.scale)?;
        let is_near = self.center.iter().all(|x| x.abs() <= MAX_COORDINATE_M / 2.0);
        require(is_near, "center", "must be finite and within 500,000 km of the origin")?;
        require(self.density > 0.0 && self.density <= 1.0, "density", "must be above 0 and at most 1")?;
        require((0.0..1.0).contains(&self.clearings), "clearings", "must be from 0 to below 1")?;
        let is_sized = self.patch_size.is_none_or(|size| (1e-3..=1e7).contains(&size));
        require(is_sized, "patchSize", "must be from 1 mm to 10,000 km")?;
        check_share("tint", self.tint)?;
        self.fields.check(self.rules.len())?;
        if self.rules.is_empty() {
            return Ok(());
        }
        require(self.rules.len() == asset_count, "rules", "must hold one rule for each asset")?;
        self.rules.iter().enumerate().try_for_each(|(index, rule)| rule.check(index))?;
        require(self.rules.iter().any(|rule| rule.weight > 0.0), "rules", "must give some asset a weight above 0")
    }

    /// How many cells to try between two checks of the clock. A function or a polygon can make a cell slow.
    pub fn cells_per_step(&self) -> usize {
        let has_function = self.fields.all().any(|(_, field)| matches!(field, Field::Function(_)));
        if has_function || matches!(self.area, Some(Area::Polygon { .. })) { 1 } else { 4096 }
    }

    /// Whether some cells may stay empty.
    pub(super) fn is_selective(&self) -> bool {
        let is_thinned = !self.rules.is_empty() || self.density < 1.0 || self.clearings > 0.0;
        is_thinned || self.area.is_some() || self.fields.mask.is_some()
    }
}

impl ScatterRule {
    fn check(&self, index: usize) -> Result<()> {
        let name = |field: &str| format!("rules[{index}].{field}");
        require((0.0..=1e9).contains(&self.weight), &name("weight"), "must be from 0 to a billion")?;
        self.scale.map_or(Ok(()), |scale| check_scale(&name("scale"), scale))?;
        require(self.altitude.is_none_or(|[low, high]| low < high), &name("altitude"), "must be two rising heights")?;
        let is_slope = self.slope.is_none_or(|[low, high]| 0.0 <= low && low < high && high <= 90.0);
        require(is_slope, &name("slope"), "must be two rising angles from 0 to 90")?;
        check_share(&name("patchiness"), self.patchiness)?;
        check_share(&name("lean"), self.lean)?;
        check_share(&name("inClearings"), self.in_clearings)?;
        check_share(&name("inWoods"), self.in_woods)?;
        require(self.sink.abs() <= 1e3, &name("sink"), "must be from -1000 to 1000")?;
        require((0.0..=0.9).contains(&self.shrink), &name("shrink"), "must be from 0 to 0.9")
    }
}

fn require(holds: bool, name: &str, rule: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::argument(name, rule)) }
}

fn check_share(name: &str, value: f32) -> Result<()> {
    require((0.0..=1.0).contains(&value), name, "must be from 0 to 1")
}

fn check_scale(name: &str, [min, max]: [f32; 2]) -> Result<()> {
    let is_valid = SCALE_RANGE.contains(&min) && SCALE_RANGE.contains(&max) && min <= max;
    require(is_valid, name, "must be a minimum and a maximum scale, from 1/16384 to 65504")
}
