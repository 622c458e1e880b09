//! Seeded hashes and smooth noise. The web build is optimised for size, so what runs for each cell is inlined by force.

pub(super) use crate::math::{scramble, smoothstep};
use glam::{DVec2, FloatExt, IVec2, Vec2};

use super::{FIRST_AMPLITUDE, OCTAVE_SEED_BITS, OCTAVE_SHIFT};

/// Up to this many units from the origin, noise in single precision is within 1/10,000 of the exact value.
const SINGLE_PRECISION_RANGE: f64 = 256.0;

/// An independent seed for one purpose.
pub(super) fn derive_seed(seed: u64, purpose: u64) -> u64 {
    scramble(scramble(seed ^ 0x9e37_79b9_7f4a_7c15).wrapping_add(purpose))
}

#[inline(always)]
pub(super) fn hash_cell(seed: u64, x: i32, z: i32) -> u64 {
    scramble(seed ^ (u64::from(x as u32) << 32 | u64::from(z as u32)))
}

/// The four quarters of a hash, as numbers strictly between 0 and 1.
#[inline(always)]
pub(super) fn fractions(hash: u64) -> [f32; 4] {
    let quarter = |shift: u32| (f32::from((hash >> shift) as u16) + 0.5) / 65536.0;
    [quarter(0), quarter(16), quarter(32), quarter(48)]
}

/// Gradient noise with features one unit across, within about ±1.
fn gradient(seed: u64, IVec2 { x, y: z }: IVec2, within: Vec2) -> f32 {
    let (next_x, next_z) = (x.wrapping_add(1), z.wrapping_add(1));
    let fade = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    let near = ramp(seed, x, z, within).lerp(ramp(seed, next_x, z, within - Vec2::X), fade.x);
    let far = ramp(seed, x, next_z, within - Vec2::Y).lerp(ramp(seed, next_x, next_z, within - Vec2::ONE), fade.x);
    near.lerp(far, fade.y)
}

/// The height, at an offset from a lattice point, of a random plane through that point.
#[inline(always)]
fn ramp(seed: u64, x: i32, z: i32, offset: Vec2) -> f32 {
    let hash = hash_cell(seed, x, z);
    (f32::from(hash as i16) * offset.x + f32::from((hash >> 16) as i16) * offset.y) * (1.0 / 16384.0)
}

/// Octaves of [`gradient`] noise, each turned against the last to hide the lattice. Its deviation is about 0.4.
pub(super) fn fractal(seed: u64, mut point: Vec2, octaves: u32) -> f32 {
    let (mut sum, mut amplitude) = (0.0, FIRST_AMPLITUDE);
    for octave in 0..octaves {
        point = Vec2::new(0.8, 0.6).rotate(point) + OCTAVE_SHIFT;
        let cell = point.floor();
        sum += amplitude * gradient(seed.rotate_left(OCTAVE_SEED_BITS * octave), cell.as_ivec2(), point - cell);
        point *= 2.0;
        amplitude *= 0.5;
    }
    sum
}

/// [`fractal`] at a frequency in tenths, and as exact far from the origin as near it. Near it, the arithmetic stays in
/// single precision, because saved seeds depend on its rounding.
pub(super) fn fractal_anywhere(seed: u64, point: DVec2, tenths: i32, octaves: u32) -> f32 {
    if point.abs().max_element() < SINGLE_PRECISION_RANGE {
        return fractal(seed, point.as_vec2() * (tenths as f32 / 10.0), octaves);
    }
    let (mut point, mut sum, mut amplitude) = (point * f64::from(tenths) / 10.0, 0.0, FIRST_AMPLITUDE);
    for octave in 0..octaves {
        point = DVec2::new(0.8, 0.6).rotate(point) + f64::from(OCTAVE_SHIFT);
        let (seed, cell) = (seed.rotate_left(OCTAVE_SEED_BITS * octave), point.floor());
        sum += amplitude * gradient(seed, cell.as_i64vec2().as_ivec2(), (point - cell).as_vec2());
        point *= 2.0;
        amplitude *= 0.5;
    }
    sum
}
