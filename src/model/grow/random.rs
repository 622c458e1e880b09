//! Seeded random numbers (SplitMix64). A library's generator may change its sequence, and with it every tree.

use super::math::heading;
use crate::math::scramble;
use glam::Vec3;
use std::f32::consts::TAU;

/// Seeds with the same remainder by this share their textures, which the GPU then holds once.
const PALETTES: u32 = 4;

/// The state, and the state from which textures are painted.
pub struct Random(u64, u64);

impl Random {
    pub fn new(name: &str, seed: u32) -> Self {
        let state = |seed: u32| name.bytes().fold(seed.into(), |state, byte| Self(state, 0).bits() ^ u64::from(byte));
        Self(state(seed), !state(seed % PALETTES))
    }

    /// A sequence for painting a texture.
    pub fn palette(&self) -> Self {
        Self(self.1, self.1)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        scramble(self.0)
    }

    /// From 0 up to, but never, 1.
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as u32 as f32 / (1 << 24) as f32
    }

    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// Up to `reach` either side of zero.
    pub fn spread(&mut self, reach: f32) -> f32 {
        self.range(-reach, reach)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.unit() < probability
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    pub fn angle(&mut self) -> f32 {
        self.unit() * TAU
    }

    /// A unit vector, even over the sphere.
    pub fn direction(&mut self) -> Vec3 {
        let y = self.spread(1.0);
        heading(self.angle()) * (1.0 - y * y).sqrt() + Vec3::Y * y
    }

    /// A colour multiplier near white, that varies in value and from blue-green to yellow.
    pub fn tint(&mut self, value: f32, hue: f32) -> Vec3 {
        let warmth = self.spread(hue);
        Vec3::new(1.0 + warmth, 1.0 + warmth * 0.25, 1.0 - warmth * 0.5) * (1.0 + self.spread(value))
    }
}
