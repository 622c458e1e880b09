use wasm_bindgen::prelude::*;

/// The functions that `shaders/exports/hosts.wgsl` lists and their callees, as WGSL without bindings.
#[wasm_bindgen(js_name = hostRules)]
pub fn host_rules() -> String {
    include_str!(concat!(env!("OUT_DIR"), "/hosts.wgsl")).into()
}
