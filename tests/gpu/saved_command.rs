//! The `birnam` command, run as a user would.

use birnam::asset::{AssetData, Encoding};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const TINY: &str = "--views 2 --tile-size 8";

/// A new folder whose `models` holds a valid model under each of some names.
fn folder_with(test: &str, names: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    fs::remove_dir_all(&folder).unwrap_or_default();
    fs::create_dir_all(&folder).unwrap();
    for name in names {
        let path = folder.join("models").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, triangle(1.0)).unwrap();
    }
    folder
}

fn triangle(height: f32) -> String {
    use base64::prelude::*;
    let corners = BASE64_STANDARD.encode(bytemuck::cast_slice(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, height, 0.0]));
    let root = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "byteLength": 36, "uri": format!("data:application/octet-stream;base64,{corners}") }],
    });
    root.to_string()
}

/// The exit code, and what `--json` printed.
fn birnam(folder: &Path, line: &str, more: &[&Path]) -> (i32, Value) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_birnam"));
    let output = command.current_dir(folder).args(line.split(' ')).args(more).arg("--json").output().unwrap();
    let printed = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{line}: {output:?}"));
    (output.status.code().unwrap(), printed)
}

fn statuses((code, report): &(i32, Value)) -> (i32, String) {
    let files = report["files"].as_array().unwrap();
    (*code, files.iter().map(|file| file["status"].as_str().unwrap()).collect::<Vec<_>>().join(" "))
}

#[test]
fn bake_carries_on_past_a_bad_file_and_redoes_only_what_changed() {
    let folder = folder_with("bake", &["a.gltf", "deep/c.gltf"]);
    fs::write(folder.join("models/b.glb"), b"glTF\x02\0\0\0\xFF\0\0\0").unwrap();
    let bake = |more: &str| birnam(&folder, &format!("bake models {TINY}{more}"), &[]);
    let first = bake("");
    assert_eq!(statuses(&first), (1, "baked failed baked".into()));
    assert_eq!(first.1["files"][1]["error"]["code"], "invalid-file");

    fs::remove_file(folder.join("models/b.glb")).unwrap();
    assert_eq!(statuses(&bake(" --png")), (0, "up-to-date up-to-date".into()));
    assert!(folder.join("models/deep/c.impostor.albedo.png").exists());

    fs::write(folder.join("models/a.gltf"), triangle(2.0)).unwrap();
    assert_eq!(statuses(&bake("")), (0, "baked up-to-date".into()));
    let damaged = folder.join("models/deep/c.impostor.glb");
    fs::write(&damaged, &fs::read(&damaged).unwrap()[..500]).unwrap();
    assert_eq!(birnam(&folder, "inspect models/deep/c.impostor.glb", &[]).0, 1);
    assert_eq!(statuses(&bake("")), (0, "up-to-date baked".into()));
    assert_eq!(statuses(&bake(" --uncompressed --no-mesh")), (0, "baked baked".into()));

    let saved = AssetData::from_glb(&fs::read(damaged).unwrap()).unwrap();
    assert_eq!((saved.texels.encoding, saved.model.is_none()), (Encoding::Rgba8, true));
    let (code, report) = birnam(&folder, "inspect models/a.gltf models/a.impostor.glb", &[]);
    let [model, asset] = [&report["files"][0]["model"], &report["files"][1]["asset"]];
    assert_eq!((code, &model["triangles"], &asset["tiles"]), (0, &json!(1), &json!(4)));
}

#[test]
fn bake_overwrites_neither_an_input_nor_another_output() {
    let folder = folder_with("overwrite", &["a.glb", "a.gltf"]);
    for out in ["models/a.glb", "missing/../models/./a.glb"] {
        let (code, report) = birnam(&folder, &format!("bake models/a.glb --force -o {out}"), &[]);
        assert_eq!((code, &report["files"][0]["error"]["code"]), (1, &json!("write-failed")));
    }
    assert_eq!(fs::read_to_string(folder.join("models/a.glb")).unwrap(), triangle(1.0));
    assert_eq!(statuses(&birnam(&folder, &format!("bake models -o out {TINY}"), &[])), (1, "baked failed".into()));
    assert_eq!(fs::read_dir(folder.join("out")).unwrap().count(), 1, "no draft is left");
}

