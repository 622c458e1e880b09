//! Assets cross to and from the worker and the cache as [`AssetData::to_bytes`]. The cache's follow a hash of them.

use super::{Engine, HostTask, ModelHandle, json, promise};
use crate::{
    Result,
    asset::{AssetData, damaged},
    engine::Asset,
    webgpu::bake,
};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

#[wasm_bindgen]
impl ModelHandle {
    /// Another handle, which outlives this one.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = setCompression)]
    pub fn set_compression(&self, compress: Option<bool>) -> Result<()> {
        self.0.set_compression(compress)
    }

    #[wasm_bindgen(js_name = packForCache, unchecked_return_type = "Promise<Uint8Array<ArrayBuffer>>")]
    pub fn pack_for_cache(&self, asset: u32, switch_pixels: f32, task: HostTask) -> Promise {
        let birnam = self.0.clone();
        promise(async move {
            let mut data = birnam.read_back(Asset(asset), &task).await?;
            data.impostor.switch_pixels = switch_pixels;
            let bytes = data.to_bytes();
            let sealed = Uint8Array::new_with_length(bytes.len() as u32 + 8);
            sealed.subarray(0, 8).copy_from(&xxh3_64(&bytes).to_le_bytes());
            sealed.subarray(8, sealed.length()).copy_from(&bytes);
            Ok(sealed)
        })
    }

    #[wasm_bindgen(js_name = bakeKey)]
    pub fn bake_key(&self, model: &ModelHandle, options: &str) -> Result<String> {
        Ok(bake::key(&model.0, &json::read(options)?, self.0.encoding()?))
    }

    #[wasm_bindgen(js_name = reuseBake, unchecked_return_type = "Promise<number>")]
    pub fn reuse_bake(&self, model: &ModelHandle, options: &str, sealed: &[u8], task: HostTask) -> Result<Promise> {
        let (birnam, model) = (self.0.clone(), model.0.clone());
        let whole = sealed.split_first_chunk().filter(|(hash, bytes)| u64::from_le_bytes(**hash) == xxh3_64(bytes));
        let (_, packed) = whole.ok_or_else(|| damaged("its hash is wrong"))?;
        let (options, earlier) = (json::read(options)?, AssetData::from_bytes(packed)?);
        Ok(promise(async move { Ok(birnam.reuse_bake(&model, &options, earlier, &task).await?.0) }))
    }
}
