//! Covers: scatters that are derived as they are drawn. A call that fails changes nothing.

use super::{Asset, Backend, Engine, State};
use crate::{
    Result,
    scene::{CellLayer, CellSet, CoverId, CoverInstance, ScatterOptions, Spot},
};
use std::ops::Range;

impl<B: Backend> State<B> {
    /// Puts the covers on the device now, so that a lack of memory refuses the edit and not a later frame.
    pub(super) fn sync_covers(&mut self) -> Result<()> {
        self.backend.covers_changed(&self.world)
    }

    /// After an edit that only frees memory, or that is being undone. If it fails, the next frame reports that.
    fn sync_shrunk_covers(&mut self) {
        self.sync_covers().unwrap_or_default();
    }

    pub(super) fn query_cover(&mut self, cover: CoverId, spot: Spot) -> Result<Vec<CoverInstance<Asset>>> {
        let with_handle = |CoverInstance { cell, asset, position, rotation, scale }: CoverInstance| {
            let asset = self.assets.entries[usize::from(asset)].as_ref()?.handle;
            Some(CoverInstance { cell, asset, position, rotation, scale })
        };
        Ok(self.world.instances.find_in_cover(cover, spot)?.instances().filter_map(with_handle).collect())
    }

    /// Flips cells in one of a cover's sets, or fails and changes nothing.
    fn toggle_cells(&mut self, cover: CoverId, layer: CellLayer, cells: &CellSet) -> Result<()> {
        self.world.instances.toggle_cells(cover, layer, cells)?;
        self.sync_covers().inspect_err(|_| self.undo_toggle(cover, layer, cells))
    }

    fn undo_toggle(&mut self, cover: CoverId, layer: CellLayer, cells: &CellSet) {
        self.world.instances.toggle_cells(cover, layer, cells).expect("the set was within its limit before");
        self.sync_shrunk_covers();
    }
}

impl<B: Backend> Engine<B> {
    /// Draws the instances that a scatter with these options would have, without storing them. Its fields must be
    /// rasters, and it needs an area or a reach: how far from the viewer it is drawn, in metres.
    pub fn cover(&self, assets: &[Asset], options: &ScatterOptions, reach_m: Option<f64>) -> Result<CoverId> {
        let mut state = self.state()?;
        state.backend.check_can_cover()?;
        let indices = state.indices_of(assets)?;
        let world = &mut state.world;
        let cover = world.instances.add_cover(&indices, options, reach_m, world.terrain.as_ref())?;
        if let Err(error) = state.sync_covers() {
            state.world.instances.remove_cover(cover);
            state.sync_shrunk_covers();
            return Err(error);
        }
        Ok(cover)
    }

    /// Frees a cover. Instances that were taken from it stay. Doing so twice does nothing.
    pub fn dispose_cover(&self, cover: CoverId) {
        if let Ok(mut state) = self.state() {
            state.world.instances.remove_cover(cover);
            state.sync_shrunk_covers();
        }
    }

    /// Empties a spot, and returns the cells that this call erased.
    pub fn erase(&self, cover: CoverId, spot: Spot) -> Result<CellSet> {
        let mut state = self.state()?;
        let cells = state.world.instances.find_cover_cells(cover, spot)?;
        state.toggle_cells(cover, CellLayer::Erased, &cells)?;
        Ok(cells)
    }

    /// Fills cells again.
    pub fn restore_cover(&self, cover: CoverId, cells: &CellSet) -> Result<()> {
        let mut state = self.state()?;
        let erased = cells.intersection(state.world.instances.cover(cover)?.cells(CellLayer::Erased));
        state.toggle_cells(cover, CellLayer::Erased, &erased)
    }

    /// Every cell that was erased or taken, or that is selected.
    pub fn cover_cells(&self, cover: CoverId, layer: CellLayer) -> Result<CellSet> {
        Ok(self.state()?.world.instances.cover(cover)?.cells(layer).clone())
    }

    pub fn set_cover_cells(&self, cover: CoverId, layer: CellLayer, mut cells: CellSet) -> Result<()> {
        let mut state = self.state()?;
        cells.toggle(state.world.instances.cover(cover)?.cells(layer));
        state.toggle_cells(cover, layer, &cells)
    }

    /// The instances of a spot. It changes nothing.
    pub fn query_cover(&self, cover: CoverId, spot: Spot) -> Result<Vec<CoverInstance<Asset>>> {
        self.state()?.query_cover(cover, spot)
    }

    /// Makes the instances of a spot ordinary ones, and returns their ids.
    pub fn take(&self, cover: CoverId, spot: Spot) -> Result<Range<u32>> {
        let mut state = self.state()?;
        let mut found = state.world.instances.find_in_cover(cover, spot)?;
        let erased = std::mem::take(&mut found.erased);
        state.toggle_cells(cover, CellLayer::Erased, &erased)?;
        let ids = state.edit(|instances, admit| instances.store_found(found, admit));
        ids.inspect_err(|_| state.undo_toggle(cover, CellLayer::Erased, &erased))
    }
}
