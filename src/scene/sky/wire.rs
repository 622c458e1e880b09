//! A [`Sky`] as bytes, to carry it from the decoding worker to the page. It is no format for files.
//!
//! Its light comes first, then each level's size and texels, all as they lie in memory.

use super::{Sky, SkyLevel};
use crate::{Error, ErrorCode, Result};
use bytemuck::{bytes_of, cast_slice, pod_collect_to_vec, pod_read_unaligned};

impl Sky {
    /// The bytes that [`from_bytes`](Self::from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [bytes_of(&self.irradiance), bytes_of(&self.sun_direction), bytes_of(&self.sun_color)].concat();
        for SkyLevel { width, height, texels } in &self.levels {
            bytes.extend([bytes_of(width), bytes_of(height), cast_slice(texels)].concat());
        }
        bytes
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        read(&mut bytes).ok_or_else(|| Error::new(ErrorCode::InvalidFile, "The bytes are not a sky. Load it again."))
    }
}

fn take<T: bytemuck::Pod>(rest: &mut &[u8]) -> Option<T> {
    rest.split_off(..size_of::<T>()).map(pod_read_unaligned)
}

fn read(rest: &mut &[u8]) -> Option<Sky> {
    let (irradiance, sun_direction, sun_color) = (take(rest)?, take(rest)?, take(rest)?);
    let mut levels = Vec::new();
    while !rest.is_empty() {
        let [width, height]: [u32; 2] = take(rest)?;
        let length = (width as usize).checked_mul(height as usize)?.checked_mul(size_of::<[half::f16; 4]>())?;
        levels.push(SkyLevel { width, height, texels: pod_collect_to_vec(rest.split_off(..length)?) });
    }
    (!levels.is_empty()).then_some(Sky { levels, irradiance, sun_direction, sun_color })
}

#[test]
fn a_sky_survives_the_trip_and_a_truncated_one_is_refused() {
    let sky = Sky::procedural(glam::Vec3::ONE).unwrap();
    let bytes = sky.to_bytes();
    assert_eq!(Sky::from_bytes(&bytes), Ok(sky));
    assert!(Sky::from_bytes(&bytes[..bytes.len() - 1]).is_err());
}
