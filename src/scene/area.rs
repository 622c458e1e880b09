//! The part of the ground that a scatter or a cover fills.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::raster::{MAX_AREA_M, corners_of};
use crate::{Error, ErrorCode, Result};
use tsify::Tsify;

/// Points are x and z, in metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum Area {
    /// The minimum x and z, and then the maximum.
    Rectangle([f64; 4]),
    /// Rings run either way round, and close by themselves. Holes may overlap each other and the outline.
    Polygon {
        outline: Vec<[f64; 2]>,
        #[serde(default)]
        holes: Vec<Vec<[f64; 2]>>,
    },
}

impl Area {
    /// The outline and then the holes. A rectangle has none.
    pub(super) fn rings(&self) -> Vec<&[[f64; 2]]> {
        match self {
            Self::Rectangle(_) => Vec::new(),
            Self::Polygon { outline, holes } => [outline].into_iter().chain(holes).map(Vec::as_slice).collect(),
        }
    }

    /// The minimum and the maximum corner of a box around it, if it is valid and has at most so many points.
    pub(super) fn checked_bounds(&self, max_points: usize) -> Result<[DVec2; 2]> {
        let outline = match self {
            &Self::Rectangle(area) => return corners_of(area),
            Self::Polygon { outline, .. } => outline,
        };
        let rings = self.rings();
        let is_valid =
            |ring: &&[[f64; 2]]| ring.len() >= 3 && ring.as_flattened().iter().all(|x| x.abs() <= MAX_AREA_M);
        if !rings.iter().all(is_valid) {
            return Err(Error::argument("area", "must have at min 3 points in each ring, all within 100,000 km"));
        }
        Self::check_points(rings.iter().map(|ring| ring.len()).sum(), max_points)?;
        Ok(bounds_of(outline))
    }

    /// Fails if a polygon of so many points is past a limit.
    pub fn check_points(count: usize, max_points: usize) -> Result<()> {
        if count <= max_points {
            return Ok(());
        }
        let message = format!("`area` has {count} points, and the limit is {max_points}. Use a mask instead.");
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }
}

fn bounds_of(ring: &[[f64; 2]]) -> [DVec2; 2] {
    let widen = |[low, high]: [DVec2; 2], &point: &[f64; 2]| [low.min(point.into()), high.max(point.into())];
    ring.iter().fold([DVec2::MAX, DVec2::MIN], widen)
}

/// A box's edges are sorted into this many bands along z, so that a point tests only those in its own band.
const BANDS: usize = 64;

/// A point-in-polygon test by ray crossings, for the points of one box at a time.
pub(super) struct AreaTest {
    pub bounds: [DVec2; 2],
    /// The bounds and the points of the outline, and then of each hole. Each ends with its first point again.
    rings: Vec<([DVec2; 2], Vec<DVec2>)>,
    /// The ring and the index of each edge that a ray along +x can cross, in the order of the rings.
    bands: [Vec<[u32; 2]>; BANDS],
    min_z: f64,
    bands_per_m: f64,
}

impl AreaTest {
    pub fn new(area: &Area, max_points: usize) -> Result<Self> {
        let bounds = area.checked_bounds(max_points)?;
        let closed =
            |ring: &[[f64; 2]]| (bounds_of(ring), ring.iter().chain(&ring[..1]).map(|&it| it.into()).collect());
        let rings = area.rings().into_iter().map(closed).collect();
        Ok(Self { bounds, rings, bands: [const { Vec::new() }; _], min_z: 0.0, bands_per_m: 0.0 })
    }

    /// Collects the edges that matter to the points of a box.
    pub fn prepare(&mut self, [low, high]: [DVec2; 2]) {
        (self.min_z, self.bands_per_m) = (low.y, BANDS as f64 / (high.y - low.y).max(1e-9));
        self.bands.iter_mut().for_each(Vec::clear);
        for (ring, ([min, max], points)) in (0..).zip(&self.rings) {
            if min.cmpgt(high).any() || max.cmplt(low).any() {
                continue;
            }
            for (edge, &[a, b]) in (0..).zip(points.array_windows()) {
                if a.max(b).cmpge(low).all() && a.y.min(b.y) <= high.y {
                    let bands = self.band(a.y.min(b.y))..=self.band(a.y.max(b.y));
                    self.bands[bands].iter_mut().for_each(|band| band.push([ring, edge]));
                }
            }
        }
    }

    fn band(&self, z: f64) -> usize {
        (((z - self.min_z) * self.bands_per_m) as usize).min(BANDS - 1)
    }

    /// For a point of the box that was last prepared.
    pub fn contains(&self, point: DVec2) -> bool {
        let crosses = |&&[ring, edge]: &&[u32; 2]| {
            let [a, b] = [edge, edge + 1].map(|index| self.rings[ring as usize].1[index as usize]);
            (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
        };
        let is_in_polygon = || {
            let rings = self.bands[self.band(point.y)].chunk_by(|a, b| a[0] == b[0]);
            let mut around = rings.filter(|edges| edges.iter().filter(crosses).count() % 2 == 1);
            around.next().is_some_and(|edges| edges[0][0] == 0) && around.next().is_none()
        };
        point.cmpge(self.bounds[0]).all()
            && point.cmplt(self.bounds[1]).all()
            && (self.rings.is_empty() || is_in_polygon())
    }
}
