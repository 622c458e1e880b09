//! A mossy boulder.
//!
//! It is a sphere cut by random planes, with the edges worn round. Rings wrap it from the top down and close at the
//! buried underside. They map to circles in one image, which so has no seam, and moss is painted just where the
//! surface faces up.

use super::field::Field;
use super::math::{GOLDEN_ANGLE, heading, mix, profile, smoothstep, tinted};
use super::random::Random;
use super::skeleton::BURIED;
use super::{Maps, Piece};
use crate::model::{Material, Part};
use glam::{Vec2, Vec3, Vec3Swizzles, vec3};
use std::f32::consts::{PI, TAU};

const RINGS: usize = 22;
const SIDES: usize = 48;
const IMAGE: Field = Field { width: 512, height: 512 };
/// The side of the coarse map that tells the image where the surface faces up.
const SLOPE_MAP: usize = 32;

pub fn rock(random: &mut Random) -> Piece {
    let boulder = Boulder {
        planes: (0..26)
            .map(|index| {
                // Facets spiral down from the summit, so that no side is left round. One more blunts the summit.
                let normal = heading(index as f32 * GOLDEN_ANGLE)
                    + Vec3::Y * (1.8 - index as f32 * 0.1)
                    + random.direction() * 0.6;
                normal.normalize() / random.range(0.62, 0.92)
            })
            .chain([Vec3::Y / 0.72])
            .collect(),
        size: vec3(random.range(1.15, 1.6), random.range(0.95, 1.45), random.range(0.95, 1.3)),
    };
    let material = Material { roughness: 0.88, specular: 0.35, ..Material::default() };
    let mut part = Part { material, ..Part::default() };
    let mut add = |position: Vec3, normal: Vec3, spot: Vec2| {
        // Damp darkens the foot.
        let tint = vec3(0.5, 0.5, 0.42).lerp(Vec3::ONE, smoothstep(-0.05, 0.35, position.y));
        part.vertices.push(tinted(position, normal, spot * 0.5 + 0.5, tint));
    };
    add(boulder.point(Vec2::ZERO), boulder.normal(Vec2::ZERO), Vec2::ZERO);
    for (ring, side) in (0..RINGS * SIDES).map(|index| (index / SIDES, index % SIDES)) {
        let spot = heading(side as f32 / SIDES as f32 * TAU).xz() * (ring + 1) as f32 / RINGS as f32;
        add(boulder.point(spot), boulder.normal(spot), spot);
    }
    add(Vec3::NEG_Y * BURIED, Vec3::NEG_Y, Vec2::ZERO);
    let vertex = |ring: usize, side: usize| (1 + ring * SIDES + side % SIDES) as u32;
    for side in 0..SIDES {
        part.indices.extend([0, vertex(0, side + 1), vertex(0, side)]);
        for ring in 1..RINGS {
            part.indices.extend([vertex(ring - 1, side), vertex(ring - 1, side + 1), vertex(ring, side)]);
            part.indices.extend([vertex(ring - 1, side + 1), vertex(ring, side + 1), vertex(ring, side)]);
        }
        part.indices.extend([vertex(RINGS - 1, side), vertex(RINGS - 1, side + 1), vertex(RINGS, 0)]);
    }
    Piece { part, maps: paint(random, &boulder) }
}

/// A spot on it is a point of the unit disc, with the summit at the centre.
struct Boulder {
    /// Each plane's normal, over its distance from the centre.
    planes: Vec<Vec3>,
    size: Vec3,
}

impl Boulder {
    fn point(&self, spot: Vec2) -> Vec3 {
        // The disc's rim is well below the ground.
        let (sin, cos) = libm::sincosf(spot.length() * PI * 0.7);
        let direction = (spot.normalize_or_zero() * sin).extend(cos).xzy();
        // The 64-norm is a soft choice of the nearest plane, or of the sphere where none is nearer.
        // The floor keeps the power clear of subnormal numbers, which are slow.
        let power = |base: f32| (0..6).fold(base.max(0.3), |power, _| power * power);
        let nearness: f32 = self.planes.iter().map(|plane| power(plane.dot(direction))).sum();
        let point = direction * self.size / (0..6).fold(1.0 + nearness, |root, _| root.sqrt());
        point.with_y((point.y + 0.1).max(-BURIED))
    }

    fn normal(&self, spot: Vec2) -> Vec3 {
        let [across, down] =
            [Vec2::X, Vec2::Y].map(|axis| self.point(spot + axis * 0.02) - self.point(spot - axis * 0.02));
        down.cross(across).normalize_or(Vec3::NEG_Y)
    }
}

fn paint(random: &mut Random, boulder: &Boulder) -> Maps {
    let last = (SLOPE_MAP - 1) as f32;
    let spots = (0..SLOPE_MAP * SLOPE_MAP).map(|i| Vec2::new((i % SLOPE_MAP) as f32, (i / SLOPE_MAP) as f32));
    let upward: Vec<f32> = spots.map(|spot| boulder.normal(spot / last * 2.0 - 1.0).y).collect();
    let patches = IMAGE.noise(random, [6, 6], 6, 0.66);
    let strata = IMAGE.noise(random, [9, 14], 5, 0.62);
    let grain = IMAGE.noise(random, [170, 170], 2, 0.9);
    let stone = vec3(0.15, 0.147, 0.135) * random.tint(0.15, 0.05);
    let moss_line = random.range(0.4, 0.7);
    IMAGE.maps(|i| {
        let (u, row) =
            ((i % IMAGE.width) as f32 / IMAGE.width as f32, (i / IMAGE.width) as f32 / IMAGE.height as f32 * last);
        let [above, below] = [0, 1].map(|next| profile(&upward[(row as usize + next) * SLOPE_MAP..][..SLOPE_MAP], u));
        let mossiness = mix(above, below, row - row as usize as f32) * 0.8 + patches[i] * 0.7 - moss_line;
        let moss = smoothstep(-0.12, 0.15, mossiness + grain[i] * 0.2);
        let ledge = smoothstep(0.16, 0.22, strata[i]) + smoothstep(-0.25, -0.19, strata[i]);
        let lichen = smoothstep(0.4, 0.5, grain[i] * 0.25 - strata[i] - patches[i] * 0.3);
        let bare = stone * (1.0 + strata[i] * 0.45) * mix(1.0, 0.6, smoothstep(-0.45, 0.0, mossiness));
        let bare = bare.lerp(vec3(0.27, 0.29, 0.23), lichen * 0.6);
        let green = vec3(0.032, 0.056, 0.012).lerp(vec3(0.08, 0.108, 0.02), smoothstep(-0.7, 0.7, strata[i]));
        let height = strata[i] * 3.5 + ledge * (1.0 - moss) + patches[i] * 3.0 + grain[i] * (0.3 + moss * 0.5);
        (bare.lerp(green, moss) * (1.0 + grain[i] * 0.35), height)
    })
}
