//! The geometry that WebGL draws: a model's parts, and a chunk's worth of quads or triangles.

use super::gl::{Attribute, Device, DrawableSpec, Object, TextureSpec, Uniforms};
use crate::{
    Result,
    model::{Image, Model, Srgb, Texture, Vertex, Wrap},
    rules::{CHUNK_SIZE, ImageUsage, MATERIAL_BLEND, MATERIAL_MASK, material_record},
};
use bytemuck::{Pod, cast_slice};
use std::{borrow::Cow, ops::Range, rc::Rc};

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

/// An attribute's name, size and kind, and its values.
type Column = (&'static str, u32, &'static str, Vec<u8>);

impl Drawable {
    fn new(
        device: &Rc<Device>,
        program: &'static str,
        columns: &[Column],
        lods: &[&[u32]],
        uniforms: Uniforms,
    ) -> Result<Self> {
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
        let mut buffers = vec![device.buffer(true, cast_slice(&indices))?];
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
        Ok(Self { object: device.drawable(&spec)?, lods: ranges, blends: false, is_cut_out: false, buffers })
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
        let columns = [("in_corner", 3, "FLOAT", cast_slice(&vertices).to_vec())];
        Self::new(device, program, &columns, &[&lods[0], &lods[1]], Vec::new())
    }
}

pub struct Mesh {
    pub parts: Vec<Drawable>,
    /// Parts that read an image in the same way share its texture.
    textures: Vec<(Option<Texture>, ImageUsage, Object)>,
}

impl Mesh {
    pub fn new(device: &Rc<Device>, model: &Model) -> Result<Self> {
        let mut mesh = Self { parts: Vec::new(), textures: Vec::new() };
        for part in model.parts() {
            let (it, usages) = material_record(part);
            let mut textures = Vec::new();
            for (texture, usage) in part.material.textures().into_iter().zip(usages) {
                textures.push(mesh.texture(device, model, texture, usage)?);
            }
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
            textures.push(it.flags);
            uniforms.extend(WHOLE_UNIFORMS.into_iter().zip(textures).map(|(name, value)| (name, vec![value.into()])));
            let lods: Vec<_> = (0..model.lod_errors().count()).map(|lod| part.level(lod)).collect();
            let drawable =
                Drawable::new(device, "meshes", &columns_of(&part.trimmed_vertices(model.images())), &lods, uniforms)?;
            mesh.parts.push(Drawable {
                blends: it.flags & MATERIAL_BLEND != 0,
                is_cut_out: it.flags & MATERIAL_MASK != 0,
                ..drawable
            });
        }
        Ok(mesh)
    }

    pub fn bytes(&self) -> u64 {
        let buffers = self.parts.iter().flat_map(|part| &part.buffers);
        buffers.chain(self.textures.iter().map(|(.., texture)| texture)).map(|object| object.bytes).sum()
    }

    /// An absent texture is one white texel.
    fn texture(
        &mut self,
        device: &Rc<Device>,
        model: &Model,
        texture: Option<Texture>,
        usage: ImageUsage,
    ) -> Result<u32> {
        let key = texture.map(|it| Texture { wrap: it.wrap, nearest: it.nearest, ..Texture::new(it.image) });
        let usage = key.map_or(ImageUsage::Data, |_| usage);
        if let Some((.., known)) = self.textures.iter().find(|known| (known.0, known.1) == (key, usage)) {
            return Ok(known.id);
        }
        let white = Image { width: 1, height: 1, rgba: vec![255; 4] };
        let (image, Texture { wrap, nearest, .. }) =
            key.map_or((&white, Texture::new(0)), |it| (&model.images()[it.image], it));
        let format = if usage == ImageUsage::Data { "RGBA8" } else { "SRGB8_ALPHA8" };
        let object = device.texture(&TextureSpec {
            mips: image.width.max(image.height).ilog2() + 1,
            filters: ["LINEAR_MIPMAP_LINEAR", if nearest { "NEAREST" } else { "LINEAR" }],
            wrap: wrap.map(|wrap| match wrap {
                Wrap::Repeat => "REPEAT",
                Wrap::Mirror => "MIRRORED_REPEAT",
                Wrap::Clamp => "CLAMP_TO_EDGE",
            }),
            generates_mips: true,
            ..TextureSpec::new(format, [image.width, image.height])
        })?;
        object.write([0, 0, 0, 0, image.width, image.height], &first_mip(image, usage))?;
        let id = object.id;
        self.textures.push((key, usage, object));
        Ok(id)
    }
}

fn columns_of(vertices: &[Vertex]) -> [Column; 4] {
    fn bytes<T: Pod>(vertices: &[Vertex], of: impl Fn(&Vertex) -> T) -> Vec<u8> {
        cast_slice(&vertices.iter().map(of).collect::<Vec<_>>()).to_vec()
    }
    let unit = |byte: u8| f32::from(byte) / 255.0;
    let snorm = |value: f32| (value * 32767.0).round() as i16;
    [
        ("in_position", 4, "FLOAT", bytes(vertices, |it| it.position.extend(unit(it.flutter)))),
        ("in_normal", 4, "SHORT", bytes(vertices, |it| it.normal.extend(unit(it.openness)).to_array().map(snorm))),
        ("in_uvs", 4, "FLOAT", bytes(vertices, |it| it.uv)),
        ("in_color", 4, "UNSIGNED_SHORT", bytes(vertices, |it| it.color)),
    ]
}

/// As `premultiply` and `center_cutoff` in `shaders/bake/textures.wgsl`. A mask's smaller mips then hold the share that
/// passes the cutoff, and the colour of that alone.
fn first_mip(image: &Image, usage: ImageUsage) -> Cow<'_, [u8]> {
    let (cutoff, steepness) = match usage {
        ImageUsage::Data | ImageUsage::Color => return image.rgba.as_slice().into(),
        ImageUsage::Blend => (0.5, 1.0),
        ImageUsage::Mask(cutoff) => (cutoff, f32::max(3.0, 0.5 / cutoff.min(1.0 - cutoff))),
    };
    let srgb = Srgb::new();
    let premultiplied = |&texel| {
        let linear = srgb.decode(texel);
        srgb.encode(linear.with_w(1.0) * ((linear.w - cutoff) * steepness + 0.5).clamp(0.0, 1.0))
    };
    image.rgba.as_chunks().0.iter().flat_map(premultiplied).collect()
}
