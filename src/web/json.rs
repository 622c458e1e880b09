//! Options and reports cross as JSON, so that a new field needs no glue.

use crate::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

/// Reads options. A failure names the field.
pub fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    from_fields(fields(json)?)
}

/// Reads options whose missing fields keep their `current` values.
pub fn merge<T: Serialize + DeserializeOwned>(current: &T, json: &str) -> Result<T> {
    let mut merged = fields(&write(current))?;
    merged.extend(fields(json)?);
    from_fields(merged)
}

pub fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("reports have only structs, lists and numbers")
}

fn fields(json: &str) -> Result<Map<String, Value>> {
    let object = serde_json::from_str(json).ok().and_then(|value| match value {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    object.ok_or_else(|| Error::argument("options", "must be an object"))
}

fn from_fields<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        // Serde names Rust's types, which mean nothing to the caller.
        let words = [("u32", "a whole number from 0 to 4294967295"), ("f32", "a number"), ("f64", "a number")];
        let cause = words.iter().fold(error.inner().to_string(), |text, (rust, plain)| text.replace(rust, plain));
        Error::argument(&error.path().to_string(), format_args!("is wrong: {cause}"))
    })
}
