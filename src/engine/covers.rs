//! Covers: scatters that the GPU derives as it draws them. A call that fails changes nothing.

use super::{Asset, Backend, Engine, State};
use crate::{
    Result,
    scene::{CoverId, Erasure, ScatterOptions, Spot},
};
use std::ops::Range;

impl<B: Backend> State<B> {
    /// Puts the covers on the device now, so that a lack of room refuses the edit and not a later frame.
    fn show_covers(&mut self) -> Result<()> {
        self.backend.covers_changed(&self.world)
    }

    /// After an edit that only gives room back, or that is being undone. A frame would report what this cannot do.
    fn show_fewer_covers(&mut self) {
        self.show_covers().unwrap_or_default();
    }

    /// Returns what was erased before.
    fn change_erased(&mut self, cover: CoverId, change: impl FnOnce(&Erasure) -> Erasure) -> Result<Erasure> {
        let erased = change(self.world.instances.cover(cover)?.erased());
        let before = self.world.instances.set_erased(cover, erased)?;
        if let Err(error) = self.show_covers() {
            self.world.instances.set_erased(cover, before)?;
            return Err(error);
        }
        Ok(before)
    }
}

impl<B: Backend> Engine<B> {
    /// Draws the instances that a scatter with these options would have, without storing them. Its fields must be
    /// rasters, and it needs an area or a reach: how far from the eye it is drawn, in metres.
    pub fn cover(&self, assets: &[Asset], options: &ScatterOptions, reach_m: Option<f64>) -> Result<CoverId> {
        let mut state = self.state()?;
        state.backend.check_can_cover()?;
        let indices = state.indices_of(assets)?;
        let world = &mut state.world;
        let cover = world.instances.add_cover(&indices, options, reach_m, world.terrain.as_ref())?;
        if let Err(error) = state.show_covers() {
            state.world.instances.remove_cover(cover);
            state.show_fewer_covers();
            return Err(error);
        }
        Ok(cover)
    }

    /// Frees a cover. Instances that were taken from it stay. Doing so twice does nothing.
    pub fn dispose_cover(&self, cover: CoverId) {
        if let Ok(mut state) = self.state() {
            state.world.instances.remove_cover(cover);
            state.show_fewer_covers();
        }
    }

    /// Empties a spot, and returns the cells that this call erased.
    pub fn erase(&self, cover: CoverId, spot: Spot) -> Result<Erasure> {
        let mut state = self.state()?;
        let cells = state.world.instances.find_in_cover(cover, spot)?.cells;
        state.change_erased(cover, |erased| erased.with(&cells))?;
        Ok(cells)
    }

    /// Fills cells again.
    pub fn restore_cover(&self, cover: CoverId, cells: &Erasure) -> Result<()> {
        self.state()?.change_erased(cover, |erased| erased.without(cells)).map(drop)
    }

    /// Every cell that was erased or taken.
    pub fn erased(&self, cover: CoverId) -> Result<Erasure> {
        Ok(self.state()?.world.instances.cover(cover)?.erased().clone())
    }

    pub fn set_erased(&self, cover: CoverId, cells: Erasure) -> Result<()> {
        self.state()?.change_erased(cover, |_| cells).map(drop)
    }

    /// Makes the instances of a spot ordinary ones, and returns their ids.
    pub fn take(&self, cover: CoverId, spot: Spot) -> Result<Range<u32>> {
        let mut state = self.state()?;
        let found = state.world.instances.find_in_cover(cover, spot)?;
        let before = state.change_erased(cover, |erased| erased.with(&found.cells))?;
        let ids = state.edit(|instances, admit| instances.store_found(found, admit));
        if ids.is_err() {
            state.world.instances.set_erased(cover, before)?;
        }
        ids
    }
}
