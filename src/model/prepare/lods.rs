//! LODs for opaque parts, by edge collapse.

use crate::model::{Bounds, Lod, Part};
use meshoptimizer_rs::{Attributes, Positions, SimplifyOptions, SimplifySettings, Workspace, simplify_with_attributes};

/// Below this, a further draw costs more than the triangles that it saves.
pub(super) const MIN_TRIANGLES: usize = 256;
/// Each LOD aims at a quarter of the one before, within these errors, as shares of the model's radius.
const ERROR_LIMITS: [f32; 2] = [0.01, 0.04];
/// A very dense part aims lower still, at these numbers of triangles, or even its last LOD could not fill a forest.
const TRIANGLE_GOALS: [usize; 2] = [80_000, 8_000];
/// A LOD is kept if it has at most this share of the triangles of the one before.
pub(super) const MAX_TRIANGLES: f32 = 0.6;
/// A LOD with less of the area has lost thin things, such as modelled needles, and would look bare.
const MIN_AREA: f64 = 0.85;
/// How much a change of normal, then of colour, counts against a change of position.
const ATTRIBUTE_WEIGHTS: [f32; 6] = [0.25, 0.25, 0.25, 1.0, 1.0, 1.0];

pub(super) fn simplify(part: &Part, bounds: Bounds) -> Vec<Lod> {
    let mut lods: Vec<Lod> = Vec::new();
    if part.indices.len() < MIN_TRIANGLES * 3 {
        return lods;
    }
    let rows: Vec<[f32; 9]> = (part.vertices.iter())
        .map(|vertex| {
            let (position, normal) = (vertex.position, vertex.normal);
            let [red, green, blue, _] = vertex.color.map(|channel| f32::from(channel) / 65535.0);
            [position.x, position.y, position.z, normal.x, normal.y, normal.z, red, green, blue]
        })
        .collect();
    let least_area = part.area(&part.indices) * MIN_AREA;
    // Open borders are where parts meet, and moving them would open cracks.
    let options = SimplifyOptions::ERROR_ABSOLUTE | SimplifyOptions::LOCK_BORDER;
    for (limit, goal) in ERROR_LIMITS.into_iter().zip(TRIANGLE_GOALS) {
        let (source, source_error) = lods.last().map_or((&part.indices, 0.0), |last| (&last.indices, last.error));
        // What the simplifier refuses is drawn in full.
        let Ok(lod) = collapse(&rows, &ATTRIBUTE_WEIGHTS, source, goal, limit * bounds.radius(), options) else {
            break;
        };
        if lod.indices.is_empty() || part.area(&lod.indices) < least_area {
            break;
        }
        if lod.indices.len() as f32 <= source.len() as f32 * MAX_TRIANGLES {
            lods.push(Lod { error: source_error + lod.error, ..lod });
        }
    }
    lods
}

/// Each row is a vertex's position, then its attributes.
pub(super) fn collapse(
    rows: &[[f32; 9]],
    weights: &[f32; 6],
    indices: &[u32],
    goal: usize,
    error_limit: f32,
    options: SimplifyOptions,
) -> Result<Lod, meshoptimizer_rs::Error> {
    let positions = Positions::from_interleaved(rows.as_flattened(), rows.len(), 9, 0)?;
    let attributes = Attributes::from_interleaved(rows.as_flattened(), rows.len(), 6, 9, 3)?;
    let settings = SimplifySettings {
        target_index_count: (indices.len() / 4).min(goal.saturating_mul(3)),
        target_error: error_limit,
        options,
    };
    let workspace = &mut Workspace::default();
    let mesh = simplify_with_attributes(indices, positions, attributes, weights, None, settings, workspace)?;
    Ok(Lod { indices: mesh.indices, error: mesh.error })
}
