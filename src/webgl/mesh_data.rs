//! A model in the form that WebGL uploads. Making it needs no context, and pauses often, so that frames go on meanwhile.

use super::gl::TextureSpec;
use crate::{
    Result, Task,
    model::{Image, Model, Srgb, Texture, Vertex, Wrap},
    rules::{ImageUsage, MaterialRecord, material_record},
};
use bytemuck::{Pod, cast_slice};
use std::ops::Range;

/// An image is converted in pieces of so many bytes.
const PIECE_BYTES: usize = 1 << 16;

/// An attribute's name, size and kind, and its values.
type Column = (&'static str, u32, &'static str, Vec<u8>);

pub struct Geometry {
    pub columns: Vec<Column>,
    pub indices: Vec<u32>,
    /// The indices of each LOD.
    pub lods: Vec<Range<u32>>,
}

impl Geometry {
    pub fn new(columns: Vec<Column>, lods: &[&[u32]]) -> Self {
        let (mut indices, mut ranges) = (Vec::new(), Vec::<Range<u32>>::new());
        for (lod, &own) in lods.iter().enumerate() {
            // A part with fewer LODs than its model repeats its simplest.
            if lod > 0 && std::ptr::eq(own, lods[lod - 1]) {
                ranges.push(ranges[lod - 1].clone());
            } else {
                ranges.push(indices.len() as u32..(indices.len() + own.len()) as u32);
                indices.extend_from_slice(own);
            }
        }
        Self { columns, indices, lods: ranges }
    }
}

pub struct PartData {
    pub geometry: Geometry,
    pub material: MaterialRecord,
    /// Indices into [`MeshData::textures`], in the material's own order.
    pub textures: [usize; 5],
}

/// Parts that read an image in the same way share its texture. An absent texture is one white texel.
type TextureKey = (Option<Texture>, ImageUsage);

pub struct TextureData {
    key: TextureKey,
    pub spec: TextureSpec,
    /// Of mip 0.
    pub texels: Vec<u8>,
}

pub struct MeshData {
    pub parts: Vec<PartData>,
    pub textures: Vec<TextureData>,
    pub lod_errors: Vec<f32>,
}

impl MeshData {
    pub async fn new(model: &Model, task: &dyn Task) -> Result<Self> {
        let mut mesh = Self { parts: Vec::new(), textures: Vec::new(), lod_errors: model.lod_errors().collect() };
        let srgb = Srgb::new();
        for part in model.parts() {
            let ((material, usages), mut textures) = (material_record(part), [0; 5]);
            for (slot, texture) in part.material.textures().into_iter().enumerate() {
                let texture =
                    texture.map(|it| Texture { wrap: it.wrap, nearest: it.nearest, ..Texture::new(it.image) });
                let key = (texture, texture.map_or(ImageUsage::Data, |_| usages[slot]));
                textures[slot] = mesh.textures.iter().take_while(|known| known.key != key).count();
                if textures[slot] == mesh.textures.len() {
                    let mut made = TextureData::new(model, key);
                    for piece in made.texels.chunks_mut(PIECE_BYTES) {
                        premultiply(piece, key.1, &srgb);
                        task.yield_if_due().await?;
                    }
                    mesh.textures.push(made);
                }
            }
            let mut vertices = part.vertices.clone();
            for quad in part.trimmed_quads(model.images()) {
                quad.into_iter().for_each(|(index, vertex)| vertices[index] = vertex);
                task.yield_if_due().await?;
            }
            let lods: Vec<_> = (0..mesh.lod_errors.len()).map(|lod| part.level(lod)).collect();
            mesh.parts.push(PartData { geometry: Geometry::new(columns_of(&vertices), &lods), material, textures });
        }
        Ok(mesh)
    }
}

impl TextureData {
    /// With a copy of its image.
    fn new(model: &Model, key @ (texture, usage): TextureKey) -> Self {
        let white = Image { width: 1, height: 1, rgba: vec![255; 4] };
        let (image, Texture { wrap, nearest, .. }) =
            texture.map_or((&white, Texture::new(0)), |it| (&model.images()[it.image], it));
        let format = if usage == ImageUsage::Data { "RGBA8" } else { "SRGB8_ALPHA8" };
        let spec = TextureSpec {
            mips: image.width.max(image.height).ilog2() + 1,
            filters: ["LINEAR_MIPMAP_LINEAR", if nearest { "NEAREST" } else { "LINEAR" }],
            wrap: wrap.map(|wrap| match wrap {
                Wrap::Repeat => "REPEAT",
                Wrap::Mirror => "MIRRORED_REPEAT",
                Wrap::Clamp => "CLAMP_TO_EDGE",
            }),
            generates_mips: true,
            ..TextureSpec::new(format, [image.width, image.height])
        };
        Self { key, spec, texels: image.rgba.clone() }
    }
}

fn columns_of(vertices: &[Vertex]) -> Vec<Column> {
    fn bytes<T: Pod>(vertices: &[Vertex], of: impl Fn(&Vertex) -> T) -> Vec<u8> {
        cast_slice(&vertices.iter().map(of).collect::<Vec<_>>()).to_vec()
    }
    let unit = |byte: u8| f32::from(byte) / 255.0;
    let snorm = |value: f32| (value * 32767.0).round() as i16;
    vec![
        ("in_position", 4, "FLOAT", bytes(vertices, |it| it.position.extend(unit(it.flutter)))),
        ("in_normal", 4, "SHORT", bytes(vertices, |it| it.normal.extend(unit(it.openness)).to_array().map(snorm))),
        ("in_uvs", 4, "FLOAT", bytes(vertices, |it| it.uv)),
        ("in_color", 4, "UNSIGNED_SHORT", bytes(vertices, |it| it.color)),
    ]
}

/// As `premultiply` and `center_cutoff` in `shaders/bake/textures.wgsl`. A mask's smaller mips then hold the share that
/// passes the cutoff, and the colour of that alone.
fn premultiply(texels: &mut [u8], usage: ImageUsage, srgb: &Srgb) {
    let (cutoff, steepness) = match usage {
        ImageUsage::Data | ImageUsage::Color => return,
        ImageUsage::Blend => (0.5, 1.0),
        ImageUsage::Mask(cutoff) => (cutoff, f32::max(3.0, 0.5 / cutoff.min(1.0 - cutoff))),
    };
    for texel in texels.as_chunks_mut().0 {
        let linear = srgb.decode(*texel);
        *texel = srgb.encode(linear.with_w(1.0) * ((linear.w - cutoff) * steepness + 0.5).clamp(0.0, 1.0));
    }
}
