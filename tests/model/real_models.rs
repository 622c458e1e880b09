//! Files from real exporters, in the folder that `BIRNAM_MODELS` names.
//!
//! `cargo test -- --ignored real_model` runs them.

use birnam::model::{Loader, Model, SplitBy, load_path};
use glam::{Vec2, Vec3, Vec4};
use std::path::{Path, PathBuf};

fn folder() -> PathBuf {
    std::env::var_os("BIRNAM_MODELS").expect("BIRNAM_MODELS names a folder of models").into()
}

fn models_in(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| models_in(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "glb" || it == "gltf") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

#[test]
#[ignore = "needs BIRNAM_MODELS"]
fn every_model_loads() {
    let folder = folder();
    let paths = models_in(&folder);
    assert!(!paths.is_empty(), "there are no models in {}", folder.display());
    for path in paths {
        let model = load_path(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        assert!(Model::from_bytes(&model.to_bytes()).unwrap() == model, "{}", path.display());
    }
}

#[test]
#[ignore = "needs BIRNAM_MODELS"]
fn a_single_plant_is_one_whole_thing() {
    let expected: [(&str, &[usize]); 11] = [
        ("vegetation/palm/scene.gltf", &[47_376]),
        ("vegetation/beech/scene.gltf", &[21_048]),
        ("vegetation/blended_tree.glb", &[5354]),
        ("vegetation/ez_oak.glb", &[13_806]),
        ("vegetation/ez_pine.glb", &[19_872]),
        ("vegetation/shapespark_tree.glb", &[646]),
        ("vegetation/psx_birch/scene.gltf", &[54]),
        ("vegetation/kaykit_trees/trees_A_large.gltf", &[864]),
        ("vegetation/christmas_tree.glb", &[3970]),
        ("vegetation/fern.glb", &[2384, 2248, 784, 816]),
        ("formats/pine/pine_plain.glb", &[1646]),
    ];
    for (name, triangles) in expected {
        let loader = Loader::open_path(folder().join(name), Default::default()).unwrap();
        let things = loader.split(SplitBy::Position, &mut |_| ()).unwrap();
        assert_eq!(things.iter().map(Model::triangles).collect::<Vec<_>>(), triangles, "{name}");
    }
}

/// A triangle as it would be seen, whatever the order of its corners or the encoding of its UVs.
struct Face {
    centre: Vec3,
    front: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: Vec4,
    translucency: f32,
}

fn faces(model: &Model) -> Vec<Face> {
    let mut faces = Vec::new();
    for part in model.parts() {
        let texture = part.material.base_color_texture.unwrap();
        for corners in part.indices.as_chunks::<3>().0 {
            let corners = corners.map(|index| part.vertices[index as usize]);
            let [a, b, c] = corners.map(|corner| corner.position);
            faces.push(Face {
                centre: (a + b + c) / 3.0,
                front: (b - a).cross(c - a),
                normal: corners.iter().map(|it| it.normal / 3.0).sum(),
                uv: texture.transform.transform_point2(corners.iter().map(|it| Vec2::from(it.uv[0]) / 3.0).sum()),
                color: corners.iter().map(|it| Vec4::from(it.color.map(f32::from)) / (3.0 * 65535.0)).sum(),
                translucency: part.material.translucency,
            });
        }
    }
    faces
}

#[test]
#[ignore = "needs BIRNAM_MODELS"]
fn the_pines_match_the_plain_one() {
    let folder = folder();
    let load = |name: &str| load_path(folder.join(format!("formats/pine/pine_{name}.glb"))).unwrap();
    let plain = load("plain");
    let expected = faces(&plain);
    for name in ["draco", "meshopt", "webp", "negative_scale", "morph_unindexed"] {
        let model = load(name);
        let faces = faces(&model);
        assert_eq!(faces.len(), expected.len(), "{name}");
        for plain in &expected {
            let matches = |face: &Face| {
                face.centre.abs_diff_eq(plain.centre, 2e-3)
                    && face.front.abs_diff_eq(plain.front, 5e-3)
                    && face.front.dot(plain.front) >= 0.0
                    && face.normal.abs_diff_eq(plain.normal, 0.02)
                    && face.uv.abs_diff_eq(plain.uv, 5e-3)
                    && face.color.abs_diff_eq(plain.color, 0.01)
                    && face.translucency == plain.translucency
            };
            assert!(faces.iter().any(matches), "{name} lacks the triangle at {}", plain.centre);
        }
        for expected in plain.images() {
            let mean_error = |image: &birnam::model::Image| {
                let errors = image.rgba.iter().zip(&expected.rgba).map(|(a, b)| f64::from(a.abs_diff(*b)));
                errors.sum::<f64>() / expected.rgba.len() as f64
            };
            assert!(model.images().iter().any(|it| it.width == expected.width && mean_error(it) < 3.0), "{name}");
        }
    }
    assert_eq!(load("instanced").triangles(), 3 * plain.triangles());
}
