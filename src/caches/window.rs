//! Rectangles of pixels, and the lenses that draw part of a larger image.

use crate::scene::{Aabb, Lens};
use glam::{BVec3, DMat3, DMat4, DQuat, DVec2, DVec3, I64Vec2, UVec2, Vec4Swizzles, dvec3};

/// From `min` up to but excluding `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub min: I64Vec2,
    pub max: I64Vec2,
}

impl Rect {
    pub fn of_size(size: [u32; 2]) -> Self {
        Self { min: I64Vec2::ZERO, max: UVec2::from(size).as_i64vec2() }
    }

    /// The pixels that the points' bounding box touches.
    pub fn around(points: impl IntoIterator<Item = DVec2>) -> Self {
        let (min, max) = (points.into_iter())
            .fold((DVec2::INFINITY, DVec2::NEG_INFINITY), |(min, max), point| (min.min(point), max.max(point)));
        let whole = |point: DVec2| point.clamp(DVec2::splat(-1e15), DVec2::splat(1e15)).as_i64vec2();
        Self { min: whole(min.floor()), max: whole(max.ceil()) }
    }

    pub fn size(self) -> [u32; 2] {
        (self.max - self.min).clamp(I64Vec2::ZERO, I64Vec2::splat(u32::MAX.into())).as_uvec2().into()
    }

    pub fn area(self) -> u64 {
        self.size().map(u64::from).iter().product()
    }

    pub fn is_empty(self) -> bool {
        self.min.cmpge(self.max).any()
    }

    pub fn contains(self, other: Self) -> bool {
        self.intersection(other) == other
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// The bounding box of the two. An empty one adds nothing.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self { min: self.min.min(other.min), max: self.max.max(other.max) },
        }
    }

    pub fn grown(self, margin: i64) -> Self {
        if self.is_empty() { self } else { Self { min: self.min - margin, max: self.max + margin } }
    }

    pub fn shifted(self, offset: I64Vec2) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// Widened to multiples of `step`.
    pub fn aligned(self, step: i64) -> Self {
        let down = |point: I64Vec2| point.div_euclid(I64Vec2::splat(step)) * step;
        Self { min: down(self.min), max: down(self.max + (step - 1)) }
    }

    /// With other columns.
    pub fn with_x(self, min: i64, max: i64) -> Self {
        Self { min: self.min.with_x(min), max: self.max.with_x(max) }
    }

    /// The left, right, bottom and top of another rectangle, in the normalised device coordinates of this one.
    pub fn ndc_of(self, other: Self) -> [f32; 4] {
        let [min, max] = [other.min, other.max]
            .map(|corner| 2.0 * (corner - self.min).as_vec2() / (self.max - self.min).as_vec2() - 1.0);
        [min.x, max.x, -max.y, -min.y]
    }

    /// Up to four strips that cover the part of it outside `hole`.
    pub fn minus(self, hole: Self) -> Vec<Self> {
        let hole = self.intersection(hole);
        if hole.is_empty() {
            return vec![self];
        }
        let above = Self { min: hole.min.with_y(self.min.y), max: hole.max.with_y(hole.min.y) };
        let below = Self { min: hole.min.with_y(hole.max.y), max: hole.max.with_y(self.max.y) };
        let strips = [self.with_x(self.min.x, hole.min.x), self.with_x(hole.max.x, self.max.x), above, below];
        strips.into_iter().filter(|strip| !strip.is_empty()).collect()
    }

    /// Cuts it into pieces no larger than `max_size`.
    pub fn pieces(self, max_size: [u32; 2]) -> impl Iterator<Item = Self> {
        let step = Self::of_size(max_size).max;
        let starts = move |axis: usize| (self.min[axis]..self.max[axis]).step_by(max_size[axis] as usize);
        let corners = starts(1).flat_map(move |y| starts(0).map(move |x| I64Vec2::new(x, y)));
        corners.map(move |min| Self { min, max: (min + step).min(self.max) })
    }
}

impl Lens {
    /// The lens whose frame is a rectangle of this one's pixels. The rectangle may lie outside this frame.
    pub fn window(&self, rect: Rect) -> Self {
        // An orthographic lens moves its eye instead, which keeps its matrices small enough for 32-bit floats.
        let corner = rect.min.as_dvec2();
        let (eye, corner) = if self.perspective {
            (self.eye, corner)
        } else {
            (self.eye + self.ray_origin * corner.extend(0.0), DVec2::ZERO)
        };
        let [whole, part] = [self.size, rect.size()].map(|size| UVec2::from(size).as_dvec2());
        let center = ((corner + 0.5 * part) / whole - 0.5) * DVec2::new(2.0, -2.0);
        let crop = DMat4::from_scale((whole / part).extend(1.0)) * DMat4::from_translation(-center.extend(0.0));
        let shift = DMat3::from_translation(corner);
        Self {
            size: rect.size(),
            eye,
            clip_from_world: crop * self.clip_from_world,
            ray_origin: self.ray_origin * shift,
            ray_direction: self.ray_direction * shift,
            ..*self
        }
    }

