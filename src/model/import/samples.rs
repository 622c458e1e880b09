//! Samples a part's textures and vertex colours at points on its triangles.
//!
//! A whole image would mislead: bark often shares an atlas with leaves, and reads none of its holes.

use crate::model::{Image, Part, Texture, area};
use glam::{U8Vec4, U16Vec4, Vec2, Vec4};
use std::sync::Arc;

const SAMPLES: usize = 512;

/// A point on a part. Values are from 0 to 1, as they are stored.
pub struct Sample {
    pub texel: Vec4,
    pub vertex_color: Vec4,
    /// With its factor.
    pub metallic: f32,
    weight: f32,
}

pub struct PartSamples(Vec<Sample>);

impl PartSamples {
    /// The part must have a triangle.
    pub fn of(part: &Part, images: &[Arc<Image>]) -> Self {
        let (material, triangles) = (&part.material, part.indices.as_chunks::<3>().0);
        let sample = |index: usize| {
            // Multiples of these irrationals fill a cube evenly, and never fall into step with a mesh's pattern.
            let [pick, x, y] = [0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902_f64]
                .map(|step| (0.5 + step * index as f64).fract());
            let corners = triangles[(pick * triangles.len() as f64) as usize].map(|i| &part.vertices[i as usize]);
            let [x, y] = if x + y > 1.0 { [1.0 - x, 1.0 - y] } else { [x, y] }.map(|share| share as f32);
            let weights = [1.0 - x - y, x, y];
            let read = |texture: Option<Texture>| {
                texture.map_or(Vec4::ONE, |texture| {
                    let uv = |i: usize| Vec2::from(corners[i].uv[usize::from(texture.second_uv)]) * weights[i];
                    U8Vec4::from(texture.texel(&images[texture.image], (0..3).map(uv).sum())).as_vec4() / 255.0
                })
            };
            Sample {
                texel: read(material.base_color_texture),
                vertex_color: (0..3).map(|i| U16Vec4::from(corners[i].color).as_vec4() * (weights[i] / 65535.0)).sum(),
                metallic: material.metallic * read(material.metal_rough_texture).z,
                weight: area(corners).clamp(1e-30, 1e30),
            }
        };
        Self((0..SAMPLES).map(sample).collect())
    }

    /// The mean by area.
    pub fn mean(&self, value: impl Fn(&Sample) -> f32) -> f32 {
        let total: f32 = self.0.iter().map(|sample| sample.weight).sum();
        self.0.iter().map(|sample| sample.weight / total * value(sample)).sum()
    }

    /// The share of the area of which something is true.
    pub fn share(&self, test: impl Fn(&Sample) -> bool) -> f32 {
        self.mean(|sample| f32::from(test(sample)))
    }

    /// Whether the base colour texture has holes where it is read.
    pub fn has_holes(&self) -> bool {
        self.mean(|sample| 1.0 - sample.texel.w) > 0.01
    }
}
