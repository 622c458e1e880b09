//! A model on the CPU: triangles in one space, grouped by material.

mod bounds;
mod grow;
mod import;
pub mod limits;
mod load;
mod material;
mod material_options;
mod picture;
mod prepare;
mod report;
mod sets;
mod srgb;
mod trim;
mod trunk;
mod wire;

pub use bounds::Bounds;
pub use grow::{GrowOptions, SPECIES, grow, grow_with};
pub use import::{ImportOptions, Origin, SplitBy, Up};
#[cfg(any(feature = "cli", not(target_arch = "wasm32")))]
pub use load::load_path;
#[doc(hidden)]
pub use load::scene_graph;
pub use load::{File, Loader, load_bytes};
pub(crate) use load::{check_not_placeholder, png_jpeg};
pub use material::{AlphaMode, Image, Material, Texture, Volume, Wrap};
pub use material_options::{Alpha, MaterialOptions};
pub use picture::ImageOptions;
pub(crate) use srgb::Srgb;
pub use trunk::Trunk;

use crate::{Error, ErrorCode, Result};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use sets::Sets;
use std::sync::Arc;

/// One corner of a triangle, in model space.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    /// Of unit length.
    pub normal: Vec3,
    pub uv: [[f32; 2]; 2],
    /// Linear RGBA, where 65535 is 1.
    pub color: [u16; 4],
    /// Ambient occlusion: the share of the sky that is visible from here, where 255 is all of it.
    pub openness: u8,
    /// How freely wind flutters this vertex: 0 for wood, 255 at a leaf's tip.
    pub flutter: u8,
    pub padding: [u8; 2],
}

impl Vertex {
    /// A white, still vertex under an open sky.
    pub fn new(position: Vec3, normal: Vec3, uv: [f32; 2]) -> Self {
        Self { position, normal, uv: [uv; 2], color: [u16::MAX; 4], openness: u8::MAX, flutter: 0, padding: [0; 2] }
    }
}

/// The triangles of one material. Front faces wind anticlockwise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Part {
    pub material: Material,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// At most two LODs, as index lists over the same vertices.
    pub simplified: Vec<Lod>,
}

impl Part {
    /// The indices of a level of its model. A part that has fewer levels repeats its simplest.
    pub fn level(&self, level: usize) -> &[u32] {
        self.simplified.iter().take(level).next_back().map_or(&self.indices, |simplified| &simplified.indices)
    }

    /// Whether its material's numbers and its LOD errors are finite. JSON numbers too large for an `f32` are not.
    pub(crate) fn has_finite_factors(&self) -> bool {
        self.material.is_finite() && self.simplified.iter().all(|lod| lod.error.is_finite())
    }

    /// Scales it about the origin, with the lengths that its material and its LODs state.
    fn scale(&mut self, factor: f32) {
        self.vertices.iter_mut().for_each(|vertex| vertex.position *= factor);
        self.simplified.iter_mut().for_each(|lod| lod.error *= factor);
        let volume = &mut self.material.volume;
        volume.thickness = (volume.thickness * factor).min(f32::MAX);
        volume.absorption = (volume.absorption / factor).min(Vec3::MAX);
    }

    fn is_foliage(&self) -> bool {
        self.material.translucency > 0.0
    }

    fn area(&self, indices: &[u32]) -> f64 {
        self.corners(indices).map(|corners| f64::from(area(corners))).sum()
    }

    /// The corners of each triangle of an index list over this part's vertices.
    fn corners<'a>(&'a self, indices: &'a [u32]) -> impl Iterator<Item = [&'a Vertex; 3]> {
        indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|index| &self.vertices[index as usize]))
    }
}

fn area([a, b, c]: [&Vertex; 3]) -> f32 {
    (b.position - a.position).cross(c.position - a.position).length() * 0.5
}

/// A part's triangles at a lower level of detail.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lod {
    pub indices: Vec<u32>,
    /// Its largest distance from the full part, in model units.
    pub error: f32,
}

/// Geometry, materials and images, with every node transform already applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    parts: Vec<Part>,
    /// Shared among the models of one pack.
    images: Vec<Arc<Image>>,
    bounds: Bounds,
    /// The name of its node, or else of its file. It is empty for a model that was not imported.
    pub name: String,
    /// The names of the nodes that it was made from, in the file's order.
    pub nodes: Vec<String>,
    /// What the source held that was ignored or changed.
    pub warnings: Vec<String>,
}

impl Model {
    /// Checks that every index and image reference holds, so that later layers need not.
    pub fn new(parts: Vec<Part>, images: Vec<Image>) -> Result<Self> {
        Self::sharing(parts, images.into_iter().map(Arc::new).collect())
    }

    fn sharing(mut parts: Vec<Part>, images: Vec<Arc<Image>>) -> Result<Self> {
        parts.retain(|part| !part.indices.is_empty());
        images.iter().try_for_each(|image| image.check())?;
        for part in &parts {
            let lists = std::iter::once(&part.indices).chain(part.simplified.iter().map(|level| &level.indices));
            for indices in lists {
                if indices.len() % 3 != 0 || indices.iter().any(|&index| index as usize >= part.vertices.len()) {
                    return Err(Error::argument("indices", "must name existing vertices, three to a triangle"));
                }
            }
            if !part.vertices.iter().all(|vertex| vertex.position.is_finite()) {
                return Err(Error::argument("positions", "must be finite"));
            }
            if part.material.textures().iter().flatten().any(|texture| texture.image >= images.len()) {
                return Err(Error::argument("material", "refers to an image that was not supplied"));
            }
        }
        let corners = parts.iter().flat_map(|part| part.indices.iter().map(|&i| part.vertices[i as usize].position));
        let bounds = Bounds::around(corners).filter(|bounds| bounds.radius() > 0.0).ok_or_else(Self::empty)?;
        Ok(Self { parts, images, bounds, name: String::new(), nodes: Vec::new(), warnings: Vec::new() })
    }

    fn empty() -> Error {
        Error::new(ErrorCode::EmptyModel, "The model has no triangles to draw. Export it with its meshes.")
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn images(&self) -> &[Arc<Image>] {
        &self.images
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The error of each of at most three LODs, in model units. The first is the model itself.
    pub fn lod_errors(&self) -> impl Iterator<Item = f32> {
        let count = self.parts.iter().map(|part| part.simplified.len()).max().unwrap_or(0).min(2);
        (0..=count).map(|level| {
            self.parts
                .iter()
                .flat_map(|part| part.simplified.iter().take(level))
                .fold(0.0, |most, it| it.error.max(most))
        })
    }

    pub fn triangles(&self) -> usize {
        self.parts.iter().map(|part| part.indices.len() / 3).sum()
    }
}
