//! What the JavaScript package in `js/` calls. It converts values and decides nothing.
//!
//! With the feature `render` or `webgl` it is the page's module. With neither, it is the worker's, and holds the slow CPU jobs.

#[cfg(not(any(feature = "render", feature = "webgl")))]
pub mod arrays;
#[cfg(not(any(feature = "render", feature = "webgl")))]
mod asset_files;
#[cfg(not(any(feature = "render", feature = "webgl")))]
mod decode;
#[cfg(feature = "render")]
pub mod device;
#[cfg(any(feature = "render", feature = "webgl"))]
pub mod engine;
mod error;
pub mod json;
#[cfg(feature = "render")]
pub mod model;
#[cfg(not(any(feature = "render", feature = "webgl")))]
mod surroundings;
#[cfg(any(feature = "render", feature = "webgl"))]
pub mod task;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn report_panics() {
    console_error_panic_hook::set_once();
}
