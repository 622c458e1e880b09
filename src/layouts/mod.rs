//! View layouts: from a direction to tiles and weights, and back.

mod hemi_octahedral;

pub use hemi_octahedral::HemiOctahedral;

use glam::Vec3;

/// The tiles that show a model from one direction. The weights add up to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Views {
    pub tiles: [u32; 3],
    pub weights: [f32; 3],
}

/// The right and up of the capture camera that stands in this unit direction from the model.
pub fn capture_basis(toward_camera: Vec3) -> (Vec3, Vec3) {
    let right = Vec3::Y.cross(toward_camera);
    let right = if right.length() > 1e-6 { right.normalize() } else { Vec3::X };
    (right, toward_camera.cross(right))
}
