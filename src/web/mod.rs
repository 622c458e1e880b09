//! What the JavaScript package in `js/` calls. It converts values and decides nothing.

mod decode;
mod error;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn report_panics() {
    console_error_panic_hook::set_once();
}
