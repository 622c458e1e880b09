//! Writes a saved `.glb`: a standard scene that any viewer shows, and the extension that Birnam reads.

use super::{
    EXTENSION, VERSION, as_json, cards, checksum, encode_png,
    extension::{self, Atlas, Extension, View},
    materials::Materials,
    push,
};
use crate::{
    Result,
    asset::AssetData,
    model::{Bounds, Model, Part, Vertex, limits},
};
use gltf::json::{
    accessor::{FLOAT, UNSIGNED_INT, UNSIGNED_SHORT},
    buffer::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER},
};
use serde_json::{Value, json};
use std::{io::Read, mem::offset_of};

// Files hold vertices as they lie in memory.
const _: () = assert!(size_of::<Vertex>() == 52 && cfg!(target_endian = "little"));

/// Higher LODs take several times as long on an atlas, and save a few percent.
const DEFLATE_LEVEL: u32 = 3;

#[derive(Default)]
struct Writer {
    binary: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Writer {
    fn view(&mut self, bytes: &[u8]) -> View {
        let view = json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        self.binary.extend_from_slice(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        push(&mut self.views, view)
    }

    fn indices(&mut self, indices: &[u32]) -> View {
        // glTF has no empty views. A triangle of no area draws as little.
        let view = self.view(bytemuck::cast_slice(if indices.is_empty() { &[0; 3] } else { indices }));
        self.views[view]["target"] = json!(ELEMENT_ARRAY_BUFFER);
        view
    }

    fn accessor(&mut self, view: View, offset: usize, count: usize, component: u32, shape: &str) -> usize {
        let accessor = json!({
            "bufferView": view, "byteOffset": offset, "count": count, "componentType": component, "type": shape,
        });
        push(&mut self.accessors, accessor)
    }

    /// A part as a glTF primitive, and as the extension lists it.
    fn part(&mut self, part: &Part, material: usize) -> (Value, extension::Part) {
        let (vertices, indices) = (self.view(bytemuck::cast_slice(&part.vertices)), self.indices(&part.indices));
        self.views[vertices]["byteStride"] = json!(size_of::<Vertex>());
        self.views[vertices]["target"] = json!(ARRAY_BUFFER);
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
        if let Some(Bounds { min, max }) = Bounds::around(part.vertices.iter().map(|vertex| vertex.position)) {
            (self.accessors[position]["min"], self.accessors[position]["max"]) = (json!(min), json!(max));
        }
        let corners = self.accessor(indices, 0, part.indices.len(), UNSIGNED_INT, "SCALAR");
        let simplified = part.simplified.iter().map(|lod| (self.indices(&lod.indices), lod.error)).collect();
        (
            json!({ "attributes": attributes, "indices": corners, "material": material }),
            extension::Part { vertices, indices, simplified, material: part.material.clone() },
        )
    }

    /// A glTF root whose scene is the model, and the model as the extension lists it.
    fn scene(&mut self, model: &Model) -> (Value, extension::Mesh) {
        let mut materials = Materials::default();
        let (primitives, parts): (Vec<_>, _) =
            model.parts().iter().map(|part| self.part(part, materials.add(&part.material))).unzip();
        let images: Vec<_> = model.images().iter().map(|image| self.view(&encode_png(image))).collect();
        let mut root = json!({
            "asset": { "version": "2.0", "generator": concat!("Birnam ", env!("CARGO_PKG_VERSION")) },
            "extensionsUsed": materials.extensions.iter().chain([&EXTENSION]).collect::<Vec<_>>(),
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": primitives }],
        });
        let pictures = images.iter().map(|view| json!({ "bufferView": view, "mimeType": "image/png" })).collect();
        let Materials { list, textures, samplers, .. } = materials;
        for (name, list) in [("materials", list), ("textures", textures), ("samplers", samplers), ("images", pictures)]
        {
            // glTF has no empty lists.
            if !list.is_empty() {
                root[name] = list.into();
            }
        }
        (root, extension::Mesh { parts, images })
    }
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::bufread::ZlibEncoder::new(bytes, flate2::Compression::new(DEFLATE_LEVEL));
    encoder.read_to_end(&mut packed).expect("memory can be read");
    packed
}

impl AssetData {
    /// A valid glTF file. A viewer shows the mesh, or crossed cards if the asset has none.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        let (mut root, mesh) = match &self.model {
            Some(model) => writer.scene(model),
            None => writer.scene(&cards::crossed(self)?),
        };
        let texels = &self.texels;
        let plane = |bytes: &Vec<u8>| writer.view(&deflate(bytes));
        let planes = texels.planes.iter().map(plane).collect();
        let Writer { binary, views, accessors } = writer;
        let extension = Extension {
            version: VERSION,
            checksum: Some(checksum::BLANK.into()),
            crc32: checksum::crc32(&binary),
            impostor: self.impostor.clone(),
            atlas: Atlas { encoding: texels.encoding, layout: texels.layout, planes },
            mesh: self.model.is_some().then_some(mesh),
            bake_key: self.bake_key.clone(),
        };
        root["extensions"] = json!({ EXTENSION: as_json(&extension) });
        root["buffers"] = json!([{ "byteLength": binary.len() }]);
        (root["bufferViews"], root["accessors"]) = (views.into(), accessors.into());

        let json = checksum::seal(root.to_string()).into_bytes();
        limits::FILE_BYTES.check(json.len() as u64 + binary.len() as u64)?;
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = gltf::Glb { header, json: json.into(), bin: Some(binary.into()) };
        Ok(glb.to_vec().expect("memory can be written"))
    }
}
