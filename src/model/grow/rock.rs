//! A mossy boulder.
//!
//! It is a sphere cut by random planes, with the edges worn round. One square grid wraps it from the top down, with
//! its whole rim gathered at the buried underside, so a single image covers it without a visible seam and moss can
//! be painted just where the surface faces up.

use super::Piece;
use super::field::Field;
use super::math::{mix, profile, ramp, tinted};
use super::random::Random;
use super::skeleton::BURIED;
use crate::model::{Material, Part};
use glam::{Vec2, Vec3, vec3};
use std::f32::consts::PI;

/// Vertices along a side of the grid.
const GRID: usize = 32;
const IMAGE: Field = Field { width: 512, height: 512 };

pub fn rock(random: &mut Random) -> Piece {
    let positions = surface(random);
    let at = |x: usize, y: usize| positions[y.min(GRID - 1) * GRID + x.min(GRID - 1)];
    let material = Material { roughness: 0.88, specular: 0.35, ..Material::default() };
    let mut part = Part { material, ..Part::default() };
    for (x, y) in (0..GRID * GRID).map(|index| (index % GRID, index / GRID)) {
        let normal = (at(x, y + 1) - at(x, y.saturating_sub(1))).cross(at(x + 1, y) - at(x.saturating_sub(1), y));
        // Damp darkens the foot.
        let tint = vec3(0.5, 0.5, 0.42).lerp(Vec3::ONE, ramp(-0.05, 0.35, at(x, y).y));
        part.vertices.push(tinted(at(x, y), normal.normalize_or(Vec3::NEG_Y), grid_uv(y * GRID + x), tint));
        if x > 0 && y > 0 {
            let [a, b, c, d] = [GRID + 1, GRID, 1, 0].map(|back| (y * GRID + x - back) as u32);
            part.indices.extend([a, c, b, b, c, d]);
        }
    }

    let upward: Vec<f32> = part.vertices.iter().map(|vertex| vertex.normal.y).collect();
    let patches = IMAGE.noise(random, [7, 7], 5, 0.62);
    let strata = IMAGE.noise(random, [8, 16], 4, 0.6);
    let grain = IMAGE.noise(random, [110, 110], 2, 0.9);
    let stone = vec3(0.2, 0.195, 0.18) * random.tint(0.15, 0.07);
    let moss_line = random.range(0.55, 0.9);
    let maps = IMAGE.maps(|i| {
        let (u, row) = ((i % IMAGE.width) as f32 / IMAGE.width as f32, (i / IMAGE.width * (GRID - 1)) as f32);
        let row = row / IMAGE.height as f32;
        let [above, below] = [0, 1].map(|next| profile(&upward[(row as usize + next) * GRID..][..GRID], u));
        let upward = mix(above, below, row - row as usize as f32);
        let moss = ramp(-0.07, 0.1, upward * 0.8 + patches[i] * 0.85 + grain[i] * 0.12 - moss_line * 0.8);
        let crack = ramp(0.035, 0.0, (strata[i] - 0.2).abs()) * ramp(0.1, -0.3, patches[i]);
        let lichen = ramp(0.42, 0.5, grain[i] * 0.2 - strata[i] - patches[i] * 0.3);
        let bare = (stone * (1.0 + strata[i] * 0.4 - crack * 0.5)).lerp(vec3(0.33, 0.35, 0.28), lichen * 0.6);
        let green = vec3(0.04, 0.075, 0.012).lerp(vec3(0.11, 0.15, 0.022), ramp(-0.6, 0.6, strata[i]));
        let height = strata[i] * 5.0 * (1.0 - moss * 0.5) + patches[i] * 4.0 + grain[i] * (0.5 + moss) + moss * 1.5;
        (bare.lerp(green, moss) * (1.0 + grain[i] * 0.3), height - crack)
    });
    Piece { part, maps }
}

fn grid_uv(index: usize) -> Vec2 {
    Vec2::new((index % GRID) as f32, (index / GRID) as f32) / (GRID - 1) as f32
}

fn surface(random: &mut Random) -> Vec<Vec3> {
    let planes: Vec<Vec3> = (0..18).map(|_| random.direction() / random.range(0.62, 0.95)).collect();
    let size = vec3(random.range(1.0, 1.5), random.range(0.7, 1.1), random.range(0.85, 1.2));
    let lumps = Field { width: GRID, height: GRID }.noise(random, [6, 6], 2, 0.6);
    let position = |index: usize| {
        let square = grid_uv(index) * 2.0 - 1.0;
        let ring = square.abs().max_element();
        if ring >= 1.0 {
            return Vec3::NEG_Y * BURIED;
        }
        // The underside is left to the last ring alone.
        let (sin, cos) = libm::sincosf(ring * PI * 0.74);
        let level = square.normalize_or_zero() * sin;
        let direction = vec3(level.x, cos, level.y);
        // A high power is a soft choice of the nearest plane, or of the sphere where none is nearer.
        let nearness: f32 = planes.iter().map(|plane| libm::powf(plane.dot(direction).max(0.0), 24.0)).sum();
        let point = direction * size * (libm::powf(1.0 + nearness, -1.0 / 24.0) + lumps[index] * 0.035);
        point.with_y((point.y + 0.15).max(-BURIED))
    };
    (0..GRID * GRID).map(position).collect()
}
