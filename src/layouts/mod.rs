//! View layouts: from a direction to tiles and weights, and back.

mod azimuth_elevation;
mod hemi_octahedral;
mod octahedral;
mod ring;
mod square_grid;

pub use azimuth_elevation::AzimuthElevation;
pub use hemi_octahedral::HemiOctahedral;
pub use octahedral::Octahedral;
pub use ring::Ring;

use glam::Vec3;

/// From the model to each camera of a six-view atlas, in the order of its tiles.
pub const SIX_VIEWS: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// The tiles that show a model from one direction. The weights add up to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Views {
    pub tiles: [u32; 3],
    pub weights: [f32; 3],
}

impl Views {
    pub fn only(tile: u32) -> Self {
        Self { tiles: [tile; 3], weights: [1.0, 0.0, 0.0] }
    }

    /// The heaviest tile alone.
    #[must_use]
    pub fn heaviest(self) -> Self {
        Self::only(self.tiles[Vec3::from(self.weights).max_position()])
    }
}

/// The right and up of the capture camera that stands in this unit direction from the model.
pub fn capture_basis(toward_camera: Vec3) -> (Vec3, Vec3) {
    let right = Vec3::Y.cross(toward_camera);
    let right = if right.length() > 1e-6 { right.normalize() } else { Vec3::X };
    (right, toward_camera.cross(right))
}
