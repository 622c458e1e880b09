//! Divides points into compact groups of equal size, by cutting across the longest side again and again.

use glam::{DVec3, Vec3};

/// Where something is, relative to a point nearby, and which one it is.
#[derive(Clone, Copy)]
pub struct Point {
    offset: [f32; 3],
    pub index: u32,
}

impl Point {
    pub fn new(offset: DVec3, index: usize) -> Self {
        Self { offset: offset.as_vec3().to_array(), index: index as u32 }
    }
}

/// Cuts the points in two, with `left` of them on the lower side.
pub fn cut(points: &mut [Point], left: usize) -> (&mut [Point], &mut [Point]) {
    // A sample finds the longest side well enough.
    let sample = points.iter().step_by(points.len() / 128 + 1).map(|point| Vec3::from(point.offset));
    let (min, max) = sample.fold((Vec3::MAX, Vec3::MIN), |(min, max), point| (min.min(point), max.max(point)));
    let axis = (max - min).max_position();
    points.select_nth_unstable_by(left, |a, b| a.offset[axis].total_cmp(&b.offset[axis]));
    points.split_at_mut(left)
}

/// How many of the points that make so many groups go to the first half of those.
pub fn share(points: usize, groups: usize) -> usize {
    (points as u64 * (groups / 2) as u64 / groups as u64) as usize
}

/// Divides the points into `count` groups whose sizes differ by at most one. `count` must be from 1 to their number.
pub fn partition(points: &mut [Point], count: usize) -> Vec<&[Point]> {
    let mut groups = Vec::with_capacity(count);
    let mut pending = vec![(points, count)];
    while let Some((points, count)) = pending.pop() {
        if count == 1 {
            groups.push(&*points);
            continue;
        }
        let left_count = count / 2;
        let (left, right) = cut(points, share(points.len(), count));
        pending.extend([(right, count - left_count), (left, left_count)]);
    }
    groups
}
