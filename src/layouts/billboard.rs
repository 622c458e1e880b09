//! Which way a billboard faces. `shaders/techniques/billboard.wgsl` is this file's twin.

use glam::{Mat3, Quat, Vec3};

/// The default is parallel and spherical.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facing {
    /// Faces the camera's position, rather than lying parallel to the screen.
    pub pointing: bool,
    /// Stays upright, and only yaws.
    pub cylindrical: bool,
}

impl Facing {
    /// The picture's right, up and back in world space. The camera looks along its own -Z, with +Y up.
    pub fn basis(self, camera: Quat, toward_eye: Vec3) -> Mat3 {
        let back = toward_eye.try_normalize().filter(|_| self.pointing).unwrap_or(camera * Vec3::Z);
        let up = if self.cylindrical { Vec3::Y } else { camera * Vec3::Y };
        // Seen along its own up, it takes the camera's right.
        let rights = [up.cross(back), (camera * Vec3::X).reject_from_normalized(up)];
        let right = rights.into_iter().find(|right| right.length_squared() >= 1e-8).unwrap_or(Vec3::X).normalize();
        match self.cylindrical {
            true => Mat3::from_cols(right, up, right.cross(up)),
            false => Mat3::from_cols(right, back.cross(right), back),
        }
    }

    /// The local rotation that makes a quad in the XY plane face so, under a parent with this rotation in the world.
    pub fn rotation_in(self, parent: Quat, camera: Quat, toward_eye: Vec3) -> Quat {
        parent.inverse() * Quat::from_mat3(&self.basis(camera, toward_eye))
    }
}
