//! Assets cross to and from the worker and the cache as [`AssetData::to_bytes`].

use super::Engine;
use crate::{
    Result,
    asset::AssetData,
    bake,
    engine::Asset,
    web::{
        json,
        model::ModelHandle,
        task::{HostTask, promise},
    },
};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;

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

    #[wasm_bindgen(js_name = packAsset, unchecked_return_type = "Promise<Uint8Array<ArrayBuffer>>")]
    pub fn pack_asset(&self, asset: u32, with_mesh: bool, task: HostTask) -> Promise {
        let birnam = self.0.clone();
        promise(async move {
            let mut saved = birnam.save(Asset(asset), &task).await?;
            saved.model.take_if(|_| !with_mesh);
            Ok(Uint8Array::from(saved.to_bytes().as_slice()))
        })
    }

    #[wasm_bindgen(js_name = stashAsset, unchecked_return_type = "Promise<Uint8Array<ArrayBuffer>>")]
    pub fn stash_asset(&self, asset: u32, task: HostTask) -> Promise {
        let birnam = self.0.clone();
        promise(async move { Ok(Uint8Array::from(birnam.stash(Asset(asset), &task).await?.to_bytes().as_slice())) })
    }

    #[wasm_bindgen(js_name = loadAsset, unchecked_return_type = "Promise<number>")]
    pub fn load_asset(&self, packed: &[u8], task: HostTask) -> Result<Promise> {
        let (birnam, saved) = (self.0.clone(), AssetData::from_bytes(packed)?);
        Ok(promise(async move { Ok(birnam.load_asset(saved, &task).await?.0) }))
    }

    #[wasm_bindgen(js_name = bakeKey)]
    pub fn bake_key(&self, model: &ModelHandle, options: &str) -> Result<String> {
        Ok(bake::key(&model.0, &json::read(options)?, self.0.encoding()?))
    }

    #[wasm_bindgen(js_name = reuseBake, unchecked_return_type = "Promise<number>")]
    pub fn reuse_bake(&self, model: &ModelHandle, options: &str, packed: &[u8], task: HostTask) -> Result<Promise> {
        let (birnam, model) = (self.0.clone(), model.0.clone());
        let (options, earlier) = (json::read(options)?, AssetData::from_bytes(packed)?);
        Ok(promise(async move { Ok(birnam.reuse_bake(&model, &options, earlier, &task).await?.0) }))
    }
}
