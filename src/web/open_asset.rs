//! The worker's job that opens a saved asset.
//!
//! The WebGL module has it too, and a worker runs that module for it. The decoder's would double a WebGL page's download.

use crate::{Error, ErrorCode, Result, asset::AssetData, model::limits};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

pub fn read_blob(blob: &Blob, subject: &str) -> Result<Vec<u8>> {
    limits::FILE_BYTES.check(blob.size() as u64)?;
    let buffer = FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(blob)).map_err(|_| {
        let message = format!("{subject} cannot be read. It may be a folder, or have moved. Choose it again.");
        Error::new(ErrorCode::FetchFailed, message)
    })?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

/// Returns the bytes for [`AssetData::from_bytes`].
#[wasm_bindgen(js_name = openAsset)]
pub fn open_asset(file: &Blob) -> Result<Vec<u8>> {
    Ok(AssetData::from_glb(&read_blob(file, "The asset")?)?.to_bytes())
}
