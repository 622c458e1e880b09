//! The files that hold an asset. `docs/reference/file-format.md` describes them.
//!
//! Reading is in every build. Writing needs the `codecs` feature, which a browser fetches on first use.

mod blocks;
#[cfg(feature = "codecs")]
mod cards;
mod checksum;
#[cfg(feature = "codecs")]
mod export;
mod extension;
#[cfg(feature = "codecs")]
mod materials;
mod mesh;
mod read;
#[cfg(feature = "codecs")]
mod simplify;
#[cfg(feature = "codecs")]
mod write;

#[cfg(feature = "codecs")]
pub use export::encode_png;
pub use extension::{EXTENSION, VERSION};
pub use read::{Opened, SavedFile};

/// By way of text, which keeps each number as short as its 32 bits allow.
#[cfg(feature = "codecs")]
fn as_json(value: &impl serde::Serialize) -> serde_json::Value {
    let json = serde_json::to_vec(value).and_then(|text| serde_json::from_slice(&text));
    json.expect("an asset has only structs, lists and numbers")
}

/// Appends to one of a file's lists, and returns the index by which the file refers to the item.
#[cfg(feature = "codecs")]
fn push(list: &mut Vec<serde_json::Value>, item: serde_json::Value) -> usize {
    list.push(item);
    list.len() - 1
}
