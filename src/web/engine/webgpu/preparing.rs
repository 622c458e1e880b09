//! Compiling ahead.

use super::{Engine, HostTask, device::wrap, json, promise};
use crate::{
    Result,
    webgpu::render::{Destination, Output, Target},
};
use js_sys::{Object, Promise};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wgpu::TextureFormat;

#[derive(Deserialize)]
struct Layers {
    #[serde(default)]
    layers: Vec<Output>,
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = expectCanvas)]
    pub fn expect_canvas(&self, blue_first: bool) -> Result<()> {
        self.0.expect(Destination::Canvas(if blue_first {
            TextureFormat::Bgra8Unorm
        } else {
            TextureFormat::Rgba8Unorm
        }))
    }

    #[wasm_bindgen(js_name = expectLayers)]
    pub fn expect_layers(&self, options: &str) -> Result<()> {
        let Layers { layers } = json::read(options)?;
        layers.into_iter().try_for_each(|output| self.0.expect(Destination::Layer(output)))
    }

    #[wasm_bindgen(js_name = expectTarget)]
    pub fn expect_target(&self, color: Option<Object>, depth: Option<Object>) -> Result<()> {
        let gpu = self.0.gpu()?;
        let color = color.map(|texture| wrap(texture, &gpu, "color")).transpose()?;
        let depth = depth.map(|texture| wrap(texture, &gpu, "depth")).transpose()?;
        self.0.expect_target(Target { color: color.as_ref(), depth: depth.as_ref(), viewport: None })
    }

    #[wasm_bindgen(js_name = expectTerrain)]
    pub fn expect_terrain(&self, coming: bool) {
        // It fails only once disposed, which the terrain's own task reports.
        self.0.expect_terrain(coming).unwrap_or_default();
    }

    pub fn anticipate(&self, bake: bool) {
        // Whatever is wrong, the bake that follows reports it.
        self.0.anticipate(bake).unwrap_or_default();
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn prepare(&self, options: &str, task: HostTask) -> Result<Promise> {
        let (birnam, options) = (self.0.clone(), json::read(options)?);
        Ok(promise(async move { birnam.prepare(options, &task).await.map(|()| JsValue::UNDEFINED) }))
    }
}
