//! The upper hemisphere, unfolded onto a square grid with a view on every vertex, so the border is the horizon.
//! `shaders/techniques/hemi_octahedral.wgsl` is this file's twin.

use super::Views;
use glam::{Vec2, Vec3, vec2, vec3};

/// Between these sines of the depression, the view from above takes over from the level ones.
const UNDERSIDE: [f32; 2] = [0.342, 0.94];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HemiOctahedral {
    /// Views along a side; at least 2.
    pub side: u32,
}

impl HemiOctahedral {
    /// The unit direction from the model to a tile's camera. Tiles run row by row.
    pub fn direction(&self, tile: u32) -> Vec3 {
        let square = vec2((tile % self.side) as f32, (tile / self.side) as f32) / (self.side - 1) as f32 * 2.0 - 1.0;
        let (x, z) = (0.5 * (square.x - square.y), 0.5 * (square.x + square.y));
        vec3(x, (1.0 - x.abs() - z.abs()).max(0.0), z).normalize()
    }

    /// The triangle of views around a unit direction.
    pub fn views(&self, direction: Vec3) -> Views {
        let side = self.side as f32;
        let folded =
            vec2(direction.x, direction.z) / (direction.x.abs() + direction.y.max(0.0) + direction.z.abs()).max(1e-9);
        let grid =
            (vec2(folded.x + folded.y, folded.y - folded.x) * 0.5 + 0.5).clamp(Vec2::ZERO, Vec2::ONE) * (side - 1.0);
        let cell = grid.floor().min(Vec2::splat(side - 2.0));
        let within = grid - cell;

        let from_pole = cell + 1.0 - 0.5 * side;
        let flipped = from_pole.x * from_pole.y > 0.0;
        let (x, first, second) =
            if flipped { (1.0 - within.x, cell.x + 1.0, cell.x) } else { (within.x, cell.x, cell.x + 1.0) };
        let middle = if x > within.y { (second, cell.y) } else { (first, cell.y + 1.0) };
        let mut tiles =
            [(first, cell.y), (second, cell.y + 1.0), middle].map(|(column, row)| (column + side * row) as u32);
        let mut weights = vec3(1.0 - x.max(within.y), x.min(within.y), (x - within.y).abs());

        let along = ((-direction.y - UNDERSIDE[0]) / (UNDERSIDE[1] - UNDERSIDE[0])).clamp(0.0, 1.0);
        let underside = along * along * (3.0 - 2.0 * along);
        if underside > 0.0 {
            let lightest = weights.min_position();
            weights *= 1.0 - underside;
            (tiles[lightest], weights[lightest]) = (self.side / 2 * (self.side + 1), underside);
        }
        Views { tiles, weights: weights.into() }
    }
}
