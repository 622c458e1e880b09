//! [`crate::engine::Engine`] for JavaScript. Assets and views cross as their numbers.

mod covers;
mod editing;
mod environment;
mod feed;
mod fields;
mod residency;
mod task;

/// A module has one back end, so that a page downloads only the one that it uses.
#[cfg_attr(feature = "render", path = "webgpu/mod.rs")]
#[cfg_attr(not(feature = "render"), path = "webgl.rs")]
mod backend;

use super::json;
use crate::{Error, Result, engine::Asset};
use backend::Backend;
use task::{HostTask, promise, value_or_promise};
use wasm_bindgen::prelude::*;

fn array<T: Copy, const N: usize>(name: &str, values: &[T]) -> Result<[T; N]> {
    values.try_into().map_err(|_| Error::argument(name, format_args!("must hold {N} numbers")))
}

#[wasm_bindgen]
pub struct Engine(crate::engine::Engine<Backend>);

#[wasm_bindgen]
impl Engine {
    pub fn dispose(&self) {
        self.0.dispose();
    }

    /// The least and the greatest corner of a box around every instance. Without any, it is empty.
    pub fn bounds(&self) -> Result<Vec<f64>> {
        let corners = self.0.instances(|instances| instances.bounds().map(|bounds| [bounds.min, bounds.max]))?;
        Ok(corners.map_or(Vec::new(), |corners| corners.map(<[f64; 3]>::from).concat()))
    }

    pub fn settings(&self) -> Result<String> {
        Ok(json::write(&self.0.settings()?))
    }

    pub fn configure(&self, settings: &str) -> Result<()> {
        self.0.configure(json::read(settings)?)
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
