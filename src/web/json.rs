//! Options and reports cross as JSON, so that a new field needs no glue.

use crate::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};

/// Reads options from what `JSON.stringify` wrote. A failure names the field.
pub fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_slice(json.as_bytes()).map_err(|error| explain(json, &error))
}

pub fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("reports have only structs, lists and numbers")
}

/// The field at fault is the last whose name was read. Tracking the path instead costs 20 KB of download.
fn explain(json: &str, error: &serde_json::Error) -> Error {
    let read = &json[..json.floor_char_boundary(error.column() + 1)];
    let field = read.rsplit_once("\":").and_then(|(before, _)| before.rsplit('"').next()).unwrap_or("options");
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    // Serde names Rust's types, which mean nothing to the caller.
    let words = [("u32", "a whole number from 0 to 4294967295"), ("f32", "a number"), ("f64", "a number")];
    let cause = words.iter().fold(cause.to_string(), |text, (rust, plain)| text.replace(rust, plain));
    Error::argument(field, format_args!("is wrong: {cause}"))
}
