//! Which tiles of a world to load, to cancel and to drop, as a camera moves over it. It loads nothing itself.
//!
//! Tiles are ranked by their distance in their own widths, so each comes after the coarser one that holds it, and a
//! budget takes detail from all distances alike. A tile that is no longer wanted stays until its slot is needed.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::scene::Area;
use crate::scene::raster::MAX_AREA_M;
use crate::{Error, Result};
use tsify::Tsify;

/// The tiles of one level that are held at once lie within a square of so many.
pub const TILE_WINDOW: i32 = 16;
/// As many as a browser fetches from one host at once.
const MAX_LOADING: usize = 6;
/// A tile that fails is asked for again after a second, and then after twice as long each time, up to this.
const MAX_RETRY_DELAY_S: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TileOptions {
    /// The side of a tile of level 0, in metres. Each next level's is twice as long.
    pub size: f64,
    /// For a cover. The default is 1.
    pub levels: u32,
    /// The most that are held at once. The default is 256.
    pub max_tiles: u32,
    /// For a cover: how many samples a side each tile's fields are kept at. The default is 129.
    pub samples: u32,
}

impl Default for TileOptions {
    fn default() -> Self {
        Self { size: 0.0, levels: 1, max_tiles: 256, samples: 129 }
    }
}

impl TileOptions {
    pub(in crate::scene) fn check(&self) -> Result<()> {
        let rules = [
            ((1.0..=1e7).contains(&self.size), "size", "must be from 1 m to 10,000 km"),
            ((1..=16).contains(&self.levels), "levels", "must be from 1 to 16"),
            ((1..=1024).contains(&self.max_tiles), "maxTiles", "must be from 1 to 1024"),
            ((2..=513).contains(&self.samples), "samples", "must be from 2 to 513"),
        ];
        rules.iter().find(|rule| !rule.0).map_or(Ok(()), |(_, name, rule)| Err(Error::argument(name, rule)))
    }

    /// A tile's minimum and maximum x and z.
    pub fn corners(&self, tile: Tile) -> [DVec2; 2] {
        [0.0, 1.0].map(|end| (DVec2::new(tile.x.into(), tile.z.into()) + end) * self.width(tile.level))
    }

    /// The tile of a level that holds a point.
    pub fn tile_at(&self, point: DVec2, level: u32) -> Tile {
        let IVec2 { x, y: z } = (point / self.width(level)).floor().as_ivec2();
        Tile { x, z, level }
    }

