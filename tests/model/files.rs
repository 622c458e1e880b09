//! Files supplied together, zips, and folders on disk.

use crate::builder::*;
use birnam::model::{File, Loader, Model, load_bytes, load_path};
use birnam::{ErrorCode, Result};
use serde_json::json;
use std::fs;
use std::path::PathBuf;

fn load(files: &[(&str, &[u8])]) -> Result<Model> {
    Loader::open(files.iter().map(|(path, bytes)| File::new(path, bytes.to_vec())).collect())?.finish(&mut |_| ())
}

/// The model that a file of this name gives.
fn named(gltf: &Gltf, name: &str) -> Result<Model> {
    let mut model = gltf.load();
    model.name = name.into();
    Ok(model)
}

fn scratch_folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(folder.join("model/Data")).unwrap();
    folder
}

#[test]
fn names_match_as_exporters_and_file_systems_spell_them() {
    let gltf = Gltf::square();
    for (uri, path) in [
        ("a%20b.bin", "tree/a b.bin"),
        ("a b#1.bin", "tree/a b#1.bin"),
        ("100%25.bin", "tree/100%25.bin"),
        ("%E6%9C%A8.bin", "tree/木.bin"),
        ("ch\u{EA}ne.bin", "tree/CHE\u{302}NE.bin"),
        (".\\Data\\mesh.BIN", "tree/data/Mesh.bin"),
        ("../shared/mesh.bin?v=2", "shared/mesh.bin"),
        ("data/mesh.bin", "mesh.bin"),
        ("C:\\Users\\Ann\\mesh.bin", "tree/mesh.bin"),
    ] {
        let model = load(&[("readme.txt", b"hello"), (path, &gltf.bin), ("tree/Tree.GLTF", &gltf.text(uri))]);
        assert_eq!(model, named(&gltf, "Tree"), "{uri}");
    }
}

#[test]
fn files_of_one_name_are_told_apart_by_folder_or_not_at_all() {
    let gltf = Gltf::square();
    let with = |uri| load(&[("a/mesh.bin", b"wrong"), ("b/mesh.bin", &gltf.bin), ("tree.gltf", &gltf.text(uri))]);
    assert_eq!(with("old/B/mesh.bin"), named(&gltf, "tree"));
    assert_refused(with("mesh.bin"), ErrorCode::MissingFile, "mesh.bin");
}

#[test]
fn text_loads_as_editors_save_it() {
    let gltf = Gltf::square();
    let pretty = format!("{:#}", serde_json::from_slice::<serde_json::Value>(&gltf.embedded()).unwrap());
    assert_eq!(load_bytes(format!("\u{FEFF}\r\n{}\r\n", pretty.replace('\n', "\r\n"))), Ok(gltf.load()));
}

#[cfg(feature = "codecs")]
#[test]
fn zips_load_as_model_sites_deliver_them() {
    let gltf = Gltf::square();
    let inner = zip(&[
        ("__MACOSX/._tree.gltf", b"attributes"),
        ("license.txt", b"CC0"),
        ("chêne/scene.gltf", &gltf.text("données.bin")),
        ("chêne/données.bin", &gltf.bin),
    ]);
    let outer = zip(&[("source/tree.zip", &inner), ("textures/bark.png", b"")]);
    assert_eq!(load_bytes(inner), named(&gltf, "scene"));
    assert_eq!(load_bytes(&outer[..]), named(&gltf, "scene"));
    assert_refused(load_bytes(&outer[..outer.len() / 2]), ErrorCode::InvalidFile, "zip");
    assert_refused(load_bytes(zip(&[("tree.fbx", b""), ("bark.png", b"")])), ErrorCode::UnsupportedFile, "tree.fbx");
    assert_warns(&load_bytes(zip(&[("b.glb", b""), ("a.glb", &gltf.glb())])).unwrap(), "a.glb");
}

#[test]
fn only_the_files_that_are_drawn_are_asked_for() {
    let mut gltf = Gltf::textured(&[]);
    gltf.json["images"] = json!([{ "uri": "bark.png" }, { "uri": "unused.png" }]);
    let unread = File::lazy("source.blend", u64::MAX, || panic!("this file is not needed"));
    let mut loader = Loader::open(vec![File::new("tree.gltf", gltf.text("mesh.bin")), unread]).unwrap();
    assert_eq!(loader.missing(), ["bark.png", "mesh.bin"]);
    loader.supply("bark.png", png(1, 1, |_, _| [7; 4])).unwrap();
    loader.supply("mesh.bin", gltf.bin).unwrap();
    let mut progress = Vec::new();
    assert_eq!(loader.finish(&mut |done| progress.push(done)).unwrap().images()[0].rgba, [7; 4]);
    assert!(progress.len() > 1 && progress.is_sorted());
}

#[test]
fn a_model_on_disk_reaches_only_its_own_folder() {
    let (gltf, folder) = (Gltf::square(), scratch_folder("own-folder"));
    let outside = folder.join("outside.bin");
    fs::write(&outside, &gltf.bin).unwrap();
    fs::write(folder.join("model/Data/a b.bin"), &gltf.bin).unwrap();
    let with = |uri: &str| {
        fs::write(folder.join("model/tree.gltf"), gltf.text(uri)).unwrap();
        load_path(folder.join("model/tree.gltf"))
    };
    assert_eq!(with("data\\A%20b.bin"), named(&gltf, "tree"));
    assert_refused(with("gone.bin"), ErrorCode::MissingFile, "gone.bin");
    assert_refused(load_path(folder.join("gone.glb")), ErrorCode::MissingFile, "gone.glb");
    let (absolute, as_url) = (outside.display().to_string(), format!("file://{}", outside.display()));
    for uri in ["../outside.bin", "%2E%2E%2Foutside.bin", "Data/../../outside.bin", &absolute, &as_url] {
        assert_refused(with(uri), ErrorCode::ForbiddenUri, "outside its own files");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&folder, folder.join("model/link")).unwrap();
        assert_refused(with("link/outside.bin"), ErrorCode::ForbiddenUri, "link/outside.bin");
    }
}