#[test]
fn a_pack_is_listed_and_baked_thing_by_thing() {
    let folder = folder_with("pack", &[]);
    let mut pack: Value = serde_json::from_str(&triangle(2.0)).unwrap();
    let names = ["Oak", "../Ash", "oak", "UCX_Oak"];
    pack["nodes"] = (0..4).map(|i| json!({ "name": names[i], "mesh": 0, "translation": [9 * i, 0, 0] })).collect();
    pack["scenes"][0]["nodes"] = json!([0, 1, 2, 3]);
    fs::write(folder.join("pack.gltf"), pack.to_string()).unwrap();

    let model = &birnam(&folder, "inspect pack.gltf", &[]).1["files"][0]["model"];
    assert_eq!((&model["nodes"], &model["things"][1]["name"]), (&json!(names[..3]), &json!("../Ash")));
    assert!(model["warnings"].to_string().contains("--split") && model["warnings"].to_string().contains("UCX_Oak"));
    let chosen = birnam(&folder, "inspect pack.gltf --node Oak --node UCX_Oak", &[]).1;
    assert_eq!(chosen["files"][0]["model"]["triangles"], 2);

    let bake = || birnam(&folder, &format!("bake pack.gltf --split --height 14 -o out {TINY}"), &[]);
    assert_eq!(statuses(&bake()), (0, "baked baked baked".into()));
    assert_eq!(statuses(&bake()), (0, "up-to-date up-to-date up-to-date".into()));
    for tag in ["Oak", "___Ash", "oak_2"] {
        let saved = AssetData::from_glb(&fs::read(folder.join(format!("out/pack.{tag}.impostor.glb"))).unwrap());
        let bounds = saved.unwrap().model.unwrap().bounds();
        assert_eq!((bounds.min.x, bounds.max.y), (-3.5, 14.0));
    }
}

#[test]
fn wrong_usage_is_named() {
    let folder = folder_with("usage", &["a.gltf"]);
    let cases = [
        ("fry", "fry"),
        ("bake", "Name the models"),
        ("bake models --veiws 3", "--veiws"),
        ("bake models --views many", "--views"),
        ("bake models --views 1000", "views"),
        ("bake models --technique origami", "crossed-cards"),
        ("bake models --origin feet", "base, center"),
        ("bake models --height -3", "height"),
        ("bake models --materials leaves", "--materials"),
        ("bake models --split -o a.glb", "folder"),
        ("inspect models --force", "--force"),
        ("bench --size big", "--size"),
    ];
    for (line, naming) in cases {
        let (code, report) = birnam(&folder, line, &[]);
        assert!(code == 2 && report["error"]["message"].as_str().unwrap().contains(naming), "{line}: {report}");
    }
    assert_eq!(birnam(&folder, "bake nothing.glb", &[]).1["files"][0]["error"]["code"], "missing-file");
}

#[test]
fn measure_and_bench_report_figures() {
    let folder = folder_with("figures", &["a.gltf"]);
    let method = "--directions 1 --sizes 4";
    assert_eq!(birnam(&folder, &format!("bake models -o a.glb {TINY} --measure {method}"), &[]).0, 0);
    let (code, measured) = birnam(&folder, &format!("measure a.glb {method}"), &[]);
    assert!(code == 0 && measured["sizes"][0]["coverage"].as_f64().unwrap() > 0.5, "{measured}");
    assert_ne!(birnam(&folder, &format!("measure a.glb {TINY} {method}"), &[]).0, 0);
    let (code, report) = birnam(&folder, "bench models/a.gltf --count 50 --size 32x24 --frames 1 -o out", &[]);
    assert!(code == 0 && report["views"][3]["tuned"]["frame"].as_f64().unwrap() > 0.0, "{report}");
    assert_eq!(image::open(folder.join("out/overview-plain.png")).unwrap().width(), 32);
}
