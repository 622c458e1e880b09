//! Measurements, budgeted bakes, and looking into an atlas.

use super::{Engine, HostTask, ModelHandle, array, json, promise};
use crate::{Result, engine::Asset, webgpu::render::AtlasPicture};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn measure(&self, asset: u32, options: &str, task: HostTask) -> Result<Promise> {
        let (birnam, options) = (self.0.clone(), json::read(options)?);
        Ok(promise(async move { Ok(json::write(&birnam.measure(Asset(asset), &options, &task).await?)) }))
    }

    #[wasm_bindgen(js_name = bakeWithin, unchecked_return_type = "Promise<number>")]
    pub fn bake_within(&self, model: &ModelHandle, budget: &str, options: &str, task: HostTask) -> Result<Promise> {
        let (birnam, model, budget, options) =
            (self.0.clone(), model.0.clone(), json::read(budget)?, json::read(options)?);
        Ok(promise(async move { Ok(birnam.bake_within(&model, &budget, &options, &task).await?.0.0) }))
    }

    /// The texels, the width, the columns, the level and the number of levels.
    #[wasm_bindgen(
        js_name = readAtlas,
        unchecked_return_type = "Promise<[Uint8Array<ArrayBuffer>, number, number, number, number]>"
    )]
    pub fn read_atlas(&self, asset: u32, options: &str) -> Result<Promise> {
        let picture = self.0.read_atlas(Asset(asset), &json::read(options)?)?;
        Ok(promise(async {
            let AtlasPicture { image, columns, level, levels } = picture.await?;
            Ok(vec![JsValue::from(image.rgba), image.width.into(), columns.into(), level.into(), levels.into()])
        }))
    }

    #[wasm_bindgen(js_name = activeTiles)]
    pub fn active_tiles(&self, asset: u32, direction: &[f32]) -> Result<String> {
        Ok(json::write(&self.0.active_tiles(Asset(asset), array::<_, 3>("direction", direction)?.into())?))
    }
}
