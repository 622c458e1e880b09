//! Joins the islands that are one plant: those with no clear gap between them, and leaves that hang beside a crown.
//!
//! Gaps are measured between the islands as they were found. Measuring from what has been joined so far would let two
//! trees that touch swallow a whole wood. What hangs joins only its nearest host, so it never ties two trees together.

use super::{Node, names};
use crate::model::Sets;
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::collections::HashMap;

/// Between separate nodes, a gap is clear from this share of the narrower one's width.
const GAP_BETWEEN_NODES: f32 = 0.03;
/// Within one node it takes this share of the wider one's. Ferns in a pack stand as near as a seventh of their width.
const GAP_WITHIN_NODE: f32 = 0.1;
/// How far a blade reaches for the next, or a crown for a stray leaf, as a share of its size. No rule reaches further.
const REACH: f32 = 0.5;
const MAX_BLADE_TRIANGLES: u32 = 128;
/// As a share of the square of its size. Both sides of a blade that is an eighth as wide as it is long come to this.
const MAX_BLADE_AREA: f32 = 0.25;
/// So many islands of one size, within three times that size, are a lawn. This also bounds the pairs to compare.
const CROWD: usize = 512;

/// Eight directions over half a turn, with x first and z fifth.
const AXES: [Vec2; 8] = {
    let (cos, sin, diagonal) = (0.923_879_5, 0.382_683_43, std::f32::consts::FRAC_1_SQRT_2);
    let [a, b, c] = [Vec2::new(cos, sin), Vec2::splat(diagonal), Vec2::new(sin, cos)];
    [Vec2::X, a, b, c, Vec2::Y, Vec2::new(-c.x, c.y), Vec2::new(-b.x, b.y), Vec2::new(-a.x, a.y)]
};

/// Triangles that touch when seen from above. Its outline has sixteen sides, so round crowns may stand in any pattern.
#[derive(Clone)]
pub struct Island {
    /// Along each of the axes.
    least: [f32; 8],
    greatest: [f32; 8],
    bottom: f32,
    top: f32,
    triangles: u32,
    area: f32,
    /// That of its first triangle.
    node: usize,
}

impl Island {
    pub const EMPTY: Self = Self {
        least: [f32::MAX; 8],
        greatest: [f32::MIN; 8],
        bottom: f32::MAX,
        top: f32::MIN,
        triangles: 0,
        area: 0.0,
        node: 0,
    };

    pub fn add(&mut self, corners: [Vec3; 3], node: usize) {
        if self.triangles == 0 {
            self.node = node;
        }
        self.triangles += 1;
        self.area += (corners[1] - corners[0]).cross(corners[2] - corners[0]).length() / 2.0;
        for corner in corners {
            for (i, axis) in AXES.iter().enumerate() {
                let along = axis.dot(corner.xz());
                (self.least[i], self.greatest[i]) = (self.least[i].min(along), self.greatest[i].max(along));
            }
            (self.bottom, self.top) = (self.bottom.min(corner.y), self.top.max(corner.y));
        }
    }

    fn center(&self) -> Vec2 {
        Vec2::new(self.least[0] + self.greatest[0], self.least[4] + self.greatest[4]) / 2.0
    }

    fn width(&self) -> f32 {
        (self.greatest[0] - self.least[0]).max(self.greatest[4] - self.least[4])
    }

    fn height(&self) -> f32 {
        self.top - self.bottom
    }

    fn size(&self) -> f32 {
        self.width().max(self.height())
    }

    /// Negative where the outlines overlap.
    fn gap(&self, other: &Self) -> f32 {
        (0..8)
            .map(|i| (self.least[i] - other.greatest[i]).max(other.least[i] - self.greatest[i]))
            .fold(f32::MIN, f32::max)
    }

    /// A blade, a cane or a card: too little to be a plant beside others like it.
    fn is_blade(&self) -> bool {
        self.triangles <= 8 || self.is_strand()
    }

    /// A blade or a cane, straight or arching.
    fn is_strand(&self) -> bool {
        let is_ribbon = self.triangles <= MAX_BLADE_TRIANGLES && self.area < MAX_BLADE_AREA * self.size() * self.size();
        is_ribbon || self.height() > 8.0 * self.width()
    }

