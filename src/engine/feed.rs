//! Feeds tiles that the caller loads into a cover, or into the store.

use super::{Asset, Backend, Engine};
use crate::{
    Error, Result,
    scene::{
        Area, CoverId, Field, Fields, Group, ScatterOptions, Tile, TileOptions, TileQueue, TileRequests, TiledFields,
    },
};
use glam::{DVec3, Vec3Swizzles};
use std::{cell::RefCell, rc::Rc};

enum Sink {
    /// With the ground and the mask that a tile takes if it brings none.
    Cover(CoverId, Rc<RefCell<TiledFields>>, [Option<Field>; 2]),
    /// The ids that came with the tile in each slot.
    Store(Vec<Vec<u32>>),
}

/// Ask it for [`Self::requests`] after each frame, and answer each with a `supply` or [`Self::fail`], in any order.
pub struct Feed<B: Backend> {
    birnam: Engine<B>,
    queue: TileQueue,
    sink: Sink,
    eye: Option<DVec3>,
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
        let cover = self.cover(assets, &ScatterOptions { fields, ..options.clone() }, reach_m)?;
        Ok((cover, Feed { birnam: self.clone(), queue, sink: Sink::Cover(cover, tiled, defaults), eye: None }))
    }

    /// Stored instances that come in tiles of one level, and go when their tile's room is wanted.
    pub fn stream(&self, tiles: TileOptions, area: Option<&Area>, reach_m: Option<f64>) -> Result<Feed<B>> {
        if tiles.levels != 1 {
            return Err(Error::argument("levels", "must be 1 for a stream"));
        }
        let queue = TileQueue::new(tiles, area, reach_m)?;
        Ok(Feed { birnam: self.clone(), queue, sink: Sink::Store(Vec::new()), eye: None })
    }
}

impl<B: Backend> Feed<B> {
    /// The scene that it feeds.
    pub fn engine(&self) -> &Engine<B> {
        &self.birnam
    }

    /// Sets the camera position around which tiles are requested.
    pub fn set_eye(&mut self, eye: DVec3) {
        self.eye = Some(eye);
    }

    /// `seconds` is any steady clock, for trying failed tiles again.
    pub fn requests(&mut self, seconds: f64) -> TileRequests {
        let Some(eye) = self.eye else { return TileRequests::default() };
        // Until the ground is known, the eye may be standing on it.
        let above_m = match &self.sink {
            Sink::Cover(_, tiled, _) => tiled.borrow().surface(eye.xz(), 0).map_or(0.0, |(m, _)| eye.y - f64::from(m)),
            Sink::Store(_) => 0.0,
        };
        self.queue.plan(eye.with_y(above_m), seconds)
    }

    pub fn options(&self) -> &TileOptions {
        self.queue.options()
    }

    /// A cover's tile. One that has been cancelled is ignored. After an error, [`Self::fail`] it.
    pub fn supply_fields(&mut self, tile: Tile, ground: Option<&Field>, mask: Option<&Field>) -> Result<()> {
        let Sink::Cover(cover, tiled, defaults) = &self.sink else {
            return Err(Error::argument("tile", "must be groups, for a stream"));
        };
        let Some(slot) = self.queue.slot_for(tile) else { return Ok(()) };
        let layers = self.options().sample(tile, ground.or(defaults[0].as_ref()), mask.or(defaults[1].as_ref()))?;
        self.birnam.state()?.world.instances.note_tiles(*cover)?;
        tiled.borrow_mut().put(slot, tile, layers);
        self.queue.arrive(tile);
        Ok(())
    }

    /// A stream's tile, which is [restored](Engine::restore) with its ids. Otherwise as [`Self::supply_fields`].
    pub fn supply_groups(&mut self, tile: Tile, groups: Vec<(Asset, Group)>) -> Result<()> {
        let Sink::Store(held) = &mut self.sink else {
            return Err(Error::argument("tile", "must be a ground and a mask, for a cover"));
        };
        let Some(slot) = self.queue.slot_for(tile) else { return Ok(()) };
        // The tile that gives way goes first, so that the two never share a budget.
        held.resize(held.len().max(slot + 1), Vec::new());
        self.birnam.remove_live(std::mem::take(&mut held[slot]))?;
        self.queue.vacate(slot);
        let ids = groups.iter().flat_map(|(_, group)| group.ids.iter().copied()).collect();
        self.birnam.restore(groups)?;
        held[slot] = ids;
        self.queue.arrive(tile);
        Ok(())
    }

    /// The tile is asked for again later, if it is still wanted.
    pub fn fail(&mut self, tile: Tile, seconds: f64) {
        self.queue.fail(tile, seconds);
    }

    /// Frees the cover, or removes the instances.
    pub fn dispose(self) {
        match self.sink {
            Sink::Cover(cover, ..) => self.birnam.dispose_cover(cover),
            // It fails only once the Birnam has been disposed.
            Sink::Store(held) => self.birnam.remove_live(held.concat()).unwrap_or_default(),
        }
    }
}

impl<B: Backend> Engine<B> {
    fn remove_live(&self, ids: Vec<u32>) -> Result<()> {
        self.state()?.edit(|instances, _| {
            instances.remove_live(ids);
            Ok(())
        })
    }
}
