//! Trims leaf cards to their alpha. Every pixel of a card is shaded, and a typical leaf texture fills a quarter of it.
//!
//! A card stays a quad, since a distant one costs by its triangles. Its edges slide inwards until they meet the leaf.

use super::{AlphaMode, Image, Part, Texture, Vertex};
use glam::{Vec2, vec2};
use std::sync::Arc;

/// A card's alpha is read at this many points a side.
const SAMPLES: usize = 128;
/// The share of a card that is left around the leaf, for what falls between those points and for the blur of mips.
const MARGIN: f32 = 0.03;
/// A card that would keep more of its area is left as it is.
const MAX_AREA: f32 = 0.85;
/// How far a card may be from a parallelogram, as a share of its diagonal.
const MAX_SKEW: f32 = 0.01;
/// Cards with more different UVs than this are left as they are, which bounds the time.
const MAX_SHAPES: usize = 64;

/// Corners in a card's own square, in the order (0, 0), (1, 0), (1, 1), (0, 1).
type Quad = [Vec2; 4];

/// The smallest trapezoid with level top and bottom around the covered points, and its area.
fn trapezoid(is_covered: impl Fn(Vec2) -> bool) -> Option<(Quad, f32)> {
    let steps = || (0..SAMPLES).map(|step| (step as f32 + 0.5) / SAMPLES as f32);
    let row = |y: f32| {
        let mut covered = steps().filter(|&x| is_covered(vec2(x, y)));
        let left = covered.next()?;
        Some((y, [left, 1.0 - covered.next_back().unwrap_or(left)]))
    };
    let rows: Vec<_> = steps().filter_map(row).collect();
    let (bottom, top) = ((rows.first()?.0 - MARGIN).max(0.0), (rows.last()?.0 + MARGIN).min(1.0));
    // How far a side can come in at the bottom and at the top. For each of the first, the rows bound the second.
    let [left, right] = [0, 1].map(|side| {
        let insets = |low: f32| {
            let bound = |&(y, gaps): &(f32, [f32; 2])| {
                low + ((gaps[side] - MARGIN).max(0.0) - low) * (top - bottom) / (y - bottom)
            };
            vec2(low, rows.iter().map(bound).fold(1.0, f32::min))
        };
        let fitting = [0.0].into_iter().chain(steps()).map(insets).filter(|it| it.y >= 0.0);
        fitting.max_by(|a, b| a.element_sum().total_cmp(&b.element_sum())).unwrap_or_default()
    });
    let widths = 1.0 - left - right;
    let quad = [vec2(left.x, bottom), vec2(1.0 - right.x, bottom), vec2(1.0 - right.y, top), vec2(left.y, top)];
    (widths.min_element() >= 0.0).then_some((quad, 0.5 * widths.element_sum() * (top - bottom)))
}

fn outline(texture: &Texture, image: &Image, [origin, right, _, up]: Quad, cutoff: f32) -> Option<Quad> {
    let is_covered = |at: Vec2| {
        let uv = origin + (right - origin) * at.x + (up - origin) * at.y;
        f32::from(texture.texel(image, uv)[3]) >= 255.0 * cutoff
    };
    let flip = |at: Vec2| vec2(at.y, at.x);
    let turned = trapezoid(|at| is_covered(flip(at))).map(|([a, b, c, d], area)| ([a, d, c, b].map(flip), area));
    let (quad, area) = trapezoid(is_covered).into_iter().chain(turned).min_by(|a, b| a.1.total_cmp(&b.1))?;
    (area < MAX_AREA).then_some(quad)
}

/// The corners of two triangles that share an edge, in order around them.
fn quad_of([first, second]: &[[u32; 3]; 2]) -> Option<[usize; 4]> {
    let own = (0..3).find(|&corner| !second.contains(&first[corner]))?;
    let opposite = *second.iter().find(|index| !first.contains(index))?;
    let [next, last] = [1, 2].map(|step| first[(own + step) % 3]);
    (second.contains(&next) && second.contains(&last))
        .then_some([first[own], next, opposite, last].map(|it| it as usize))
}

fn vertex_at(corners: &[Vertex; 4], at: Vec2) -> Vertex {
    let weights = [(1.0 - at.x) * (1.0 - at.y), at.x * (1.0 - at.y), at.x * at.y, (1.0 - at.x) * at.y];
    let mean =
        |of: &dyn Fn(&Vertex) -> f32| corners.iter().zip(weights).map(|(it, weight)| of(it) * weight).sum::<f32>();
    Vertex {
        position: [0, 1, 2].map(|axis| mean(&|it| it.position[axis])).into(),
        normal: glam::Vec3::from([0, 1, 2].map(|axis| mean(&|it| it.normal[axis]))).normalize_or(corners[0].normal),
        uv: [0, 1].map(|set| [0, 1].map(|axis| mean(&|it| it.uv[set][axis]))),
        color: [0, 1, 2, 3].map(|channel| mean(&|it| it.color[channel].into()).round() as u16),
        openness: mean(&|it| it.openness.into()).round() as u8,
        flutter: mean(&|it| it.flutter.into()).round() as u8,
        padding: [0; 2],
    }
}

