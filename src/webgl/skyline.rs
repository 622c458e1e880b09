//! Horizon culling against a host's terrain. The host samples its heights on a fan of rays from the eye. Along each ray,
//! the skyline is the steepest rise so far, and a box that stays below it is hidden.

use crate::{Error, Result};
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

/// A box counts as seen within this angle of the skyline, in radians. That allows for notches between rays, and for
/// instances that the host draws a little higher than they are stored.
const MARGIN: f32 = 0.01;

#[derive(PartialEq)]
pub struct TerrainFan {
    eye: DVec3,
    /// The middle ray, as a unit vector along x and z.
    ahead: Vec2,
    /// How far the outer rays run sideways for each unit ahead. The others are evenly spaced between them.
    half_width: f32,
    /// How far ahead each ray's samples are, nearest first.
    distances: Vec<f32>,
    /// Ray by ray from the left. Where there is no ground, it is minus infinity.
    heights: Vec<f32>,
}

impl TerrainFan {
    pub fn new(eye: DVec3, ahead: Vec2, half_width: f32, distances: Vec<f32>, heights: Vec<f32>) -> Result<Self> {
        if distances.is_empty() || heights.len() < 2 * distances.len() || !heights.len().is_multiple_of(distances.len())
        {
            return Err(Error::argument("heights", "must hold two rays or more, with one for each distance"));
        }
        Ok(Self { eye, ahead, half_width, distances, heights })
    }

    /// For boxes that are given from `eye`, and must be hidden from everywhere within `travel` of it. The host may draw
    /// instances larger than their boxes, by `enlargement` radians.
    pub fn skyline(&self, eye: DVec3, travel: f32, enlargement: f32) -> Skyline<'_> {
        let to_eye = (eye - self.eye).as_vec3();
        // A step sideways can pass a slope of 45°, and so lower the ground by as much as a step up does.
        let level = self.eye.y as f32 + std::f32::consts::SQRT_2 * (to_eye.length() + travel);
        let mut slopes = self.heights.clone();
        for ray in slopes.chunks_mut(self.distances.len()) {
            let mut steepest = f32::NEG_INFINITY;
            for (slope, distance) in ray.iter_mut().zip(&self.distances) {
                let own = (*slope - level) / distance - MARGIN - enlargement;
                steepest = if own > steepest { own } else { steepest };
                *slope = steepest;
            }
        }
        Skyline { fan: self, to_eye, slopes }
    }
}

pub struct Skyline<'a> {
    fan: &'a TerrainFan,
    to_eye: Vec3,
    /// For each of the fan's samples, the rise per unit ahead below which all that is farther is hidden.
    slopes: Vec<f32>,
}

impl Skyline<'_> {
    pub fn hides(&self, center: Vec3, half_size: Vec3) -> bool {
        let TerrainFan { ahead, half_width, distances, .. } = self.fan;
        let (center, right, steps) = (center + self.to_eye, ahead.perp(), distances.len());
        let span = |axis: Vec2| {
            let (middle, extent) = (center.xz().dot(axis), half_size.xz().dot(axis.abs()));
            [middle - extent, middle + extent]
        };
        let ([near, far], [leftmost, rightmost]) = (span(*ahead), span(right));
        let Some(step) = distances.partition_point(|&distance| distance < near).checked_sub(1) else { return false };
        let greatest_ratio = |length: f32| length / if length > 0.0 { near } else { far };
        let middle_ray = 0.5 * (self.slopes.len() / steps - 1) as f32;
        let rays_per_ratio = middle_ray / half_width;
        let first = middle_ray - rays_per_ratio * greatest_ratio(-leftmost);
        let last = middle_ray + rays_per_ratio * greatest_ratio(rightmost);
        let rise = greatest_ratio(center.y + half_size.y);
        first >= 0.0
            && last < 2.0 * middle_ray
            && (first as usize..=last as usize + 1).all(|ray| self.slopes[ray * steps + step] > rise)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TREE: Vec3 = Vec3::splat(10.0);

    /// From 100 m up, towards -z: a ridge 1 km away and 200 m high, with a gap to the right of the middle.
    fn ridge() -> TerrainFan {
        let distances: Vec<f32> = (1..=40).map(|step| 100.0 * step as f32).collect();
        let height = |ray: i32, distance: f32| match (ray, distance) {
            (7, _) => f32::NEG_INFINITY,
            (_, 1000.0) => 200.0,
            _ => 0.0,
        };
        let heights = (0..11).flat_map(|ray| distances.iter().map(move |&distance| height(ray, distance))).collect();
        TerrainFan::new(DVec3::new(5e6, 100.0, 5e6), Vec2::NEG_Y, 0.5, distances, heights).unwrap()
    }

    #[test]
    fn a_ridge_hides_only_what_is_wholly_behind_it_and_below_its_crest() {
        let fan = ridge();
        let skyline = fan.skyline(fan.eye, 0.0, 0.0);
        assert!(skyline.hides(Vec3::new(0.0, 150.0, -2000.0), TREE));
        assert!(skyline.hides(Vec3::new(-400.0, -90.0, -2000.0), TREE));
        for (name, center, half_size) in [
            ("in front", Vec3::new(0.0, -90.0, -900.0), TREE),
            ("over the crest", Vec3::new(0.0, 195.0, -2000.0), TREE),
            ("through the gap", Vec3::new(400.0, -90.0, -2000.0), TREE),
            ("beside the fan", Vec3::new(-1100.0, -90.0, -2000.0), TREE),
            ("on both sides", Vec3::new(0.0, -90.0, -1500.0), TREE.with_z(600.0)),
            ("around the eye", Vec3::ZERO, TREE),
        ] {
            assert!(!skyline.hides(center, half_size), "{name}");
        }
    }

    #[test]
    fn what_another_eye_or_a_larger_instance_would_show_is_kept() {
        let (fan, center) = (ridge(), Vec3::new(0.0, 150.0, -2000.0));
        assert!(!fan.skyline(fan.eye, 40.0, 0.0).hides(center, TREE));
        assert!(!fan.skyline(fan.eye + 40.0 * DVec3::Y, 0.0, 0.0).hides(center - 40.0 * Vec3::Y, TREE));
        assert!(!fan.skyline(fan.eye, 0.0, 0.02).hides(center, TREE));
    }
}
