//! Hills from a seed.
//!
//! Noise decides only where the land is high. Rivers then cut it: on a coarse grid first, where many rounds are cheap
//! and the main valleys form, then on finer ones, which add side valleys and gullies. Noise alone, however it is folded,
//! gives hollows with no way out and ridges that lead nowhere.

use glam::Vec2;

use super::erosion::erode;
use crate::world::grid::{blur, refine};
use crate::world::noise::{derive_seed, fractal, fractions, hash_cell, smoothstep};

pub const SIDE: usize = 1025;
const COARSEST_SIDE: usize = 65;

struct Level {
    rounds: u32,
    /// How deep the rivers cut in a round.
    strength: f32,
    /// The height of the random bumps that start new gullies, as a share of the land's height.
    roughness: f32,
}

/// From the coarsest grid to half the final resolution.
const LEVELS: [Level; 4] = [
    Level { rounds: 12, strength: 0.02, roughness: 0.06 },
    Level { rounds: 8, strength: 0.03, roughness: 0.04 },
    Level { rounds: 4, strength: 0.04, roughness: 0.018 },
    Level { rounds: 2, strength: 0.05, roughness: 0.007 },
];

/// [`SIDE`]² heights in no particular unit.
pub fn generate(seed: u64) -> Vec<f32> {
    let mut side = COARSEST_SIDE;
    let point = |index: usize| Vec2::new((index % side) as f32, (index / side) as f32) / (side - 1) as f32 - 0.5;
    let mut heights: Vec<f32> = (0..side * side).map(|index| uplift(seed, point(index))).collect();
    for level in LEVELS {
        let bumps = derive_seed(seed, side as u64);
        for (index, height) in heights.iter_mut().enumerate() {
            *height *= 1.0 + level.roughness * (2.0 * fractions(hash_cell(bumps, index as i32, 0))[0] - 1.0);
        }
        for _ in 0..level.rounds {
            erode(&mut heights, side, level.strength);
            blur(&mut heights, side, 0.03);
        }
        blur(&mut heights, side, 0.12);
        heights = refine(&heights, side);
        side = 2 * side - 1;
    }
    heights
}

/// The land before erosion, about 0 to 1, at a point from -0.5 to 0.5.
fn uplift(seed: u64, point: Vec2) -> f32 {
    let noise = |purpose, point, octaves| fractal(derive_seed(seed, purpose), point, octaves);
    let warped = point + 0.08 * Vec2::new(noise(1, point * 3.0, 2), noise(2, point * 3.0, 2));
    // The zero lines of a noise wind right across the map, which makes them good main valleys.
    let from_valley = noise(3, warped * 2.2, 2).abs();
    let massif = smoothstep(-0.5, 0.7, noise(4, warped * 2.5, 2));
    // Visitors start in the middle, so the summits stand back from it.
    let backdrop = 0.45 + 0.55 * smoothstep(0.03, 0.3, point.length());
    let hills = 1.0 + 0.45 * noise(5, warped * 7.0, 3);
    0.03 + (0.08 + smoothstep(-0.03, 0.65, from_valley)) * (0.35 + 0.65 * massif) * backdrop * hills
}
