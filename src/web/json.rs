//! Options and reports cross as JSON, so that a new field needs no glue. Deriving `Tsify` gives them TypeScript types.

use crate::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use serde_path_to_error::Segment;
use wasm_bindgen::prelude::*;

/// Tsify refers to a field's type by its Rust name.
#[wasm_bindgen(typescript_custom_section)]
const VECTORS: &str = "export type Vec3 = [number, number, number];";

/// Reads options from what `JSON.stringify` wrote. A failure names the field.
pub fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    // By way of a `Value`, each type takes much less code than it would with the parser inlined.
    let value: serde_json::Value = serde_json::from_str(json).map_err(|error| Error::argument("options", error))?;
    serde_path_to_error::deserialize(value).map_err(explain)
}

pub fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("reports have only structs, lists and numbers")
}

fn explain(error: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let field = error.path().iter().rev().find_map(|segment| match segment {
        Segment::Map { key } | Segment::Enum { variant: key } => Some(key.as_str()),
        _ => None,
    });
    // Serde names Rust's types, which mean nothing to the caller.
    let words = [("u32", "a whole number from 0 to 4294967295"), ("f32", "a number"), ("f64", "a number")];
    let cause = words.iter().fold(error.inner().to_string(), |text, (rust, plain)| text.replace(rust, plain));
    let place = if error.path().iter().len() > 1 { format!(", at `{}`", error.path()) } else { String::new() };
    Error::argument(field.unwrap_or("options"), format_args!("is wrong{place}: {cause}"))
}
