//! Writes a saved `.glb`: a standard scene that any viewer shows, and the extension that Birnam reads.

use super::{
    EXTENSION, VERSION, as_json, blocks, cards, checksum,
    export::png_at_level,
    extension::{self, Atlas, Extension, Section, View},
    materials::Materials,
    push,
    read::section_mips,
    simplify::{posterized, rounded, simplified},
};
use crate::{
    Error, ErrorCode, Result,
    asset::{AssetData, Encoding, Texels, gpu_bytes},
    model::{Bounds, Image, Model, Part, Vertex, limits, png_jpeg::jpeg},
};
use gltf::json::{
    accessor::{FLOAT, UNSIGNED_INT, UNSIGNED_SHORT},
    buffer::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER},
};
use image::{ExtendedColorType, codecs::jpeg::JpegEncoder};
use meshoptimizer_rs::{Workspace, codec};
use miniz_oxide::deflate::core::{self as deflate, CompressionStrategy, CompressorOxide, TDEFLFlush};
use serde_json::{Value, json};
use std::{mem::offset_of, ops::Range};

// Files hold vertices as they lie in memory.
const _: () = assert!(size_of::<Vertex>() == 52 && cfg!(target_endian = "little"));

const MESHOPT: &str = "EXT_meshopt_compression";
/// Higher levels take several times as long on an atlas, and save under one percent.
const DEFLATE_LEVEL: u8 = 6;
/// A run of bytes this long pays for Huffman codes of its own.
const MIN_DEFLATE_BLOCK: usize = 1024;
/// An opaque texture is a JPEG if that saves this much, and errs by at most this many levels of 255 on average.
const MIN_JPEG_SAVING: usize = 32 << 10;
const MAX_JPEG_ERROR: f64 = 5.0;
const JPEG_QUALITY: u8 = 85;

#[derive(Default)]
struct Writer {
    binary: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    sections: Vec<Section>,
    /// The length of the buffer that meshopt's views decode into, or `None` to leave geometry as it is.
    decoded_bytes: Option<usize>,
    /// Whether vertices and textures must be kept exactly.
    is_lossless: bool,
}

fn encode_jpeg(image: &Image) -> Option<Vec<u8>> {
    let (texels, mut file) = (image.rgba.as_chunks::<4>().0, Vec::new());
    let rgb: Option<Vec<_>> = texels.iter().map(|&[r, g, b, alpha]| (alpha == u8::MAX).then_some([r, g, b])).collect();
    let mut encoder = JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY);
    encoder.encode(rgb?.as_flattened(), image.width, image.height, ExtendedColorType::Rgb8).ok()?;
    let decoded = (jpeg(&file).ok()?.decode)().ok()?;
    let error: u64 = decoded.rgba.iter().zip(&image.rgba).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
    (error as f64 <= MAX_JPEG_ERROR * 3.0 * texels.len() as f64).then_some(file)
}

/// One zlib stream of some mips, plane by plane.
fn deflate(texels: &Texels, mips: Range<u32>) -> Vec<u8> {
    // Among noise, short matches cost more than the bytes that they replace.
    let flags =
        deflate::create_comp_flags_from_zip_params(DEFLATE_LEVEL.into(), 15, CompressionStrategy::Filtered as i32);
    let (mut compressor, mut stream) = (Box::new(CompressorOxide::new(flags)), Vec::new());
    let mut write = |bytes: &[u8], flush| {
        deflate::compress_to_output(&mut compressor, bytes, flush, |output| {
            stream.extend_from_slice(output);
            true
        })
    };
    for &plane in texels.listed_planes() {
        let bytes = texels.stored(plane, mips.clone());
        let runs = if texels.encoding.of(plane) == Encoding::Bc7 { blocks::scatter(bytes) } else { vec![bytes.into()] };
        for run in runs {
            write(&run, if run.len() >= MIN_DEFLATE_BLOCK { TDEFLFlush::Sync } else { TDEFLFlush::None });
        }
    }
    write(&[], TDEFLFlush::Finish);
    stream
}

