//! Tiles on their way in. One crosses as its x, z and level.

use super::{
    Backend, Engine,
    editing::HostGroup,
    fields::{HostField, HostPlanting},
    json,
};
use crate::{
    Result,
    engine::{Asset, Feed},
    scene::{Area, Tile},
};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct FeedHandle {
    pub(super) feed: Feed<Backend>,
    #[wasm_bindgen(readonly)]
    pub cover: Option<u32>,
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = tiledCover)]
    pub fn tiled_cover(&self, planting: &HostPlanting, reach_m: Option<f64>, tiles: &str) -> Result<FeedHandle> {
        let assets: Vec<_> = planting.assets().into_iter().map(Asset).collect();
        let (cover, feed) = self.0.tiled_cover(&assets, &planting.options()?, reach_m, json::read(tiles)?)?;
        Ok(FeedHandle { feed, cover: Some(cover.0) })
    }

    pub fn stream(&self, tiles: &str, area: Option<String>, reach_m: Option<f64>) -> Result<FeedHandle> {
        let area: Option<Area> = area.as_deref().map(json::read).transpose()?;
        Ok(FeedHandle { feed: self.0.stream(json::read(tiles)?, area.as_ref(), reach_m)?, cover: None })
    }
}

#[wasm_bindgen]
impl FeedHandle {
    /// Four numbers each: 1 to load a tile or 0 to cancel it, and the tile.
    pub fn requests(&mut self, seconds: f64) -> Vec<i32> {
        let requests = self.feed.requests(seconds);
        let words =
            |(load, tiles): (i32, Vec<Tile>)| tiles.into_iter().flat_map(move |it| [load, it.x, it.z, it.level as i32]);
        [(0, requests.cancel), (1, requests.load)].into_iter().flat_map(words).collect()
    }

    #[wasm_bindgen(js_name = supplyFields)]
    pub fn supply_fields(
        &mut self,
        x: i32,
        z: i32,
        level: u32,
        ground: Option<HostField>,
        mask: Option<HostField>,
    ) -> Result<()> {
        let [ground, mask] = [ground, mask].map(|field| field.map(HostField::read).transpose());
        self.feed.supply_fields(Tile { x, z, level }, ground?.as_ref(), mask?.as_ref())
    }

    #[wasm_bindgen(js_name = supplyGroups)]
    pub fn supply_groups(&mut self, x: i32, z: i32, level: u32, groups: Vec<HostGroup>) -> Result<()> {
        self.feed.supply_groups(Tile { x, z, level }, groups.iter().map(HostGroup::read).collect())
    }

    pub fn fail(&mut self, x: i32, z: i32, level: u32, seconds: f64) {
        self.feed.fail(Tile { x, z, level }, seconds);
    }

    /// Frees this too.
    pub fn dispose(self) {
        self.feed.dispose();
    }
}
