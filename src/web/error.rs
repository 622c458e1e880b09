//! Errors cross into JavaScript as the package's own class, so that no call needs wrapping.

use crate::Error;
use js_sys::{Array, Function, Reflect};
use std::cell::OnceCell;
use wasm_bindgen::prelude::*;

thread_local! {
    static CLASS: OnceCell<Function> = const { OnceCell::new() };
}

/// Names a class whose constructor takes a code and a message. Without one, as in the decoding worker, an error is a
/// plain `Error` with a `code`.
#[wasm_bindgen(js_name = setErrorClass)]
pub fn set_error_class(class: Function) {
    CLASS.with(|cell| cell.set(class).unwrap_or_default());
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let code = JsValue::from(super::json::write(&error.code).trim_matches('"'));
        let made = match CLASS.with(|cell| cell.get().cloned()) {
            Some(class) => Reflect::construct(&class, &Array::of2(&code, &error.message.into())),
            None => {
                let plain = JsValue::from(js_sys::Error::new(&error.message));
                Reflect::set(&plain, &"code".into(), &code).map(|_| plain)
            }
        };
        made.unwrap_or_else(|thrown| thrown)
    }
}
