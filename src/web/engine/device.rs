//! The engine on a WebGPU device.

use super::{Engine, HostTask, json, promise};
use crate::{
    Result,
    engine::Birnam,
    web::{device::Device, model::ModelHandle},
};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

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
