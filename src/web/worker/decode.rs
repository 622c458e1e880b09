//! The jobs that the decoding worker runs. Each takes a progress callback last, and keeps nothing between calls.

use super::{arrays::PackedOptions, json, read_blob};
use crate::Result;
use crate::model::{self, File, Loader, Model, SplitBy};
use js_sys::{Function, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

#[wasm_bindgen]
extern "C" {
    /// A blob and its name: a path for a supplied file, or the URI that it answers.
    pub type Named;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Named) -> String;
    #[wasm_bindgen(method, getter)]
    fn blob(this: &Named) -> Blob;
}

impl Named {
    fn read(&self) -> Result<Vec<u8>> {
        read_blob(&self.blob(), &format!("\"{}\"", self.name()))
    }
}

#[derive(serde::Deserialize)]
struct Split {
    #[serde(default)]
    by: SplitBy,
}

/// Returns the bytes of the model among `files`, or with the JSON options `split` those of its things.
///
/// If `fetched` is absent and the model needs other files, returns their URIs instead. Call again with those.
#[wasm_bindgen(js_name = decodeModel)]
pub fn decode_model(
    files: Vec<Named>,
    fetched: Option<Vec<Named>>,
    options: Option<PackedOptions>,
    split: Option<String>,
    progress: &Function,
) -> Result<JsValue> {
    let split = split.as_deref().map(json::read::<Split>).transpose()?;
    let lazy = |file: Named| File::lazy(&file.name(), file.blob().size() as u64, move || file.read());
    let options = options.as_ref().map(PackedOptions::read).transpose()?.unwrap_or_default();
    let mut loader = Loader::open_with(files.into_iter().map(lazy).collect(), options)?;
    if fetched.is_none() && !loader.missing().is_empty() {
        return Ok(loader.missing().to_vec().into());
    }
    for file in fetched.unwrap_or_default() {
        loader.supply(&file.name(), file.read()?)?;
    }
    let progress = &mut |done: f32| drop(progress.call1(&JsValue::NULL, &done.into()));
    let bytes = match split {
        None => loader.finish(progress)?.to_bytes(),
        Some(Split { by }) => Model::list_to_bytes(&loader.split(by, progress)?),
    };
    Ok(Uint8Array::from(bytes.as_slice()).into())
}

/// Returns the bytes of a grown model.
#[wasm_bindgen(js_name = growModel)]
pub fn grow_model(species: &str, options: &str) -> Result<Vec<u8>> {
    Ok(model::grow_with(species, &json::read(options)?)?.to_bytes())
}
