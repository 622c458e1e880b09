//! Covers. One crosses as its number, and a set of its cells as words.

use super::{
    Engine, HostTask, array,
    feed::FeedHandle,
    fields::{HostField, HostPlanting, Planting},
    json, promise,
};
use crate::{
    Result,
    engine::Asset,
    scene::{CellLayer, CellSet, CoverId, CoverInstance, Spot, Tile},
};
use glam::DVec2;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

/// Without a radius, the place is a cell.
fn spot(place: &[f64], radius: Option<f64>) -> Result<Spot> {
    Ok(match radius {
        Some(radius) => Spot::Sphere { center: array("center", place)?.into(), radius },
        None => Spot::Cell(DVec2::from_array(array("cell", place)?).as_ivec2()),
    })
}

#[wasm_bindgen]
impl Engine {
    /// Reads a cover's fields, and takes the terrain as it is now.
    #[wasm_bindgen(js_name = readPlanting, unchecked_return_type = "Promise<Planting>")]
    pub fn read_planting(&self, planting: HostPlanting, task: HostTask) -> Promise {
        let engine = self.0.clone();
        promise(async move { planting.read(&engine, &task).await })
    }

    pub fn cover(&self, assets: &[u32], planting: Planting, reach_m: Option<f64>) -> Result<u32> {
        let assets: Vec<_> = assets.iter().copied().map(Asset).collect();
        Ok(self.0.cover(&assets, &planting.options(&self.0)?, reach_m)?.0)
    }

    #[wasm_bindgen(js_name = tiledCover)]
    pub fn tiled_cover(
        &self,
        assets: &[u32],
        planting: Planting,
        reach_m: Option<f64>,
        tiles: &str,
    ) -> Result<FeedHandle> {
        let assets: Vec<_> = assets.iter().copied().map(Asset).collect();
        let (cover, feed) = self.0.tiled_cover(&assets, &planting.options(&self.0)?, reach_m, json::read(tiles)?)?;
        Ok(FeedHandle { feed, cover: Some(cover.0) })
    }

    #[wasm_bindgen(js_name = disposeCover)]
    pub fn dispose_cover(&self, cover: u32) {
        self.0.dispose_cover(CoverId(cover));
    }

    pub fn erase(&self, cover: u32, place: &[f64], radius: Option<f64>) -> Result<Vec<i32>> {
        Ok(self.0.erase(CoverId(cover), spot(place, radius)?)?.to_words())
    }

    pub fn take(&self, cover: u32, place: &[f64], radius: Option<f64>) -> Result<Vec<u32>> {
        self.0.take(CoverId(cover), spot(place, radius)?).map(|ids| vec![ids.start, ids.end])
    }

    #[wasm_bindgen(js_name = restoreCover)]
    pub fn restore_cover(&self, cover: u32, cells: &[i32]) -> Result<()> {
        self.0.restore_cover(CoverId(cover), &CellSet::from_words(cells)?)
    }

    pub fn erased(&self, cover: u32) -> Result<Vec<i32>> {
        Ok(self.0.cover_cells(CoverId(cover), CellLayer::Erased)?.to_words())
    }

    #[wasm_bindgen(js_name = setErased)]
    pub fn set_erased(&self, cover: u32, cells: &[i32]) -> Result<()> {
        self.0.set_cover_cells(CoverId(cover), CellLayer::Erased, CellSet::from_words(cells)?)
    }

    #[wasm_bindgen(js_name = selectCells)]
    pub fn select_cells(&self, cover: u32, cells: &[i32]) -> Result<()> {
        self.0.set_cover_cells(CoverId(cover), CellLayer::Selected, CellSet::from_words(cells)?)
    }

    /// Eleven numbers for each instance: its asset, its cell, its position, its rotation and its scale.
    #[wasm_bindgen(js_name = queryCover)]
    pub fn query_cover(&self, cover: u32, place: &[f64], radius: Option<f64>) -> Result<Vec<f64>> {
        let numbers = |CoverInstance { cell, asset: Asset(asset), position: at, rotation, scale }| {
            let [x, y, z, w] = rotation.as_dquat().to_array();
            [asset.into(), cell.x.into(), cell.y.into(), at.x, at.y, at.z, x, y, z, w, scale.into()]
        };
        Ok(self.0.query_cover(CoverId(cover), spot(place, radius)?)?.into_iter().flat_map(numbers).collect())
    }
}

#[wasm_bindgen]
impl FeedHandle {
    /// Resolves to whether the tile was still wanted.
    #[wasm_bindgen(js_name = supplyFields, unchecked_return_type = "Promise<boolean>")]
    pub fn supply_fields(
        &self,
        x: i32,
        z: i32,
        level: u32,
        ground: Option<HostField>,
        mask: Option<HostField>,
        task: HostTask,
    ) -> Promise {
        let feed = self.feed.clone();
        promise(async move {
            let mut fields = [None, None];
            for (field, given) in fields.iter_mut().zip([ground, mask]) {
                if let Some(given) = given {
                    *field = Some(given.read(&task).await?);
                }
            }
            feed.supply_fields(Tile { x, z, level }, fields.each_ref().map(Option::as_ref), &task).await
        })
    }
}
