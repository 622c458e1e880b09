//! The engine, with the WebGL back end, which needs no device until it draws.

#![cfg(all(feature = "webgl", not(target_arch = "wasm32")))]

use birnam::{
    ErrorCode,
    asset::AssetData,
    engine::{Engine, WebGl},
    scene::{HIDDEN, ScatterOptions, Terrain, Transforms},
};
use glam::DVec3;
use pollster::block_on;

fn fixture(technique: &str) -> AssetData {
    let path = format!("{}/tests/fixtures/v1/{technique}.glb", env!("CARGO_MANIFEST_DIR"));
    AssetData::from_glb(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn assets_are_scattered_edited_and_queried() {
    let birnam = Engine::<WebGl>::default();
    let [tree, other] = ["hemi-octahedral", "octahedral"].map(|name| birnam.load_asset(fixture(name)).unwrap());
    birnam.set_terrain(Some(Terrain::flat(5.0).unwrap())).unwrap();
    let wood = block_on(birnam.scatter(&[tree], &ScatterOptions { count: 10_000, ..Default::default() }, &())).unwrap();
    let lone = birnam.add(other, Transforms::at(&[9000.0, 0.0, 0.0])).unwrap().start;
    assert_eq!((wood.len(), birnam.asset_info(other).unwrap().instances), (10_000, 1));

    let glade = birnam.query(DVec3::new(0.0, 5.0, 0.0), 30.0).unwrap();
    assert!((60..100).contains(&glade.len()) && !glade.contains(&lone), "{}", glade.len());
    birnam.set_flags(&glade, HIDDEN, true).unwrap();
    let (before, undo) = (birnam.read(None).unwrap(), birnam.read(Some(&glade)).unwrap());
    birnam.remove(&glade).unwrap();
    assert_eq!(birnam.remove(&glade).unwrap_err().code, ErrorCode::UnknownId);
    block_on(birnam.restore_in_slices(undo, &())).unwrap();
    assert!(birnam.read(None).unwrap() == before);

    assert_eq!(birnam.dispose_asset(other).unwrap_err().code, ErrorCode::InUse);
    birnam.replace_asset(other, tree).unwrap();
    birnam.dispose_asset(other).unwrap();
    assert_eq!(birnam.add(other, Transforms::at(&[0.0; 3])).unwrap_err().code, ErrorCode::Disposed);
}
