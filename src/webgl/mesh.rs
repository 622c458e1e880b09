//! The geometry that WebGL draws: a model's parts, and a chunk's worth of quads or triangles.

use super::{
    gl::{Attribute, Device, DrawableSpec, Object, Uniforms},
    mesh_data::{Geometry, MeshData, PartData, TextureData},
};
use crate::{
    Result,
    rules::{CHUNK_SIZE, MATERIAL_BLEND, MATERIAL_MASK},
};
use bytemuck::cast_slice;
use std::{ops::Range, rc::Rc};

/// A material's textures, in its own order, and then its flags.
const WHOLE_UNIFORMS: [&str; 6] = [
    "base_color_texture",
    "metal_rough_texture",
    "normal_texture",
    "occlusion_texture",
    "emission_texture",
    "material_flags",
];

/// Along each side of a card's grid. With 4, a wall cuts a crown no more exactly, and the cards take up to twice as long.
const RELIEF_CELLS: u32 = 2;

pub struct Drawable {
    pub object: Object,
    /// The indices of each LOD.
    pub lods: Vec<Range<u32>>,
    /// Whether its material has partial alpha over whole areas.
    pub blends: bool,
    /// Whether its material has an alpha test.
    pub is_cut_out: bool,
    buffers: Vec<Object>,
}

impl Drawable {
    fn new(device: &Rc<Device>, program: &'static str, geometry: &Geometry, uniforms: Uniforms) -> Result<Self> {
        let Geometry { columns, indices, lods } = geometry;
        let mut buffers = vec![device.buffer(true, cast_slice(indices))?];
        let mut attributes = Vec::new();
        for &(name, size, kind, ref values) in columns {
            buffers.push(device.buffer(false, values)?);
            attributes.push(Attribute { name, size, kind, buffer: buffers[buffers.len() - 1].id });
        }
        let spec = DrawableSpec {
            program,
            attributes,
            index_buffer: buffers[0].id,
            index_count: indices.len() as u32,
            uniforms,
        };
        Ok(Self { object: device.drawable(&spec)?, lods: lods.clone(), blends: false, is_cut_out: false, buffers })
    }

    /// `program` is `cards`, `solids` or `far_field`. LOD 0 is a quad for each slot, and LOD 1 a grid.
    pub fn cards(device: &Rc<Device>, program: &'static str) -> Result<Self> {
        let cells = if program == "cards" { RELIEF_CELLS } else { 1 };
        let (side, along) = (cells + 1, |step: u32| 2.0 * step as f32 / cells as f32 - 1.0);
        let corners: Vec<_> = (0..side * side).map(|at| [along(at % side), along(at / side)]).collect();
        let quad = |first: u32, step: u32| [0, 1, side + 1, 0, side + 1, side].map(|corner| first + corner * step);
        let grid: Vec<_> = (0..cells * cells).map(|cell| quad(cell + cell / cells, 1)).collect();
        Self::for_chunks(device, program, &corners, &[&quad(0, cells), grid.as_flattened()])
    }

    /// Its first triangle covers the viewport.
    pub fn shadow_map(device: &Rc<Device>) -> Result<Self> {
        Self::for_chunks(device, "shadow_map", &[[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]], &[&[0, 1, 2]])
    }

    pub fn splats(device: &Rc<Device>) -> Result<Self> {
        Self::for_chunks(device, "splats", &[[-0.5, -1.0 / 3.0], [0.5, -1.0 / 3.0], [0.0, 2.0 / 3.0]], &[&[0, 1, 2]])
    }

    /// For each LOD, one shape for each slot. A vertex is a corner and the slot's place in its chunk.
    fn for_chunks(device: &Rc<Device>, program: &'static str, corners: &[[f32; 2]], shapes: &[&[u32]]) -> Result<Self> {
        let vertices: Vec<_> =
            (0..CHUNK_SIZE).flat_map(|place| corners.iter().map(move |&[x, y]| [x, y, place as f32])).collect();
        let mut lods = [Vec::new(), Vec::new()];
        for (indices, triangles) in lods.iter_mut().zip(shapes) {
            (0..CHUNK_SIZE)
                .for_each(|slot| indices.extend(triangles.iter().map(|at| slot * corners.len() as u32 + at)));
        }
        let columns = vec![("in_corner", 3, "FLOAT", cast_slice(&vertices).to_vec())];
        Self::new(device, program, &Geometry::new(columns, &[&lods[0], &lods[1]]), Vec::new())
    }
}

pub struct Mesh {
    pub parts: Vec<Drawable>,
    pub lod_errors: Vec<f32>,
    textures: Vec<Object>,
}

impl Mesh {
    pub fn new(device: &Rc<Device>, data: &MeshData) -> Result<Self> {
        let mut mesh = Self { parts: Vec::new(), lod_errors: data.lod_errors.clone(), textures: Vec::new() };
        for TextureData { spec, texels, .. } in &data.textures {
            mesh.textures.push_mut(device.texture(spec)?).write([0, 0, 0, 0, spec.size[0], spec.size[1]], texels)?;
        }
        for PartData { geometry, material: it, textures } in &data.parts {
            let numbers: [(_, &[f32]); 11] = [
                ("material_base_color", &it.base_color),
                ("material_emission", &it.emission),
                ("material_metallic", &[it.metallic]),
                ("material_roughness", &[it.roughness]),
                ("material_specular", &[it.specular]),
                ("material_translucency", &[it.translucency]),
                ("material_normal_scale", &[it.normal_scale]),
                ("material_occlusion_strength", &[it.occlusion_strength]),
                ("material_cutoff", &[it.cutoff]),
                ("material_uv_rows", it.uv_rows.as_flattened()),
                ("material_uv_offsets", it.uv_offsets.as_flattened()),
            ];
            let mut uniforms: Vec<_> =
                numbers.iter().map(|(name, values)| (*name, values.iter().map(|&it| it.into()).collect())).collect();
            let ids = textures.iter().map(|&index| mesh.textures[index].id).chain([it.flags]);
            uniforms.extend(WHOLE_UNIFORMS.into_iter().zip(ids).map(|(name, value)| (name, vec![value.into()])));
            mesh.parts.push(Drawable {
                blends: it.flags & MATERIAL_BLEND != 0,
                is_cut_out: it.flags & MATERIAL_MASK != 0,
                ..Drawable::new(device, "meshes", geometry, uniforms)?
            });
        }
        Ok(mesh)
    }

    pub fn bytes(&self) -> u64 {
        self.parts.iter().flat_map(|part| &part.buffers).chain(&self.textures).map(|object| object.bytes).sum()
    }
}
