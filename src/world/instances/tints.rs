//! Tints. An instance holds its own in the GPU's steps of 1/128, and one that falls between steps is kept beside it.

use super::Map;
use crate::Result;
use crate::world::memory::out_of_memory;

/// The byte that stands for a tint of 1.
const TINT_ONE: u8 = 128;
pub const NO_TINT: [u8; 3] = [TINT_ONE; 3];

pub fn tint_byte(multiplier: f32) -> u8 {
    (multiplier * f32::from(TINT_ONE) + 0.5) as u8
}

fn multipliers(bytes: [u8; 3]) -> [f32; 3] {
    bytes.map(|byte| f32::from(byte) / f32::from(TINT_ONE))
}

fn is_a_step(tint: [f32; 3]) -> bool {
    multipliers(tint.map(tint_byte)) == tint
}

/// By id, the tints that bytes cannot hold. A scatter makes none.
#[derive(Default)]
pub struct ExactTints(Map<u32, [f32; 3]>);

impl ExactTints {
    /// Makes room to set these.
    pub fn reserve<'a>(&mut self, tints: impl Iterator<Item = &'a [f32; 3]>) -> Result<()> {
        self.0.try_reserve(tints.filter(|&&tint| !is_a_step(tint)).count()).map_err(|_| out_of_memory())
    }

    pub fn set(&mut self, id: u32, tint: [f32; 3]) {
        if is_a_step(tint) { self.remove(id) } else { _ = self.0.insert(id, tint) }
    }

    pub fn remove(&mut self, id: u32) {
        if !self.0.is_empty() {
            self.0.remove(&id);
        }
    }

    /// What was set for an instance that holds these bytes.
    pub fn get(&self, id: u32, bytes: [u8; 3]) -> [f32; 3] {
        self.0.get(&id).copied().unwrap_or(multipliers(bytes))
    }
}
