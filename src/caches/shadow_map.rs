//! Plans the updates of a kept shadow map: one of Birnam's cascades, or a host's depth layer.
//!
//! An orthographic map has no parallax, so its texels stay right while the light's camera slides. They lie on a grid that
//! is fixed in light space, and are stored with toroidal addressing, as in a clipmap. A move draws only the rows and columns that
//! come in, and an edit only the texels that it covers. Wind makes texels stale, so strips of columns are redrawn in turn.
//! A perspective map is kept only while its camera stands still.

use super::window::Rect;
use crate::scene::{Change, Lens};
use glam::{DQuat, DVec2, DVec3, I64Vec2, UVec2, Vec3, Vec3Swizzles};

/// Texels along a cascade's side.
pub const CASCADE_SIDE: u32 = 1024;
/// A host's map holds this many texels more than it shows, so that it scrolls only now and then.
pub const SCROLL_MARGIN: u32 = 64;
/// A strip is due when the wind has moved its casters by this many texels.
const MAX_WIND_TEXELS: f64 = 0.25;
/// A strip has about this many texels, and a map has at least four strips.
const STRIP_TEXELS: u32 = 1 << 19;
/// Casters lean with the wind and are filtered, so an edit reaches this many texels past its box.
const EDIT_MARGIN: i64 = 4;

/// The largest window that is drawn at once. It bounds the scratch memory of a large map.
pub fn max_window(map_size: [u32; 2]) -> [u32; 2] {
    map_size.map(|side| (side + SCROLL_MARGIN).min(CASCADE_SIDE + SCROLL_MARGIN))
}

/// What makes a map's texels go stale.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    /// Along x and z.
    pub wind: Vec3,
    pub seconds: f64,
    /// How far the tallest common plant leans in a wind of strength 1, in metres.
    pub lean: f64,
    /// Where covers measure their reach from, and the shortest reach.
    pub focus: DVec3,
    pub min_reach: Option<f64>,
    /// It rises as the casters' finer mips arrive.
    pub detail: u64,
}

/// The conditions in which the oldest texels of a strip were drawn.
#[derive(Clone, Copy)]
struct Strip {
    index: i64,
    conditions: Conditions,
    /// Of the light's camera, along its axis.
    depth: f64,
}

/// Which of the stale strips that could wait are redrawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    None,
    Stalest,
    All,
}

pub struct Window {
    pub lens: Lens,
    /// Its first texel in the texture. It wraps round from there.
    pub origin: [u32; 2],
    /// What is added to its depths as they are stored.
    pub depth_offset: f64,
}

/// Where a lens's frame lies in a map.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    /// The texel, wrapped, at its top left corner.
    pub origin: DVec2,
    /// A stored depth is this much greater than a depth from that lens.
    pub depth_offset: f64,
}

pub struct ShadowMap {
    /// Its pixels are the grid, and stored depths are from its eye.
    anchor: Lens,
    size: [u32; 2],
    /// The texels of the grid that the texture holds.
    held: Rect,
    strips: Vec<Strip>,
    /// How far the camera may move along its axis before a strip's clip planes are wrong.
    max_drift: f64,
    /// That of the last update.
    focus: DVec3,
}

impl ShadowMap {
    /// An empty map, in a texture of this size.
    pub fn new(lens: &Lens, size: [u32; 2], max_drift: f64) -> Self {
        Self { anchor: *lens, size, held: Rect::default(), strips: Vec::new(), max_drift, focus: DVec3::NAN }
    }

    /// Whether the lens looks along the same grid.
    pub fn suits(&self, lens: &Lens) -> bool {
        let own = &self.anchor;
        if own.perspective || lens.perspective {
            return own == lens;
        }
        // Hosts' matrices may be 32-bit. Within this, a map of 4096 texels is off by a twentieth of one.
        let alike = |a: DVec3, b: DVec3| a.distance(b) <= 1e-5 * a.length();
        own.size == lens.size
            && (0..2).all(|axis| alike(own.ray_origin.col(axis), lens.ray_origin.col(axis)))
            && alike(own.ray_direction.z_axis, lens.ray_direction.z_axis)
            && alike(DVec3::new(own.near, own.far, 0.0), DVec3::new(lens.near, lens.far, 0.0))
    }

    /// The top left corner of a lens's frame on the grid, and its eye's depth.
    fn locate(&self, lens: &Lens) -> (DVec2, f64) {
        let shift = lens.eye - self.anchor.eye;
        let corner = self.anchor.project(shift + lens.ray_origin.z_axis).unwrap_or_default();
        let is_whole = corner.distance(corner.round()) < 1e-3;
        (if is_whole { corner.round() } else { corner }, shift.dot(self.anchor.forward))
    }

    pub fn placement(&self, lens: &Lens) -> Placement {
        let (corner, depth_offset) = self.locate(lens);
        Placement { origin: corner.rem_euclid(UVec2::from(self.size).as_dvec2()), depth_offset }
    }