    fn is_one_with(&self, other: &Self, gap: f32, nodes: &[Node]) -> bool {
        let is_in_reach = gap <= REACH * self.size().min(other.size());
        if self.node != other.node {
            // A tuft may be a named group, with a node for each blade.
            let group = nodes[self.node].parent.filter(|&parent| nodes[other.node].parent == Some(parent));
            let is_tuft = || group.is_some_and(|group| names::mentions_grass(&nodes[group].name));
            return gap <= GAP_BETWEEN_NODES * self.width().min(other.width())
                || is_in_reach && self.is_blade() && other.is_blade() && is_tuft();
        }
        gap <= GAP_WITHIN_NODE * self.width().max(other.width()) || self.is_blade() && other.is_blade() && is_in_reach
    }

    /// Whether it cannot stand alone: it hangs in the air beside the host, or is a scrap that has fallen from it.
    fn depends_on(&self, host: &Self, gap: f32) -> bool {
        let (lift, size) = (self.bottom - host.bottom, self.size().max(host.size()));
        let is_near = gap.max(self.bottom - host.top) <= REACH / 2.0 * size;
        let is_in_reach = gap.max(self.bottom - host.top) <= REACH * size;
        let is_leaf = self.size() < host.size() / 2.0 && lift > (host.height() / 10.0).max(self.height() / 2.0);
        let is_bough = lift > host.height().max(self.height()) / 4.0;
        let is_scrap = self.size() < host.size() / 10.0 && (self.node == host.node || self.triangles <= 2);
        is_in_reach && is_leaf || is_near && (is_bough || is_scrap)
    }
}

/// Puts the islands of each plant in one set.
pub fn join(islands: &[Island], nodes: &[Node]) -> Sets {
    // Each island is filed in a grid whose cells are a power of two wide, and wide enough that whatever smaller island
    // it can reach lies in one of the nine round it.
    let farthest = islands.iter().map(|it| it.center().abs().max_element() + it.size()).fold(1e-20, f32::max);
    let level = |island: &Island| libm::ilogbf((1.0 + REACH) * island.size().max(farthest / 1e6)).saturating_add(1);
    let cell = |island: &Island, level: i32| (island.center() / libm::scalbnf(1.0, level)).floor().as_i64vec2();
    let mut cells: HashMap<_, Vec<usize>> = HashMap::new();
    let mut levels = Vec::new();
    for (index, island) in islands.iter().enumerate() {
        cells.entry((level(island), cell(island, level(island)))).or_default().push(index);
        if !levels.contains(&level(island)) {
            levels.push(level(island));
        }
    }

    let mut sets = Sets::new(islands.len());
    let mut hosts: Vec<Option<(f32, usize)>> = vec![None; islands.len()];
    for (a, island) in islands.iter().enumerate() {
        let own_level = level(island);
        let is_crowded = cells[&(own_level, cell(island, own_level))].len() > CROWD;
        for &level in levels.iter().filter(|&&level| level >= own_level) {
            let middle = cell(island, level);
            let around = (0..9).filter_map(|i| cells.get(&(level, middle + glam::I64Vec2::new(i % 3 - 1, i / 3 - 1))));
            for members in around {
                if is_crowded && level == own_level && members.len() > CROWD {
                    sets.join(a, members[0]);
                    continue;
                }
                for &b in members.iter().take(CROWD).filter(|&&b| b != a) {
                    let gap = island.gap(&islands[b]);
                    if island.is_one_with(&islands[b], gap, nodes) {
                        sets.join(a, b);
                    }
                    for (guest, host) in [(a, b), (b, a)] {
                        if hosts[guest].is_none_or(|(nearest, _)| gap < nearest)
                            && islands[guest].depends_on(&islands[host], gap)
                        {
                            hosts[guest] = Some((gap, host));
                        }
                    }
                }
            }
        }
    }
    for (guest, host) in hosts.into_iter().enumerate() {
        if let Some((_, host)) = host {
            sets.join(guest, host);
        }
    }
    sets
}
