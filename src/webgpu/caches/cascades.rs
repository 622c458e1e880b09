//! The sun's shadow cascades: where they lie, and which is updated in a frame.
//!
//! Each is a sphere ahead of the eye. Its size changes only in octaves and its centre moves only in whole texels, so
//! shadows stay still as the camera moves. Impostors cast for meshes too. Their texels are about as wide as the sun's
//! penumbra under a tree, and a shadow then cannot change when its caster changes LOD.

use super::{
    history::{FrameHistory, MAX_SHADOW_LENGTH},
    shadow_map::{CASCADE_SIDE, Conditions, Refresh, ShadowMap, Window},
};
use crate::{
    layouts::capture_basis,
    scene::{Aabb, Camera, Lens},
    webgpu::device::shaders::{Frame, meshes::CASCADES, resolve_color},
};
use glam::{DMat3, DMat4, DVec3, FloatExt, Vec3, dvec3};

const _: () = assert!(CASCADE_SIDE == resolve_color::CASCADE_SIDE);

/// The first cascade's radius for someone standing in a forest, in metres, and how much wider each next one is.
const FIRST_RADIUS: f64 = 14.0;
const GROWTH: f64 = 3.6;
/// The last cascade is this much wider again, to reach the horizon.
const LAST_GROWTH: f64 = 2.5;
/// It moves ahead along the light by only this share of what the others do, since any such drift redraws all of it.
const LAST_DRIFT_SHARE: f64 = 0.25;
/// A cascade still serves while its centre is within this share of its radius from where it should be.
const MAX_LAG: f64 = 0.3;
/// A new size redraws every cascade, so the old one serves until it is this many octaves from the ideal.
const MAX_SIZE_ERROR: f64 = 1.0;
/// A cascade's kept texels may have been drawn this share of its radius away, along the light.
const MAX_DRIFT: f64 = 0.5;
/// A cascade is dropped once it lies this share of its radius above the canopy.
const ALOFT_MARGIN: f64 = 0.3;
/// A centre moves in steps of this share of the radius, which is a whole number of texels.
const STEP: f64 = 1.0 / 16.0;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Cascade {
    /// Its columns are the sun's right, its up, and the way that its light travels.
    basis: DMat3,
    /// Along those three.
    center: DVec3,
    radius: f64,
}

impl Cascade {
    fn lens(&self) -> Lens {
        let [right, up, forward] = [0, 1, 2].map(|axis| self.basis.col(axis));
        let turn = DMat4::from_mat3(DMat3::from_cols(right, up, -forward).transpose());
        let view = DMat4::from_translation(-self.center * dvec3(1.0, 1.0, -1.0)) * turn;
        let (r, reach) = (self.radius, MAX_SHADOW_LENGTH.min(40.0 * self.radius));
        let projection =
            glam::dcamera::rh::proj::directx::orthographic(-r, r, -r, r, -r - reach, r * (1.0 + MAX_DRIFT));
        Lens::new(&Camera::Matrices { view, projection }, [CASCADE_SIDE; 2])
    }

    /// Whether it lies more than `margin` radii above the canopy. Anything that does fly there is shaded by the next one.
    fn is_aloft(&self, canopy_height: &dyn Fn(DVec3) -> Option<f64>, margin: f64) -> bool {
        let center = self.basis * self.center;
        // The bottom of its sphere, and a ring around that.
        let ring = (0..6).map(|step| dvec3(0.7, -0.7, 0.0).rotate_y(f64::from(step) * std::f64::consts::FRAC_PI_3));
        ring.chain([DVec3::NEG_Y])
            .map(|offset| center + offset * self.radius)
            .all(|point| canopy_height(point).is_some_and(|height| point.y > height + margin * self.radius))
    }

