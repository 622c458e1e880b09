//! Accessors, topologies, nodes and poses.

use crate::builder::*;
use birnam::model::{File, ImportOptions, Loader, Origin};
use birnam::model::{Model, load_bytes};
use glam::{Mat4, Vec3};
use serde_json::json;

#[test]
fn missing_normals_are_flat() {
    let mut gltf = Gltf::square();
    gltf.attribute("POSITION", &[[0f32, 0., 0.], [1., 0., 0.], [0., 1., 0.], [0., 0., 1.]], F32, "VEC3");
    let model = gltf.load();
    let part = &model.parts()[0];
    let normals: Vec<_> = part.indices.iter().map(|&index| part.vertices[index as usize].normal).collect();
    assert_eq!(normals, [[Vec3::Z; 3], [Vec3::X; 3]].concat());
}

#[test]
fn strips_fans_and_unindexed_lists_make_the_same_square() {
    for (mode, order) in [(4, &[0, 1, 2, 0, 2, 3][..]), (5, &[0, 1, 3, 2]), (6, &[0, 1, 2, 3])] {
        let mut gltf = Gltf::square();
        *gltf.primitive() = json!({ "mode": mode });
        gltf.attribute("POSITION", &order.iter().map(|&i| CORNERS[i]).collect::<Vec<_>>(), F32, "VEC3");
        let model = gltf.load();
        assert_eq!((model.triangles(), model.parts()[0].vertices.len(), facing_area(&model)), (2, 4, Vec3::Z));
    }
}

#[test]
fn quantized_and_strided_attributes_are_read() {
    let mut gltf = Gltf::square();
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    gltf.attribute("POSITION", &CORNERS.map(|[x, y, _]| [x as i16 * -300, y as i16 * 2, 0, 999]), I16, "VEC3");
    gltf.json["bufferViews"][3]["byteStride"] = json!(8);
    gltf.attribute("NORMAL", &[[0i8, -128, 0]; 4], I8, "VEC3")["normalized"] = json!(true);
    gltf.attribute("COLOR_0", &[[255u8, 0, 51]; 4], U8, "VEC3")["normalized"] = json!(true);
    gltf.primitive()["indices"] = json!(gltf.accessor(&INDICES.map(|index| index as u16), U16, "SCALAR"));
    let model = gltf.load();
    assert_bounds(&model, [-300., 0., 0.], [0., 2., 0.]);
    let vertex = model.parts()[0].vertices[0];
    assert_eq!((vertex.normal, vertex.color), (Vec3::NEG_Y, [65535, 0, 13107, 65535]));
}

/// A morph target at half weight, with no dense data, lifts one corner by 2.
pub fn morphed() -> Gltf {
    let mut gltf = Gltf::square();
    let (indices, values) = (gltf.view(&[2u8]), gltf.view(&[0f32, 0., 4.]));
    let sparse = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": U8 }, "values": { "bufferView": values } });
    let target = gltf.push("accessors", json!({ "componentType": F32, "type": "VEC3", "count": 4, "sparse": sparse }));
    gltf.primitive()["targets"] = json!([{ "POSITION": target }]);
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    gltf
}

#[test]
fn morph_targets_take_the_nodes_weights_before_the_meshs() {
    let mut gltf = morphed();
    assert_bounds(&gltf.load(), [0.; 3], [1., 1., 2.]);
    gltf.json["nodes"] = json!([{ "mesh": 0, "children": [1] }, { "mesh": 0, "weights": [-1] }]);
    assert_bounds(&gltf.load(), [0., 0., -4.], [1., 1., 2.]);
}

/// The top edge is shared equally by a joint at rest and one that has moved 4 along Z.
pub fn skinned() -> Gltf {
    let mut gltf = Gltf::square();
    gltf.attribute("JOINTS_0", &[[0u8, 1, 0, 0]; 4], U8, "VEC4");
    gltf.attribute("WEIGHTS_0", &CORNERS.map(|[_, y, _]| [1. - y / 2., y / 2., 0., 0.]), F32, "VEC4");
    let bind_pose = gltf.accessor(&[Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Y)], F32, "MAT4");
    gltf.json["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": bind_pose }]);
    gltf.json["nodes"] =
        json!([{ "mesh": 0, "skin": 0, "translation": [50, 0, 0] }, { "children": [2] }, { "translation": [0, 1, 4] }]);
    gltf
}

#[test]
fn joints_place_a_skinned_mesh_and_its_node_does_not() {
    assert_bounds(&skinned().load(), [0.; 3], [1., 1., 2.]);
}

