//! Stands in for `codecs.rs` in a build without the `codecs` feature.

use super::encoded::Opened;
use super::file::File;
use super::schema::Meshopt;
use crate::{Error, ErrorCode, Result};
use std::rc::Rc;

pub fn needs_codecs<T>(format: &str) -> Result<T> {
    Err(Error::new(ErrorCode::NeedsCodecs, format!("The model uses {format}. Build with the `codecs` feature.")))
}

pub fn meshopt(_: &[u8], _: &Meshopt) -> Result<Vec<u8>> {
    needs_codecs("meshopt compression")
}

pub fn unzip(_: &str, _: Rc<Vec<u8>>) -> Result<Vec<File>> {
    needs_codecs("a zip")
}

pub fn webp(_: &[u8]) -> Result<Opened<'_>> {
    needs_codecs("WebP images")
}

pub fn ktx2(_: &[u8]) -> Result<Opened<'_>> {
    needs_codecs("KTX2 images")
}
