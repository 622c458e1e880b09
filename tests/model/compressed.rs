//! Draco, meshopt, WebP and KTX2.

use crate::builder::*;
use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute};
use glam::Vec3;
use meshoptimizer_rs::{Workspace, codec};
use serde_json::json;

const ORANGE: [u8; 4] = [250, 120, 10, 255];

pub fn draco() -> Gltf {
    let mut mesh = draco_core::Mesh::new();
    let mut add = |kind, data_type, bytes: &[u8]| {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, 3, data_type, false, 4);
        attribute.buffer_mut().write(0, bytes);
        mesh.add_attribute(attribute)
    };
    let position = add(GeometryAttributeType::Position, DataType::Float32, bytemuck::cast_slice(&CORNERS));
    let color = add(GeometryAttributeType::Color, DataType::Uint8, [[255, 51, 0]; 4].as_flattened());
    INDICES.as_chunks::<3>().0.iter().for_each(|corners| mesh.add_face(corners.map(Into::into)));
    let (mut encoder, mut buffer) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut buffer).unwrap();

    let mut gltf = Gltf::square();
    gltf.bin.clear();
    gltf.json["bufferViews"] = json!([]);
    gltf.json["accessors"] = json!([
        { "componentType": F32, "type": "VEC3", "count": 4 },
        { "componentType": U16, "type": "SCALAR", "count": 6 },
        { "componentType": U8, "type": "VEC3", "count": 4, "normalized": true },
    ]);
    gltf.primitive()["attributes"] = json!({ "POSITION": 0, "COLOR_0": 2 });
    gltf.primitive()["extensions"]["KHR_draco_mesh_compression"] =
        json!({ "bufferView": gltf.view(buffer.data()), "attributes": { "POSITION": position, "COLOR_0": color } });
    gltf
}

pub fn meshopt(extension: &str, version: u8) -> Gltf {
    let workspace = &mut Workspace::default();
    let filtered = codec::encode_filter_exp(4, 12, 15, CORNERS.as_flattened(), codec::ExpMode::Separate, workspace);
    let encoding = codec::VertexEncoding::new(version, 2).unwrap();
    let positions = codec::encode_vertex_buffer(&filtered.unwrap(), 4, 12, encoding, workspace).unwrap();
    let indices = codec::encode_index_buffer(&INDICES, codec::IndexEncoding::DEFAULT, workspace).unwrap();

    let mut gltf = Gltf::square();
    gltf.json["extensionsRequired"] = json!([extension]);
    let fallback = gltf.push("buffers", json!({ "byteLength": 72, "uri": "never-read.bin" }));
    let streams = [(positions, 4, 12, "ATTRIBUTES", "EXPONENTIAL"), (indices, 6, 4, "TRIANGLES", "NONE")];
    for (view, (bytes, count, stride, mode, filter)) in streams.into_iter().enumerate() {
        gltf.json["bufferViews"][view]["buffer"] = json!(fallback);
        gltf.json["bufferViews"][view]["extensions"][extension] = json!({
            "buffer": 0, "byteOffset": gltf.bin.len(), "byteLength": bytes.len(),
            "count": count, "byteStride": stride, "mode": mode, "filter": filter,
        });
        gltf.view(&bytes);
    }
    gltf
}

fn with_image(extension: &str, image: &[u8]) -> Gltf {
    let mut gltf = Gltf::textured(image);
    gltf.json["extensionsRequired"] = json!([extension]);
    gltf.json["textures"][0] = json!({ "extensions": { extension: { "source": 0 } } });
    gltf
}

pub fn webp() -> Gltf {
    with_image("EXT_texture_webp", &encode(image::RgbaImage::from_pixel(4, 4, ORANGE.into()), image::ImageFormat::WebP))
}

/// One UASTC block of a solid colour.
pub fn ktx2() -> Gltf {
    const SOLID_MODE: u128 = 0x17;
    const UASTC_MODEL: u32 = 166;
    let header = [0u32, 1, 4, 4, 0, 0, 1, 1, 0];
    let index = [104u32, 44, 0, 0, 0, 0, 0, 0];
    let level = [160u32, 0, 16, 0, 16, 0];
    let descriptor =
        [44u32, 0, 40 << 16 | 2, 2 << 16 | 1 << 8 | UASTC_MODEL, 0x303, 16, 0, 3 << 24 | 127 << 16, 0, 0, !0];
    let words = [&header[..], &index, &level, &descriptor, &[0; 3]].concat();
    let block = (u128::from(u32::from_le_bytes(ORANGE)) << 5 | SOLID_MODE).to_le_bytes();
    with_image("KHR_texture_basisu", &[b"\xABKTX 20\xBB\r\n\x1A\n", bytemuck::cast_slice(&words), &block].concat())
}

#[test]
fn compressed_geometry_is_the_square() {
    for gltf in [draco(), meshopt("EXT_meshopt_compression", 0), meshopt("KHR_meshopt_compression", 1)] {
        let model = gltf.load();
        assert_bounds(&model, [0.; 3], [1., 1., 0.]);
        assert_eq!(facing_area(&model), Vec3::Z);
    }
    assert_eq!(draco().load().parts()[0].vertices[0].color, [65535, 13107, 0, 65535]);
}

#[test]
fn compressed_images_are_orange() {
    for gltf in [webp(), ktx2()] {
        assert_eq!(gltf.load().images()[0].rgba, [ORANGE; 16].as_flattened());
    }
}

#[test]
fn meshopt_data_is_refused_before_it_expands() {
    let mut gltf = meshopt("EXT_meshopt_compression", 0);
    gltf.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = json!(1 << 30);
    assert_refused(birnam::model::load_bytes(gltf.glb()), birnam::ErrorCode::LimitExceeded, "decompressed");
}