    /// Its centre as seen from an eye, and its radius.
    fn bounds_from(&self, eye: DVec3) -> [f32; 4] {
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

/// `held_radius` is the first cascade's radius so far.
fn fit(lens: &Lens, scene: Aabb, toward_sun: Vec3, held_radius: Option<f64>) -> [Cascade; CASCADES as usize] {
    let (right, up) = capture_basis(toward_sun);
    let basis = DMat3::from_cols(right.as_dvec3(), up.as_dvec3(), -toward_sun.as_dvec3());
    let start = scene_distance(lens, scene);
    // From afar there is no use in texels much finer than pixels; a small scene needs finer ones than a forest.
    let pixel = lens.pixel_width().dot([1.0, start.max(0.0)].into());
    let wanted = FIRST_RADIUS.max(pixel * f64::from(CASCADE_SIDE) / 4.0).min(scene.size().length());
    let first = (held_radius.filter(|held| (wanted / held).log2().abs() < MAX_SIZE_ERROR))
        .unwrap_or(FIRST_RADIUS * (wanted / FIRST_RADIUS).log2().round().exp2());
    std::array::from_fn(|index| {
        let is_last = index as u32 == CASCADES - 1;
        let radius = first * GROWTH.powi(index as i32) * if is_last { LAST_GROWTH } else { 1.0 };
        let ahead = if lens.perspective { start + 0.45 * radius } else { start };
        let at = |ahead: f64| basis.transpose() * (lens.eye + lens.forward * ahead).clamp(scene.min, scene.max);
        let center = if is_last { at(ahead).with_z(at(start.lerp(ahead, LAST_DRIFT_SHARE)).z) } else { at(ahead) };
        Cascade { basis, center: (center / (STEP * radius)).round() * (STEP * radius), radius }
    })
}

#[derive(Default)]
pub struct Cascades {
    kept: [Option<(Cascade, ShadowMap)>; CASCADES as usize],
    first_radius: Option<f64>,
}

impl Cascades {
    /// The windows to draw in this frame, each with its cascade's index.
    ///
    /// What is wrong is redrawn at once. Of the work that can wait, a frame does one piece: it scrolls the cascade that
    /// lags most, or else redraws the most stale strip.
    pub fn update(
        &mut self,
        history: &FrameHistory,
        scene: Aabb,
        canopy_height: &dyn Fn(DVec3) -> Option<f64>,
        sun: Vec3,
        now: &Conditions,
    ) -> Vec<(u32, Window)> {
        let held_radius = self.first_radius;
        let wanted = fit(&history.lens, scene, sun, held_radius.filter(|_| history.last_lens.is_some()));
        self.first_radius = Some(wanted[0].radius);
        let lag = |held: &Cascade, wanted: &Cascade| held.center.distance(wanted.center) / (MAX_LAG * held.radius);
        let priority = |index: usize| {
            let Some((held, map)) = &self.kept[index] else { return 0.0 };
            let (lag, urgency) = (lag(held, &wanted[index]), map.urgency(&held.lens(), now));
            if lag > 0.0 { 1e3 + lag } else { urgency.min(1e3) }
        };
        let chosen = (0..wanted.len()).map(|index| (priority(index), index)).max_by(|a, b| a.0.total_cmp(&b.0));

        let mut windows = Vec::new();
        for (index, (kept, wanted)) in self.kept.iter_mut().zip(wanted).enumerate() {
            // The margin keeps one from coming and going with every hill.
            if index + 1 < CASCADES as usize
                && wanted.is_aloft(canopy_height, if kept.is_some() { ALOFT_MARGIN } else { 0.0 })
            {
                *kept = None;
                continue;
            }
            kept.take_if(|(held, _)| (held.basis, held.radius) != (wanted.basis, wanted.radius));
            let empty = || (wanted, ShadowMap::new(&wanted.lens(), [CASCADE_SIDE; 2], MAX_DRIFT * wanted.radius));
            let (held, map) = kept.get_or_insert_with(empty);
            let (is_chosen, is_jump) = (chosen.is_some_and(|(_, chosen)| chosen == index), history.last_lens.is_none());
            let refresh = match (is_jump, is_chosen && *held == wanted) {
                (true, _) => Refresh::All,
                (_, true) => Refresh::Stalest,
                _ => Refresh::None,
            };
            if is_jump || is_chosen || lag(held, &wanted) > 1.0 {
                *held = wanted;
            }
            windows.extend(
                map.update(&held.lens(), &history.changes, now, refresh).into_iter().map(|it| (index as u32, it)),
            );
        }
        windows
    }

    /// Tells a uniform, whose eye is given, where the cascades lie.
    pub fn describe(&self, eye: DVec3, uniform: &mut Frame) {
        for (index, kept) in self.kept.iter().enumerate() {
            let Some((cascade, map)) = kept else { continue };
            let placement = map.placement(&cascade.lens());
            uniform.shadows = 1;
            uniform.sun_right = cascade.basis.x_axis.as_vec3().into();
            uniform.sun_up = cascade.basis.y_axis.as_vec3().into();
            uniform.cascades[index] = cascade.bounds_from(eye);
            uniform.cascade_offsets[index] =
                placement.origin.extend(placement.depth_offset).extend(0.0).as_vec4().into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Change, ChangeKind};

    #[test]
    fn an_edit_redraws_only_its_texels_in_the_cascades_that_it_touches() {
        let lens = Lens::new(&Camera::look(dvec3(0.0, 2.0, 0.0), dvec3(100.0, 2.0, 0.0), 60.0), [1920, 1080]);
        let scene = Aabb { min: dvec3(-3000.0, 0.0, -3000.0), max: dvec3(3000.0, 20.0, 3000.0) };
        let now = Conditions::default();
        let redrawn = |x: f64, kind| -> Vec<u32> {
            let bounds = Aabb { min: dvec3(x, 0.0, 0.0), max: dvec3(x + 2.0, 2.0, 2.0) };
            let texels = |cascade: Cascade| {
                let mut map = ShadowMap::new(&cascade.lens(), [CASCADE_SIDE; 2], cascade.radius);
                map.update(&cascade.lens(), &[], &now, Refresh::All);
                let windows = map.update(&cascade.lens(), &[Change { bounds, kind }], &now, Refresh::Stalest);
                windows.iter().map(|window| window.lens.size[0] * window.lens.size[1]).sum()
            };
            fit(&lens, scene, Vec3::new(0.3, 0.9, 0.3).normalize(), None).map(texels).into()
        };
        let far = redrawn(600.0, ChangeKind::Shape);
        assert!(far[..3] == [0; 3] && far[3..].iter().all(|texels| (1..400).contains(texels)), "{far:?}");
        assert!(redrawn(5.0, ChangeKind::Shape).iter().all(|texels| (1..40_000).contains(texels)));
        assert_eq!(redrawn(5.0, ChangeKind::Look), [0; 5]);
    }
}
