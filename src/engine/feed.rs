//! Feeds tiles that the caller loads into a cover, or into the store.

use super::{Asset, Backend, Engine};
use crate::{
    Error, ErrorCode, Result, Task,
    scene::{
        Area, CoverId, Field, Fields, Group, ScatterOptions, Tile, TileOptions, TileQueue, TileRequests, TiledFields,
    },
};
use glam::{DVec3, Vec3Swizzles};
use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
};

/// Told of a stream's tile, and of the ids that are left of it, just before it goes. It may call the engine.
pub type OnUnload<'a> = &'a dyn Fn(Tile, &[u32]);

/// What a cover's tiles go into.
#[derive(Clone)]
struct CoverSink {
    id: CoverId,
    tiles: Rc<RefCell<TiledFields>>,
    /// The ground and the mask that a tile takes if it brings none.
    defaults: [Option<Field>; 2],
}

struct FeedState {
    queue: TileQueue,
    eye: Option<DVec3>,
    /// `None` for a stream.
    cover: Option<CoverSink>,
    /// For a stream: the ids of the tile in each slot, and the scene's `clear_count` that they belong to.
    ids: Vec<Vec<u32>>,
    clear_count: u32,
    /// The tile whose eviction a listener is being told of.
    leaving: Option<Tile>,
}

/// Ask it for [`Self::requests`] after each frame, and answer each with a `supply` or [`Self::fail`], in any order.
///
/// Clones are the same feed. It is never borrowed while a caller's code runs, so that code may dispose of it.
pub struct Feed<B: Backend> {
    engine: Engine<B>,
    state: Rc<RefCell<Option<FeedState>>>,
}

impl<B: Backend> Clone for Feed<B> {
    fn clone(&self) -> Self {
        Self { engine: self.engine.clone(), state: self.state.clone() }
    }
}

impl<B: Backend> Engine<B> {
    /// A [cover](Self::cover) whose ground and mask come in tiles. Nothing stands where none has come.
    pub fn tiled_cover(
        &self,
        assets: &[Asset],
        options: &ScatterOptions,
        reach_m: Option<f64>,
        tiles: TileOptions,
    ) -> Result<(CoverId, Feed<B>)> {
        let queue = TileQueue::new(tiles, options.area.as_ref(), reach_m)?;
        let terrain = self.terrain()?.map(|terrain| terrain.raster().clone().into());
        let defaults = [options.fields.ground.clone().or(terrain), options.fields.mask.clone()];
        let tiled = Rc::new(RefCell::new(TiledFields::new(tiles)));
        let [ground, mask] = [0, 1].map(|layer| Some(Field::Tiled(tiled.clone(), layer)));
        let fields = Fields { ground, mask, rules: options.fields.rules.clone() };
        let id = self.cover(assets, &ScatterOptions { fields, ..options.clone() }, reach_m)?;
        Ok((id, Feed::new(self, queue, Some(CoverSink { id, tiles: tiled, defaults }))))
    }

    /// Stored instances that come in tiles of one level, and go when their tile's slot is needed.
    pub fn stream(&self, tiles: TileOptions, area: Option<&Area>, reach_m: Option<f64>) -> Result<Feed<B>> {
        if tiles.levels != 1 {
            return Err(Error::argument("levels", "must be 1 for a stream"));
        }
        let queue = TileQueue::new(tiles, area, reach_m)?;
        self.state()?;
        Ok(Feed::new(self, queue, None))
    }
}

#[cfg(feature = "webgl")]
impl Feed<super::WebGl> {
    /// See [`TileQueue::choose`]. A tile that brings two rasters then keeps them at their own sizes, which WebGPU's
    /// fixed slots could not hold.
    pub fn choose(&self, tiles: Vec<Tile>) {
        if let Ok(mut state) = self.state() {
            state.queue.choose(tiles);
        }
    }
}

impl<B: Backend> Feed<B> {
    fn new(engine: &Engine<B>, queue: TileQueue, cover: Option<CoverSink>) -> Self {
        let state = FeedState {
            ids: vec![Vec::new(); queue.held().len()],
            queue,
            eye: None,
            cover,
            clear_count: 0,
            leaving: None,
        };
        Self { engine: engine.clone(), state: Rc::new(RefCell::new(Some(state))) }
    }

    /// The scene that it feeds.
    pub fn engine(&self) -> &Engine<B> {
        &self.engine
    }

