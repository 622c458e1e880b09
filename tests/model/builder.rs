//! Writes small glTF files.

use base64::Engine;
use birnam::ErrorCode;
use birnam::model::{Model, load_bytes};
use bytemuck::Pod;
use glam::Vec3;
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};
use std::io::Cursor;

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

/// A unit square that faces +Z.
pub const CORNERS: [[f32; 3]; 4] = [[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]];
pub const INDICES: [u32; 6] = [0, 1, 2, 0, 2, 3];

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Gltf {
    /// The square, with positions in accessor 0, indices in 1 and UVs in 2, and a plain material.
    pub fn square() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 2 }, "indices": 1, "material": 0 }] }],
            "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0 } }],
        });
        let mut gltf = Self { json, bin: Vec::new() };
        gltf.accessor(&CORNERS, F32, "VEC3");
        gltf.accessor(&INDICES, U32, "SCALAR");
        gltf.accessor(&CORNERS.map(|[x, y, _]| [x, y]), F32, "VEC2");
        gltf
    }

    /// The square with a base colour image.
    pub fn textured(image: &[u8]) -> Self {
        let mut gltf = Self::square();
        gltf.material()["pbrMetallicRoughness"]["baseColorTexture"] = gltf.texture(image);
        gltf
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view<T: Pod>(&mut self, items: &[T]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bin.len(), "byteLength": size_of_val(items) });
        self.bin.extend(bytemuck::cast_slice::<_, u8>(items));
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = json!(self.bin.len());
        self.push("bufferViews", view)
    }

    pub fn accessor<T: Pod>(&mut self, elements: &[T], component: u32, shape: &str) -> usize {
        if self.json["buffers"].is_null() {
            self.json["buffers"] = json!([{}]);
        }
        let view = self.view(elements);
        let count = elements.len();
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "type": shape, "count": count }))
    }

    pub fn attribute<T: Pod>(&mut self, name: &str, elements: &[T], component: u32, shape: &str) -> &mut Value {
        let index = self.accessor(elements, component, shape);
        self.primitive()["attributes"][name] = json!(index);
        &mut self.json["accessors"][index]
    }

    /// Embeds an image, and returns what a material says to read it.
    pub fn texture(&mut self, image: &[u8]) -> Value {
        let view = self.view(image);
        let source = self.push("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        json!({ "index": self.push("textures", json!({ "source": source })) })
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn material(&mut self) -> &mut Value {
        &mut self.json["materials"][0]
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.bin.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.bin.len()), b"BIN\0", &self.bin].concat()
    }

    /// The JSON alone, with the buffer at `uri`.
    pub fn text(&self, uri: &str) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = json!(uri);
        json.to_string().into_bytes()
    }

    pub fn embedded(&self) -> Vec<u8> {
        self.text(&format!(
            "data:application/octet-stream;base64,{}",
            base64::prelude::BASE64_STANDARD.encode(&self.bin)
        ))
    }

    pub fn load(&self) -> Model {
        load_bytes(self.glb()).unwrap()
    }
}

pub fn encode(image: RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = image::DynamicImage::from(image);
    let image = if format == ImageFormat::Jpeg { image.into_rgb8().into() } else { image };
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn png(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    encode(RgbaImage::from_fn(width, height, |x, y| texel(x, y).into()), ImageFormat::Png)
}

#[cfg(feature = "codecs")]
pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut writer, bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// The sum of the triangles' areas, each along the side that it winds anticlockwise on.
pub fn facing_area(model: &Model) -> Vec3 {
    let triangles = model.parts().iter().flat_map(|part| {
        part.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|i| part.vertices[i as usize].position))
    });
    triangles.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).sum()
}

#[track_caller]
pub fn assert_bounds(model: &Model, min: [f32; 3], max: [f32; 3]) {
    let bounds = model.bounds();
    assert!(bounds.min.abs_diff_eq(min.into(), 1e-3) && bounds.max.abs_diff_eq(max.into(), 1e-3), "{bounds:?}");
}

#[track_caller]
pub fn assert_refused(result: birnam::Result<Model>, code: ErrorCode, naming: &str) {
    let error = result.map(|model| model.triangles()).expect_err(naming);
    assert!(error.code == code && error.message.contains(naming), "expected {code:?} naming {naming}: {error:?}");
}

#[track_caller]
pub fn assert_warns(model: &Model, naming: &str) {
    assert!(model.warnings.iter().any(|warning| warning.contains(naming)), "{:?}", model.warnings);
}
