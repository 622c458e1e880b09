//! Wraps a skeleton in tubes, with flared roots and two LODs over the same vertices.

use super::math::{mix, smoothstep, tinted};
use super::random::Random;
use super::skeleton::{Branch, Node, Skeleton};
use super::{Maps, Piece, SPECULAR};
use crate::model::{Lod, Material, Part};
use glam::{Vec2, Vec3, vec3};
use std::f32::consts::TAU;

/// The width of a bark image on a trunk, in metres.
const BARK_WIDTH: f32 = 0.55;
/// Each LOD's largest error, in metres.
const LOD_ERRORS: [f32; 2] = [0.022, 0.055];
const MOSS_TINT: Vec3 = vec3(0.42, 0.54, 0.2);

/// `tint` colours the bark at each node.
pub fn wood(random: &mut Random, skeleton: &Skeleton, maps: Maps, tint: impl Fn(Node) -> Vec3) -> Piece {
    let material = Material { roughness: 1.0, specular: SPECULAR, ..Material::default() };
    let simplified = LOD_ERRORS.map(|error| Lod { indices: Vec::new(), error }).into();
    let mut part = Part { material, simplified, ..Part::default() };
    for branch in &skeleton.branches {
        let tube = Tube::new(branch, part.vertices.len());
        tube.add_vertices(&mut part, random, &tint);
        tube.add_triangles(&mut part.indices, 0.0);
        for lod in &mut part.simplified {
            tube.add_triangles(&mut lod.indices, lod.error);
        }
    }
    Piece { part, maps }
}

/// A ring of `sides + 1` vertices at each node, the last repeating the first for the image's seam.
struct Tube<'a> {
    branch: &'a Branch,
    sides: usize,
    first_vertex: usize,
}

impl<'a> Tube<'a> {
    fn new(branch: &'a Branch, first_vertex: usize) -> Self {
        let sides = match branch.nodes[0].radius {
            0.1.. if branch.parent.is_none() => 16,
            0.075.. => 8,
            0.04.. => 5,
            _ => 3,
        };
        Self { branch, sides, first_vertex }
    }

    fn add_vertices(&self, part: &mut Part, random: &mut Random, tint: impl Fn(Node) -> Vec3) {
        let nodes = &self.branch.nodes;
        let girth = nodes[0].radius * TAU;
        let repeats = (girth / BARK_WIDTH).round().max(1.0);
        // Ridges that run out into roots stand between hollows.
        let roots: Vec<f32> = (0..self.sides).map(|side| random.unit() * [1.0, 0.7, 0.1][side % 3]).collect();
        let flare = |side: usize, height: f32| match self.branch.parent {
            None => 1.0 + (0.3 + roots[side % self.sides]) * libm::expf(-height.max(-0.25) * 2.2) * 0.75,
            Some(_) => 1.0,
        };
        let mut across = self.branch.direction(0).any_orthonormal_vector();
        let mut v = random.unit();
        for (index, &node) in nodes.iter().enumerate() {
            let direction = self.branch.direction(index);
            across = across.reject_from_normalized(direction).normalize_or(direction.any_orthonormal_vector());
            // The grain gets finer as the branch narrows, but not in full proportion, or twigs would shimmer.
            let image_height = 2.0 * mix(node.radius * TAU / repeats, BARK_WIDTH, 0.4);
            v -= node.position.distance(nodes[index.saturating_sub(1)].position) / image_height;
            let radius = if index + 1 == nodes.len() { 0.0 } else { node.radius };
            let (height, color) = (node.position.y, tint(node) * random.range(0.85, 1.0));
            for side in 0..=self.sides {
                let (sin, cos) = libm::sincosf((side % self.sides) as f32 / self.sides as f32 * TAU);
                let out = across * cos + direction.cross(across) * sin;
                let swell = flare(side, height);
                let rise = (swell - flare(side, height + 0.1)) * radius / 0.1;
                let turn = (flare(side + self.sides - 1, height) - flare(side + 1, height)) / swell;
                let normal = out + direction * rise + direction.cross(out) * turn * 1.2;
                let moss = smoothstep(1.3, 0.1, height) * smoothstep(-1.6, 0.6, cos);
                let uv = Vec2::new(side as f32 / self.sides as f32 * repeats, v);
                let position = node.position + out * radius * swell;
                part.vertices.push(tinted(position, normal, uv, color * Vec3::ONE.lerp(MOSS_TINT, moss)));
            }
        }
    }

    /// Leaves out the rings and sides, or the whole branch, that can go within `error` metres.
    fn add_triangles(&self, indices: &mut Vec<u32>, error: f32) {
        let nodes = &self.branch.nodes;
        // A branch tapers to nothing, so its mean width is its first radius.
        if nodes[0].radius < error && self.branch.parent.is_some() {
            return;
        }
        // A polygon of n sides falls short of its circle by about 5r/n². A flared foot doubles r.
        let widest = nodes[0].radius * if self.branch.parent.is_none() { 2.0 } else { 1.0 };
        let sides = (3..self.sides).find(|&n| 5.0 * widest < error * (n * n) as f32).unwrap_or(self.sides);
        let vertex = |ring: usize, side: usize| {
            (self.first_vertex + ring * (self.sides + 1) + (side * self.sides + sides / 2) / sides) as u32
        };
        let tip = nodes.len() - 1;
        let mut low = 0;
        while low < tip {
            let high = (low + 2..=tip).take_while(|&high| self.stray(low, high) < error).last().unwrap_or(low + 1);
            for side in 0..sides {
                indices.extend([vertex(low, side), vertex(low, side + 1), vertex(high, side)]);
                if high < tip {
                    indices.extend([vertex(low, side + 1), vertex(high, side + 1), vertex(high, side)]);
                }
            }
            low = high;
        }
    }

    /// How far the surface moves if the rings between two others go.
    fn stray(&self, low: usize, high: usize) -> f32 {
        let nodes = &self.branch.nodes;
        let (from, to) = (nodes[low], nodes[high]);
        let strays = nodes[low + 1..high].iter().map(|node| {
            let share = node.position.distance(from.position) / to.position.distance(from.position);
            // The ring at knee height holds the flare down: without it the whole trunk would be a cone.
            let knee = if self.branch.parent.is_none() && (0.5..1.0).contains(&node.position.y) { 1.0 } else { 0.0 };
            let thinning = (node.radius - mix(from.radius, to.radius, share)).abs();
            node.position.distance(from.position.lerp(to.position, share)) + thinning + knee
        });
        strays.fold(0.0, f32::max)
    }
}
