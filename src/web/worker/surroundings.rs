//! The worker's jobs that make the ground and the sky.

use crate::{
    Result,
    scene::{Sky, Terrain},
};
use wasm_bindgen::prelude::*;

/// The heights of eroded hills.
#[wasm_bindgen(js_name = growHills)]
pub fn grow_hills(seed: u32, size_m: f32, height_m: f32) -> Result<Vec<f32>> {
    Ok(Terrain::from_seed(seed, size_m, height_m)?.heights().to_vec())
}

/// The bytes of the sky in a Radiance file.
#[wasm_bindgen(js_name = decodeSky)]
pub fn decode_sky(hdr: &[u8]) -> Result<Vec<u8>> {
    Ok(Sky::from_hdr(hdr)?.to_bytes())
}
