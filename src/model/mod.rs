//! A model on the CPU: triangles in one space, grouped by material.

mod bounds;
mod grow;
mod load;
mod material;
mod picture;
mod prepare;
mod wire;

pub use bounds::Bounds;
pub use grow::{SPECIES, grow};
pub(crate) use load::check_not_placeholder;
#[cfg(not(target_arch = "wasm32"))]
pub use load::load_path;
pub use load::{File, Loader, limits, load_bytes};
pub use material::{AlphaMode, Image, Material, Texture, Volume, Wrap};
pub use picture::ImageOptions;

use crate::{Error, ErrorCode, Result};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// One corner of a triangle, in model space. The GPU reads these bytes as they are.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    /// Of unit length.
    pub normal: Vec3,
    pub uv: [[f32; 2]; 2],
    /// Linear RGBA, where 65535 is 1.
    pub color: [u16; 4],
    /// The share of the sky that the rest of the model leaves open, where 255 is all of it.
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
    /// Ever simpler index lists over the same vertices, where simplifying pays. At most two.
    pub simplified: Vec<Simplified>,
}

/// A part's triangles at a lower level of detail.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Simplified {
    pub indices: Vec<u32>,
    /// How far it strays from the full part, in model units.
    pub error: f32,
}

/// Geometry, materials and images, with every node transform already applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    parts: Vec<Part>,
    images: Vec<Image>,
    bounds: Bounds,
    /// What the source held that was ignored or changed.
    pub warnings: Vec<String>,
}

impl Model {
    /// Checks that every index and image reference holds, so that later layers need not.
    pub fn new(mut parts: Vec<Part>, images: Vec<Image>) -> Result<Self> {
        parts.retain(|part| !part.indices.is_empty());
        images.iter().try_for_each(Image::check)?;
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
        let bounds = Bounds::around(corners).filter(|bounds| bounds.radius() > 0.0).ok_or_else(|| {
            Error::new(ErrorCode::EmptyModel, "The model has no triangles to draw. Export it with its meshes.")
        })?;
        Ok(Self { parts, images, bounds, warnings: Vec::new() })
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn images(&self) -> &[Image] {
        &self.images
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub fn triangles(&self) -> usize {
        self.parts.iter().map(|part| part.indices.len() / 3).sum()
    }
}
