//! Where the shadow cascades lie.
//!
//! Each is a ball ahead of the eye. Its size changes only in octaves and its centre moves only in whole
//! texels, so shadows stay still as the camera moves, and a cascade that has not moved need not be redrawn.

use crate::{
    layouts::capture_basis,
    scene::{Aabb, Camera, Lens},
    webgpu::device::shaders::meshes::CASCADES,
};
use glam::{DMat3, DMat4, DVec3, Vec3, dvec3};

/// Texels along a cascade's side.
pub const CASCADE_SIDE: u32 = 1024;
/// The first cascade's radius for someone standing in a forest, in metres, and how much wider each next one is.
const FIRST_RADIUS: f64 = 14.0;
const GROWTH: f64 = 3.6;
/// The last cascade is this much wider again, to reach the horizon.
const LAST_GROWTH: f64 = 2.5;
/// How far up the sun's rays a caster can be outside its cascade: a tall tree under a sun 3° high.
const LONGEST_SHADOW: f64 = 400.0;
/// A centre moves in steps of this share of the radius, which is a whole number of texels.
const STEP: f64 = 1.0 / 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cascade {
    /// Its columns are the sun's right, its up, and the way that its light travels.
    pub basis: DMat3,
    /// Along those three.
    pub center: DVec3,
    pub radius: f64,
}

impl Cascade {
    pub fn lens(&self) -> Lens {
        let [right, up, forward] = [0, 1, 2].map(|axis| self.basis.col(axis));
        let turn = DMat4::from_mat3(DMat3::from_cols(right, up, -forward).transpose());
        let view = DMat4::from_translation(-self.center * dvec3(1.0, 1.0, -1.0)) * turn;
        let (r, reach) = (self.radius, LONGEST_SHADOW.min(40.0 * self.radius));
        let projection = glam::dcamera::rh::proj::directx::orthographic(-r, r, -r, r, -r - reach, r);
        Lens::new(&Camera::Matrices { view, projection }, [CASCADE_SIDE; 2])
    }

    /// Its centre as seen from an eye, and its radius.
    pub fn bounds_from(&self, eye: DVec3) -> [f32; 4] {
        (self.center - self.basis.transpose() * eye).extend(self.radius).as_vec4().into()
    }
}

/// How far ahead the scene starts.
fn scene_distance(lens: &Lens, scene: Aabb) -> f64 {
    let [first, second] = [scene.min, scene.max].map(|corner| (corner - lens.eye) / lens.forward);
    let (enters, leaves) = (first.min(second).max_element(), first.max(second).min_element());
    let outside = (lens.eye.clamp(scene.min, scene.max) - lens.eye).length();
    if enters <= leaves && leaves > lens.near { enters.max(lens.near) } else { outside }
}

pub fn fit(lens: &Lens, scene: Aabb, toward_sun: Vec3) -> [Cascade; CASCADES as usize] {
    let (right, up) = capture_basis(toward_sun);
    let basis = DMat3::from_cols(right.as_dvec3(), up.as_dvec3(), -toward_sun.as_dvec3());
    let start = scene_distance(lens, scene);
    // From afar there is no use in texels much finer than pixels; a small scene needs finer ones than a forest.
    let pixel = lens.pixel_width().dot([1.0, start.max(0.0)].into());
    let wanted = FIRST_RADIUS.max(pixel * f64::from(CASCADE_SIDE) / 4.0).min(scene.size().length());
    let first = FIRST_RADIUS * (wanted / FIRST_RADIUS).log2().round().exp2();
    std::array::from_fn(|index| {
        let radius = first * GROWTH.powi(index as i32) * if index as u32 == CASCADES - 1 { LAST_GROWTH } else { 1.0 };
        let ahead = if lens.perspective { start + 0.45 * radius } else { start };
        let center = basis.transpose() * (lens.eye + lens.forward * ahead).clamp(scene.min, scene.max);
        Cascade { basis, center: (center / (STEP * radius)).round() * (STEP * radius), radius }
    })
}