    fn state(&self) -> Result<RefMut<'_, FeedState>> {
        let clear_count = self.engine.instances(|instances| instances.clear_count())?;
        let mut state = RefMut::filter_map(self.state.borrow_mut(), Option::as_mut)
            .map_err(|_| Error::new(ErrorCode::Disposed, "The stream or the cover has been disposed. Make another."))?;
        // Clearing the scene drops a stream's tiles, which are then loaded again.
        if std::mem::replace(&mut state.clear_count, clear_count) != clear_count && state.cover.is_none() {
            state.queue.forget_held();
            state.ids.fill(Vec::new());
        }
        Ok(state)
    }

    /// Sets the camera position around which tiles are requested.
    pub fn set_eye(&self, eye: DVec3) {
        self.state().into_iter().for_each(|mut state| state.eye = Some(eye));
    }

    /// `seconds` is any steady clock, for trying failed tiles again.
    pub fn requests(&self, seconds: f64) -> TileRequests {
        let Ok(mut state) = self.state() else { return TileRequests::default() };
        let Some(eye) = state.eye else { return TileRequests::default() };
        // Until the ground is known, the camera may be standing on it.
        let ground = state.cover.as_ref().and_then(|cover| cover.tiles.borrow().surface(eye.xz(), 0));
        let above_m =
            ground.filter(|(height, _)| !height.is_nan()).map_or(0.0, |(height, _)| eye.y - f64::from(height));
        state.queue.plan(eye.with_y(above_m), seconds)
    }

    /// A cover's tile, as its ground and its mask. Returns false if it is no longer wanted. After an error, [`Self::fail`] it.
    pub async fn supply_fields(&self, tile: Tile, fields: [Option<&Field>; 2], task: &dyn Task) -> Result<bool> {
        let (options, is_chosen, cover) =
            self.state().map(|state| (*state.queue.options(), state.queue.is_chosen(), state.cover.clone()))?;
        let cover = cover.ok_or_else(|| Error::argument("tile", "must be groups, for a stream"))?;
        let layers = match fields.map(|field| field.and_then(Field::raster)) {
            [Some(ground), Some(mask)] if is_chosen => [ground.clone(), mask.clone()],
            _ => {
                let fields = [0, 1].map(|layer| fields[layer].or(cover.defaults[layer].as_ref()));
                options.sample(tile, fields, task).await?
            }
        };
        let (mut feed, mut state) = (self.state()?, self.engine.state()?);
        let Some(slot) = feed.queue.slot_for(tile) else { return Ok(false) };
        state.world.instances.put_tile(cover.id, slot, tile, layers)?;
        feed.queue.arrive(tile);
        // Tiles have their GPU memory from the start. The next frame reports any other failure.
        state.sync_covers().unwrap_or_default();
        Ok(true)
    }

    /// A stream's tile. Groups without ids get new ones. Returns the ids, or `None` if the tile is no longer wanted.
    ///
    /// A tile that is refused changes nothing. After an error, [`Self::fail`] it.
    pub async fn supply_groups(
        &self,
        tile: Tile,
        groups: Vec<(Asset, Group)>,
        on_unload: OnUnload<'_>,
        task: &dyn Task,
    ) -> Result<Option<Vec<u32>>> {
        if self.state()?.cover.is_some() {
            return Err(Error::argument("tile", "must be a ground and a mask, for a cover"));
        }
        let mut restoring = self.engine.state()?.start_restoring(groups, true)?;
        restoring.job.claim_ids(&mut self.engine.state()?.world.instances);
        while !restoring.job.step()? {
            task.checkpoint().await?;
        }
        // The listener may change which tile gives way, so this looks again after each call.
        let mut announced = None;
        let ids = loop {
            let (mut feed, mut state) = (self.state()?, self.engine.state()?);
            let Some(slot) = feed.queue.slot_for(tile) else { return Ok(None) };
            let evicted = &feed.ids[slot];
            let Some(leaving) = feed.queue.held()[slot].filter(|&held| Some(held) != announced) else {
                let ids = state
                    .commit_restoring(restoring, |job, instances, admit| instances.swap_tile(job, evicted, admit))?;
                feed.ids[slot] = ids.clone();
                feed.queue.arrive(tile);
                break ids;
            };
            state.edit(|instances, admit| admit(instances.check_tile(&restoring.job, evicted)?))?;
            let evicted = evicted.clone();
            feed.leaving = Some(leaving);
            drop((feed, state));
            self.announce(leaving, evicted, on_unload)?;
            announced = self.state()?.leaving.take();
        };
        while !self.engine.state()?.tidy()? {
            task.pause().await;
        }
        Ok(Some(ids))
    }

    fn announce(&self, tile: Tile, mut ids: Vec<u32>, on_unload: OnUnload) -> Result<()> {
        self.engine.instances(|instances| ids.retain(|&id| instances.is_live(id)))?;
        on_unload(tile, &ids);
        Ok(())
    }

    /// The tile is asked for again later, if it is still wanted.
    pub fn fail(&self, tile: Tile, seconds: f64) {
        self.state().into_iter().for_each(|mut state| state.queue.fail(tile, seconds));
    }

    /// Frees the cover, or removes the stream's instances. Doing so twice does nothing.
    pub fn dispose(&self, on_unload: OnUnload) {
        let is_alive = self.state().is_ok();
        let Some(FeedState { queue, cover, ids, clear_count, leaving, .. }) = self.state.take().filter(|_| is_alive)
        else {
            return;
        };
        if let Some(cover) = cover {
            return self.engine.dispose_cover(cover.id);
        }
        let release = || -> Result<()> {
            for (tile, ids) in queue.held().iter().zip(&ids).filter(|&(&tile, _)| tile != leaving) {
                tile.map_or(Ok(()), |tile| self.announce(tile, ids.clone(), on_unload))?;
            }
            self.engine.state()?.edit(|instances, _| {
                if instances.clear_count() == clear_count {
                    instances.release_tiles(&ids.concat());
                }
                Ok(())
            })
        };
        // It fails only if a listener has disposed of the engine.
        release().unwrap_or_default();
    }
}
