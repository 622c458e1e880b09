//! What the JavaScript package in `js/` calls. It converts values and decides nothing.

#[cfg(feature = "render")]
pub mod arrays;
mod decode;
#[cfg(feature = "render")]
pub mod device;
#[cfg(feature = "render")]
pub mod engine;
mod error;
#[cfg(feature = "render")]
mod json;
#[cfg(feature = "render")]
pub mod model;
#[cfg(feature = "render")]
pub mod task;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn report_panics() {
    console_error_panic_hook::set_once();
}
