//! Tiles on their way in. One crosses as its x, z and level.

use super::{Backend, Engine, HostTask, editing::HostGroup, fields::HostArea, json, promise};
use crate::{Result, engine::Feed, scene::Tile};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ unload(x: number, z: number, level: number, ids: Uint32Array): void }")]
    pub type HostListener;
    /// It must not throw.
    #[wasm_bindgen(method)]
    fn unload(this: &HostListener, x: i32, z: i32, level: u32, ids: Vec<u32>);
}

impl HostListener {
    fn on_unload(&self) -> impl Fn(Tile, &[u32]) {
        |Tile { x, z, level }, ids| self.unload(x, z, level, ids.to_vec())
    }
}

#[wasm_bindgen]
pub struct FeedHandle {
    pub(super) feed: Feed<Backend>,
    #[wasm_bindgen(readonly)]
    pub cover: Option<u32>,
}

#[wasm_bindgen]
impl Engine {
    pub fn stream(&self, tiles: &str, area: Option<HostArea>, reach_m: Option<f64>) -> Result<FeedHandle> {
        let area = area.as_ref().map(HostArea::read).transpose()?;
        Ok(FeedHandle { feed: self.0.stream(json::read(tiles)?, area.as_ref(), reach_m)?, cover: None })
    }
}

#[wasm_bindgen]
impl FeedHandle {
    /// Four numbers each: 1 to load a tile or 0 to cancel it, and the tile.
    pub fn requests(&self, seconds: f64) -> Vec<i32> {
        let requests = self.feed.requests(seconds);
        let words =
            |(load, tiles): (i32, Vec<Tile>)| tiles.into_iter().flat_map(move |it| [load, it.x, it.z, it.level as i32]);
        [(0, requests.cancel), (1, requests.load)].into_iter().flat_map(words).collect()
    }

    /// Resolves to the tile's ids, if it was still wanted.
    #[wasm_bindgen(js_name = supplyGroups, unchecked_return_type = "Promise<Uint32Array | undefined>")]
    pub fn supply_groups(
        &self,
        x: i32,
        z: i32,
        level: u32,
        groups: Vec<HostGroup>,
        listener: HostListener,
        task: HostTask,
    ) -> Promise {
        let (feed, groups) = (self.feed.clone(), groups.iter().map(HostGroup::read).collect());
        promise(async move { feed.supply_groups(Tile { x, z, level }, groups, &listener.on_unload(), &task).await })
    }

    pub fn fail(&self, x: i32, z: i32, level: u32, seconds: f64) {
        self.feed.fail(Tile { x, z, level }, seconds);
    }

    pub fn dispose(&self, listener: &HostListener) {
        self.feed.dispose(&listener.on_unload());
    }
}

#[cfg(not(feature = "render"))]
#[wasm_bindgen]
impl FeedHandle {
    /// The tiles that are wanted, in place of those around the eye.
    pub fn choose(&self, tiles: &[i32]) {
        self.feed.choose(tiles.chunks_exact(3).map(|it| Tile { x: it[0], z: it[1], level: it[2] as u32 }).collect());
    }
}
