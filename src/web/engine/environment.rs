//! The environment, the ground and the clock.

use super::{Engine, HostTask, fields::HostField, json, value_or_promise};
use crate::{Error, Result, model::Image, scene::Terrain};
use wasm_bindgen::prelude::*;

/// A terrain that has been read, and is not yet set.
#[wasm_bindgen]
pub struct Ground(Terrain);

#[wasm_bindgen]
impl Engine {
    pub fn environment(&self) -> Result<String> {
        Ok(json::write(&self.0.environment()?))
    }

    #[wasm_bindgen(js_name = setEnvironment)]
    pub fn set_environment(&self, environment: &str) -> Result<()> {
        self.0.set_environment(json::read(environment)?)
    }

    #[wasm_bindgen(js_name = setHeights)]
    pub fn set_heights(&self, heights: Vec<f32>, size_m: f32) -> Result<()> {
        let side = heights.len().isqrt();
        if side * side != heights.len() {
            return Err(Error::argument("heights", "must hold a square grid"));
        }
        self.0.set_terrain(Some(Terrain::from_heights(side as u32, heights, size_m)?))
    }

    /// Gives the terrain for `setGround`, at once unless it is large or the worker is making it.
    #[wasm_bindgen(js_name = readGround, unchecked_return_type = "Ground | Promise<Ground>")]
    pub fn read_ground(
        &self,
        ground: HostField,
        mirror: bool,
        task: HostTask,
    ) -> std::result::Result<JsValue, JsValue> {
        value_or_promise(async move {
            let raster = ground.raster(&task).await?;
            Terrain::from_raster(if mirror { raster.mirrored() } else { raster }, &task).await.map(Ground)
        })
    }

    /// A picture is RGBA, so many pixels wide.
    #[wasm_bindgen(js_name = setGround)]
    pub fn set_ground(&self, ground: Ground, rgba: Option<Vec<u8>>, width: u32) -> Result<()> {
        self.0.set_terrain(Some(match rgba {
            Some(rgba) => ground.0.with_color(Image { width, height: rgba.len() as u32 / 4 / width.max(1), rgba })?,
            None => ground.0,
        }))
    }

    #[wasm_bindgen(js_name = meshHeights, unchecked_return_type = "[Float32Array, number, Float64Array]")]
    pub fn mesh_heights(&self, positions: &[f64], indices: &[u32], spacing_m: Option<f64>) -> Result<Vec<JsValue>> {
        crate::web::mesh_heights::mesh_heights(positions, indices, spacing_m)
    }

    /// Without a height there is no ground.
    #[wasm_bindgen(js_name = setPlane)]
    pub fn set_plane(&self, height_m: Option<f32>) -> Result<()> {
        self.0.set_terrain(height_m.map(Terrain::flat).transpose()?)
    }

    #[wasm_bindgen(js_name = heightAt)]
    pub fn height_at(&self, x: f64, z: f64) -> Result<f32> {
        Ok(self.0.terrain()?.map_or(0.0, |terrain| terrain.height(x, z)))
    }

    #[wasm_bindgen(js_name = setTime)]
    pub fn set_time(&self, seconds: f64) -> Result<()> {
        self.0.set_time(seconds)
    }
}
