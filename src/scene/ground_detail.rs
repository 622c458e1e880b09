//! The tiling noise from which the ground's shader makes meadow, forest floor and rock.

use crate::model::Image;
use std::f32::consts::TAU;

const SIDE: usize = 256;

fn lattice(x: usize, y: usize, seed: usize) -> f32 {
    let mixed = ((x + 977 * y + 1_000_003 * seed) as u32).wrapping_mul(0x9e37_79b1);
    ((mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca77) >> 8) as f32 / (1 << 24) as f32
}

/// Octaves of smooth noise about 0.5. Each has twice the cells of the last and `gain` times its height.
fn octaves(first_cells: usize, gain: f32, contrast: f32) -> Vec<f32> {
    let mut field = vec![0.5; SIDE * SIDE];
    let mut height = contrast;
    for cells in
        std::iter::successors(Some(first_cells), |cells| Some(cells * 2)).take_while(|&cells| cells <= SIDE / 2)
    {
        let slopes: Vec<_> = (0..cells * cells).map(|i| (lattice(i, cells, first_cells) * TAU).sin_cos()).collect();
        for (index, value) in field.iter_mut().enumerate() {
            let [x, y] = [index % SIDE, index / SIDE].map(|texel| (texel as f32 + 0.5) * cells as f32 / SIDE as f32);
            for (column, row) in [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| (x as usize + dx, y as usize + dy)) {
                let (offset, slope) =
                    ([x - column as f32, y - row as f32], slopes[row % cells * cells + column % cells]);
                let weight: f32 = offset.iter().map(|d| 1.0 - d * d * (3.0 - 2.0 * d.abs())).product();
                *value += height * weight * (slope.0 * offset[0] + slope.1 * offset[1]);
            }
        }
        height *= gain;
    }
    field
}

/// Broad blotches in red, grain in green, and the grain's slopes along x and y in blue and alpha.
pub fn ground_detail() -> Image {
    let (blotches, grain) = (octaves(4, 0.62, 0.5), octaves(8, 1.05, 0.27));
    let texel = |index: usize| {
        let at = |dx: usize, dy: usize| grain[(index / SIDE + dy) % SIDE * SIDE + (index + dx) % SIDE];
        let values =
            [blotches[index], grain[index], 0.5 + at(SIDE - 1, 0) - at(1, 0), 0.5 + at(0, SIDE - 1) - at(0, 1)];
        values.map(|value| (value * 255.0).round() as u8)
    };
    Image { width: SIDE as u32, height: SIDE as u32, rgba: (0..SIDE * SIDE).flat_map(texel).collect() }
}
