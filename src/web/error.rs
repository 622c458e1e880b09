//! Errors cross into JavaScript as an `Error` with a `code`, which the package rethrows as a `BirnamError`.

use crate::Error;
use wasm_bindgen::JsValue;

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let thrown = js_sys::Error::new(&error.message);
        let code = serde_json::json!(error.code);
        // Setting a property of a fresh object cannot fail.
        let _ = js_sys::Reflect::set(&thrown, &"code".into(), &code.as_str().into());
        thrown.into()
    }
}
