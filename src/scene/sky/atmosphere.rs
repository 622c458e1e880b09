//! A clear sky, from the scattering of sunlight by air and haze and its absorption by ozone.
//!
//! Single scattering is integrated along each ray, with the Earth's coefficients as in Hillaire's "A Scalable and
//! Production Ready Sky and Atmosphere Rendering Technique" (2020). Further bounces are one even glow, lit like the air
//! high above. The integrals change slowly around the horizon, so they are taken at a few headings and interpolated;
//! only the phase functions are evaluated for each texel. Lengths are in kilometres.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::panorama::{Panorama, heading, polar};
use crate::scene::noise::smoothstep;

const WIDTH: usize = 256;
const HEIGHT: usize = 128;
const HEADINGS: usize = 4;
const STEPS: usize = 16;

const EARTH_RADIUS: f32 = 6360.0;
const TOP: f32 = 60.0;
const EYE_HEIGHT: f32 = 0.4;
const AIR_SCATTERING: Vec3 = Vec3::new(5.8e-3, 13.6e-3, 33.1e-3);
const AIR_SCALE_HEIGHT: f32 = 8.0;
const HAZE_SCATTERING: Vec3 = Vec3::new(0.012, 0.013, 0.0145);
const HAZE_SCALE_HEIGHT: f32 = 1.2;
const HAZE_ANISOTROPY: f32 = 0.72;
/// The optical depth of the ozone layer straight up, and the height of its middle. It keeps twilight blue.
const OZONE_DEPTH: Vec3 = Vec3::new(0.022, 0.03, 0.001);
const OZONE_HEIGHT: f32 = 25.0;

/// Sunlight above the air, balanced so that it arrives nearly white at noon.
const SUNLIGHT: Vec3 = Vec3::new(2.98, 3.15, 3.42);
/// The sky is shown this much brighter against the sun than it is, as in a graded photograph.
const SKY_GAIN: f32 = 1.65;
/// The glow of further bounces, as a share of evenly scattered sunlight.
const GLOW: Vec3 = Vec3::new(0.3, 0.42, 0.62);
const MOONLIGHT: Vec3 = Vec3::new(0.11, 0.16, 0.27);
const NIGHT_ZENITH: Vec3 = Vec3::new(0.006, 0.012, 0.034);
const NIGHT_HORIZON: Vec3 = Vec3::new(0.02, 0.032, 0.062);

/// The light that reaches the eye along a ray, before the phase functions.
#[derive(Clone, Copy, Default)]
struct Scattered {
    air: Vec3,
    haze: Vec3,
    glow: Vec3,
}

/// The sky, and the direction and colour of the sun or the moon.
pub fn clear_sky(towards_sun: Vec3) -> (Panorama, Vec3, Vec3) {
    let elevation_degrees = towards_sun.y.clamp(-1.0, 1.0).asin().to_degrees();
    let exposure = exposure(elevation_degrees);
    let night = smoothstep(-2.0, -9.0, elevation_degrees);
    let sky_light = SUNLIGHT * (PI * SKY_GAIN * exposure);
    let sun_heading = towards_sun.xz().normalize_or(Vec2::X);
    let alignments: Vec<f32> = (0..WIDTH).map(|column| heading(column, WIDTH).dot(sun_heading)).collect();
    let sun = Vec2::new(towards_sun.xz().length(), towards_sun.y);

    let mut texels = Vec::with_capacity(WIDTH * HEIGHT);
    for row in 0..HEIGHT / 2 {
        let (level, up) = polar(row, HEIGHT);
        let cosine = |alignment: f32| alignment * level * sun.x + up * sun.y;
        let rays: [_; HEADINGS + 1] = std::array::from_fn(|index| {
            integrate(softened(up), cosine(2.0 * index as f32 / HEADINGS as f32 - 1.0), sun.y)
        });
        let night_sky = NIGHT_ZENITH.lerp(NIGHT_HORIZON, (1.0 - up).powi(4)) * night;
        texels.extend(alignments.iter().map(|&alignment| {
            let place = ((alignment + 1.0) / 2.0 * HEADINGS as f32).clamp(0.0, HEADINGS as f32 - 1e-3);
            let [from, to] = [0, 1].map(|next| rays[place as usize + next].radiance(cosine(alignment)));
            compress(from.lerp(to, place.fract()) * sky_light) + night_sky
        }));
    }
    continue_below_horizon(&mut texels);

    let (direction, color) = if elevation_degrees > -2.0 {
        let sunlight = SUNLIGHT * transmittance(EYE_HEIGHT, towards_sun.y.max(0.0));
        (towards_sun, sunlight * (exposure * smoothstep(-1.5, 1.0, elevation_degrees)))
    } else {
        (-towards_sun, MOONLIGHT * night)
    };
    (Panorama { width: WIDTH, height: HEIGHT, texels }, direction, color)
}

/// The height of the ray to march for a row. The pale band at the horizon is thinner than a few rows, so it is widened,
/// and levelled off to meet the lower half without a crease.
fn softened(up: f32) -> f32 {
    0.015 + 1.25 * up * up / (up + 0.27)
}

