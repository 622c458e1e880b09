//! The light from far away: a panorama of the sky, and the sun apart from it.
//!
//! Colours are linear RGB, in a unit where a white diffuse surface under an even sky of 1 shows 1.

mod atmosphere;
mod hdr;
mod panorama;
mod sun;
mod wire;

use glam::Vec3;
use half::f16;

use panorama::Panorama;
pub use sun::sun_direction;

use crate::{Error, Result};

/// What grass and soil reflect of the light on them.
const GROUND_ALBEDO: Vec3 = Vec3::new(0.09, 0.10, 0.05);

/// One level of an equirectangular image, where u = 0.5 + atan2(x, -z) / 2π and v = acos(y) / π.
#[derive(Clone, Debug, PartialEq)]
pub struct SkyLevel {
    pub width: u32,
    pub height: u32,
    /// RGBA, row by row from the zenith.
    pub texels: Vec<[f16; 4]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sky {
    levels: Vec<SkyLevel>,
    irradiance: [Vec3; 9],
    sun_direction: Vec3,
    sun_color: Vec3,
}

impl Sky {
    /// A clear sky, given the direction towards the sun. Once that has set, the moon stands opposite and takes its
    /// place.
    pub fn procedural(sun_direction: Vec3) -> Result<Self> {
        let towards_sun = sun_direction
            .try_normalize()
            .ok_or_else(|| Error::argument("sunDirection", "must be finite and not zero"))?;
        let (panorama, sun_direction, sun_color) = atmosphere::clear_sky(towards_sun);
        Ok(Self::new(panorama, sun_direction, sun_color, Some(GROUND_ALBEDO)))
    }

    /// Reads a Radiance `.hdr` panorama of up to 16384 × 8192 pixels, and keeps at most 2048 × 1024. Its sun, if it has
    /// one, is taken out of the image. Its own lower half lights things from below.
    pub fn from_hdr(bytes: &[u8]) -> Result<Self> {
        let mut panorama = hdr::decode(bytes)?;
        let (sun_direction, sun_color) = sun::extract(&mut panorama);
        Ok(Self::new(panorama, sun_direction, sun_color, None))
    }

    /// The same light from every direction, below too, and no sun.
    pub fn uniform(rgb: Vec3) -> Result<Self> {
        if !rgb.to_array().iter().all(|value| (0.0..=f16::MAX.to_f32()).contains(value)) {
            return Err(Error::argument("color", "must be three numbers from 0 to 65504"));
        }
        let mut irradiance = [Vec3::ZERO; 9];
        irradiance[0] = rgb;
        let levels = vec![Panorama { width: 1, height: 1, texels: vec![rgb] }.to_level()];
        Ok(Self { levels, irradiance, sun_direction: Vec3::Y, sun_color: Vec3::ZERO })
    }

    fn new(panorama: Panorama, sun_direction: Vec3, sun_color: Vec3, ground_albedo: Option<Vec3>) -> Self {
        let chain: Vec<_> = std::iter::successors(Some(panorama), Panorama::blurred_half).collect();
        let mut lighting = chain[0].reduced(64);
        if let Some(albedo) = ground_albedo {
            let from_above = lighting.light_on_level_ground() + sun_color * sun_direction.y.max(0.0);
            let horizon = lighting.texels.len() / 2;
            lighting.texels[horizon..].fill(albedo * from_above);
        }
        let levels = chain.iter().map(Panorama::to_level).collect();
        Self { levels, irradiance: lighting.irradiance(), sun_direction, sun_color }
    }

    /// A full mip chain, without the sun. Each level after the first is blurred over about one of its own texels.
    pub fn levels(&self) -> &[SkyLevel] {
        &self.levels
    }

    /// The factors of 1, y, z, x, xy, yz, 3z² − 1, xz and x² − y² that give what a white diffuse surface with that
    /// normal shows, without the sun.
    pub fn irradiance(&self) -> &[Vec3; 9] {
        &self.irradiance
    }

    /// The unit vector towards the sun, or the moon at night.
    pub fn sun_direction(&self) -> Vec3 {
        self.sun_direction
    }

    /// What a white diffuse surface that faces the sun shows by its light alone.
    pub fn sun_color(&self) -> Vec3 {
        self.sun_color
    }
}
