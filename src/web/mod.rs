//! What the JavaScript package in `js/` calls. It converts values and decides nothing.
//!
//! With the feature `render` it is the page's module. Without, it is the worker's, and holds the slow CPU jobs.

#[cfg(not(feature = "render"))]
pub mod arrays;
#[cfg(not(feature = "render"))]
mod asset_files;
#[cfg(not(feature = "render"))]
mod decode;
#[cfg(feature = "render")]
pub mod device;
#[cfg(feature = "render")]
pub mod engine;
mod error;
pub mod json;
#[cfg(feature = "render")]
pub mod model;
#[cfg(not(feature = "render"))]
mod surroundings;
#[cfg(feature = "render")]
pub mod task;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn report_panics() {
    console_error_panic_hook::set_once();
}