#[test]
fn a_mirrored_node_keeps_its_front_faces() {
    for (scale, front) in [([-1, 1, 1], Vec3::Z), ([1, 1, -1], Vec3::NEG_Z), ([1, 1, 0], Vec3::Z)] {
        let mut gltf = Gltf::square();
        gltf.attribute("NORMAL", &[Vec3::Z; 4], F32, "VEC3");
        gltf.json["nodes"][0]["scale"] = json!(scale);
        let model = gltf.load();
        assert_eq!((facing_area(&model), model.parts()[0].vertices[0].normal), (front, front), "{scale:?}");
    }
}

/// Three squares along X, the last mirrored, under a node that doubles them.
pub fn instanced() -> Gltf {
    let mut gltf = Gltf::square();
    let translations = gltf.accessor(&[[0f32, 0., 0.], [2., 0., 0.], [5., 0., 0.]], F32, "VEC3");
    let scales = gltf.accessor(&[[1f32, 1., 1.], [1., 3., 1.], [-1., 1., 1.]], F32, "VEC3");
    let instancing = json!({ "attributes": { "TRANSLATION": translations, "SCALE": scales } });
    gltf.json["nodes"][0] =
        json!({ "mesh": 0, "scale": [2, 2, 2], "extensions": { "EXT_mesh_gpu_instancing": instancing } });
    gltf
}

#[test]
fn instances_are_placed_inside_their_node() {
    let model = instanced().load();
    assert_bounds(&model, [0.; 3], [10., 6., 0.]);
    assert_eq!((model.triangles(), facing_area(&model)), (6, 20.0 * Vec3::Z));
}

#[test]
fn a_huge_offset_that_a_child_undoes_costs_no_precision() {
    let mut gltf = Gltf::square();
    gltf.json["nodes"] =
        json!([{ "translation": [6378137.25, 0, 0], "children": [1] }, { "translation": [-6378137, 0, 0], "mesh": 0 }]);
    assert_bounds(&gltf.load(), [0.25, 0., 0.], [1.25, 1., 0.]);
}

#[test]
fn only_the_default_scenes_visible_nodes_are_drawn() {
    let mut gltf = Gltf::square();
    gltf.json["nodes"] = json!([
        { "mesh": 0 },
        { "mesh": 0, "translation": [0, 0, 7] },
        { "mesh": 0, "extensions": { "KHR_node_visibility": { "visible": false } } },
        { "mesh": 0, "scale": [0, 0, 0] },
    ]);
    gltf.json["scenes"] = json!([{ "nodes": [0] }, { "nodes": [1, 2, 3] }]);
    gltf.json["scene"] = json!(1.0);
    let options = ImportOptions { origin: Origin::File, ..Default::default() };
    let model = Loader::open_with(vec![File::new("", gltf.glb())], options).unwrap().finish(&mut |_| ()).unwrap();
    assert_bounds(&model, [0., 0., 7.], [1., 1., 7.]);
    ["2 scenes", "Hidden nodes", "scaled to nothing"].iter().for_each(|naming| assert_warns(&model, naming));
}

#[test]
fn what_is_left_out_is_named() {
    let mut gltf = Gltf::square();
    gltf.attribute("POSITION", &[CORNERS[0], CORNERS[1], CORNERS[2], [f32::NAN; 3]], F32, "VEC3");
    let primitives = gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap();
    primitives.extend([0, 1].map(|mode| json!({ "attributes": { "POSITION": 0 }, "mode": mode })));
    gltf.json["extensionsUsed"] = json!(["ACME_sparkles"]);
    let model = gltf.load();
    assert_eq!(model.triangles(), 1);
    ["points", "lines", "ACME_sparkles", "NaN"].iter().for_each(|name| assert_warns(&model, name));
}

#[test]
fn a_model_crosses_the_wire_unchanged_or_not_at_all() {
    let mut gltf = Gltf::textured(&png(3, 2, |x, y| [x as u8, y as u8, 0, 255]));
    gltf.json["extensionsUsed"] = json!(["ACME_sparkles"]);
    let loaded = load_bytes(gltf.embedded()).unwrap();
    for model in [&loaded, &birnam::model::grow("rock", 1).unwrap()] {
        assert!(Model::from_bytes(&model.to_bytes()).unwrap() == *model);
    }
    let bytes = loaded.to_bytes();
    assert!((0..bytes.len()).all(|length| Model::from_bytes(&bytes[..length]).is_err()));
}
