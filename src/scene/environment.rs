//! Light and weather.

use super::{Sky, sun_direction};
use crate::{Error, Result, error::within};
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use tsify::Tsify;

/// Every wave of the wind repeats after this many seconds, so the clock can wrap and keep its precision.
const WIND_PERIOD: f64 = 20.0 * std::f64::consts::PI;

/// Where the light comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum SkyKind {
    /// One sun and even ambient light, with nothing behind the scene.
    #[default]
    None,
    /// A clear sky at `hour`.
    Clear,
    /// The loaded `.hdr`.
    Panorama,
}

/// Colours are linear, in units of what a white diffuse surface shows under them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[tsify(missing_as_null)]
pub struct Environment {
    pub sky: SkyKind,
    /// Whether a sky is drawn as well as giving light.
    pub show_sky: bool,
    /// Solar time, from 0 to 24, for a clear sky.
    pub hour: f32,
    /// Towards the sun, in place of the sky's own.
    pub sun_direction: Option<Vec3>,
    pub sun_color: Option<Vec3>,
    /// The ambient light when there is no sky.
    pub ambient: Vec3,
    pub shadows: bool,
    /// Extinction per kilometre, at height zero. 0.1 is a clear day and 2 is mist.
    pub haze: f32,
    /// The climb, in metres, over which haze thins to about a third.
    pub haze_height: f32,
    /// From 0 to 2, where 1 is a fresh breeze.
    pub wind: f32,
    /// Where it blows to, in degrees from +x towards +z.
    pub wind_direction: f32,
    pub exposure: f32,
    /// Rolls highlights off rather than clipping them. Colours under 0.6 stay as they are.
    pub tone_mapping: bool,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            sky: SkyKind::None,
            show_sky: true,
            hour: 15.0,
            sun_direction: None,
            sun_color: None,
            ambient: Vec3::new(0.42, 0.45, 0.5),
            shadows: false,
            haze: 0.0,
            haze_height: 800.0,
            wind: 0.0,
            wind_direction: 30.0,
            exposure: 1.0,
            tone_mapping: true,
        }
    }
}

/// The lighting that is computed from an [`Environment`].
#[derive(Clone, Debug)]
pub struct Lighting {
    pub sky: Rc<Sky>,
    pub sun_direction: Vec3,
    pub sun_color: Vec3,
}

impl Environment {
    pub fn check(&self) -> Result<()> {
        let color =
            |name, rgb: Vec3| rgb.to_array().iter().try_for_each(|&it| within(name, it, 0.0..=1000.0).map(drop));
        within("hour", self.hour, 0.0..=24.0)?;
        color("sunColor", self.sun_color.unwrap_or_default())?;
        color("ambient", self.ambient)?;
        within("haze", self.haze, 0.0..=1000.0)?;
        within("hazeHeight", self.haze_height, 1.0..=1e6)?;
        within("wind", self.wind, 0.0..=2.0)?;
        within("windDirection", self.wind_direction, -360.0..=360.0)?;
        within("exposure", self.exposure, 0.0..=1000.0)?;
        match self.sun_direction.map(Vec3::try_normalize) {
            Some(None) => Err(Error::argument("sunDirection", "must be finite and not zero")),
            _ => Ok(()),
        }
    }

    /// Checks every field, and works out the light. `panorama` is the loaded `.hdr`, if there is one.
    pub fn lighting(&self, panorama: Option<&Rc<Sky>>) -> Result<Lighting> {
        self.check()?;
        let chosen = self.sun_direction.map(Vec3::normalize);
        let sky = match (self.sky, panorama) {
            (SkyKind::None, _) => Rc::new(Sky::uniform(self.ambient)?),
            (SkyKind::Clear, _) => Rc::new(Sky::procedural(chosen.unwrap_or(sun_direction(self.hour)))?),
            (SkyKind::Panorama, Some(sky)) => sky.clone(),
            (SkyKind::Panorama, None) => {
                return Err(Error::argument("sky", "can be a panorama only once one is loaded"));
            }
        };
        let (direction, color) = match self.sky {
            SkyKind::None => (chosen.unwrap_or(Vec3::new(0.45, 0.7, 0.55).normalize()), Vec3::new(1.7, 1.62, 1.5)),
            SkyKind::Clear => (sky.sun_direction(), sky.sun_color()),
            SkyKind::Panorama => (chosen.unwrap_or(sky.sun_direction()), sky.sun_color()),
        };
        Ok(Lighting { sky, sun_direction: direction, sun_color: self.sun_color.unwrap_or(color) })
    }

    /// The wind along x and z, and the clock that it runs on.
    pub fn wind_at(&self, seconds: f64) -> Vec3 {
        (Vec2::from_angle(self.wind_direction.to_radians()) * self.wind).extend(seconds.rem_euclid(WIND_PERIOD) as f32)
    }

    /// Whether the two give the same [`Lighting`].
    pub fn lights_like(&self, other: &Self) -> bool {
        let light = |e: &Self| (e.sky, e.hour, e.sun_direction, e.sun_color, e.ambient);
        light(self) == light(other) && self.check().is_ok()
    }
}
