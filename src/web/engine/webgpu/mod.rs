//! The engine on a WebGPU device.

mod device;
mod measuring;
mod model;
mod preparing;
mod saving;
mod views;

use super::{Engine, HostTask, array, feed::FeedHandle, json, promise};
use crate::{
    Result,
    engine::{Birnam, WebGpu},
    scene::Sky,
};
use device::Device;
use js_sys::Promise;
use model::ModelHandle;
use wasm_bindgen::prelude::*;

pub type Backend = WebGpu;

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new(device: Device, max_gpu_bytes: Option<f64>) -> Result<Self> {
        Birnam::new(&device.0, max_gpu_bytes.map(|bytes| bytes as u64)).map(Self)
    }

    #[wasm_bindgen(js_name = makeLeftHanded)]
    pub fn make_left_handed(&self) -> Result<()> {
        self.0.make_left_handed()
    }

    #[wasm_bindgen(js_name = setPanorama)]
    pub fn set_panorama(&self, sky: &[u8]) -> Result<()> {
        self.0.set_panorama(Sky::from_bytes(sky)?)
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

    #[wasm_bindgen(unchecked_return_type = "Promise<number>")]
    pub fn bake(&self, model: &ModelHandle, options: &str, task: HostTask) -> Result<Promise> {
        let (birnam, model, options) = (self.0.clone(), model.0.clone(), json::read(options)?);
        Ok(promise(async move { Ok(birnam.bake(&model, &options, &task).await?.0) }))
    }
}
