//! Recognises leaves, which few files mark, and the rounded normals that artists give them.

use super::names;
use super::options::ImportOptions;
use super::samples::PartSamples;
use super::source::Surface;
use crate::model::{AlphaMode, Part, Vertex, area, report::Warnings};
use glam::{I64Vec3, Vec3};
use std::collections::HashMap;

/// A green leaf passes about half as much light as it reflects.
const LEAF_TRANSLUCENCY: f32 = 0.35;
/// The mean cosine between normals and their faces is 0.86 or more on real smooth-shaded leaves. Normals that point
/// out of the crown, or straight up, give from 0 to 0.5 on cards that face every way.
const MIN_AGREEMENT: f64 = 0.8;
/// About the most corners that are compared in looking for twins.
const MAX_CORNERS: usize = 30_000;

/// Leaves are cut-outs that show from both sides: as double-sided cards, or as cards that are built twice.
pub fn recognise(surfaces: &mut [Surface], all_samples: &[PartSamples], options: &ImportOptions) {
    let is_cut_out = |surface: &Surface, samples: &PartSamples| {
        let material = &surface.part.material;
        // Bark often shares its leaves' alpha mode, but nothing is cut out of it.
        material.alpha != AlphaMode::Opaque
            && !material.unlit
            && material.volume.transmission == 0.0
            && samples.has_holes()
    };
    let mut is_leaf: Vec<_> =
        surfaces.iter().zip(all_samples).map(|(surface, samples)| is_cut_out(surface, samples)).collect();
    let one_sided: Vec<_> =
        (0..surfaces.len()).filter(|&index| is_leaf[index] && !surfaces[index].part.material.double_sided).collect();
    let parts: Vec<_> = one_sided.iter().map(|&index| &surfaces[index].part).collect();
    for (&index, is_twinned) in one_sided.iter().zip(twinned(&parts)) {
        is_leaf[index] = is_twinned;
    }

    for (Surface { name, part, states_translucency, .. }, is_leaf) in surfaces.iter_mut().zip(is_leaf) {
        if is_leaf && !*states_translucency && options.changes_to(name).all(|it| it.translucency.is_none()) {
            part.material.translucency = LEAF_TRANSLUCENCY;
        }
        if (is_leaf || part.is_foliage())
            && part.material.double_sided
            && options.changes_to(name).all(|it| it.rounded_normals.is_none())
        {
            part.material.rounded_normals |= has_rounded_normals(part);
        }
    }
}

/// Low-poly crowns are opaque, so only their material's name tells them from wood.
pub fn is_leaf(surface: &Surface) -> bool {
    surface.part.is_foliage() || names::mentions_leaves(&surface.name)
}

pub fn remove(parts: &mut Vec<Part>, is_leaf: &[bool], warnings: &mut Warnings) {
    if !is_leaf.contains(&true) {
        warnings.add(
            "No leaves were found to leave out. Mark their material with a `translucency` above 0 in `materials`.",
        );
    }
    let mut is_leaf = is_leaf.iter();
    parts.retain(|_| is_leaf.next() == Some(&false));
}

fn face([a, b, c]: [&Vertex; 3]) -> Vec3 {
    (b.position - a.position).cross(c.position - a.position)
}

fn has_rounded_normals(part: &Part) -> bool {
    let (mut agreement, mut total) = (0.0, 0.0);
    for corners in part.corners(&part.indices) {
        let normal = corners.iter().map(|corner| corner.normal).sum::<Vec3>().normalize_or_zero();
        agreement += f64::from(face(corners).dot(normal));
        total += f64::from(face(corners).length());
    }
    agreement.abs() < MIN_AGREEMENT * total
}

/// For each part, whether most of it is backed by faces that look the other way, in any of the parts.
///
/// Round a corner of such a card the faces' normals cancel, if each counts by its angle there. That holds whichever
/// way each side was cut into triangles, and corners are matched loosely, since the sides are often a hair apart.
fn twinned(parts: &[&Part]) -> Vec<bool> {
    let triangles = || parts.iter().flat_map(|part| part.corners(&part.indices));
    let count = parts.iter().map(|part| part.indices.len()).sum::<usize>();
    let typical_edge = triangles().map(|corners| f64::from(area(corners).sqrt())).sum::<f64>() * 3.0 / count as f64;
    let cell_side = (typical_edge / 16.0) as f32;
    let one_in = count.div_ceil(MAX_CORNERS) as u64;
    // A large model is judged by some of its cells, each with all the corners in it.
    let cell = |corner: &Vertex| {
        // An odd offset keeps round coordinates off the cells' walls.
        let cell = (corner.position / cell_side + 0.382).floor().as_i64vec3();
        let hash =
            cell.to_array().iter().fold(0, |hash: u64, &x| (hash ^ x as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        (hash >> 32).is_multiple_of(one_in).then_some(cell)
    };

    let mut sums: HashMap<I64Vec3, (Vec3, f32)> = HashMap::new();
    for corners in triangles() {
        for i in 0..3 {
            let Some(cell) = cell(corners[i]) else { continue };
            let [u, v] =
                [1, 2].map(|step| (corners[(i + step) % 3].position - corners[i].position).normalize_or_zero());
            let angle = libm::acosf(u.dot(v).clamp(-1.0, 1.0));
            let (normals, angles) = sums.entry(cell).or_default();
            *normals += u.cross(v).normalize_or_zero() * angle;
            *angles += angle;
        }
    }
    let is_twinned = |part: &&Part| {
        let cells = part.corners(&part.indices).flatten().filter_map(cell);
        let votes =
            cells.map(|cell| sums[&cell]).map(|(sum, angles)| if sum.length() < 0.05 * angles { 1 } else { -1 });
        votes.sum::<i64>() > 0
    };
    parts.iter().map(is_twinned).collect()
}
