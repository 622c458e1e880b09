//! A scene's covers, and the edits that turn their instances into stored ones.

use std::ops::Range;

use glam::DVec3;
use serde::Serialize;

use super::{Admit, AssetIndex, Chunk, Instance, Instances, SLOTS, Usage};
use crate::scene::memory::ensure_room;
use crate::scene::{Aabb, ChangeKind, Cover, Erasure, Field, Found, ScatterOptions, Spot, Terrain};
use crate::{Error, ErrorCode, Result};

pub const MAX_COVERS: usize = 16;
/// The most chunks of one cover that have erased cells: 4 MB on the GPU, and up to 16 million cells.
const MOST_ERASED_CHUNKS: usize = 1 << 18;

/// Names a cover. None is handed out twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CoverId(pub u32);

#[derive(Default)]
pub(super) struct Covers {
    list: Vec<(CoverId, Cover)>,
    handed_out: u32,
    /// Rise when the covers or their assets change, and when their erased cells or tiles do.
    revisions: [u64; 2],
}

impl Covers {
    fn get_mut(&mut self, id: CoverId) -> Result<&mut Cover> {
        self.list.iter_mut().find(|(known, _)| *known == id).map(|(_, cover)| cover).ok_or_else(disposed)
    }
}

fn disposed() -> Error {
    Error::new(ErrorCode::Disposed, "The cover has been disposed. Make another.")
}

fn check_erased(erased: &Erasure) -> Result<()> {
    if erased.chunk_count() <= MOST_ERASED_CHUNKS {
        return Ok(());
    }
    let message = format!("At most {MOST_ERASED_CHUNKS} squares of 8 × 8 cells of a cover can be edited. Use a mask.");
    Err(Error::new(ErrorCode::LimitExceeded, message))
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
        let cover = Cover::new(assets, options, reach_m, terrain)?;
        self.covers.handed_out += 1;
        self.covers.list.push((CoverId(self.covers.handed_out), cover));
        self.note_covers(0);
        Ok(CoverId(self.covers.handed_out))
    }

    /// Doing so twice does nothing.
    pub fn remove_cover(&mut self, id: CoverId) {
        if let Some(place) = self.covers.list.iter().position(|(known, _)| *known == id) {
            self.covers.list.remove(place);
            self.note_covers(0);
        }
    }

    pub fn covers(&self) -> &[(CoverId, Cover)] {
        &self.covers.list
    }

    pub fn cover(&self, id: CoverId) -> Result<&Cover> {
        self.covers.list.iter().find(|(known, _)| *known == id).map(|(_, cover)| cover).ok_or_else(disposed)
    }

    /// The first rises when the covers or their assets change, and the second when their erased cells or tiles do.
    pub fn cover_revisions(&self) -> [u64; 2] {
        self.covers.revisions
    }

    /// Whether a cover has this asset.
    pub fn is_covered(&self, asset: AssetIndex) -> bool {
        self.covers.list.iter().any(|(_, cover)| cover.assets().contains(&asset))
    }

    /// The cells of a spot that are not yet erased, and their instances.
    pub fn find_in_cover(&mut self, id: CoverId, spot: Spot) -> Result<Found> {
        self.covers.get_mut(id)?.find(spot)
    }

    /// Replaces a cover's erased cells, and returns what they were.
    pub fn set_erased(&mut self, id: CoverId, erased: Erasure) -> Result<Erasure> {
        check_erased(&erased)?;
        let before = std::mem::replace(&mut self.covers.get_mut(id)?.erased, erased);
        self.note_covers(1);
        Ok(before)
    }

    /// A cover has been fed a tile.
    pub fn note_tiles(&mut self, id: CoverId) -> Result<()> {
        self.cover(id)?;
        self.note_covers(1);
        Ok(())
    }

    /// Stores instances that were found in a cover, and returns their ids. It does not erase them there.
    pub fn store_found(&mut self, Found { instances, .. }: Found, admit: Admit) -> Result<Range<u32>> {
        ensure_room((instances.len() * size_of::<Instance>()) as u64)?;
        let mut usage: Vec<_> = (0..self.assets.len()).map(|asset| (asset as AssetIndex, Usage::default())).collect();
        instances.iter().for_each(|instance| usage[usize::from(instance.asset)].1.include(1, instance.scale.x));
        usage.retain(|(_, usage)| usage.count > 0);
        let numbered = |(first, run): (u32, &[Instance])| {
            Chunk::new((first..).zip(run).map(|(id, &instance)| Instance { id, ..instance }).collect())
        };
        self.adopt((0..).step_by(SLOTS).zip(instances.chunks(SLOTS)).map(numbered).collect(), &usage, admit)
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
        let of_cover = |(_, cover): &(CoverId, Cover)| {
            let (feet, extent) = (cover.feet_seen_from(eye)?, f64::from(self.cover_extent(cover)[1]));
            Some(Aabb { min: feet.min - extent, max: feet.max + extent })
        };
        self.covers.list.iter().filter_map(of_cover).chain(self.bounds()).reduce(Aabb::union)
    }

    pub(super) fn replace_in_covers(&mut self, from: AssetIndex, to: AssetIndex) -> Result<()> {
        if self.is_covered(from) {
            self.check_coverable("to", to)?;
            self.covers.list.iter_mut().for_each(|(_, cover)| cover.replace_asset(from, to));
            self.note_covers(0);
        }
        Ok(())
    }

    fn check_coverable(&self, name: &str, asset: AssetIndex) -> Result<()> {
        self.check_asset(name, asset)?;
        let is_marker = self.assets[usize::from(asset)].marker;
        if is_marker { Err(Error::argument(name, "cannot have a `pixelSize` in a cover")) } else { Ok(()) }
    }

    fn note_covers(&mut self, revision: usize) {
        self.covers.revisions[revision] += 1;
        self.revision += 1;
        self.journal.record(Aabb::EVERYWHERE, ChangeKind::Cover);
        self.journal.commit();
    }
}
