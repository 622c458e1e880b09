//! A saved asset that is cut short, corrupt or too new gets a clear error, under the same mutations as glTF.

use crate::{
    builder::Gltf,
    mutation::{Random, mutate_bytes, mutate_json},
};
use birnam::{
    ErrorCode, Result,
    asset::AssetData,
    saved::{EXTENSION, Opened, SavedFile, VERSION},
};
use serde_json::json;

/// For each fixture. `BIRNAM_MUTATIONS` asks for more.
const ROUNDS: u64 = 300;

fn fixtures() -> Vec<Vec<u8>> {
    let of_version = |version: u64| {
        let folder = format!("{}/tests/fixtures/v{version}", env!("CARGO_MANIFEST_DIR"));
        let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        assert_eq!(paths.len(), 9);
        paths.into_iter().map(|path| std::fs::read(path).unwrap())
    };
    (1..=VERSION).flat_map(of_version).collect()
}

fn opened(file: &[u8]) -> Gltf {
    let glb = gltf::Glb::from_slice(file).unwrap();
    Gltf { json: serde_json::from_slice(&glb.json).unwrap(), bin: glb.bin.unwrap().into() }
}

/// With its JSON's checksum made to match, if it has one, so that changes reach the other checks.
fn sealed(mut gltf: Gltf) -> Vec<u8> {
    let place = format!("/extensions/{EXTENSION}/checksum");
    if let Some(checksum) = gltf.json.pointer_mut(&place) {
        *checksum = json!("00000000");
        let digits = format!("{:08x}", crc32fast::hash(gltf.json.to_string().as_bytes()));
        *gltf.json.pointer_mut(&place).unwrap() = json!(digits);
    }
    gltf.glb()
}

/// All that loading does before it reaches the GPU.
fn load(bytes: &[u8]) -> Result<AssetData> {
    AssetData::from_glb(bytes)
}

#[track_caller]
fn assert_refused(bytes: &[u8], code: ErrorCode, naming: &str) {
    let error = load(bytes).map(drop).unwrap_err();
    assert!(error.code == code && error.message.contains(naming), "{error:?}");
}

#[test]
fn the_cause_is_named() {
    for file in fixtures() {
        load(&file).unwrap();
        for length in [3, 11, 19, 200, file.len() / 2, file.len() - 1] {
            assert_refused(&file[..length], ErrorCode::InvalidFile, "cut short");
        }
        let mut flipped = file.clone();
        flipped[file.len() - 40] ^= 1;
        assert_refused(&flipped, ErrorCode::InvalidFile, "checksum");

        let mut newer = opened(&file);
        newer.json["extensions"][EXTENSION] = json!({ "version": 3, "somethingElse": true });
        assert_refused(&sealed(newer), ErrorCode::UnsupportedFile, "version 3");
        let mut fewer = opened(&file);
        fewer.json["extensions"][EXTENSION]["impostor"]["tiles"].as_array_mut().unwrap().pop();
        assert_refused(&sealed(fewer), ErrorCode::InvalidFile, "`tiles`");
        let mut huge = opened(&file);
        huge.json["extensions"][EXTENSION]["aNote"] = json!("5\" pot");
        huge.json["extensions"][EXTENSION]["impostor"]["switchPixels"] = json!(1e39);
        assert_refused(&sealed(huge), ErrorCode::InvalidFile, "too large");
    }
    assert_refused(b"", ErrorCode::InvalidFile, "empty");
    assert_refused(b"<!doctype html>", ErrorCode::InvalidFile, "HTML");
    assert_refused(&Gltf::square().glb(), ErrorCode::UnsupportedFile, "plain glTF model");
}

#[test]
fn a_file_opens_from_its_start_and_no_changed_byte_goes_unnoticed() {
    let file = std::fs::read(format!("{}/tests/fixtures/v2/hemi-octahedral.glb", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut length = 20;
    while let Opened::Needs(more) = SavedFile::open(&file[..length], false).unwrap() {
        assert!(more > std::mem::replace(&mut length, more));
    }
    assert!(length < file.len() / 2);
    for place in (0..24).chain((24..file.len()).step_by(37)).chain(file.len() - 4..file.len()) {
        let mut changed = file.clone();
        changed[place] ^= 4;
        assert!(load(&changed).is_err(), "byte {place}");
    }
}

fn mutated(mut gltf: Gltf, random: &mut Random) -> Vec<u8> {
    let kind = random.below(8);
    for _ in 0..=random.below(3) {
        match kind {
            0..4 => mutate_json(&mut gltf.json["extensions"][EXTENSION], random),
            4 => mutate_json(&mut gltf.json["bufferViews"], random),
            5 | 6 => {
                // With a checksum to match, so that the damage reaches the decoders.
                mutate_bytes(&mut gltf.bin, random);
                gltf.bin.resize(gltf.bin.len().next_multiple_of(4), 0);
                let (extension, mut rest) = (&mut gltf.json["extensions"][EXTENSION], &gltf.bin[..]);
                extension["crc32"] = json!(crc32fast::hash(rest));
                for section in extension["sections"].as_array_mut().into_iter().flatten() {
                    let length = section["byteLength"].as_u64().unwrap() as usize;
                    section["crc32"] = json!(crc32fast::hash(rest.split_off(..length).unwrap_or_default()));
                }
                extension.as_object_mut().unwrap().retain(|name, value| name != "sections" || !value.is_null());
            }
            _ => {}
        }
    }
    let mut bytes = sealed(gltf);
    if kind == 7 {
        mutate_bytes(&mut bytes, random);
    }
    bytes
}

#[test]
fn mutated_files_give_an_asset_or_an_error() {
    let rounds = std::env::var("BIRNAM_MUTATIONS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let check = |bytes: Vec<u8>| match load(&bytes) {
        Ok(saved) => saved.to_glb().is_ok_and(|again| load(&again).unwrap().texels == saved.texels),
        Err(error) => {
            let expected = [ErrorCode::InvalidFile, ErrorCode::UnsupportedFile, ErrorCode::LimitExceeded];
            assert!(expected.contains(&error.code), "{error:?}");
            false
        }
    };
    for (index, file) in fixtures().iter().enumerate() {
        let gltf = opened(file);
        let loads = |&seed: &u64| {
            let bytes = mutated(gltf.clone(), &mut Random(seed));
            std::panic::catch_unwind(|| check(bytes)).unwrap_or_else(|_| panic!("fixture {index}, seed {seed}"))
        };
        let loaded = (0..rounds).filter(loads).count() as u64;
        assert!((rounds / 50..rounds * 9 / 10).contains(&loaded), "{index}: {loaded} loaded, so little was tested");
    }
}
