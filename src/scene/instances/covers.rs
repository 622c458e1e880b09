//! A scene's covers, and the edits that turn their instances into stored ones.

use std::ops::Range;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use serde::Serialize;

use super::{Admit, AssetIndex, Chunk, Instance, Instances, SLOTS, Usage};
use crate::scene::memory::ensure_room;
use crate::scene::{
    Aabb, CellLayer, CellSet, ChangeKind, Cover, CoverEdit, Cursor, Field, Found, Journal, Raster, ScatterOptions,
    Spot, Terrain, Tile,
};
use crate::{Error, ErrorCode, Result};

pub const MAX_COVERS: usize = 16;
/// The most squares of 8 × 8 cells in one of a cover's sets: 8 MB on the GPU, and up to 16 million cells.
const MAX_SQUARES: usize = 1 << 18;

/// Names a cover. None is handed out twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CoverId(pub u32);

#[derive(Default)]
pub(super) struct Covers {
    list: Vec<(CoverId, Cover)>,
    handed_out: u32,
    /// Rises when a cover is added or removed, or its assets change.
    revision: u64,
    pub selected_cells: usize,
}

impl Covers {
    pub(super) fn get_mut(&mut self, id: CoverId) -> Result<&mut Cover> {
        self.list.iter_mut().find(|(known, _)| *known == id).map(|(_, cover)| cover).ok_or_else(disposed)
    }
}

fn disposed() -> Error {
    Error::new(ErrorCode::Disposed, "The cover has been disposed. Make another.")
}

fn cell_count(cells: &CellSet) -> usize {
    cells.squares().map(|(_, bits)| bits.count_ones() as usize).sum()
}

/// A few rectangles of cells, each as its first and last, that hold a set.
fn rectangles_around(cells: &CellSet) -> Vec<[IVec2; 2]> {
    // The journal already merges neighbouring boxes into a bounded number.
    let mut merged = Journal::default();
    for &[x, z, ..] in cells.to_words().as_chunks::<4>().0 {
        let min = 8.0 * DVec3::new(x.into(), 0.0, z.into());
        merged.record(Aabb { min, max: min + 8.0 }, ChangeKind::Cover);
    }
    merged.commit();
    merged
        .since(Cursor::default())
        .map(|it| [it.bounds.min.xz().as_ivec2(), it.bounds.max.xz().as_ivec2() - 1])
        .collect()
}

