//! Transforms as callers give them, and what makes them valid.

use std::ops::RangeInclusive;

use glam::{DVec3, Quat, Vec3};

use super::Instance;
use crate::scene::memory::reserved;
use crate::{Error, Result};

/// How far from the origin an instance may be along each axis.
pub const MAX_COORDINATE_M: f64 = 1e9;
/// The sizes that the GPU's half floats hold at full precision.
pub const SCALE_RANGE: RangeInclusive<f32> = 1.0 / 16384.0..=65504.0;

/// Flat arrays with an entry for each instance. One that is absent keeps the current values, or the defaults.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transforms<'a> {
    /// Where the model's own origin goes: xyz, in metres.
    pub positions: Option<&'a [f64]>,
    /// Quaternions xyzw, of any length but zero.
    pub rotations: Option<&'a [f32]>,
    /// xyz. A negative one mirrors, and a zero hides the instance.
    pub scales: Option<&'a [f32]>,
}

impl<'a> Transforms<'a> {
    /// Positions alone.
    pub fn at(positions: &'a [f64]) -> Self {
        Self { positions: Some(positions), ..Self::default() }
    }

    pub(crate) fn check(&self, count: usize) -> Result<()> {
        if let Some(positions) = self.positions {
            let rule = "finite and within 1,000,000 km of the origin";
            check_entries("positions", positions, count, rule, |p: &[f64; 3]| {
                p.iter().all(|x| x.abs() <= MAX_COORDINATE_M)
            })?;
        }
        if let Some(rotations) = self.rotations {
            let is_valid = |q: &[f32; 4]| q.iter().all(|x| x.is_finite()) && q.iter().any(|&x| x != 0.0);
            check_entries("rotations", rotations, count, "finite quaternions that are not all zeros", is_valid)?;
        }
        if let Some(scales) = self.scales {
            let is_valid = |s: &[f32; 3]| s.iter().all(|x| *x == 0.0 || SCALE_RANGE.contains(&x.abs()));
            check_entries("scales", scales, count, "zero, or from 1/16384 to 65504 in size", is_valid)?;
        }
        Ok(())
    }

    /// With the rotations and scales that [`Placements::expanded`] gave, in place of the short forms.
    pub(super) fn with(self, [rotations, scales]: &'a [Option<Vec<f32>>; 2]) -> Self {
        Self { rotations: rotations.as_deref().or(self.rotations), scales: scales.as_deref().or(self.scales), ..self }
    }

    /// An instance with the entries at `index` in place of its own.
    pub(super) fn apply(&self, index: usize, instance: Instance) -> Instance {
        Instance {
            position: self.positions.map_or(instance.position, |all| DVec3::from(all.as_chunks().0[index])),
            rotation: self.rotations.map_or(instance.rotation, |all| all.as_chunks().0[index]),
            scale: self.scales.map_or(instance.scale, |all| Vec3::from(all.as_chunks().0[index])),
            ..instance
        }
    }
}

/// Transforms in their full or their short forms. New instances need only positions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placements<'a> {
    /// Its scales may also be one number for each instance.
    pub transforms: Transforms<'a>,
    /// Turns about +Y in degrees, in place of the rotations.
    pub yaws: Option<&'a [f32]>,
    /// Linear RGB multipliers from 0 to 2: one for all the instances, or one for each.
    pub tints: Option<&'a [f32]>,
}

impl<'a> From<Transforms<'a>> for Placements<'a> {
    fn from(transforms: Transforms<'a>) -> Self {
        Self { transforms, ..Self::default() }
    }
}

impl Placements<'_> {
    /// The rotations and the scales of so many instances, where they were given in their short forms.
    pub(super) fn expanded(&self, count: usize) -> Result<[Option<Vec<f32>>; 2]> {
        let [mut rotations, mut scales] = [None, None];
        if let Some(yaws) = self.yaws {
            if self.transforms.rotations.is_some() {
                return Err(Error::argument("yaws", "cannot be given with `rotations`"));
            }
            check_entries("yaws", yaws, count, "finite", |[yaw]: &[f32; 1]| yaw.is_finite())?;
            let turns = yaws.iter().flat_map(|yaw| Quat::from_rotation_y(yaw.to_radians()).to_array());
            rotations.insert(reserved(4 * count)?).extend(turns);
        }
        if let Some(uniform) = self.transforms.scales.filter(|scales| scales.len() == count) {
            scales.insert(reserved(3 * count)?).extend(uniform.iter().flat_map(|&scale| [scale; 3]));
        }
        Ok([rotations, scales])
    }
}

pub(super) fn check_colors(colors: &[f32], count: usize) -> Result<()> {
    check_entries("colors", colors, count, "from 0 to 1", |color: &[f32; 4]| color.iter().all(is_share))
}

pub(super) fn is_share(value: &f32) -> bool {
    (0.0..=1.0).contains(value)
}

pub(super) fn check_tints(tints: &[f32], count: usize) -> Result<()> {
    check_entries("tints", tints, count, "from 0 to 2", |rgb: &[f32; 3]| rgb.iter().all(|x| (0.0..=2.0).contains(x)))
}

/// Checks that `values` holds `count` valid entries of `N` numbers.
pub(super) fn check_entries<T, const N: usize>(
    name: &str,
    values: &[T],
    count: usize,
    rule: &str,
    is_valid: impl Fn(&[T; N]) -> bool,
) -> Result<()> {
    let (expected, found) = (count as u64 * N as u64, values.len() as u64);
    if found != expected {
        return Err(Error::argument(name, format!("must hold {N} for each instance, {expected} numbers, not {found}")));
    }
    match values.as_chunks().0.iter().position(|entry| !is_valid(entry)) {
        Some(index) => Err(Error::argument(name, format!("must be {rule}, and the entry at index {index} is not"))),
        None => Ok(()),
    }
}
