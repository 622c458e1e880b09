//! How large each asset gets on a screen. That decides which of its mips, and whether its mesh, must be resident.

use super::Instances;
use crate::scene::{HIDDEN, Lens, PINNED};
use glam::{DVec3, DVec4, Quat, Vec4Swizzles};

/// An instance outside the frustum counts for this share of its size, so that a turn finds it half ready.
const OUT_OF_VIEW_SHARE: f64 = 0.5;
/// It counts as if pixels were at least this many radians wide, or a telephoto lens would want the whole world.
const MIN_OUT_OF_VIEW_PIXEL: f64 = 1.0 / 2000.0;
/// In the corner of a wide frame, depth is this share of distance.
const MIN_DEPTH_SHARE: f64 = 0.6;
/// No more chunks are visited. Past them, every asset is taken to be as large as it could be there.
const MAX_CHUNKS: usize = 2048;

/// The widest that an asset's instances get, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScreenSize {
    pub in_view: f32,
    /// Those outside the frustum too, at a share of their size.
    pub around: f32,
}

impl ScreenSize {
    fn include(&mut self, radius: f32, (pixel_width, is_in_view): (f64, bool)) {
        let pixels = (2.0 * radius / pixel_width as f32).min(1e6);
        self.around = self.around.max(pixels);
        self.in_view = self.in_view.max(if is_in_view { pixels } else { 0.0 });
    }
}

struct Frustum<'a> {
    lens: &'a Lens,
    planes: [DVec4; 6],
    pixel_width: [f64; 2],
}

impl<'a> Frustum<'a> {
    fn new(lens: &'a Lens) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| lens.clip_from_world.row(row));
        let planes = [w + x, w - x, w + y, w - y, lens.forward.extend(-lens.near), (-lens.forward).extend(lens.far)];
        Self { lens, planes: planes.map(|it| it / it.xyz().length()), pixel_width: lens.pixel_width().into() }
    }

    /// The narrowest pixel at a point or within `slack` of it, and whether a sphere about the point meets the frustum.
    fn pixel_width_at(&self, point: DVec3, slack: f64, radius: f64) -> (f64, bool) {
        let (offset, [constant, slope]) = (point - self.lens.eye, self.pixel_width);
        if self.planes.iter().all(|plane| plane.dot(offset.extend(1.0)) > -radius) {
            return (constant + slope * (offset.dot(self.lens.forward) - slack).max(self.lens.near), true);
        }
        let distance =
            if self.lens.perspective { (offset.length() - slack).max(self.lens.near) } else { f64::INFINITY };
        (slope.max(MIN_OUT_OF_VIEW_PIXEL) * distance / OUT_OF_VIEW_SHARE, false)
    }
}

impl Instances {
    /// Raises each asset's size to what a lens makes of it. One that is below its `min_pixels` may be left as it is.
    pub fn measure_on_screen(&self, lens: &Lens, min_pixels: &[f32], sizes: &mut [ScreenSize]) {
        let frustum = Frustum::new(lens);
        let (mut max_width, mut reach) = (0.0_f64, 0.0_f64);
        for (asset, pixels) in self.assets.iter().zip(min_pixels) {
            max_width = max_width.max((2.0 * asset.radius * asset.usage.largest_scale / pixels).into());
            reach = reach.max(if pixels.is_finite() { asset.max_reach() } else { 0.0 });
        }
        let chunks = loop {
            let is_near = |bounds: crate::scene::Aabb| {
                let radius = 0.5 * bounds.size().length() + reach;
                frustum.pixel_width_at(bounds.center(), radius, radius).0 < max_width
            };
            let chunks: Vec<_> = self.tree.search(is_near).take(MAX_CHUNKS + 1).collect();
            if chunks.len() <= MAX_CHUNKS {
                break chunks;
            }
            max_width = if max_width > 1e-6 { 0.5 * max_width.min(1e4) } else { 0.0 };
            for (asset, size) in self.assets.iter().zip(&mut *sizes) {
                size.include(asset.radius * asset.usage.largest_scale, (max_width.max(1e-6), true));
            }
        };
        for instance in chunks.into_iter().flat_map(|chunk| self.chunks[chunk].without_ids()) {
            let (index, scale) = (usize::from(instance.asset), instance.largest_scale());
            let (asset, size) = (&self.assets[index], &mut sizes[index]);
            let (radius, reach) = (asset.radius * scale, asset.reach(scale));
            // Most are ruled out before their rotation is read.
            let (width, is_in_view) = frustum.pixel_width_at(instance.position, reach - f64::from(radius), reach);
            let known = if is_in_view { size.in_view } else { size.around };
            if 2.0 * radius > width as f32 * known.max(min_pixels[index]) && !instance.has(HIDDEN) {
                let center = instance.scale * asset.center.with_x(asset.center.x * self.handedness());
                let center = instance.position + (Quat::from_array(instance.rotation).normalize() * center).as_dvec3();
                size.include(radius, frustum.pixel_width_at(center, 0.0, radius.into()));
            }
        }
        for (_, cover) in self.covers() {
            let ([radius, extent], [constant, slope]) = (self.cover_extent(cover), frustum.pixel_width);
            let Some(ground) = cover.ground_in_reach(lens.eye) else { continue };
            let depth = MIN_DEPTH_SHARE * ground.grown(extent.into()).nearest_squared(lens.eye).sqrt();
            for &asset in cover.assets() {
                sizes[usize::from(asset)].include(radius, (constant + slope * depth.max(lens.near), true));
            }
        }
    }

    /// For each asset, whether it has an instance that is a mesh at any distance.
    pub fn pinned_assets(&self) -> Vec<bool> {
        let mut pinned = vec![false; self.assets.len()];
        let instances = self.chunks.iter().flat_map(|chunk| chunk.without_ids());
        for instance in instances.filter(|instance| instance.has(PINNED)).take(self.pinned) {
            pinned[usize::from(instance.asset)] = true;
        }
        pinned
    }
}
