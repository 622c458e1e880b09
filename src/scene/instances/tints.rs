//! Tints. An instance holds its own in the GPU's steps of 1/128, and one that falls between steps is kept beside it.
//! A colour takes the tint's place in the instance, and both are then kept beside it.

use super::{Instance, Map, chunk::TINT_ONE};
use crate::Result;
use crate::scene::constants::COLORED;
use crate::scene::memory::out_of_memory;

pub fn tint_byte(multiplier: f32) -> u8 {
    (multiplier * f32::from(TINT_ONE) + 0.5) as u8
}

fn multipliers(bytes: [u8; 3]) -> [f32; 3] {
    bytes.map(|byte| f32::from(byte) / f32::from(TINT_ONE))
}

fn is_a_step(tint: [f32; 3]) -> bool {
    multipliers(tint.map(tint_byte)) == tint
}

/// Linear RGB and the mix. One with no mix is no colour.
pub type Color = [f32; 4];

impl Instance {
    /// The same with this tint, or with this colour in its place.
    pub(super) fn painted(self, tint: [f32; 3], [red, green, blue, mix]: Color) -> Self {
        if mix == 0.0 {
            return Self { tint: tint.map(tint_byte), flags: self.flags & !(COLORED as u8), ..self };
        }
        let sixes = [mix, blue.sqrt(), green.sqrt(), red.sqrt()].map(|value| (63.0 * value + 0.5) as u32);
        let [bytes @ .., _] = sixes.iter().fold(0, |bits, six| bits << 6 | six).to_le_bytes();
        Self { tint: bytes, flags: self.flags | COLORED as u8, ..self }
    }
}

/// By id, the tints that bytes cannot hold, and the colours. A scatter makes none.
#[derive(Default)]
pub struct ExactTints(Map<u32, ([f32; 3], Color)>);

impl ExactTints {
    /// Makes room to set these tints, and so many colours.
    pub fn reserve<'a>(&mut self, tints: impl Iterator<Item = &'a [f32; 3]>, colors: usize) -> Result<()> {
        self.0.try_reserve(tints.filter(|&&tint| !is_a_step(tint)).count() + colors).map_err(|_| out_of_memory())
    }

    pub fn set(&mut self, id: u32, tint: [f32; 3], color: Color) {
        if is_a_step(tint) && color[3] == 0.0 { self.remove(id) } else { _ = self.0.insert(id, (tint, color)) }
    }

    pub fn remove(&mut self, id: u32) {
        if !self.0.is_empty() {
            self.0.remove(&id);
        }
    }

    /// The tint and the colour that were set.
    pub fn get(&self, instance: &Instance) -> ([f32; 3], Color) {
        self.0.get(&instance.id).copied().unwrap_or((multipliers(instance.tint), Color::default()))
    }
}