/// The exposure, which rises as the sun sets.
fn exposure(elevation_degrees: f32) -> f32 {
    1.0 + 0.5 * smoothstep(35.0, 5.0, elevation_degrees)
        + 1.2 * smoothstep(10.0, -1.0, elevation_degrees)
        + 12.0 * smoothstep(1.5, -6.0, elevation_degrees)
}

/// Compresses the brightness of the horizon and of the glare around the sun, and keeps their hue.
fn compress(radiance: Vec3) -> Vec3 {
    radiance / (1.0 + 0.5 * radiance.max_element())
}

/// Repeats the horizon downwards, fading to its mean so that the columns meet at the nadir.
fn continue_below_horizon(texels: &mut Vec<Vec3>) {
    let horizon = texels[texels.len() - WIDTH..].to_vec();
    let mean = horizon.iter().sum::<Vec3>() / WIDTH as f32;
    for row in HEIGHT / 2..HEIGHT {
        let fade = smoothstep(0.0, 0.9, -polar(row, HEIGHT).1);
        texels.extend(horizon.iter().map(|color| color.lerp(mean, fade)));
    }
}

impl Scattered {
    /// `cosine` is of the angle between the ray and the sun.
    fn radiance(&self, cosine: f32) -> Vec3 {
        let g = HAZE_ANISOTROPY;
        let spread = 1.0 + g * g - 2.0 * g * cosine;
        let (rayleigh, henyey_greenstein) = (0.75 * (1.0 + cosine * cosine), (1.0 - g * g) / (spread * spread.sqrt()));
        (self.air * rayleigh + self.haze * henyey_greenstein + self.glow) * (0.25 / PI)
    }
}

/// Marches a ray whose direction has the height `up`, and the cosine `to_sun` with a sun whose direction has `sun_up`.
fn integrate(up: f32, to_sun: f32, sun_up: f32) -> Scattered {
    let eye = EARTH_RADIUS + EYE_HEIGHT;
    let length = ((EARTH_RADIUS + TOP).powi(2) - eye * eye * (1.0 - up * up)).sqrt() - eye * up;
    // Steps lengthen with distance, as the air thins.
    let distance_at = |step: f32| length * (step / STEPS as f32).powi(3);
    let (mut sum, mut visibility) = (Scattered::default(), Vec3::ONE);
    for step in (0..STEPS).map(|step| step as f32) {
        let distance = distance_at(step + 0.5);
        let radius = (eye * eye + distance * (distance + 2.0 * eye * up)).sqrt();
        let (height, sun_up) = (radius - EARTH_RADIUS, (eye * sun_up + distance * to_sun) / radius);
        let air = AIR_SCATTERING * (-height / AIR_SCALE_HEIGHT).exp();
        let haze = HAZE_SCATTERING * (-height / HAZE_SCALE_HEIGHT).exp();
        let passing = (-(air + haze) * (distance_at(step + 1.0) - distance_at(step))).exp();
        let scattered = visibility * (1.0 - passing) / (air + haze);
        let sunlit = scattered * transmittance(height, sun_up);
        sum.air += sunlit * air;
        sum.haze += sunlit * haze;
        sum.glow += scattered * (air + haze) * glow(sun_up);
        visibility *= passing;
    }
    sum
}

/// Multiple scattering, which fades as the sun sinks and lasts a while after sunset.
fn glow(sun_up: f32) -> Vec3 {
    let strength = if sun_up > 0.0 { 0.16 + 0.84 * sun_up.sqrt() } else { 0.16 * (sun_up * 28.0).exp() };
    GLOW * strength
}

/// The share of sunlight that reaches a height, where the sun's direction has the height `sun_up`.
fn transmittance(height: f32, sun_up: f32) -> Vec3 {
    let radius = EARTH_RADIUS + height;
    let lowest = if sun_up < 0.0 { radius * (1.0 - sun_up * sun_up).sqrt() - EARTH_RADIUS } else { height };
    if lowest < 0.0 {
        return Vec3::ZERO;
    }
    // The length of ground-level air that equals the path, by an approximation of Chapman's function. A path that
    // dips is twice the level one from its lowest point, less the part behind.
    let column = |scale_height: f32| {
        let level = (PI / 2.0 * radius / scale_height).sqrt();
        let rising = scale_height * (-height / scale_height).exp() * level / ((level - 1.0) * sun_up.abs() + 1.0);
        if sun_up < 0.0 { 2.0 * scale_height * (-lowest / scale_height).exp() * level - rising } else { rising }
    };
    let ozone_slant = 1.0 / (sun_up * sun_up + 2.0 * (OZONE_HEIGHT - height).max(8.0) / EARTH_RADIUS).sqrt();
    let air = AIR_SCATTERING * column(AIR_SCALE_HEIGHT);
    (-(air + HAZE_SCATTERING * column(HAZE_SCALE_HEIGHT) + OZONE_DEPTH * ozone_slant)).exp()
}