impl Instances {
    /// Adds a cover with the instances that a scatter with these options would have. It needs an area or a reach.
    pub fn add_cover(
        &mut self,
        assets: &[AssetIndex],
        options: &ScatterOptions,
        reach_m: Option<f64>,
        terrain: Option<&Terrain>,
    ) -> Result<CoverId> {
        assets.iter().try_for_each(|&asset| self.check_coverable("assets", asset))?;
        if self.covers.list.len() == MAX_COVERS {
            let message =
                format!("A scene has at most {MAX_COVERS} covers. Dispose of one, or give one several assets.");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        Self::check_squares(options.erased.squares().len())?;
        let cover = Cover::new(assets, options, reach_m, terrain)?;
        self.record_cover(self.cover_box(&cover, cover.bounds()), ChangeKind::Cover);
        self.covers.handed_out += 1;
        self.covers.revision += 1;
        self.covers.list.push((CoverId(self.covers.handed_out), cover));
        Ok(CoverId(self.covers.handed_out))
    }

    /// Doing so twice does nothing.
    pub fn remove_cover(&mut self, id: CoverId) {
        if let Some(index) = self.covers.list.iter().position(|(known, _)| *known == id) {
            let (_, cover) = self.covers.list.remove(index);
            self.covers.selected_cells -= cell_count(cover.cells(CellLayer::Selected));
            self.covers.revision += 1;
            self.record_cover(self.cover_box(&cover, cover.bounds()), ChangeKind::Cover);
        }
    }

    /// Fails if a cover cannot keep a set of cells that has so many squares.
    pub fn check_squares(count: usize) -> Result<()> {
        if count <= MAX_SQUARES {
            return Ok(());
        }
        let message = format!("At most {MAX_SQUARES} squares of 8 × 8 cells can be erased or selected. Use a mask.");
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    pub fn covers(&self) -> &[(CoverId, Cover)] {
        &self.covers.list
    }

    pub fn cover(&self, id: CoverId) -> Result<&Cover> {
        self.covers.list.iter().find(|(known, _)| *known == id).map(|(_, cover)| cover).ok_or_else(disposed)
    }

    /// Rises when a cover is added or removed, or its assets change. [`Cover::edit_count`] counts the other changes.
    pub fn cover_revision(&self) -> u64 {
        self.covers.revision
    }

    /// Whether a cover has this asset.
    pub fn is_covered(&self, asset: AssetIndex) -> bool {
        self.covers.list.iter().any(|(_, cover)| cover.assets().contains(&asset))
    }

    /// The cells of a spot that are not yet erased.
    pub fn find_cover_cells(&mut self, id: CoverId, spot: Spot) -> Result<CellSet> {
        self.covers.get_mut(id)?.find_cells(spot)
    }

    pub fn find_in_cover(&mut self, id: CoverId, spot: Spot) -> Result<Found> {
        self.covers.get_mut(id)?.find_instances(spot)
    }

    /// Flips cells in one of a cover's sets, in time proportional to `cells`. The same call undoes it.
    pub fn toggle_cells(&mut self, id: CoverId, layer: CellLayer, cells: &CellSet) -> Result<()> {
        let set = self.covers.get_mut(id)?.cells_mut(layer);
        let was_set = cell_count(&cells.intersection(set));
        set.toggle(cells);
        let squares = set.squares().len();
        Self::check_squares(squares).inspect_err(|_| set.toggle(cells))?;
        if layer == CellLayer::Selected {
            self.covers.selected_cells = self.covers.selected_cells + cell_count(cells) - 2 * was_set;
        }
        rectangles_around(cells)
            .into_iter()
            .try_for_each(|cells| self.log_edit(id, CoverEdit { cells, layer: Some(layer) }))
    }

    /// Gives a tiled cover a tile, in place of whichever tile has that slot.
    pub fn put_tile(&mut self, id: CoverId, slot: usize, tile: Tile, layers: [Raster; 2]) -> Result<()> {
        let cover = self.cover(id)?;
        let Some(Field::Tiled(tiles, _)) = cover.ground() else { return Err(Error::argument("cover", "has no tiles")) };
        let replaced = tiles.borrow_mut().put(slot, tile, layers);
        let options = tiles.borrow().options;
        let changed = [Some(tile), replaced].map(|tile| tile.map(|tile| cover.cells_over(options.corners(tile))));
        changed.into_iter().flatten().try_for_each(|cells| self.log_edit(id, CoverEdit { cells, layer: None }))
    }

    /// Stores instances that were found in a cover, and returns their ids. It does not erase them there.
    pub fn store_found(&mut self, Found { instances, cells, .. }: Found, admit: Admit) -> Result<Range<u32>> {
        ensure_room((instances.len() * size_of::<Instance>()) as u64)?;
        let mut usage: Vec<_> = (0..self.assets.len()).map(|asset| (asset as AssetIndex, Usage::default())).collect();
        instances.iter().for_each(|instance| usage[usize::from(instance.asset)].1.include(1, instance.scale.x));
        usage.retain(|(_, usage)| usage.count > 0);
        let numbered = |(first, run): (u32, &[Instance])| {
            Chunk::new((first..).zip(run).map(|(id, &instance)| Instance { id, ..instance }).collect())
        };
        self.adopt((0..).step_by(SLOTS).zip(instances.chunks(SLOTS)).map(numbered).collect(), cells, &usage, admit)
    }

    /// The largest bounding sphere of a cover's instances, and how far from its foot any of them reaches.
    pub fn cover_extent(&self, cover: &Cover) -> [f32; 2] {
        let mut largest = [0.0_f32; 2];
        for kind in &cover.kinds().list {
            let scale =
                kind.scale[1] * kind.fields.size.as_ref().and_then(Field::raster).map_or(1.0, |it| it.range()[1]);
            for asset in kind.assets.iter().map(|&place| &self.assets[usize::from(cover.assets()[place])]) {
                let extent = asset.center.length() + asset.radius + kind.rule.sink.abs();
                largest = [largest[0].max(scale * asset.radius), largest[1].max(scale * extent)];
            }
        }
        largest
    }

    /// As [`Self::bounds`], with all that an eye can see of the covers.
    pub fn bounds_seen_from(&self, eye: DVec3) -> Option<Aabb> {
        let of_cover =
            |(_, cover): &(CoverId, Cover)| Some(cover.ground_in_reach(eye)?.grown(self.cover_extent(cover)[1].into()));
        self.covers.list.iter().filter_map(of_cover).chain(self.bounds()).reduce(Aabb::union)
    }

    pub(super) fn replace_in_covers(&mut self, from: AssetIndex, to: AssetIndex) -> Result<()> {
        for index in 0..self.covers.list.len() {
            let whole_box = |own: &Self| own.cover_box(&own.covers.list[index].1, own.covers.list[index].1.bounds());
            if self.covers.list[index].1.assets().contains(&from) {
                self.check_coverable("to", to)?;
                let before = whole_box(self);
                self.covers.list[index].1.replace_asset(from, to);
                self.covers.revision += 1;
                self.record_cover(before.union(whole_box(self)), ChangeKind::Cover);
            }
        }
        Ok(())
    }

    fn check_coverable(&self, name: &str, asset: AssetIndex) -> Result<()> {
        self.check_asset(name, asset)?;
        let is_marker = self.assets[usize::from(asset)].marker;
        if is_marker { Err(Error::argument(name, "cannot have a `pixelSize` in a cover")) } else { Ok(()) }
    }

    /// A box around the bounding spheres of the instances that a cover can have in a rectangle.
    fn cover_box(&self, cover: &Cover, area: [DVec2; 2]) -> Aabb {
        cover.ground_box(area).grown(self.cover_extent(cover)[1].into())
    }

    fn log_edit(&mut self, id: CoverId, edit: CoverEdit) -> Result<()> {
        self.covers.get_mut(id)?.log_edit(edit);
        let cover = self.cover(id)?;
        let kind = if edit.layer == Some(CellLayer::Selected) { ChangeKind::Selection } else { ChangeKind::Cover };
        self.record_cover(self.cover_box(cover, cover.area_of(edit.cells)), kind);
        Ok(())
    }

    fn record_cover(&mut self, bounds: Aabb, kind: ChangeKind) {
        self.revision += 1;
        self.journal.record(bounds, kind);
        self.journal.commit();
    }
}
