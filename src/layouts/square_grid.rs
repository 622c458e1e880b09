//! A square grid with a view on every vertex and the pole at its centre.
//! `shaders/techniques/square_grid.wgsl` is the GPU version.

use super::Views;
use glam::{Vec2, vec2};

/// Where a tile lies in the square from -1 to 1. Tiles run row by row.
pub fn square_point(side: u32, tile: u32) -> Vec2 {
    // In whole numbers first, so that mirrored tiles lie at exactly mirrored points.
    let last = (side - 1) as f32;
    (vec2((tile % side) as f32, (tile / side) as f32) * 2.0 - last) / last
}

/// The triangle of views around a point of that square.
pub fn square_views(side: u32, point: Vec2) -> Views {
    let side = side as f32;
    let grid = (point * 0.5 + 0.5).clamp(Vec2::ZERO, Vec2::ONE) * (side - 1.0);
    let cell = grid.floor().min(Vec2::splat(side - 2.0));
    let within = grid - cell;

    let from_pole = cell + 1.0 - 0.5 * side;
    let flipped = from_pole.x * from_pole.y > 0.0;
    let (x, first, second) =
        if flipped { (1.0 - within.x, cell.x + 1.0, cell.x) } else { (within.x, cell.x, cell.x + 1.0) };
    let middle = if x > within.y { (second, cell.y) } else { (first, cell.y + 1.0) };
    Views {
        tiles: [(first, cell.y), (second, cell.y + 1.0), middle].map(|(column, row)| (column + side * row) as u32),
        weights: [1.0 - x.max(within.y), x.min(within.y), (x - within.y).abs()],
    }
}
