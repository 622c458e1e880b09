//! Rasterises triangles from above, into the heights of their top surface.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::GapFill;
use crate::scene::Aabb;
use crate::scene::memory::reserved;
use crate::{Error, Result};

/// The samples along the longer side: by default, and at most.
const DEFAULT_SIDE: f64 = 1025.0;
const MAX_SIDE: f64 = 4097.0;
/// How far outside a triangle a sample may lie and count, in barycentric units. Rounding then leaves no cracks.
const TOLERANCE: f64 = 1e-6;

/// What [`super::Raster::new`] takes.
pub struct MeshHeights {
    pub values: Vec<f32>,
    pub columns: u32,
    pub area: [f64; 4],
}

impl MeshHeights {
    /// `positions` are xyz, and every three `indices` are a triangle. Where no triangle lies, a sample takes the height
    /// of the nearest that has one, so the rim has no false cliff.
    pub fn new(positions: &[f64], indices: &[u32], spacing_m: Option<f64>) -> Result<Self> {
        let ((points, rest), (triangles, leftover)) = (positions.as_chunks::<3>(), indices.as_chunks::<3>());
        if !rest.is_empty() || !positions.iter().all(|x| x.is_finite()) {
            return Err(Error::argument("positions", "must hold three finite numbers for each vertex"));
        }
        if !leftover.is_empty() || indices.iter().any(|&index| index as usize >= points.len()) {
            return Err(Error::argument(
                "indices",
                format!("must hold whole triangles of the {} vertices", points.len()),
            ));
        }
        let bounds = Aabb::around(indices.iter().map(|&index| points[index as usize].into()));
        let (low, size) = (bounds.min.xz(), bounds.size().xz());
        if size.min_element() < 1e-3 {
            return Err(Error::argument(
                "object",
                "must have triangles that face up. Turn a PlaneGeometry by -90° about x",
            ));
        }
        let spacing_m = spacing_m.unwrap_or(size.max_element() / (DEFAULT_SIDE - 1.0));
        let cells = (size / spacing_m).round().max(DVec2::ONE);
        if !(spacing_m > 0.0 && cells.max_element() < MAX_SIDE) {
            let min_m = size.max_element() / (MAX_SIDE - 1.0);
            return Err(Error::argument("spacing", format!("must be at least {min_m}, for {MAX_SIDE} samples a side")));
        }
        let samples = cells.as_uvec2() + 1;
        let mut values = reserved(samples.element_product() as usize)?;
        values.resize(samples.element_product() as usize, f32::NAN);
        for triangle in triangles {
            let corners = triangle.map(|index| DVec3::from(points[index as usize]));
            raise(&mut values, samples, corners.map(|corner| ((corner.xz() - low) / size * cells).extend(corner.y)));
        }
        let mut fill = GapFill::new(values, samples.x);
        fill.step(usize::MAX);
        if fill.values[0].is_nan() {
            return Err(Error::argument("object", "has no triangle over any sample. Give a smaller `spacing`"));
        }
        Ok(Self { values: fill.values, columns: samples.x, area: [low.x, low.y, bounds.max.x, bounds.max.z] })
    }
}

/// Lifts the samples under one triangle onto it. A corner is its column, its row and its height.
fn raise(values: &mut [f32], samples: UVec2, [a, b, c]: [DVec3; 3]) {
    let (ab, ac) = (b - a, c - a);
    let area = ab.xy().perp_dot(ac.xy());
    if area == 0.0 {
        return;
    }
    let first = (a.min(b).min(c).xy() - TOLERANCE).ceil().as_uvec2();
    let last = (a.max(b).max(c).xy() + TOLERANCE).as_uvec2().min(samples - 1);
    for row in first.y..=last.y {
        for column in first.x..=last.x {
            let point = DVec2::new(column.into(), row.into()) - a.xy();
            let (u, v) = (point.perp_dot(ac.xy()) / area, ab.xy().perp_dot(point) / area);
            if u >= -TOLERANCE && v >= -TOLERANCE && u + v <= 1.0 + TOLERANCE {
                let value = &mut values[(row * samples.x + column) as usize];
                *value = value.max((a.z + u * ab.z + v * ac.z) as f32);
            }
        }
    }
}
