//! The worker's jobs that write assets to files. The page's side of each is [`AssetData::to_bytes`].

use super::read_blob;
use crate::{Result, asset::AssetData};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

#[wasm_bindgen(js_name = writeAsset)]
pub fn write_asset(packed: &Blob) -> Result<Vec<u8>> {
    AssetData::from_bytes(&read_blob(packed, "The asset")?)?.to_glb()
}

/// Returns each file's name and bytes.
#[wasm_bindgen(js_name = exportAtlas)]
pub fn export_atlas(packed: &Blob, name: &str, columns: Option<u32>) -> Result<js_sys::Array> {
    let files = AssetData::from_bytes(&read_blob(packed, "The asset")?)?.to_pngs_in_columns(name, columns)?;
    let pair =
        |(name, bytes): &(String, Vec<u8>)| js_sys::Array::of2(&name.into(), &js_sys::Uint8Array::from(&bytes[..]));
    Ok(files.iter().map(pair).collect())
}
