//! Finds a tree's trunk, for colliders.
//!
//! The wood is cut by a horizontal plane near the ground, and rays are cast outwards in that plane from inside the stem.
//! The first hits give its outline whatever branches cross the plane, and need no closed or connected mesh.

use super::{AlphaMode, Bounds, Model, Part, area};
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// The height of the cut as a share of the model's. It is above a root flare, and below most crowns.
const CUT_HEIGHT: f32 = 0.05;
const RAYS: usize = 16;
/// A cut that is this many times longer than wide is a log or a wall.
const MAX_ELONGATION: f32 = 3.0;
/// Surface further than this many radii from the axis belongs to the crown.
const CROWN_RADII: f32 = 2.0;
/// With less of its surface in a crown, the model is a rock or a post.
const MIN_CROWN_SHARE: f32 = 0.2;
/// The crown starts where this share of it lies lower, so that a stray twig does not count.
const CROWN_BASE_SHARE: f32 = 0.02;
const HEIGHT_BINS: usize = 256;

/// An upright cylinder around the stem below the crown, in the model's units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
pub struct Trunk {
    pub radius: f32,
    /// Where the crown starts, above the model's origin.
    pub height: f32,
    /// The x and z of its axis. For a tree that stands on its origin, both are near 0.
    pub center: [f32; 2],
}

impl Trunk {
    pub(crate) fn is_valid(&self) -> bool {
        self.radius > 0.0 && [self.radius, self.height].iter().chain(&self.center).all(|number| number.is_finite())
    }
}

impl Model {
    /// `None` for what has no single stem under a crown, such as a rock, a log or grass.
    pub fn trunk(&self) -> Option<Trunk> {
        // Trunks often go on below the ground, which is at the origin.
        let ground = if self.bounds.min.y > -0.25 * self.bounds.size().y {
            self.bounds.min.y.max(0.0)
        } else {
            self.bounds.min.y
        };
        find(&self.parts, self.bounds, ground)
    }
}

impl Part {
    pub(super) fn is_wood(&self) -> bool {
        !self.is_foliage() && self.material.alpha != AlphaMode::Blend
    }
}

pub(super) fn find(parts: &[Part], bounds: Bounds, ground: f32) -> Option<Trunk> {
    let cut_y = ground + CUT_HEIGHT * (bounds.max.y - ground);
    let wood = parts.iter().filter(|part| part.is_wood()).flat_map(|part| part.corners(&part.indices));
    let segments: Vec<_> = wood.filter_map(|corners| cut(corners.map(|corner| corner.position), cut_y)).collect();
    let (center, radius) =
        [Vec2::ZERO, median_point(&segments)?].into_iter().find_map(|start| stem_around(&segments, start))?;
    let height = crown_base(parts, center, CROWN_RADII * radius, [cut_y, bounds.max.y])?;
    (height - ground > radius).then_some(Trunk { radius, height, center: center.into() })
}

/// Where a triangle crosses a horizontal plane.
fn cut([a, b, c]: [Vec3; 3], y: f32) -> Option<[Vec2; 2]> {
    let crossing = |(from, to): (Vec3, Vec3)| {
        ((from.y < y) != (to.y < y)).then(|| from.lerp(to, (y - from.y) / (to.y - from.y)).xz())
    };
    let mut ends = [(a, b), (b, c), (c, a)].into_iter().filter_map(crossing);
    Some([ends.next()?, ends.next()?])
}

fn median_point(segments: &[[Vec2; 2]]) -> Option<Vec2> {
    let median = |axis: usize| {
        let mut values: Vec<_> = segments.iter().map(|[a, b]| a[axis].midpoint(b[axis])).collect();
        crate::math::sort_floats(&mut values);
        Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
    };
    Some(Vec2::new(median(0)?, median(1)?))
}

/// The centre and the mean radius of the outline that encloses a point.
fn stem_around(segments: &[[Vec2; 2]], start: Vec2) -> Option<(Vec2, f32)> {
    let hits_from = |origin: Vec2| -> Option<Vec<Vec2>> {
        // The offset keeps the rays off the corners of regular prisms.
        let direction = |ray| Vec2::from_angle((ray as f32 + 0.37) * std::f32::consts::TAU / RAYS as f32);
        (0..RAYS).map(|ray| first_hit(segments, origin, direction(ray))).collect()
    };
    let hits = hits_from(start)?;
    let [min, max] = hits.iter().fold([start; 2], |[min, max], &hit| [min.min(hit), max.max(hit)]);
    let center = min.midpoint(max);
    let mut distances: Vec<_> = hits_from(center)?.iter().map(|hit| hit.distance(center)).collect();
    crate::math::sort_floats(&mut distances);
    // A ray or two may end early on the root of a branch, or run along one.
    let usual = &distances[2..RAYS - 2];
    let radius = usual.iter().sum::<f32>() / usual.len() as f32;
    (radius > 0.0 && usual[usual.len() - 1] < MAX_ELONGATION * usual[0]).then_some((center, radius))
}

fn first_hit(segments: &[[Vec2; 2]], origin: Vec2, direction: Vec2) -> Option<Vec2> {
    let distance = |&[a, b]: &[Vec2; 2]| {
        let (to_a, edge) = (a - origin, b - a);
        let [along_ray, along_edge] = [edge, direction].map(|it| to_a.perp_dot(it) / direction.perp_dot(edge));
        (along_ray > 0.0 && (0.0..=1.0).contains(&along_edge)).then_some(along_ray)
    };
    segments.iter().filter_map(distance).reduce(f32::min).map(|distance| origin + direction * distance)
}

/// The height at which surface further than `reach` from the axis starts, between `bottom` and `top`.
fn crown_base(parts: &[Part], axis: Vec2, reach: f32, [bottom, top]: [f32; 2]) -> Option<f32> {
    let (mut crown_areas, mut total) = ([0.0; HEIGHT_BINS], 0.0);
    for corners in parts.iter().flat_map(|part| part.corners(&part.indices)) {
        let share = area(corners) / 3.0;
        // Halfway from each corner to the centroid, since a card can be as tall as the tree.
        let centroid = corners.iter().map(|corner| corner.position).sum::<Vec3>() / 3.0;
        for point in
            corners.map(|corner| corner.position.midpoint(centroid)).into_iter().filter(|point| point.y >= bottom)
        {
            total += share;
            if point.xz().distance(axis) > reach {
                let bin = (point.y - bottom) / (top - bottom) * HEIGHT_BINS as f32;
                crown_areas[(bin as usize).min(HEIGHT_BINS - 1)] += share;
            }
        }
    }
    let (crown, mut below) = (crown_areas.iter().sum::<f32>(), 0.0);
    let bin = crown_areas.iter().position(|area| {
        below += area;
        below > CROWN_BASE_SHARE * crown
    })?;
    (crown > MIN_CROWN_SHARE * total).then(|| bottom + (top - bottom) * bin as f32 / HEIGHT_BINS as f32)
}
