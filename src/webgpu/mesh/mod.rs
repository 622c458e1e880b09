//! A model on the GPU: its geometry at each LOD, and its materials.

mod geometry;
mod material;
mod textures;
mod vertex;

pub use geometry::Piece;
pub use material::{MATERIAL_LAYOUT, MeshMaterial, PartStyle};
pub use textures::{image_pipelines, upload_color, upload_image};
pub use vertex::VERTEX_LAYOUT;

use crate::{
    Result, Task,
    model::Model,
    webgpu::device::{Gpu, PipelineSpec, Texture, shaders::cull::MESH_LODS},
};
use wgpu::TextureFormat;

/// The formats of `SurfaceTargets` in `shaders/shared/surface.wgsl`.
pub const SURFACE_FORMATS: [TextureFormat; 4] =
    [TextureFormat::Rgba8UnormSrgb, TextureFormat::Rgba8Unorm, TextureFormat::Rgba8Unorm, TextureFormat::Rgba16Float];

pub struct MeshPart {
    pub material: MeshMaterial,
    /// One, unless the part is too large for one buffer.
    pub pieces: Vec<Piece>,
}

pub struct Mesh {
    pub parts: Vec<MeshPart>,
    /// Each LOD's error, in model units. The first is the model itself.
    pub lod_errors: Vec<f32>,
    textures: Vec<std::rc::Rc<Texture>>,
}

impl Mesh {
    /// The pipelines that `upload` runs.
    pub fn pipelines(model: &Model) -> Vec<PipelineSpec> {
        let slots = model
            .parts()
            .iter()
            .flat_map(|part| part.material.textures().into_iter().zip(crate::rules::material_record(part).1));
        slots.filter_map(|(texture, usage)| Some(usage.pipelines(&model.images()[texture?.image]))).flatten().collect()
    }

    /// Uploads a model, pausing between large writes.
    pub async fn upload(gpu: &Gpu, model: &Model, task: &dyn Task) -> Result<Self> {
        gpu.prepare(Self::pipelines(model)).ready(task).await?;
        let lod_errors: Vec<_> = model.lod_errors().take(MESH_LODS as usize).collect();
        let mut textures = textures::Textures::new(gpu, model.images());
        let mut parts = Vec::new();
        for part in model.parts() {
            let material = MeshMaterial::new(gpu, part, &mut textures, task).await?;
            parts.push(MeshPart {
                material,
                pieces: geometry::upload(gpu, part, model.images(), lod_errors.len(), task).await?,
            });
        }
        Ok(Self { parts, lod_errors, textures: textures.finish() })
    }

    pub fn styles(&self) -> impl Iterator<Item = PartStyle> {
        self.parts.iter().map(|part| part.material.style)
    }

    pub fn bytes(&self) -> u64 {
        let geometry =
            self.parts.iter().flat_map(|part| &part.pieces).map(|piece| piece.vertices.size() + piece.indices.size());
        geometry.chain(self.textures.iter().map(|texture| texture.spec.bytes())).sum()
    }

    /// The coarsest LOD whose error is at most this.
    pub fn lod_within(&self, error: f32) -> usize {
        self.lod_errors.iter().rposition(|&strays| strays <= error).unwrap_or(0)
    }

    pub fn triangles(&self, level: usize) -> u64 {
        self.parts.iter().flat_map(|part| &part.pieces).map(|piece| piece.levels[level].len() as u64 / 3).sum()
    }
}