    /// With the same frustum, and another number of pixels.
    pub fn resized(&self, size: [u32; 2]) -> Self {
        let scale = DMat3::from_scale(UVec2::from(self.size).as_dvec2() / UVec2::from(size).as_dvec2());
        Self { size, ray_origin: self.ray_origin * scale, ray_direction: self.ray_direction * scale, ..*self }
    }

    /// With another eye, and turned about it.
    pub fn moved(&self, eye: DVec3, turn: DQuat) -> Self {
        let matrix = DMat3::from_quat(turn);
        Self {
            eye,
            forward: matrix * self.forward,
            clip_from_world: self.clip_from_world * DMat4::from_mat3(matrix.transpose()),
            ray_origin: matrix * self.ray_origin,
            ray_direction: matrix * self.ray_direction,
            ..*self
        }
    }

    /// An orthonormal basis that turns with the camera.
    pub fn orientation(&self) -> DQuat {
        let across = (self.ray_origin + self.ray_direction).x_axis.reject_from_normalized(self.forward).normalize();
        DQuat::from_mat3(&DMat3::from_cols(across, self.forward.cross(across), self.forward))
    }

    /// The pixel that shows a point, given from the eye. There is none for a point behind a perspective lens.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let clip = self.clip_from_world * point.extend(1.0);
        (clip.w > 0.0).then(|| (clip.xy() / clip.w * DVec2::new(0.5, -0.5) + 0.5) * UVec2::from(self.size).as_dvec2())
    }

    /// Whether a box may overlap the frustum, widened by so many pixels.
    pub fn sees(&self, bounds: Aabb, margin: f64) -> bool {
        let (center, half_size) = (bounds.center() - self.eye, 0.5 * bounds.size());
        let (depth, extent) = (center.dot(self.forward), half_size.dot(self.forward.abs()));
        let inside = |axis: usize, sign: f64| {
            let widened = self.clip_from_world.row(3) * (1.0 + 2.0 * margin / f64::from(self.size[axis]));
            let plane = widened + sign * self.clip_from_world.row(axis);
            plane.dot(center.extend(1.0)) > -half_size.dot(plane.xyz().abs())
        };
        // The planes alone would accept a wide, flat box that lies wholly behind the frustum.
        let rays = self.window(Rect::of_size(self.size).grown(margin.ceil() as i64)).corner_rays();
        let is_behind = |axis: usize| {
            center[axis].abs() > half_size[axis] && rays.iter().all(|ray| ray[axis] * center[axis] <= 0.0)
        };
        !(self.perspective && (0..3).any(is_behind))
            && depth + extent > self.near
            && depth - extent < self.far
            && (0..2).all(|axis| inside(axis, 1.0) && inside(axis, -1.0))
    }

    /// The pixels that a box may cover, on the lens's unbounded image plane. In perspective, only its part beyond
    /// `min_depth` counts.
    pub fn rect_of(&self, bounds: Aabb, min_depth: f64) -> Rect {
        let corner = |bits: u32| {
            DVec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), bounds.max, bounds.min) - self.eye
        };
        let excess =
            |point: DVec3| if self.perspective { point.dot(self.forward) - min_depth.max(self.near) } else { 0.0 };
        // Each edge is taken from both ends. An end that is too near moves along it to the clip plane.
        let edges = (0..8).flat_map(|bits| [1, 2, 4].map(|axis| (corner(bits), corner(bits ^ axis))));
        let ends = edges.filter_map(|(start, end)| match (excess(start), excess(end)) {
            (0.0.., _) => Some(start),
            (before, after @ 0.0..) => Some(start.lerp(end, before / (before - after))),
            _ => None,
        });
        // Rounding puts the clipped corners of a vast box anywhere.
        let pixels: Option<Vec<_>> = ends.map(|point| self.project(point)).collect();
        Rect::around(pixels.unwrap_or(vec![DVec2::NEG_INFINITY, DVec2::INFINITY]))
    }

    /// The rays through the frame's corners. Each advances one metre of depth.
    pub fn corner_rays(&self) -> [DVec3; 4] {
        let [width, height] = self.size.map(f64::from);
        [(0.0, 0.0), (width, 0.0), (0.0, height), (width, height)].map(|(x, y)| self.ray_direction * dvec3(x, y, 1.0))
    }
}