    fn strip_width(&self) -> i64 {
        let count = (self.size[0] * self.size[1] / STRIP_TEXELS).max(4);
        self.size[0].div_ceil(count).into()
    }

    /// How overdue a strip is. From 1 it should be redrawn, and from infinity it must be.
    fn staleness(&self, strip: &Strip, depth: f64, now: &Conditions) -> f64 {
        let drift = (depth - strip.depth).abs() / self.max_drift;
        // After a jump by a whole reach, a cover shows other instances altogether.
        let has_jumped = now.min_reach.is_some_and(|reach| now.focus.distance(self.focus) > reach);
        if drift > 1.0 || has_jumped {
            return f64::INFINITY;
        }
        let (then, texel) =
            (&strip.conditions, self.anchor.pixel_width().dot([1.0, 0.25 * self.anchor.far.min(100.0)].into()));
        let swing = f64::from(now.wind.xy().length()) * (0.8 * (now.seconds - then.seconds).abs()).min(1.0);
        let wind = now.lean * (f64::from(now.wind.xy().distance(then.wind.xy())) + swing) / (MAX_WIND_TEXELS * texel);
        // A cover whose whole reach spans a few texels does not show.
        let reach = now.min_reach.filter(|&reach| reach > 32.0 * texel);
        let walk = reach.map_or(0.0, |reach| now.focus.distance(then.focus) / (0.1 * reach).max(16.0 * texel));
        // The strip that has missed most arrivals goes first.
        let detail = (now.detail > then.detail).then(|| 2.0 - 1.0 / (now.detail - then.detail) as f64);
        wind.max(walk).max(2.0 * drift).max(detail.unwrap_or(0.0))
    }

    /// The staleness of its most overdue strip.
    pub fn urgency(&self, lens: &Lens, now: &Conditions) -> f64 {
        let depth = self.locate(lens).1;
        self.strips.iter().map(|strip| self.staleness(strip, depth, now)).fold(0.0, f64::max)
    }

    /// The windows that make the map right for a lens that it [suits](Self::suits).
    pub fn update(&mut self, lens: &Lens, changes: &[Change], now: &Conditions, refresh: Refresh) -> Vec<Window> {
        let (corner, depth) = self.locate(lens);
        let (needed, size) =
            (Rect::around([corner, corner + UVec2::from(lens.size).as_dvec2()]), Rect::of_size(self.size));
        let before = self.held;
        // It scrolls as far as it can in the direction of travel.
        let ahead = I64Vec2::select(needed.min.cmplt(before.min), needed.max - size.max, needed.min);
        let leaves = needed.min.cmplt(before.min) | needed.max.cmpgt(before.max);
        self.held =
            size.shifted(if before.is_empty() { needed.min } else { I64Vec2::select(leaves, ahead, before.min) });
        let (kept, width) = (self.held.intersection(before), self.strip_width());
        let mut rects = self.held.minus(kept);

        let old = std::mem::take(&mut self.strips);
        let strip = |index: i64| {
            let is_kept = !kept.intersection(kept.with_x(index * width, (index + 1) * width)).is_empty();
            old.iter().find(|strip| is_kept && strip.index == index).copied().unwrap_or(Strip {
                index,
                conditions: *now,
                depth,
            })
        };
        let columns = self.held.aligned(width);
        let mut strips: Vec<_> = (columns.min.x / width..columns.max.x / width).map(strip).collect();
        let staleness = |strip: &Strip| self.staleness(strip, depth, now);
        let stalest = strips.iter().min_by(|a, b| staleness(b).total_cmp(&staleness(a))).map(|strip| strip.index);
        let mut stale = Vec::new();
        for strip in &mut strips {
            let is_chosen = refresh == Refresh::All || (refresh == Refresh::Stalest && stalest == Some(strip.index));
            if staleness(strip) >= if is_chosen { 1.0 } else { f64::INFINITY } {
                stale.push(kept.intersection(kept.with_x(strip.index * width, (strip.index + 1) * width)));
                *strip = Strip { index: strip.index, conditions: *now, depth };
            }
        }
        (self.strips, self.focus) = (strips, now.focus);
        let moves = changes.iter().filter(|change| change.kind.changes_shape());
        let edited = moves.map(|change| self.anchor.rect_of(change.bounds, 0.0).grown(EDIT_MARGIN).intersection(kept));
        stale.push(edited.fold(Rect::default(), Rect::union));
        rects.extend(if stale.iter().map(|rect| rect.area()).sum::<u64>() >= kept.area() { vec![kept] } else { stale });

        let anchor = self.anchor.moved(self.anchor.eye + self.anchor.ray_direction.z_axis * depth, DQuat::IDENTITY);
        let window = |rect: Rect| Window {
            lens: anchor.window(rect),
            origin: rect.min.rem_euclid(size.max).as_uvec2().into(),
            depth_offset: depth,
        };
        rects.into_iter().flat_map(|rect| rect.pieces(max_window(lens.size))).map(window).collect()
    }
}
