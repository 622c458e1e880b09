//! The upper hemisphere, unfolded onto a square grid with a view on every vertex, so the border is the horizon.
//! `shaders/techniques/hemi_octahedral.wgsl` is the GPU version.

use super::{
    Views,
    square_grid::{square_point, square_views},
};
use crate::math::smoothstep;
use glam::{Vec3, vec2, vec3};

/// Between these sines of the depression, the view from above takes over from the horizontal ones.
const UNDERSIDE: [f32; 2] = [0.342, 0.94];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HemiOctahedral {
    /// Views along a side; at least 2.
    pub side: u32,
}

impl HemiOctahedral {
    /// The unit direction from the model to a tile's camera. Tiles run row by row.
    pub fn direction(&self, tile: u32) -> Vec3 {
        let square = square_point(self.side, tile);
        let (x, z) = (0.5 * (square.x - square.y), 0.5 * (square.x + square.y));
        vec3(x, (1.0 - x.abs() - z.abs()).max(0.0), z).normalize()
    }

    /// The triangle of views around a unit direction.
    pub fn views(&self, direction: Vec3) -> Views {
        let folded =
            vec2(direction.x, direction.z) / (direction.x.abs() + direction.y.max(0.0) + direction.z.abs()).max(1e-9);
        let Views { mut tiles, weights } = square_views(self.side, vec2(folded.x + folded.y, folded.y - folded.x));
        let mut weights = Vec3::from(weights);

        let underside = smoothstep(UNDERSIDE[0], UNDERSIDE[1], -direction.y);
        if underside > 0.0 {
            let lightest = weights.min_position();
            weights *= 1.0 - underside;
            (tiles[lightest], weights[lightest]) = (self.side / 2 * (self.side + 1), underside);
        }
        Views { tiles, weights: weights.into() }
    }
}
