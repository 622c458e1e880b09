//! How a view reads a layer of the far-field cache. `shaders/rules/reprojection.wgsl` does the reading.

use super::far_plan::{Content, Layer};
use crate::scene::Lens;
use glam::{DMat3, DVec3, DVec4};

pub struct Warp {
    /// A pixel whose depth is d lies at the homogeneous texel `texel_from_pixel` (x, y, 1) + `parallax` / d.
    pub texel_from_pixel: DMat3,
    pub parallax: DVec3,
    /// The first guess at the split's radius over d is xyz · (x, y, 1), and at most w.
    pub guess: DVec4,
}

impl Warp {
    pub fn new(layer: &Layer, lens: &Lens, content: &Content) -> Self {
        let texel_from_world = layer.lens.ray_direction.inverse();
        // From above, the first guess at a pixel's depth is where its ray meets the middle of the scene's heights.
        let heights = [content.bounds.max.y, content.bounds.min.y].map(|y| lens.eye.y - y);
        let per_descent = 0.5 * layer.radius * (1.0 / heights[0] + 1.0 / heights[1]);
        let guess =
            if heights[0] > 0.0 { lens.ray_direction.transpose() * DVec3::NEG_Y * per_descent } else { DVec3::Z };
        let max_guess = if heights[0] > 0.0 { 1.0 - 0.5 * content.depth_spread(lens.eye) } else { 0.5 };
        Self {
            texel_from_pixel: texel_from_world * lens.ray_direction,
            parallax: texel_from_world * (lens.eye - layer.lens.eye),
            guess: guess.extend(max_guess),
        }
    }
}
