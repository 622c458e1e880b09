//! LODs for leaves and other cut-outs, whether masked or blended.
//!
//! Finely cut fronds lose edges, as wood does, but with their borders free and their UVs held. Plain cards have no
//! edges to spare, so half of them are dropped and the rest grow until the area is the same, which keeps the share of
//! the view that a crown covers (Cook et al., "Stochastic simplification of aggregate detail", 2007).

use super::lods::{self, MAX_TRIANGLES, MIN_TRIANGLES};
use super::pieces;
use crate::model::{Bounds, Lod, Part, Vertex, area};
use glam::{DVec3, Vec2};
use meshoptimizer_rs::SimplifyOptions;

/// For each LOD, as shares of the model's radius. The last is drawn only where the crown is a few pixels wide.
const ERROR_LIMITS: [f32; 2] = [0.01, 0.25];
/// With less of the area, a frond's outline has been cut into.
const MIN_AREA: f64 = 0.95;
/// Dropping half of fewer would change the crown's shape.
const MIN_PIECES: usize = 64;

/// The errors that the leaves' LODs must keep within. A LOD is selected by the largest error of any part, so a larger
/// one would delay the wood's LOD. The last has no such limit if the leaves have most of the triangles.
pub(super) fn wood_errors(parts: &[Part]) -> [Option<f32>; 2] {
    let triangles = |has_levels| {
        parts
            .iter()
            .filter(|part| part.simplified.is_empty() != has_levels)
            .map(|part| part.indices.len())
            .sum::<usize>()
    };
    let error = |lod: usize| parts.iter().filter_map(|part| Some(part.simplified.get(lod)?.error)).reduce(f32::max);
    [error(0), error(1).filter(|_| triangles(true) > triangles(false))]
}

/// Thinning adds vertices, which only the LODs use.
pub(super) fn simplify(part: &mut Part, bounds: Bounds, wood_errors: [Option<f32>; 2]) {
    if part.indices.len() < MIN_TRIANGLES * 3 {
        return;
    }
    let limits = [0, 1].map(|lod| wood_errors[lod].unwrap_or(ERROR_LIMITS[lod] * bounds.radius()));
    let full = Lod { indices: part.indices.clone(), error: 0.0 };
    let near = halve(part, &full, limits[0], bounds);
    let far = halve(part, near.as_ref().unwrap_or(&full), limits[1], bounds);
    // Where the wood has a first LOD and the leaves cannot, they stay whole in it.
    let near = near.or((far.is_some() && wood_errors[0].is_some()).then_some(full));
    part.simplified = near.into_iter().chain(far).collect();
}

fn halve(part: &mut Part, source: &Lod, limit: f32, bounds: Bounds) -> Option<Lod> {
    let left = Some(limit - source.error).filter(|&left| left > 0.0)?;
    // Past the first limit, collapsing spends error quickly and saves little more.
    let collapsed = collapse(part, &source.indices, left.min(2.0 * ERROR_LIMITS[0] * bounds.radius()));
    let lod = collapsed.or_else(|| part.is_foliage().then(|| thin(part, &source.indices, left, bounds))?)?;
    Some(Lod { error: source.error + lod.error, ..lod })
}

fn pays(lod: &[u32], source: &[u32]) -> bool {
    !lod.is_empty() && lod.len() as f32 <= source.len() as f32 * MAX_TRIANGLES
}

fn collapse(part: &Part, indices: &[u32], limit: f32) -> Option<Lod> {
    let texture = part.material.base_color_texture;
    let uv = |vertex: &Vertex| texture.map_or(Vec2::ZERO, |it| Vec2::from(vertex.uv[usize::from(it.second_uv)]));
    let uv_area = |[a, b, c]: [&Vertex; 3]| f64::from((uv(b) - uv(a)).perp_dot(uv(c) - uv(a)).abs()) / 2.0;
    // The simplifier weighs an attribute's error by area. This makes a slide of the texture count as its length.
    let weight = ((indices.len() / 3) as f64 / part.corners(indices).map(uv_area).sum::<f64>()).sqrt() as f32;
    let weight = if weight.is_finite() { weight } else { 0.0 };
    let row = |vertex: &Vertex| {
        let ([x, y, z], [u, v]) = (vertex.position.to_array(), uv(vertex).to_array());
        [x, y, z, vertex.normal.x, vertex.normal.y, vertex.normal.z, u, v, f32::from(vertex.color[3]) / 65535.0]
    };
    let rows: Vec<_> = part.vertices.iter().map(row).collect();
    let weights = [0.25, 0.25, 0.25, weight, weight, 1.0];
    let lod = lods::collapse(&rows, &weights, indices, usize::MAX, limit, SimplifyOptions::ERROR_ABSOLUTE).ok()?;
    (pays(&lod.indices, indices) && part.area(&lod.indices) >= MIN_AREA * part.area(indices)).then_some(lod)
}

/// Its error is the radius of the largest hole that it can make: half the side of a square of a piece's area.
fn thin(part: &mut Part, indices: &[u32], limit: f32, bounds: Bounds) -> Option<Lod> {
    let mut pieces = pieces::find(part, indices, bounds.center())?;
    let triangles = indices.as_chunks::<3>().0;
    // By root: a piece's area, and its centre times that.
    let mut sums = vec![(0.0, DVec3::ZERO); part.vertices.len()];
    for (triangle, corners) in triangles.iter().zip(part.corners(indices)) {
        let (sum, area) = (&mut sums[pieces.root(triangle[0] as usize)], f64::from(area(corners)));
        *sum = (sum.0 + area, sum.1 + corners.iter().map(|it| it.position.as_dvec3()).sum::<DVec3>() * (area / 3.0));
    }
    let error_of = |area: f64| area.sqrt() as f32 / 2.0;
    let small: Vec<_> = (0..sums.len()).filter(|&root| sums[root].0 > 0.0 && error_of(sums[root].0) <= limit).collect();
    if small.len() < MIN_PIECES {
        return None;
    }
    // Of each two that follow one another, which are mostly neighbours, one stays. Chance decides which, or every
    // crossed pair would lose the same card.
    let mut selections = vec![None; sums.len()];
    for (number, pair) in (0_u64..).zip(small.chunks(2)) {
        let mixed = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let stays = ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 63) as usize % pair.len();
        pair.iter().enumerate().for_each(|(place, &root)| selections[root] = Some(place == stays));
    }
    let area_of = |all: bool| {
        small.iter().filter(|&&root| all || selections[root] == Some(true)).map(|&root| sums[root].0).sum::<f64>()
    };
    let growth = (area_of(true) / area_of(false)).sqrt() as f32;
    let kept = triangles.iter().filter(|triangle| selections[pieces.root(triangle[0] as usize)] != Some(false));
    let mut lod: Vec<u32> = kept.flatten().copied().collect();
    if !pays(&lod, indices) {
        return None;
    }

    let mut grown = vec![u32::MAX; sums.len()];
    for index in &mut lod {
        let (old, root) = (*index as usize, pieces.root(*index as usize));
        if selections[root].is_some() {
            if grown[old] == u32::MAX {
                let (center, vertex) = ((sums[root].1 / sums[root].0).as_vec3(), part.vertices[old]);
                let position = center.lerp(vertex.position, growth).clamp(bounds.min, bounds.max);
                grown[old] = part.vertices.len() as u32;
                part.vertices.push(Vertex { position, ..vertex });
            }
            *index = grown[old];
        }
    }
    Some(Lod { indices: lod, error: small.iter().map(|&root| error_of(sums[root].0)).fold(0.0, f32::max) })
}