impl Part {
    /// The new corners of each flat, separate, alpha-tested quad that can be trimmed to its texture, with their indices.
    /// The work is done as they are taken.
    pub fn trimmed_quads(&self, images: &[Arc<Image>]) -> impl Iterator<Item = [(usize, Vertex); 4]> {
        let mask = match (self.material.alpha, &self.material.base_color_texture) {
            (AlphaMode::Mask(cutoff), Some(texture)) => Some((cutoff, texture)),
            _ => None,
        };
        let indices = if mask.is_some() { &self.indices[..] } else { &[] };
        let mut outlines: Vec<(Quad, Option<Quad>)> = Vec::new();
        let mut uses = vec![0_u32; self.vertices.len()];
        indices.iter().for_each(|&index| uses[index as usize] += 1);
        indices.as_chunks().0.as_chunks().0.iter().filter_map(quad_of).filter_map(move |quad| {
            let ((cutoff, texture), corners) = (mask?, quad.map(|index| self.vertices[index]));
            let uvs = corners.map(|corner| Vec2::from(corner.uv[usize::from(texture.second_uv)]));
            let is_parallelogram = |[a, b, c, d]: [glam::Vec3; 4]| (a + c).distance(b + d) <= MAX_SKEW * a.distance(c);
            let is_separate = quad.iter().map(|&index| uses[index]).sum::<u32>() == 6;
            if !is_separate
                || !is_parallelogram(corners.map(|it| it.position))
                || !is_parallelogram(uvs.map(|uv| uv.extend(0.0)))
            {
                return None;
            }
            if outlines.len() < MAX_SHAPES && outlines.iter().all(|(known, _)| *known != uvs) {
                outlines.push((uvs, outline(texture, &images[texture.image], uvs, cutoff)));
            }
            let outline = outlines.iter().find(|(known, _)| *known == uvs)?.1?;
            Some([0, 1, 2, 3].map(|corner| (quad[corner], vertex_at(&corners, outline[corner]))))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Material;
    use glam::Vec3;

    /// A unit square whose position is its UV, and how it is drawn with this alpha.
    fn trimmed(indices: &[u32], is_leaf: impl Fn(Vec2) -> bool) -> Vec<Vertex> {
        let texel = |index: u32| {
            [9, 9, 9, 255 * u8::from(is_leaf((vec2((index % 64) as f32, (index / 64) as f32) + 0.5) / 64.0))]
        };
        let image = Image { width: 64, height: 64, rgba: (0..64 * 64).flat_map(texel).collect() };
        let material =
            Material { alpha: AlphaMode::Mask(0.5), base_color_texture: Some(Texture::new(0)), ..Default::default() };
        let corners =
            [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|uv| Vertex::new(uv.extend(0.0), Vec3::Z, uv.into()));
        let part = Part { material, vertices: corners.into(), indices: indices.into(), simplified: Vec::new() };
        let mut vertices = part.vertices.clone();
        part.trimmed_quads(&[image.into()]).flatten().for_each(|(index, vertex)| vertices[index] = vertex);
        vertices
    }

    fn area(corners: &[Vertex]) -> f32 {
        0.5 * (corners[2].position - corners[0].position).cross(corners[3].position - corners[1].position).z
    }

    #[test]
    fn a_card_shrinks_around_its_leaf_and_cuts_none_of_it() {
        let shapes: [fn(Vec2) -> bool; 3] = [
            |at| at.distance(vec2(0.3, 0.6)) < 0.25,
            |at| (at.x - 0.5).abs() < 0.45 * at.y,
            |at| (at.y - at.x).abs() < 0.1 && at.x > 0.2,
        ];
        for (shape, indices) in shapes.into_iter().zip([[0, 1, 2, 0, 2, 3], [3, 0, 1, 1, 2, 3], [2, 3, 0, 2, 0, 1]]) {
            let corners = trimmed(&indices, shape);
            assert!((0.1..0.6).contains(&area(&corners)), "{}", area(&corners));
            assert!(corners.iter().all(|it| it.position.truncate().distance(it.uv[0].into()) < 1e-6));
            for at in (0..2500)
                .map(|index| vec2((index % 50) as f32, (index / 50) as f32) / 50.0 + 0.01)
                .filter(|&at| shape(at))
            {
                let edges = (0..4).map(|corner| [corner, (corner + 1) % 4].map(|it| corners[it].position.truncate()));
                assert!(edges.into_iter().all(|[from, to]| (to - from).perp_dot(at - from) >= 0.0), "{at} is cut off");
            }
        }
    }

    #[test]
    fn full_empty_and_shared_cards_stay_as_they_are() {
        let small = |at: Vec2| at.x < 0.3;
        assert_eq!(area(&trimmed(&[0, 1, 2, 0, 2, 3], |_| true)), 1.0);
        assert_eq!(area(&trimmed(&[0, 1, 2, 0, 2, 3], |_| false)), 1.0);
        assert_eq!(area(&trimmed(&[0, 1, 2, 0, 2, 3, 0, 1, 3], small)), 1.0);
    }
}
