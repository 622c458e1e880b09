//! What the JavaScript package in `js/` calls. It converts values and decides nothing.
//!
//! With the feature `render` or `webgl` it is the page's module. With neither, it is the worker's, and holds the slow CPU jobs.

#[cfg(any(feature = "render", feature = "webgl"))]
mod engine;
mod error;
#[cfg(feature = "render")]
mod host_rules;
mod json;
mod mesh_heights;
#[cfg(not(feature = "render"))]
mod open_asset;
#[cfg(not(any(feature = "render", feature = "webgl")))]
mod worker;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn report_panics() {
    console_error_panic_hook::set_once();
}
