//! Options and reports cross as JSON, so that a new field needs no glue. Deriving `Tsify` gives them TypeScript types.

use crate::{
    Error, Result,
    json::{Failure, parse},
};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;

/// Tsify refers to a field's type by its Rust name.
#[wasm_bindgen(typescript_custom_section)]
const VECTORS: &str = "export type Vec3 = [number, number, number];";

/// Reads options from what `JSON.stringify` wrote. A failure names the field.
pub fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    parse(json.as_bytes()).map_err(explain)
}

pub fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("reports have only structs, lists and numbers")
}

fn explain(Failure { path, cause }: Failure) -> Error {
    let path = path.trim_start_matches('.');
    let field = path.rsplit('.').next().and_then(|last| last.split('[').next()).filter(|name| !name.is_empty());
    // Serde names Rust's types, which mean nothing to the caller.
    let words = [("u32", "a whole number from 0 to 4294967295"), ("f32", "a number"), ("f64", "a number")];
    let cause = words.iter().fold(cause, |text, (rust, plain)| text.replace(rust, plain));
    let place = if field.unwrap_or_default() == path { String::new() } else { format!(", at `{path}`") };
    Error::argument(field.unwrap_or("options"), format_args!("is wrong{place}: {cause}"))
}
