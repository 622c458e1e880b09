//! [`Birnam`] for JavaScript. Assets and views cross as their numbers.

#[cfg(feature = "render")]
mod covers;
mod editing;
#[cfg(feature = "render")]
mod feed;
mod fields;
mod measuring;
mod preparing;
mod saving;
mod views;
mod weather;

use super::{
    device::Device,
    json,
    model::ModelHandle,
    task::{HostTask, promise},
};
use crate::{
    Error, Result,
    engine::{Asset, Birnam},
};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

fn array<T: Copy, const N: usize>(name: &str, values: &[T]) -> Result<[T; N]> {
    values.try_into().map_err(|_| Error::argument(name, format_args!("must hold {N} numbers")))
}

#[wasm_bindgen]
pub struct Engine(Birnam);

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new(device: Device, max_gpu_bytes: Option<f64>) -> Result<Self> {
        Birnam::new(&device.0, max_gpu_bytes.map(|bytes| bytes as u64)).map(Self)
    }

    pub fn dispose(&self) {
        self.0.dispose();
    }

    #[wasm_bindgen(js_name = loseDevice)]
    pub fn lose_device(&self) {
        self.0.lose_device();
    }

    #[wasm_bindgen(js_name = setDevice, unchecked_return_type = "Promise<void>")]
    pub fn set_device(&self, device: Device, task: HostTask) -> Promise {
        let birnam = self.0.clone();
        promise(async move { birnam.set_device(&device.0, &task).await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn settings(&self) -> Result<String> {
        Ok(json::write(&self.0.settings()?))
    }

    pub fn configure(&self, settings: &str) -> Result<()> {
        self.0.configure(json::read(settings)?)
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<number>")]
    pub fn bake(&self, model: &ModelHandle, options: &str, task: HostTask) -> Result<Promise> {
        let (birnam, model, options) = (self.0.clone(), model.0.clone(), json::read(options)?);
        Ok(promise(async move { Ok(birnam.bake(&model, &options, &task).await?.0) }))
    }

    #[wasm_bindgen(js_name = assetInfo)]
    pub fn asset_info(&self, asset: u32) -> Result<String> {
        Ok(json::write(&self.0.asset_info(Asset(asset))?))
    }

    #[wasm_bindgen(js_name = setSwitchPixels)]
    pub fn set_switch_pixels(&self, asset: u32, pixels: f32) -> Result<()> {
        self.0.set_switch_pixels(Asset(asset), pixels)
    }

    #[wasm_bindgen(js_name = disposeAsset)]
    pub fn dispose_asset(&self, asset: u32) -> Result<()> {
        self.0.dispose_asset(Asset(asset))
    }
}