impl Writer {
    /// Appends bytes, and returns the members of a view of them.
    fn append(&mut self, bytes: &[u8]) -> Value {
        let view = json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        self.binary.extend_from_slice(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        view
    }

    /// Makes a section of all that has been appended since the last.
    fn end_section(&mut self) {
        let bytes = &self.binary[self.sections.iter().map(|section| section.byte_length as usize).sum()..];
        self.sections.push(Section { byte_length: bytes.len() as u32, crc32: checksum::crc32(bytes) });
    }

    /// A view of vertices, or of 32-bit indices.
    fn geometry<T: bytemuck::Pod>(&mut self, items: &[T]) -> Result<View> {
        let (bytes, stride, workspace) = (bytemuck::cast_slice(items), size_of::<T>(), &mut Workspace::default());
        let is_indices = stride == size_of::<u32>();
        let mut view = if let Some(offset) = self.decoded_bytes {
            // The extension has only version 0 of the vertex codec. Its triangle codec would turn triangles round.
            let (mode, encoded) = match is_indices {
                true => (
                    "INDICES",
                    codec::encode_index_sequence(bytemuck::cast_slice(items), Default::default(), workspace),
                ),
                false => {
                    let encode = |version| codec::encode_vertex_buffer(bytes, items.len(), stride, version, workspace);
                    ("ATTRIBUTES", codec::VertexEncoding::new(0, 0).and_then(encode))
                }
            };
            let too_large = |error| {
                let message = format!("The mesh cannot be compressed ({error}). Save the asset without it.");
                Error::new(ErrorCode::LimitExceeded, message)
            };
            let mut packed = self.append(&encoded.map_err(too_large)?);
            (packed["mode"], packed["byteStride"], packed["count"]) = (json!(mode), json!(stride), json!(items.len()));
            self.decoded_bytes = Some(offset + bytes.len());
            json!({ "buffer": 1, "byteOffset": offset, "byteLength": bytes.len(), "extensions": { MESHOPT: packed } })
        } else {
            self.append(bytes)
        };
        view["target"] = json!(if is_indices { ELEMENT_ARRAY_BUFFER } else { ARRAY_BUFFER });
        if !is_indices {
            view["byteStride"] = json!(stride);
        }
        Ok(push(&mut self.views, view))
    }

    fn indices(&mut self, indices: &[u32]) -> Result<View> {
        // glTF has no empty views. A triangle of no area draws as little.
        self.geometry(if indices.is_empty() { &[0; 3] } else { indices })
    }

    /// Its view, and its entry among glTF's `images`.
    fn image(&mut self, image: &Image) -> (View, Value) {
        let mut png = png_at_level(image, DEFLATE_LEVEL);
        let may_pay = !self.is_lossless && png.len() > MIN_JPEG_SAVING;
        let jpeg = may_pay.then(|| encode_jpeg(image)).flatten().filter(|it| it.len() + MIN_JPEG_SAVING <= png.len());
        if may_pay && jpeg.is_none() {
            png = png_at_level(&posterized(image), DEFLATE_LEVEL);
        }
        let (file, kind) = jpeg.map_or((png, "image/png"), |jpeg| (jpeg, "image/jpeg"));
        let view = self.append(&file);
        let view = push(&mut self.views, view);
        (view, json!({ "bufferView": view, "mimeType": kind }))
    }

    fn accessor(&mut self, view: View, offset: usize, count: usize, component: u32, shape: &str) -> usize {
        let accessor = json!({
            "bufferView": view, "byteOffset": offset, "count": count, "componentType": component, "type": shape,
        });
        push(&mut self.accessors, accessor)
    }

    /// A part as a glTF primitive, and as the extension lists it.
    fn part(&mut self, part: &Part, material: usize, bounds: Bounds) -> Result<(Value, extension::Part)> {
        let kept = if self.is_lossless { part.vertices.clone() } else { rounded(part, bounds) };
        let (vertices, indices) = (self.geometry(&kept)?, self.indices(&part.indices)?);
        let mut attribute =
            |offset, component, shape| self.accessor(vertices, offset, part.vertices.len(), component, shape);
        let position = attribute(offset_of!(Vertex, position), FLOAT, "VEC3");
        let color = attribute(offset_of!(Vertex, color), UNSIGNED_SHORT, "VEC4");
        let attributes = json!({
            "POSITION": position,
            "COLOR_0": color,
            "NORMAL": attribute(offset_of!(Vertex, normal), FLOAT, "VEC3"),
            "TEXCOORD_0": attribute(offset_of!(Vertex, uv), FLOAT, "VEC2"),
            "TEXCOORD_1": attribute(offset_of!(Vertex, uv) + size_of::<[f32; 2]>(), FLOAT, "VEC2"),
        });
        self.accessors[color]["normalized"] = json!(true);
        if let Some(Bounds { min, max }) = Bounds::around(kept.iter().map(|vertex| vertex.position)) {
            (self.accessors[position]["min"], self.accessors[position]["max"]) = (json!(min), json!(max));
        }
        let corners = self.accessor(indices, 0, part.indices.len(), UNSIGNED_INT, "SCALAR");
        let simplified = part.simplified.iter().map(|lod| Ok((self.indices(&lod.indices)?, lod.error)));
        let simplified = simplified.collect::<Result<_>>()?;
        Ok((
            json!({ "attributes": attributes, "indices": corners, "material": material }),
            extension::Part { vertices, indices, simplified, material: part.material.clone() },
        ))
    }

    /// A glTF root whose scene is the model, and the model as the extension lists it.
    fn scene(&mut self, model: &Model) -> Result<(Value, extension::Mesh)> {
        let mut materials = Materials::default();
        let (primitives, parts): (Vec<_>, _) = model
            .parts()
            .iter()
            .map(|part| self.part(part, materials.add(&part.material), model.bounds()))
            .collect::<Result<(_, _)>>()?;
        let (images, pictures) = model.images().iter().map(|image| self.image(image)).unzip();
        materials.extensions.extend(self.decoded_bytes.map(|_| MESHOPT));
        let mut root = json!({
            "asset": { "version": "2.0", "generator": concat!("Birnam ", env!("CARGO_PKG_VERSION")) },
            "extensionsUsed": materials.extensions.iter().chain([&EXTENSION]).collect::<Vec<_>>(),
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": primitives }],
        });
        let Materials { list, textures, samplers, .. } = materials;
        for (name, list) in [("materials", list), ("textures", textures), ("samplers", samplers), ("images", pictures)]
        {
            // glTF has no empty lists.
            if !list.is_empty() {
                root[name] = list.into();
            }
        }
        Ok((root, extension::Mesh { parts, images, gpu_bytes: gpu_bytes(model).min(u32::MAX.into()) as u32 }))
    }
}

impl AssetData {
    /// A valid glTF file. A viewer shows the mesh, or crossed cards if the asset has none.
    /// Unless its texels are [final](Texels::is_final), its fine mips, its vertices and its large textures lose a little.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let texels = simplified(&self.impostor, &self.texels)?;
        let decoded_bytes = self.model.is_some().then_some(0);
        let mut writer =
            Writer { decoded_bytes, is_lossless: texels.is_final || self.model.is_none(), ..Writer::default() };
        for mips in section_mips(texels.layout) {
            writer.append(&deflate(&texels, mips));
            writer.end_section();
        }
        let (mut root, mesh) = match &self.model {
            Some(model) => writer.scene(model)?,
            None => writer.scene(&cards::crossed(&Self { texels: texels.into(), ..self.clone() })?)?,
        };
        writer.end_section();
        let Writer { binary, views, accessors, sections, decoded_bytes, .. } = writer;
        let extension = Extension {
            version: VERSION,
            checksum: Some(checksum::BLANK.into()),
            crc32: None,
            sections,
            impostor: self.impostor.clone(),
            atlas: Atlas { encoding: self.texels.encoding, layout: self.texels.layout, planes: Vec::new() },
            mesh: self.model.is_some().then_some(mesh),
            bake_key: self.bake_key.clone(),
        };
        root["extensions"] = json!({ EXTENSION: as_json(&extension) });
        let mut buffers = vec![json!({ "byteLength": binary.len() })];
        if let Some(length) = decoded_bytes {
            buffers.push(json!({ "byteLength": length, "extensions": { MESHOPT: { "fallback": true } } }));
            root["extensionsRequired"] = json!([MESHOPT]);
        }
        root["buffers"] = buffers.into();
        (root["bufferViews"], root["accessors"]) = (views.into(), accessors.into());

        let json = checksum::seal(root.to_string()).into_bytes();
        limits::FILE_BYTES.check(json.len() as u64 + binary.len() as u64)?;
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = gltf::Glb { header, json: json.into(), bin: Some(binary.into()) };
        Ok(glb.to_vec().expect("memory can be written"))
    }
}
