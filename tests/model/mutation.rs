//! Seeded damage to valid files always gives a sound model or a typed error.

use crate::builder::*;
use crate::{compressed, geometry, materials};
use birnam::ErrorCode;
use birnam::model::{Model, load_bytes};
use serde_json::{Value, json};

/// For each sample. `BIRNAM_MUTATIONS` asks for more.
const ROUNDS: u64 = 1500;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

fn samples() -> Vec<(&'static str, Gltf)> {
    let gradient = image::RgbaImage::from_fn(17, 9, |x, y| [x as u8 * 15, y as u8 * 28, 0, (x * y) as u8].into());
    let mut leaf = Gltf::textured(&encode(gradient.clone(), image::ImageFormat::Png));
    leaf.material()["alphaMode"] = json!("MASK");
    leaf.material()["doubleSided"] = json!(true);
    leaf.material()["extensions"] = json!({
        "KHR_materials_volume": { "thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0] },
        "KHR_materials_specular": { "specularFactor": 0, "specularColorFactor": [1, 1, 1] },
    });
    leaf.material()["normalTexture"] = json!({ "index": 0, "scale": 1, "extensions": { "KHR_texture_transform": { "rotation": 1, "scale": [2, 2] } } });
    vec![
        ("leaf", leaf),
        ("jpeg", Gltf::textured(&encode(gradient, image::ImageFormat::Jpeg))),
        ("morphed", geometry::morphed()),
        ("skinned", geometry::skinned()),
        ("instanced", geometry::instanced()),
        ("specular", materials::specular_glossiness()),
        ("draco", compressed::draco()),
        ("meshopt", compressed::meshopt("KHR_meshopt_compression", 1)),
        ("webp", compressed::webp()),
        ("ktx2", compressed::ktx2()),
    ]
}

/// Replaces or removes one value somewhere below `value`.
pub fn mutate_json(value: &mut Value, random: &mut Random) {
    match value {
        Value::Object(object) if !object.is_empty() => {
            let key = random.pick(&object.keys().cloned().collect::<Vec<_>>());
            match random.below(12) {
                0 => drop(object.remove(&key)),
                1 => drop(object.insert("children".into(), json!([random.below(3)]))),
                _ => mutate_json(&mut object[&key], random),
            }
        }
        Value::Array(items) if !items.is_empty() && random.below(12) > 0 => {
            let index = random.below(items.len());
            mutate_json(&mut items[index], random);
        }
        Value::String(_) => {
            *value = json!(random.pick(&["", "SCALAR", "VEC2", "VEC4", "MAT3", "MAT4", "INDICES", "BLEND"]))
        }
        _ if random.below(2) == 0 => *value = json!(random.below(8)),
        _ => {
            *value = json!(random.pick(&[
                -1.,
                0.5,
                255.,
                5120.,
                5123.,
                5126.,
                65536.,
                2147483648.,
                4294967295.,
                3e38,
                1e300
            ]))
        }
    }
}

pub fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut Random) {
    if bytes.len() < 4 {
        return;
    }
    let at = random.below(bytes.len() - 3);
    let word = random.pick(&[0, u32::MAX, f32::NAN.to_bits(), f32::INFINITY.to_bits(), f32::MAX.to_bits(), 1]);
    match random.below(8) {
        0 => bytes.truncate(at),
        1 | 2 => bytes[at & !3..][..4].copy_from_slice(&word.to_le_bytes()),
        3 | 4 => bytes[at] ^= 1 << random.below(8),
        _ => bytes[at] = random.below(256) as u8,
    }
}

fn mutated(mut gltf: Gltf, random: &mut Random) -> Vec<u8> {
    let kind = random.below(8);
    for _ in 0..=random.below(3) {
        match kind {
            0..3 => mutate_json(&mut gltf.json, random),
            3..6 => mutate_bytes(&mut gltf.bin, random),
            _ => {}
        }
    }
    let mut bytes = if kind == 7 { zip(&[("a.gltf", &gltf.text("a.bin")), ("a.bin", &gltf.bin)]) } else { gltf.glb() };
    if kind >= 6 {
        mutate_bytes(&mut bytes, random);
    }
    bytes
}

/// Returns whether the file loaded.
fn check(bytes: Vec<u8>) -> bool {
    match load_bytes(bytes) {
        Ok(model) => {
            let mut vertices = model.parts().iter().flat_map(|part| &part.vertices);
            assert!(vertices.all(|it| it.normal.is_normalized() && it.uv.as_flattened().iter().all(|x| x.is_finite())));
            assert!(model.bounds().radius().is_finite());
            // A NaN or infinity in a material would not survive this.
            assert!(Model::from_bytes(&model.to_bytes()).unwrap() == model);
            true
        }
        Err(error) => {
            assert_ne!(error.code, ErrorCode::InvalidArgument, "{error}");
            false
        }
    }
}

#[test]
fn mutated_files_give_a_model_or_an_error() {
    let rounds = std::env::var("BIRNAM_MUTATIONS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    for (name, gltf) in samples() {
        let before = gltf.load();
        let loads = |&seed: &u64| {
            let bytes = mutated(gltf.clone(), &mut Random(seed));
            std::panic::catch_unwind(|| check(bytes)).unwrap_or_else(|_| panic!("sample {name}, seed {seed}"))
        };
        let loaded = (0..rounds).filter(loads).count() as u64;
        assert!((rounds / 20..rounds * 19 / 20).contains(&loaded), "{name}: {loaded} loaded, so little was tested");
        assert!(gltf.load() == before);
    }
}

#[test]
#[ignore = "writes the fuzzer's first corpus"]
fn write_fuzz_corpus() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(".fuzz/corpus/load");
    std::fs::create_dir_all(&folder).unwrap();
    for (name, gltf) in samples() {
        let zipped = zip(&[("a.gltf", &gltf.text("a.bin")), ("a.bin", &gltf.bin)]);
        for (extension, bytes) in [("glb", gltf.glb()), ("gltf", gltf.embedded()), ("zip", zipped)] {
            assert!(check(bytes.clone()));
            std::fs::write(folder.join(name).with_extension(extension), bytes).unwrap();
        }
    }
}