    fn width(&self, level: u32) -> f64 {
        self.size * f64::from(1 << level)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Tile {
    pub x: i32,
    pub z: i32,
    pub level: u32,
}

impl Tile {
    /// Its index in a table of [`TILE_WINDOW`]² for each level. No two tiles that are held share one.
    pub fn place(self) -> usize {
        let [x, z] = [self.x, self.z].map(|along| along.rem_euclid(TILE_WINDOW));
        ((self.level as i32 * TILE_WINDOW + z) * TILE_WINDOW + x) as usize
    }
}

#[derive(Debug, Default, Serialize)]
pub struct TileRequests {
    /// The nearest first.
    pub load: Vec<Tile>,
    pub cancel: Vec<Tile>,
}

pub struct TileQueue {
    options: TileOptions,
    bounds: [DVec2; 2],
    reach_m: f64,
    /// In order, for this eye.
    wanted: Vec<Tile>,
    eye: DVec3,
    /// Whether `wanted` comes from [`Self::choose`].
    is_chosen: bool,
    loading: Vec<Tile>,
    /// The tile in each slot.
    held: Vec<Option<Tile>>,
    /// Each with when it may be asked for again, and how long it last waited.
    failed: Vec<(Tile, f64, f64)>,
}

impl TileQueue {
    /// Tiles outside the area, or farther from the eye than the reach, are never asked for.
    pub fn new(options: TileOptions, area: Option<&Area>, reach_m: Option<f64>) -> Result<Self> {
        options.check()?;
        if reach_m.is_some_and(|reach| reach.is_nan() || reach <= 0.0) {
            return Err(Error::argument("reach", "must be above 0"));
        }
        let bounds = area.map_or(Ok([DVec2::splat(-MAX_AREA_M), DVec2::splat(MAX_AREA_M)]), |area| {
            area.checked_bounds(usize::MAX)
        })?;
        let ((wanted, loading, failed), held) = (Default::default(), vec![None; options.max_tiles as usize]);
        let reach_m = reach_m.unwrap_or(f64::INFINITY);
        Ok(Self { options, bounds, reach_m, wanted, eye: DVec3::NAN, is_chosen: false, loading, held, failed })
    }

    pub fn options(&self) -> &TileOptions {
        &self.options
    }

    /// From now on the caller says which tiles are wanted, most urgent first, as a map does that loads only what is in view.
    pub fn choose(&mut self, mut tiles: Vec<Tile>) {
        tiles.retain(|tile| tile.level < self.options.levels);
        tiles.truncate(self.held.len());
        self.failed.retain(|(tile, ..)| tiles.contains(tile));
        (self.wanted, self.is_chosen) = (tiles, true);
    }

    pub fn is_chosen(&self) -> bool {
        self.is_chosen
    }

    /// Call it after each frame, arrival and failure. The eye's y is its height above the ground.
    pub fn plan(&mut self, eye: DVec3, seconds: f64) -> TileRequests {
        // Ranking takes a fraction of a millisecond, and a step this short hardly changes it.
        if self.is_chosen {
            self.eye = eye;
        } else if self.eye.is_nan() || self.eye.distance(eye) > self.options.size / 16.0 {
            (self.wanted, self.eye) = (self.rank(eye), eye);
            self.failed.retain(|(tile, ..)| self.wanted.contains(tile));
        }
        let cancel = self.loading.extract_if(.., |tile| !self.wanted.contains(tile)).collect();
        let is_delayed = |tile: &Tile| self.failed.iter().any(|(known, due, _)| known == tile && seconds < *due);
        let missing = self
            .wanted
            .iter()
            .filter(|it| !(self.held.contains(&Some(**it)) || self.loading.contains(it) || is_delayed(it)));
        let load: Vec<_> = missing.take(MAX_LOADING - self.loading.len()).copied().collect();
        self.loading.extend(&load);
        TileRequests { load, cancel }
    }

    /// The slot that a tile would take, from 0 to below `max_tiles`, or `None` if it has been cancelled.
    /// Whatever the slot holds must then be dropped.
    pub fn slot_for(&self, tile: Tile) -> Option<usize> {
        let colliding = self.held.iter().position(|held| held.is_some_and(|held| held.place() == tile.place()));
        let free = self.held.iter().position(Option::is_none);
        // The farthest in its own widths goes first, which is never a tile that a finer one lies in.
        let spare = || {
            let unwanted = self.held.iter().enumerate().filter_map(|(slot, held)| Some((slot, (*held)?)));
            let unwanted = unwanted.filter(|(_, held)| !self.wanted.contains(held));
            unwanted.max_by_key(|&(_, held)| self.order(held, self.eye)).map(|(slot, _)| slot)
        };
        colliding.or(free).or_else(spare).filter(|_| self.loading.contains(&tile))
    }

    /// The tile in each slot.
    pub fn held(&self) -> &[Option<Tile>] {
        &self.held
    }

    /// Every tile has been dropped, so those that are wanted are asked for again.
    pub fn forget_held(&mut self) {
        self.held.fill(None);
    }

    /// The tile is now in its slot.
    pub fn arrive(&mut self, tile: Tile) {
        let Some(slot) = self.slot_for(tile) else { return };
        self.held[slot] = Some(tile);
        self.loading.retain(|&known| known != tile);
        self.failed.retain(|&(known, ..)| known != tile);
    }

    pub fn fail(&mut self, tile: Tile, seconds: f64) {
        self.loading.retain(|&known| known != tile);
        let last_wait = self.failed.extract_if(.., |(known, ..)| *known == tile).last().map_or(0.5, |(.., wait)| wait);
        let wait = MAX_RETRY_DELAY_S.min(2.0 * last_wait);
        self.failed.push((tile, seconds + wait, wait));
    }

    /// From the eye, in its own widths.
    fn distance(&self, tile: Tile, eye: DVec3) -> f64 {
        let [low, high] = self.options.corners(tile);
        (eye.xz().clamp(low, high) - eye.xz()).extend(eye.y).length() / self.options.width(tile.level)
    }

    /// The bits of positive floats sort as the floats do.
    fn order(&self, tile: Tile, eye: DVec3) -> (u64, u32) {
        (self.distance(tile, eye).to_bits(), !tile.level)
    }

    fn rank(&self, eye: DVec3) -> Vec<Tile> {
        let ([low, high], top) = (self.bounds, self.options.levels - 1);
        let is_needed = |&tile: &Tile| {
            let [first, last] = self.options.corners(tile);
            first.cmplt(high).all()
                && last.cmpgt(low).all()
                && self.distance(tile, eye) * self.options.width(tile.level) <= self.reach_m
        };
        let square = |x: i32, z: i32, level, side: i32| {
            (0..side * side).map(move |i| Tile { x: x + i % side, z: z + i / side, level })
        };
        let (middle, half) = (self.options.tile_at(eye.xz().clamp(low, high), top), TILE_WINDOW / 2 - 1);
        let mut tiles: Vec<_> = square(middle.x - half, middle.z - half, top, 2 * half + 1).filter(is_needed).collect();
        let mut next = 0;
        while let Some(&tile) = tiles.get(next) {
            if tile.level > 0 && self.distance(tile, eye) < 1.0 {
                tiles.extend(square(2 * tile.x, 2 * tile.z, tile.level - 1, 2).filter(is_needed));
            }
            next += 1;
        }
        // Sorting plain numbers shares its code with other sorts.
        let key =
            |tile: &Tile| [(self.distance(*tile, eye) as f32).to_bits() as i32, -(tile.level as i32), tile.x, tile.z];
        let mut keys: Vec<_> = tiles.iter().map(key).collect();
        keys.sort_unstable();
        tiles = keys.iter().map(|&[_, level, x, z]| Tile { x, z, level: -level as u32 }).collect();
        // The coarsest are all that some places have, so up to half of the slots are kept for them.
        let max_tiles = self.options.max_tiles as usize;
        let mut finer = max_tiles - tiles.iter().filter(|tile| tile.level == top).count().min(max_tiles.div_ceil(2));
        tiles.retain(|tile| tile.level == top || finer.checked_sub(1).map(|left| finer = left).is_some());
        tiles.truncate(max_tiles);
        tiles
    }
}
