//! Files that are not glTF, are damaged, or pass a limit: each error names its cause.

use crate::builder::*;
use birnam::ErrorCode::{EmptyModel, InvalidFile, LimitExceeded, UnsupportedFile};
use birnam::model::{File, Loader, load_bytes};
use serde_json::{Value, json};

#[test]
fn other_files_are_named_for_what_they_are() {
    let glb = Gltf::square().glb();
    for (bytes, code, naming) in [
        (&b""[..], InvalidFile, "empty"),
        (b"\n<!DOCTYPE html><title>Not found</title>", InvalidFile, "HTML"),
        (b"version https://git-lfs.github.com/spec/v1", InvalidFile, "Git LFS"),
        (b"Kaydara FBX Binary  \0", UnsupportedFile, "FBX"),
        (b"\xFF\xFE{\0", UnsupportedFile, "UTF-16"),
        (br#"{"asset":{"version":"1.0"},"nodes":{}}"#, UnsupportedFile, "glTF 1.0"),
        (b"glTF\x01\0\0\0\x0C\0\0\0", UnsupportedFile, "glTF 1.0"),
        (br#"{"error":"denied"}"#, UnsupportedFile, "asset"),
        (br#"{"asset":{"version":"2.0"}}"#, EmptyModel, "no triangles"),
        (&glb[..glb.len() - 1], InvalidFile, "cut short"),
    ] {
        assert_refused(load_bytes(bytes), code, naming);
    }
}

#[test]
fn damage_is_named() {
    let edits = [
        ("/nodes/0", json!({ "mesh": 0, "children": [0] }), InvalidFile, "cycle"),
        ("/nodes/0/mesh", json!(9), InvalidFile, "mesh 9"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(99), InvalidFile, "accessor 99"),
        ("/accessors/0/count", json!(3), InvalidFile, "index 3"),
        ("/accessors/0/count", json!(5), InvalidFile, "accessor 0"),
        ("/bufferViews/0/byteLength", json!(1e12), InvalidFile, "buffer 0"),
        ("/accessors/1/count", json!(4e9), LimitExceeded, "triangles"),
    ];
    for (pointer, value, code, naming) in edits {
        let mut gltf = Gltf::square();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_refused(load_bytes(gltf.glb()), code, naming);
    }
    assert_refused(load_bytes(Gltf::textured(b"GIF89a").glb()), UnsupportedFile, "image 0");
    assert_refused(load_bytes(Gltf::textured(&png(9, 9, |_, _| [1; 4])[..50]).glb()), InvalidFile, "image 0");

    let mut gltf = Gltf::square();
    gltf.json["extensionsRequired"] = json!(["ACME_voxels"]);
    assert_refused(load_bytes(gltf.glb()), UnsupportedFile, "ACME_voxels");
}

#[test]
fn small_files_cannot_ask_for_unbounded_work() {
    let chain = |length: usize, copies: usize| {
        let mut gltf = Gltf::square();
        let links = (1..length).map(|next| json!({ "children": vec![next; copies] }));
        gltf.json["nodes"] = links.chain([json!({ "mesh": 0 })]).collect::<Value>();
        load_bytes(gltf.glb())
    };
    assert_eq!(chain(1024, 1).unwrap().triangles(), 2);
    assert_refused(chain(1025, 1), LimitExceeded, "nested nodes");
    assert_refused(chain(60, 2), LimitExceeded, "1000000 nodes");

    let mut gltf = crate::geometry::instanced();
    gltf.json["accessors"][3] = json!({ "componentType": F32, "type": "VEC3", "count": 4_000_001 });
    assert_refused(load_bytes(gltf.glb()), LimitExceeded, "8000000 triangles");

    assert_refused(load_bytes(Gltf::textured(&png(16_385, 1, |_, _| [0; 4])).glb()), LimitExceeded, "texture's side");

    let huge = File::lazy("tree.glb", 1 << 31, || panic!("the size is checked first"));
    assert_eq!(Loader::open(vec![huge]).err().map(|error| error.code), Some(LimitExceeded));
}

#[cfg(not(feature = "codecs"))]
#[test]
fn rare_formats_ask_for_the_codecs() {
    assert_refused(load_bytes(Gltf::textured(b"RIFF\0\0\0\0WEBP").glb()), birnam::ErrorCode::NeedsCodecs, "WebP");
}
