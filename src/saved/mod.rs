//! An asset on the CPU, and the files that hold one. `docs/file-format.md` describes them.
//!
//! Reading is in every build. Writing needs the `codecs` feature, which a browser fetches on first use.

#[cfg(feature = "codecs")]
mod cards;
mod checksum;
#[cfg(feature = "codecs")]
mod export;
mod extension;
mod layout;
#[cfg(feature = "codecs")]
mod materials;
mod read;
mod texels;
mod wire;
#[cfg(feature = "codecs")]
mod write;

#[cfg(feature = "codecs")]
pub use export::encode_png;
pub use extension::{EXTENSION, VERSION};
pub use layout::{Encoding, PAGE_SIZE, Plane, SheetLayout};
pub use texels::{PlaneReader, Texels};

use crate::{Error, ErrorCode, model::Model};
use std::{fmt::Display, rc::Rc};

#[derive(Clone, Debug, PartialEq)]
pub struct SavedAsset {
    /// An `atlas::Impostor`, which that layer checks. Builds without a renderer only carry it.
    pub impostor: serde_json::Value,
    pub texels: Rc<Texels>,
    /// Without it, the asset is an impostor at every distance.
    pub model: Option<Rc<Model>>,
    /// The `bake::key` of what made it, by which a build tells that it is up to date.
    pub bake_key: Option<String>,
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    // The cause may quote the file.
    let cause: String = cause.to_string().chars().filter(|it| !it.is_control()).take(300).collect();
    Error::new(ErrorCode::InvalidFile, format!("The saved asset is damaged: {cause}. Download or bake it again."))
}

/// Appends to one of a file's lists, and returns the index by which the file refers to the item.
#[cfg(feature = "codecs")]
fn push(list: &mut Vec<serde_json::Value>, item: serde_json::Value) -> usize {
    list.push(item);
    list.len() - 1
}
