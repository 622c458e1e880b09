//! Where the sun is: by the clock, or in a photograph.

use std::f32::consts::PI;

use glam::Vec3;

use super::panorama::Panorama;

const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
const LATITUDE_DEGREES: f32 = 45.0;
/// The sun's declination in late April and mid August.
const DECLINATION_DEGREES: f32 = 13.0;
/// A sun and its glare lie within this angle of the brightest texel.
const GLARE_DEGREES: f32 = 8.0;
/// Light counts as the sun's where it is this many times the panorama's mean without it.
const SUN_CONTRAST: f32 = 12.0;

/// The unit vector towards the sun at an hour of solar time, on a summer's day at 45° north. East is +x and south +z.
/// It rises at about 5:07, stands 58° high at noon, and sets at about 18:53.
pub fn sun_direction(hour: f32) -> Vec3 {
    let (sin_hour, cos_hour) = ((hour - 12.0) * PI / 12.0).sin_cos();
    let (sin_latitude, cos_latitude) = LATITUDE_DEGREES.to_radians().sin_cos();
    let (sin_declination, cos_declination) = DECLINATION_DEGREES.to_radians().sin_cos();
    let pole = Vec3::new(0.0, sin_latitude, -cos_latitude);
    let noon = Vec3::new(0.0, cos_latitude, sin_latitude);
    pole * sin_declination + (noon * cos_hour - Vec3::X * sin_hour) * cos_declination
}

/// Clamps the brightest spot out of a panorama, and returns the direction and colour of the light that this removes.
pub(super) fn extract(panorama: &mut Panorama) -> (Vec3, Vec3) {
    let samples = || panorama.directions().zip(panorama.texels.iter().map(|texel| texel.dot(LUMINANCE)));
    let peak = samples().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Vec3::Y, |((direction, _), _)| direction);
    let glare_cosine = GLARE_DEGREES.to_radians().cos();
    let elsewhere = samples().filter(|((direction, _), _)| direction.dot(peak) < glare_cosine);
    let total: f64 = elsewhere.map(|((_, solid_angle), luminance)| f64::from(solid_angle * luminance)).sum();
    let ceiling = SUN_CONTRAST * total as f32 / (4.0 * PI);

    let (mut towards, mut color) = (Vec3::ZERO, Vec3::ZERO);
    for ((direction, solid_angle), texel) in panorama.directions().zip(&mut panorama.texels) {
        let luminance = texel.dot(LUMINANCE);
        if luminance > ceiling && direction.dot(peak) >= glare_cosine {
            let kept = *texel * (ceiling / luminance);
            color += (*texel - kept) * (solid_angle / PI);
            towards += direction * ((luminance - ceiling) * solid_angle);
            *texel = kept;
        }
    }
    (towards.normalize_or(Vec3::Y), color)
}
