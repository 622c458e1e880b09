//! The jobs that the decoding worker runs. Each takes a progress callback last, and keeps nothing between calls.

use crate::model::{self, File, Loader, limits};
use crate::{Error, ErrorCode, Result};
use js_sys::{ArrayBuffer, Function, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A blob and its name: a path for a supplied file, or the URI that it answers.
    pub type Named;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Named) -> String;
    #[wasm_bindgen(method, getter)]
    fn blob(this: &Named) -> Blob;

    pub type Blob;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Blob) -> f64;

    type FileReaderSync;
    #[wasm_bindgen(constructor)]
    fn new() -> FileReaderSync;
    #[wasm_bindgen(method, catch, js_name = readAsArrayBuffer)]
    fn read(this: &FileReaderSync, blob: &Blob) -> std::result::Result<ArrayBuffer, JsValue>;
}

pub fn read_blob(blob: &Blob, subject: &str) -> Result<Vec<u8>> {
    limits::FILE_BYTES.check(blob.size() as u64)?;
    let buffer = FileReaderSync::new().read(blob).map_err(|_| {
        let message = format!("{subject} cannot be read. It may be a folder, or have moved. Choose it again.");
        Error::new(ErrorCode::FetchFailed, message)
    })?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

impl Named {
    fn read(&self) -> Result<Vec<u8>> {
        read_blob(&self.blob(), &format!("\"{}\"", self.name()))
    }
}

/// Returns the bytes of the model among `files`.
///
/// If `fetched` is absent and the model needs other files, returns their URIs instead. Call again with those.
#[wasm_bindgen(js_name = decodeModel)]
pub fn decode_model(files: Vec<Named>, fetched: Option<Vec<Named>>, progress: &Function) -> Result<JsValue> {
    let lazy = |file: Named| File::lazy(&file.name(), file.blob().size() as u64, move || file.read());
    let mut loader = Loader::open(files.into_iter().map(lazy).collect())?;
    if fetched.is_none() && !loader.missing().is_empty() {
        return Ok(loader.missing().to_vec().into());
    }
    for file in fetched.unwrap_or_default() {
        loader.supply(&file.name(), file.read()?)?;
    }
    let bytes = loader.finish(&mut |done| drop(progress.call1(&JsValue::NULL, &done.into())))?.to_bytes();
    Ok(Uint8Array::from(bytes.as_slice()).into())
}

/// Returns the bytes of a grown model.
#[wasm_bindgen(js_name = growModel)]
pub fn grow_model(species: &str, seed: u32) -> Result<Vec<u8>> {
    Ok(model::grow(species, seed)?.to_bytes())
}
