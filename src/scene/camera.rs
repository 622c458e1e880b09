//! Cameras as hosts give them, and the one form that the passes use.

use crate::{Error, Result};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Vec3Swizzles, Vec4Swizzles, dvec3, dvec4};
use serde::{Deserialize, Serialize};

/// The near plane of a [`Camera::Look`], in metres. Reversed depth makes it cheap to keep this close.
const NEAR: f64 = 0.01;
/// Stands in for a far plane at infinity.
const ENDLESS: f64 = 1e20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Camera {
    /// A perspective with no far plane and reversed depth. `fov_y` is in degrees.
    Look { position: DVec3, target: DVec3, up: Option<DVec3>, fov_y: f64 },
    /// Column-major, with WebGPU's clip space: perspective or orthographic, forward or reversed depth.
    Matrices { view: DMat4, projection: DMat4 },
}

impl Default for Camera {
    fn default() -> Self {
        Self::look(dvec3(0.0, 10.0, 40.0), dvec3(0.0, 5.0, 0.0), 60.0)
    }
}

impl Camera {
    pub fn look(position: DVec3, target: DVec3, fov_y: f64) -> Self {
        Self::Look { position, target, up: None, fov_y }
    }

    /// Fails, naming the argument, if this camera can show nothing.
    pub fn check(&self) -> Result<()> {
        let rule = |holds: bool, name, rule| if holds { Ok(()) } else { Err(Error::argument(name, rule)) };
        match *self {
            Self::Look { position, target, up, fov_y } => {
                rule(position.is_finite(), "position", "must be finite")?;
                rule(
                    (target - position).try_normalize().is_some(),
                    "target",
                    "must be finite and away from `position`",
                )?;
                rule(up.is_none_or(|up| up.try_normalize().is_some()), "up", "must be finite and not zero")?;
                rule(fov_y > 0.0 && fov_y < 180.0, "fovY", "must be between 0 and 180 degrees")
            }
            Self::Matrices { view, projection } => {
                let invertible = |matrix: DMat4| matrix.is_finite() && matrix.determinant().is_normal();
                rule(invertible(view), "view", "must be a finite, invertible matrix")?;
                rule(invertible(projection), "projection", "must be a finite, invertible matrix")?;
                let lens = Lens::new(self, [1, 1]);
                rule(
                    lens.ray_direction.is_finite() && lens.near < lens.far,
                    "projection",
                    "must be perspective or orthographic",
                )
            }
        }
    }

    /// The view and projection matrices for a frame of this size.
    pub fn matrices(&self, size: [u32; 2]) -> (DMat4, DMat4) {
        match *self {
            Self::Matrices { view, projection } => (view, projection),
            Self::Look { position, target, up, fov_y } => {
                let back = (position - target).normalize();
                // If it looks along `up`, any perpendicular serves as its right.
                let across = [up.unwrap_or(DVec3::Y), DVec3::NEG_Z, DVec3::Y].map(|up| up.normalize().cross(back));
                let right = across.into_iter().find(|right| right.length() > 1e-9).unwrap_or(DVec3::X).normalize();
                let view = DMat4::from_mat3(DMat3::from_cols(right, back.cross(right), back).transpose());
                let zoom = 1.0 / (0.5 * fov_y.to_radians()).tan();
                let aspect = f64::from(size[0]) / f64::from(size[1]);
                let projection =
                    DMat4::from_cols(DVec4::X * zoom / aspect, DVec4::Y * zoom, DVec4::NEG_W, DVec4::Z * NEAR);
                (view * DMat4::from_translation(-position), projection)
            }
        }
    }

    /// The camera that shows only a window of this one's frame. All three are in pixels.
    pub fn cropped(&self, size: [u32; 2], corner: DVec2, window: [u32; 2]) -> Self {
        let (view, projection) = self.matrices(size);
        let [whole, part] = [size, window].map(|size| DVec2::from(size.map(f64::from)));
        let center = ((corner + 0.5 * part) / whole - 0.5) * DVec2::new(2.0, -2.0);
        let crop = DMat4::from_scale((whole / part).extend(1.0)) * DMat4::from_translation(-center.extend(0.0));
        Self::Matrices { view, projection: crop * projection }
    }
}

/// A camera and a frame size, worked out in a space with the world's axes and its origin at the eye.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub size: [u32; 2],
    pub eye: DVec3,
    pub forward: DVec3,
    pub perspective: bool,
    /// Distances along `forward`.
    pub near: f64,
    pub far: f64,
    /// With reversed depth, whatever the host's.
    pub clip_from_world: DMat4,
    /// Each times (x, y, 1) in pixels. A direction advances one metre along `forward`.
    pub ray_origin: DMat3,
    pub ray_direction: DMat3,
    /// The host's depth value at a distance d is (x d + y) / (z d + w).
    pub host_depth: DVec4,
    pub mirrored: bool,
}

impl Lens {
    pub fn new(camera: &Camera, size: [u32; 2]) -> Self {
        let (view, projection) = camera.matrices(size);
        let eye = view.inverse().w_axis.xyz();
        let clip = projection * DMat4::from_mat3(DMat3::from_mat4(view));
        let perspective = clip.row(3).xyz() != DVec3::ZERO;
        let scale = if perspective { clip.row(3).xyz().length() } else { clip.row(3).w };
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip.row(row) / scale);
        let forward = if perspective { w.xyz() } else { -view.row(2).xyz().normalize() };

        let host_depth = dvec4(z.xyz().dot(forward), z.w, w.xyz().dot(forward).round(), w.w);
        let [first, second] = [0.0, 1.0].map(|value| {
            let distance = (value * host_depth.w - host_depth.y) / (host_depth.x - value * host_depth.z);
            if perspective && !(0.0..ENDLESS).contains(&distance) { ENDLESS } else { distance }
        });
        let (near, far) = (first.min(second), first.max(second));
        let reversed = if perspective { DVec4::W * near } else { (-forward).extend(far) / (far - near) };

        let unproject = DMat3::from_cols(x.xyz(), y.xyz(), forward).transpose().inverse();
        let steps = (DVec3::X * 2.0 / f64::from(size[0]), DVec3::Y * -2.0 / f64::from(size[1]));
        let across = |last: DVec3| unproject * DMat3::from_cols(steps.0, steps.1, last);
        let (ray_origin, ray_direction) = match perspective {
            true => (DMat3::ZERO, across(dvec3(-1.0, 1.0, 1.0))),
            false => (
                across(dvec3(-1.0 - x.w, 1.0 - y.w, 0.0)),
                DMat3::from_cols(DVec3::ZERO, DVec3::ZERO, unproject.z_axis),
            ),
        };
        let clip_from_world = DMat4::from_cols(x, y, reversed, w).transpose();
        let mirrored = unproject.determinant() > 0.0;
        Self {
            size,
            eye,
            forward,
            perspective,
            near,
            far,
            clip_from_world,
            ray_origin,
            ray_direction,
            host_depth,
            mirrored,
        }
    }

    /// A pixel at a distance d is x + y d metres wide.
    pub fn pixel_width(&self) -> DVec2 {
        let width = |rays: DMat3| (rays.x_axis.length() * rays.y_axis.length()).sqrt();
        dvec3(width(self.ray_origin), width(self.ray_direction), 0.0).xy()
    }

    /// Whether the host's depth value falls with distance.
    pub fn reversed_depth(&self) -> bool {
        self.host_depth.x * self.host_depth.w < self.host_depth.y * self.host_depth.z
    }
}
