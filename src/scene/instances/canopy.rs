//! How much of the ground lies under instances, so that the ground can turn from meadow to forest floor.
//!
//! Each edit adds and takes away its own crowns, so it costs in proportion to itself. The sums are whole numbers, so
//! taking a crown away leaves exactly what was there before.

use std::cell::RefCell;
use std::f32::consts::PI;
use std::rc::{Rc, Weak};

use glam::{DVec2, UVec2, Vec3Swizzles};

use super::{Instance, Instances};
use crate::scene::Aabb;
use crate::{Error, Result};

const MAX_SIDE: u32 = 2049;
/// About this share of a tree's bounding sphere, seen from above, is crown.
const CROWN_SHARE: f32 = 0.5;
/// A sum counts layers in steps this fine, which a tuft of grass still registers in.
const LAYER_BITS: u32 = 24;
/// One crown counts for at most this many layers, so that no sum overflows.
const MAX_LAYERS: f32 = 4096.0;
/// Coverage is looked up in steps this fine, up to 7 layers, where it rounds to closed.
const TABLE_BITS: u32 = 9;

/// Coverage at `side`² points, laid out like the samples of a terrain. It follows the store's edits while it lives.
pub struct Canopy {
    side: u32,
    /// The minimum and the maximum x and z.
    corners: [DVec2; 2],
    samples_per_m: DVec2,
    /// Crown area over ground area, shared between the four samples around each instance.
    layers: Vec<u64>,
    coverage_by_layers: Vec<u8>,
    /// The first and the last sample of a rectangle around those that changed.
    changed: Option<[UVec2; 2]>,
}

/// A rectangle of a [`Canopy`], in rows, from 0 (open) to 255 (closed).
pub struct CanopyPatch {
    pub corner: UVec2,
    pub size: UVec2,
    pub cover: Vec<u8>,
}

impl Canopy {
    /// The part that has changed since the last call. At first that is all of it.
    pub fn take_changes(&mut self) -> Option<CanopyPatch> {
        let ([low, high], last) = (self.changed.take()?, self.side - 1);
        // A binomial filter, mirrored at the edges, spreads each change by a sample.
        let (corner, end) = (low.saturating_sub(UVec2::ONE), (high + 1).min(UVec2::splat(last)) + 1);
        let around = |i: u32| [i.abs_diff(1), i, last - (i + 1).abs_diff(last)].map(|i| i as usize);
        let blend = |[before, here, after]: [u64; 3]| before + 2 * here + after;
        let mut cover = Vec::with_capacity((end - corner).element_product() as usize);
        for z in corner.y..end.y {
            let rows = around(z).map(|z| &self.layers[z * self.side as usize..]);
            cover.extend((corner.x..end.x).map(around).map(|columns| {
                let layers = blend(rows.map(|row| blend(columns.map(|x| row[x])))) / 16;
                let step = (layers >> (LAYER_BITS - TABLE_BITS)).min(self.coverage_by_layers.len() as u64 - 1);
                self.coverage_by_layers[step as usize]
            }));
        }
        Some(CanopyPatch { corner, size: end - corner, cover })
    }

    /// Adds an instance's crown, or with a `sign` of -1 takes it away.
    fn count(&mut self, instance: &Instance, asset_radius: f32, sign: i64) {
        let point = (instance.position.xz() - self.corners[0]) * self.samples_per_m;
        if !instance.is_drawn() || point.cmplt(DVec2::ZERO).any() || point.max_element() >= f64::from(self.side - 1) {
            return;
        }
        let radii = asset_radius * instance.largest_scale() * self.samples_per_m.as_vec2();
        let crown = (CROWN_SHARE * PI * radii.x * radii.y).min(MAX_LAYERS) * (1 << LAYER_BITS) as f32;
        let sample = point.as_uvec2();
        let past = (point - sample.as_dvec2()).as_vec2();
        for (z, share) in [(sample.y, crown * (1.0 - past.y)), (sample.y + 1, crown * past.y)] {
            for (x, share) in [(sample.x, share * (1.0 - past.x)), (sample.x + 1, share * past.x)] {
                let sum = &mut self.layers[(z * self.side + x) as usize];
                *sum = sum.wrapping_add_signed(sign * share as i64);
            }
        }
        let [low, high] = self.changed.unwrap_or([sample; 2]);
        self.changed = Some([low.min(sample), high.max(sample + 1)]);
    }
}

impl Instances {
    /// The canopy over a rectangle. Making it visits every instance there.
    pub fn watch_canopy_over(&self, side: u32, center: DVec2, size_m: DVec2) -> Result<Rc<RefCell<Canopy>>> {
        if !(2..=MAX_SIDE).contains(&side) {
            return Err(Error::argument("side", format!("must be from 2 to {MAX_SIDE}")));
        }
        if !(size_m.is_finite() && size_m.min_element() > 0.0) {
            return Err(Error::argument("size", "must be a positive number of metres"));
        }
        // Crowns that fall at random leave a share of exp(-layers) open.
        let cover = |step: u32| (255.5 * (1.0 - (-(step as f32) / (1 << TABLE_BITS) as f32).exp())) as u8;
        let mut canopy = Canopy {
            side,
            corners: [center - size_m / 2.0, center + size_m / 2.0],
            samples_per_m: f64::from(side - 1) / size_m,
            layers: vec![0; (side * side) as usize],
            coverage_by_layers: (0..7 << TABLE_BITS).map(cover).collect(),
            changed: None,
        };
        self.recount(&mut canopy);
        let canopy = Rc::new(RefCell::new(canopy));
        let mut canopies = self.canopies.borrow_mut();
        canopies.retain(|known| known.strong_count() > 0);
        canopies.push(Rc::downgrade(&canopy));
        Ok(canopy)
    }

    #[inline]
    pub(super) fn count_crown(&mut self, instance: &Instance, sign: i64) {
        for canopy in self.canopies.get_mut().iter().filter_map(Weak::upgrade) {
            canopy.borrow_mut().count(instance, self.assets[usize::from(instance.asset)].radius, sign);
        }
    }

    /// For an edit that may have changed every instance.
    pub(super) fn recount_canopies(&self) {
        let canopies = self.canopies.borrow();
        canopies.iter().filter_map(Weak::upgrade).for_each(|canopy| self.recount(&mut canopy.borrow_mut()));
    }

    fn recount(&self, canopy: &mut Canopy) {
        canopy.layers.fill(0);
        canopy.changed = Some([UVec2::ZERO, UVec2::splat(canopy.side - 1)]);
        let [low, high] = canopy.corners;
        let is_inside = |b: Aabb| b.min.xz().cmple(high).all() && b.max.xz().cmpge(low).all();
        for instance in self.tree.search(is_inside).flat_map(|chunk| self.chunks[chunk].without_ids()) {
            canopy.count(instance, self.assets[usize::from(instance.asset)].radius, 1);
        }
    }
}
