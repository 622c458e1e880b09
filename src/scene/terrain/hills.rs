//! Hills from a seed.
//!
//! Noise decides only where the land is high. Rivers then cut it: on a coarse grid first, where many rounds are cheap
//! and the main valleys form, then on finer ones, which add side valleys and gullies. Noise alone, however it is
//! folded, gives hollows with no way out and ridges that lead nowhere.

use glam::{FloatExt, Vec2};

use super::erosion::erode;
use crate::scene::grid::{blur, refine};
use crate::scene::noise::{derive_seed, fractal, fractions, hash_cell, smoothstep};

pub const SIDE: usize = 1025;
const COARSEST_SIDE: usize = 65;
const WARPED_SIDE: usize = 257;

struct Level {
    rounds: u32,
    /// The uplift per round, as a share of the initial shape.
    uplift: f32,
    /// How deep the rivers cut in a round.
    strength: f32,
    /// The height of the random bumps that start new gullies, as a share of the land's height.
    roughness: f32,
}

/// From the coarsest grid to half the final resolution.
const LEVELS: [Level; 4] = [
    Level { rounds: 24, uplift: 0.1, strength: 0.2, roughness: 0.2 },
    Level { rounds: 8, uplift: 0.06, strength: 0.16, roughness: 0.05 },
    Level { rounds: 3, uplift: 0.0, strength: 0.12, roughness: 0.02 },
    Level { rounds: 1, uplift: 0.0, strength: 0.1, roughness: 0.005 },
];

/// [`SIDE`]² heights in no particular unit.
pub fn generate(seed: u64) -> Vec<f32> {
    let mut side = COARSEST_SIDE;
    let point = |index: usize| Vec2::new((index % side) as f32, (index / side) as f32) / (side - 1) as f32 - 0.5;
    let mut shape: Vec<f32> = (0..side * side).map(|index| first_shape(seed, point(index))).collect();
    let mut heights = shape.clone();
    for level in LEVELS {
        let bumps = derive_seed(seed, side as u64);
        for (index, height) in heights.iter_mut().enumerate() {
            *height *= 1.0 + level.roughness * (2.0 * fractions(hash_cell(bumps, index as i32, 0))[0] - 1.0);
        }
        for _ in 0..level.rounds {
            heights.iter_mut().zip(&shape).for_each(|(height, shape)| *height += level.uplift * shape);
            erode(&mut heights, side, level.strength);
        }
        if side == COARSEST_SIDE {
            shape = refine(&shape, side);
        }
        if side == WARPED_SIDE {
            heights = warp(&heights, side, seed);
            swell(&mut heights);
        }
        blur(&mut heights, side, 0.13);
        heights = refine(&heights, side);
        side = 2 * side - 1;
    }
    heights
}

/// Lifts the foothills against the summits. Rivers alone leave sharp peaks over wide plains.
fn swell(heights: &mut [f32]) {
    let [low, high] = super::range_of(heights);
    for height in heights {
        let share = (*height - low) / (high - low);
        *height = share / (0.65 + 0.35 * share) + 0.1;
    }
}

/// Warps the domain, since rivers on a grid run only along its axes and diagonals.
fn warp(heights: &[f32], side: usize, seed: u64) -> Vec<f32> {
    const BEND_SAMPLES: f32 = 11.0;
    const SHIFT_SAMPLES: f32 = 2.4;
    let coarse_side = side.div_ceil(2);
    let [shift_x, shift_z] = [6, 7].map(|purpose| {
        let seed = derive_seed(seed, purpose);
        let point = |index: usize| Vec2::new((index % coarse_side) as f32, (index / coarse_side) as f32) * 2.0;
        let shift = |index| SHIFT_SAMPLES * fractal(seed, point(index) / BEND_SAMPLES, 1);
        refine(&(0..coarse_side * coarse_side).map(shift).collect::<Vec<_>>(), coarse_side)
    });
    let sample = |index: usize| {
        let point = Vec2::new((index % side) as f32 + shift_x[index], (index / side) as f32 + shift_z[index]);
        let point = point.clamp(Vec2::ZERO, Vec2::splat(side as f32 - 1.001));
        let (within, corners) = (point.fract(), &heights[point.y as usize * side + point.x as usize..]);
        corners[0].lerp(corners[1], within.x).lerp(corners[side].lerp(corners[side + 1], within.x), within.y)
    };
    (0..heights.len()).map(sample).collect()
}

/// The land before erosion, about 0 to 1, at a point from -0.5 to 0.5.
fn first_shape(seed: u64, point: Vec2) -> f32 {
    let noise = |purpose, point, octaves| fractal(derive_seed(seed, purpose), point, octaves);
    let warped = point + 0.08 * Vec2::new(noise(1, point * 3.0, 2), noise(2, point * 3.0, 2));
    // The zero lines of a noise wind right across the map, which makes them good main valleys. Visitors start in the
    // middle, so that is kept low and the summits stand back from it.
    let from_valley = (noise(3, warped * 2.2, 2) * smoothstep(-0.02, 0.16, point.length())).abs();
    let massif = smoothstep(-0.5, 0.7, noise(4, warped * 2.5, 2));
    let backdrop = 0.8 + 0.2 * smoothstep(0.03, 0.25, point.length());
    let hills = 1.0 + 0.2 * noise(5, warped * 7.0, 3);
    0.03 + smoothstep(-0.1, 0.36, from_valley) * (0.5 + 0.5 * massif) * backdrop * hills
}
