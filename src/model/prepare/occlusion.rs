//! Ambient occlusion for plants, from a coarse grid that treats leaves and wood as a participating medium.
//!
//! Each cell gathers the area that lies in it, less what alpha cuts away. Sky light then sweeps through the grid
//! along the 17 lattice directions at or above the horizon, dimming by Beer's law, and each vertex reads the mean.
//! Tracing rays from the vertices would be sharper, but costs rays times vertices where this costs a fixed grid.

use crate::model::{AlphaMode, Bounds, Image, Material, Part, Vertex, area};
use glam::{IVec3, Vec2, Vec3};
use std::sync::Arc;

/// Cells along the model's longest side.
const RESOLUTION: f32 = 28.0;
/// Points to spread over the surface by area, beyond the one that every triangle gets.
const SAMPLES: f32 = 16_000.0;

pub(super) fn bake(parts: &mut [Part], images: &[Arc<Image>], bounds: Bounds) {
    let Some(grid) = Grid::around(bounds) else { return };
    let sky = grid.sky(&grid.optical_depths(parts, images));
    for part in parts.iter_mut().filter(|part| part.material.occlusion_texture.is_none()) {
        for vertex in &mut part.vertices {
            vertex.openness = (grid.interpolate(&sky, vertex.position) * 255.0).round() as u8;
        }
    }
}

/// Cubic cells, with an empty border one cell deep so that every inner cell has all its neighbours.
struct Grid {
    origin: Vec3,
    cell_side: f32,
    size: IVec3,
}

impl Grid {
    /// `None` for a model so small or large that areas leave the range of `f32`.
    fn around(bounds: Bounds) -> Option<Self> {
        let extent = bounds.max - bounds.min;
        let cell_side = extent.max_element() / RESOLUTION;
        (cell_side * cell_side).is_normal().then(|| Self {
            origin: bounds.min,
            cell_side,
            size: (extent / cell_side).as_ivec3() + 3,
        })
    }

    fn offset(&self, cell: IVec3) -> isize {
        ((cell.y * self.size.z + cell.z) * self.size.x + cell.x) as isize
    }

    /// A point in units of cells, kept inside the border.
    fn locate(&self, point: Vec3) -> Vec3 {
        ((point - self.origin) / self.cell_side + 1.0).clamp(Vec3::ONE, self.size.as_vec3() - 1.001)
    }

    /// For each cell, the optical depth across one side.
    fn optical_depths(&self, parts: &[Part], images: &[Arc<Image>]) -> Vec<f32> {
        let mut depths = vec![0.0; self.size.element_product() as usize];
        let total: f64 = parts.iter().flat_map(|part| part.corners(&part.indices)).map(|t| f64::from(area(t))).sum();
        let mut sequence = Vec2::ZERO;
        for part in parts {
            // Averaged over directions, a sheet shades half its area and a closed surface a quarter. About half
            // of the light that glows through a leaf carries on.
            let shading = if part.is_foliage() { 0.5 - 0.25 * part.material.translucency.min(1.0) } else { 0.25 };
            // A card that is duplicated back to back has twice the area, and shades no more.
            let shading = if part.is_foliage() && !part.material.double_sided { shading / 2.0 } else { shading };
            let shading = shading / (self.cell_side * self.cell_side);
            for corners in part.corners(&part.indices) {
                let area = area(corners);
                let count = 1 + (SAMPLES * (f64::from(area) / total) as f32) as u32;
                for _ in 0..count {
                    // Steps of the plastic number's inverse powers fill a square evenly; it folds onto the triangle.
                    sequence += Vec2::new(0.754_877_7, 0.569_840_3);
                    sequence -= sequence.as_ivec2().as_vec2();
                    let Vec2 { x, y } = if sequence.element_sum() > 1.0 { 1.0 - sequence } else { sequence };
                    let weights = [1.0 - x - y, x, y];
                    let point: Vec3 = (0..3).map(|i| corners[i].position * weights[i]).sum();
                    let covered = coverage(&part.material, images, corners, weights);
                    depths[self.offset(self.locate(point).as_ivec3()) as usize] +=
                        covered * shading * area / count as f32;
                }
            }
        }
        depths
    }

    /// For each cell, the share of the sky that reaches it. A cell does not shade itself.
    fn sky(&self, depths: &[f32]) -> Vec<f32> {
        // What passes through a cell on a step along one, two or three axes.
        let passing = [1.0_f32, 2.0, 3.0].map(|axes| -> Vec<f32> {
            depths.iter().map(|&depth| if depth > 0.0 { libm::expf(-depth * axes.sqrt()) } else { 1.0 }).collect()
        });
        let inner: Vec<usize> = (1..self.size.y - 1)
            .flat_map(|y| (1..self.size.z - 1).map(move |z| IVec3::new(1, y, z)))
            .flat_map(|row| (0..self.size.x - 2).map(move |x| (self.offset(row) + x as isize) as usize))
            .collect();
        let mut sky = vec![1.0; depths.len()];
        let mut leaving = vec![1.0_f32; depths.len()];
        for step in (0..18).map(|i| IVec3::new(i % 3 - 1, i / 9, i / 3 % 3 - 1)).filter(|&step| step != IVec3::ZERO) {
            // Half of the cone around a horizontal direction is below the horizon: 9 whole cones and 8 halves make 13.
            let share = if step.y == 0 { 0.5 } else { 1.0 } / 13.0;
            let passing = &passing[step.length_squared() as usize - 1];
            let to_sky = self.offset(step);
            let visit = |&cell: &usize| {
                let arriving = leaving[cell.wrapping_add_signed(to_sky)];
                sky[cell] -= share * (1.0 - arriving);
                leaving[cell] = arriving * passing[cell];
            };
            if to_sky > 0 { inner.iter().rev().for_each(visit) } else { inner.iter().for_each(visit) }
        }
        sky
    }

    fn interpolate(&self, values: &[f32], point: Vec3) -> f32 {
        // Values sit at the centres of the inner cells.
        let at = (self.locate(point) - 0.5).clamp(Vec3::ONE, (self.size - 2).as_vec3());
        let (cell, within) = (at.as_ivec3(), at - at.as_ivec3().as_vec3());
        let corners = (0..8).map(|i| IVec3::new(i & 1, i >> 1 & 1, i >> 2));
        corners
            .map(|corner| {
                let weight = (1.0 - corner.as_vec3() - within).abs().element_product();
                weight * values[self.offset(cell + corner) as usize]
            })
            .sum()
    }
}

/// How much of the light a triangle stops at a barycentric point.
fn coverage(material: &Material, images: &[Arc<Image>], corners: [&Vertex; 3], weights: [f32; 3]) -> f32 {
    let alpha = || {
        let texel = material.base_color_texture.map_or(u8::MAX, |texture| {
            let uv = (0..3).map(|i| Vec2::from(corners[i].uv[usize::from(texture.second_uv)]) * weights[i]).sum();
            texture.texel(&images[texture.image], uv)[3]
        });
        let vertex: f32 = (0..3).map(|i| f32::from(corners[i].color[3]) * weights[i]).sum();
        material.base_color.w * f32::from(texel) / 255.0 * vertex / 65535.0
    };
    match material.alpha {
        AlphaMode::Opaque => 1.0,
        AlphaMode::Mask(cutoff) => f32::from(alpha() >= cutoff),
        AlphaMode::Blend => alpha().clamp(0.0, 1.0),
    }
}
