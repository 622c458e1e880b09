//! How large a scene's plants are. That decides what the caches can keep, and for how long.

use super::far_plan::Content;
use crate::{
    asset::Impostor,
    rules::MAX_LEAN,
    scene::{Aabb, AssetIndex, Instances},
};

/// An asset with fewer instances than this may stay in the near field at any distance, without moving the split.
const MIN_COMMON_INSTANCES: usize = 64;
/// No instance wider than this on screen is cached, or past this share of the size at which it becomes a mesh.
const MAX_CACHED_PIXELS: f32 = 160.0;
const MAX_SHARE_OF_SWITCH: f32 = 0.9;

/// A marker keeps its size on screen, so it is never cached.
pub fn max_cached_pixels(impostor: &Impostor) -> f32 {
    impostor.marker_pixels().map_or((MAX_SHARE_OF_SWITCH * impostor.switch_pixels).min(MAX_CACHED_PIXELS), |_| 0.0)
}

/// Lengths are in metres.
#[derive(Clone, Copy, Default)]
pub struct PlantSizes {
    /// Of the largest instance of a common asset.
    pub common_radius: f32,
    /// The largest diameter, times how far the wind bends that asset.
    pub swaying_size: f32,
    /// The pixel widths from which the instances of common assets, and all instances, are small enough to be cached.
    pub common_pixel_width: f32,
    pub max_pixel_width: f32,
    /// The least [`max_cached_pixels`] of the assets in use, but for markers.
    pub min_cached_pixels: f32,
}

impl PlantSizes {
    pub fn new<'a>(
        asset_count: usize,
        impostor: impl Fn(AssetIndex) -> Option<&'a Impostor> + Copy,
        instances: &Instances,
    ) -> Self {
        let stored = (0..asset_count).map(|index| index as AssetIndex).filter(|&index| instances.count_of(index) > 0);
        let stored = stored.filter_map(|index| {
            let impostor = impostor(index)?;
            let is_common = instances.count_of(index) >= MIN_COMMON_INSTANCES && impostor.marker_pixels().is_none();
            Some((impostor, impostor.bounds.radius() * instances.max_scale_of(index), is_common))
        });
        let covered = instances.covers().iter().flat_map(|(_, cover)| {
            let radius = instances.cover_extent(cover)[0];
            cover.assets().iter().filter_map(move |&index| Some((impostor(index)?, radius, true)))
        });
        let mut sizes = Self { min_cached_pixels: MAX_CACHED_PIXELS, ..Self::default() };
        for (impostor, radius, is_common) in stored.chain(covered) {
            let pixels = max_cached_pixels(impostor);
            sizes.swaying_size = sizes.swaying_size.max(2.0 * radius * impostor.sway);
            sizes.max_pixel_width = sizes.max_pixel_width.max(2.0 * radius / pixels);
            if pixels > 0.0 {
                sizes.min_cached_pixels = sizes.min_cached_pixels.min(pixels);
            }
            if is_common {
                sizes.common_radius = sizes.common_radius.max(radius);
                sizes.common_pixel_width = sizes.common_pixel_width.max(2.0 * radius / pixels);
            }
        }
        sizes
    }

    /// What the far field's planner needs, for a scene within these bounds. `wind` is its strength.
    pub fn content(&self, bounds: Aabb, has_ground: bool, wind: f32, mesh_switch: f32) -> Content {
        Content {
            bounds,
            has_ground,
            plant_size: f64::from(self.common_radius),
            sway_rate: f64::from(0.5 * MAX_LEAN * wind * self.swaying_size.min(1.0)),
            cached_pixel_width: f64::from(self.common_pixel_width / mesh_switch.min(1.0)),
        }
    }
}
