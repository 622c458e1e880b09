//! The heights of a mesh. Scatters have the worker call it; the page calls it only if a user reads the raster.

use crate::{Result, scene::MeshHeights};
use wasm_bindgen::prelude::*;

/// Returns the values, the number of columns and the area.
#[cfg_attr(not(any(feature = "render", feature = "webgl")), wasm_bindgen(js_name = meshHeights))]
pub fn mesh_heights(positions: &[f64], indices: &[u32], spacing_m: Option<f64>) -> Result<Vec<JsValue>> {
    let MeshHeights { values, columns, area } = MeshHeights::new(positions, indices, spacing_m)?;
    Ok(vec![values.into(), columns.into(), area.to_vec().into()])
}
