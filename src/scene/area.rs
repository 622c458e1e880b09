//! The part of the ground that a scatter or a cover fills.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::raster::{MAX_LENGTH_M, corners_of};
use crate::{Error, ErrorCode, Result};
use tsify::Tsify;

/// Points are x and z, in metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum Area {
    /// The least x and z, and then the greatest.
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

    /// The least and the greatest corner of a box around it, if it is valid and has at most so many points.
    pub(super) fn checked_bounds(&self, most_points: usize) -> Result<[DVec2; 2]> {
        let outline = match self {
            &Self::Rectangle(area) => return corners_of(area),
            Self::Polygon { outline, .. } => outline,
        };
        let rings = self.rings();
        let is_valid =
            |ring: &&[[f64; 2]]| ring.len() >= 3 && ring.as_flattened().iter().all(|x| x.abs() <= MAX_LENGTH_M.into());
        if !rings.iter().all(is_valid) {
            return Err(Error::argument("area", "must have at least 3 points in each ring, all within 10,000 km"));
        }
        let count: usize = rings.iter().map(|ring| ring.len()).sum();
        if count > most_points {
            let message = format!("`area` has {count} points, and the limit is {most_points}. Use a mask instead.");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        let widen = |[low, high]: [DVec2; 2], &point: &[f64; 2]| [low.min(point.into()), high.max(point.into())];
        Ok(outline.iter().fold([DVec2::MAX, DVec2::MIN], widen))
    }
}

/// An area, made ready to test the points of one box at a time.
pub(super) struct Fence {
    area: Area,
    pub bounds: [DVec2; 2],
    /// For each ring, the edges that a ray along +x from a point of the box can cross. Holes with none are left out.
    edges: Vec<Vec<[DVec2; 2]>>,
}

impl Fence {
    pub fn new(area: &Area, most_points: usize) -> Result<Self> {
        Ok(Self { bounds: area.checked_bounds(most_points)?, area: area.clone(), edges: Vec::new() })
    }

    pub fn survey(&mut self, [low, high]: [DVec2; 2]) {
        self.edges.clear();
        for ring in self.area.rings() {
            let edges = (0..ring.len()).map(|index| [ring[index], ring[(index + 1) % ring.len()]].map(DVec2::from));
            let near: Vec<_> = edges.filter(|[a, b]| a.max(*b).cmpge(low).all() && a.y.min(b.y) <= high.y).collect();
            if self.edges.is_empty() || !near.is_empty() {
                self.edges.push(near);
            }
        }
    }

    /// For a point of the box that was last surveyed.
    pub fn holds(&self, point: DVec2) -> bool {
        let crosses = |[a, b]: &&[DVec2; 2]| {
            (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
        };
        let mut rings = self.edges.iter().map(|ring| ring.iter().filter(crosses).count() % 2 == 1);
        point.cmpge(self.bounds[0]).all()
            && point.cmplt(self.bounds[1]).all()
            && rings.next().unwrap_or(true)
            && !rings.any(|is_inside| is_inside)
    }
}
