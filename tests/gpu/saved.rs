//! Saved assets draw what they drew, on any device, for ever.

use crate::{
    models::tree,
    saved_compression::baked,
    support::{picture, reconfigure, small, with_gpu},
};
use birnam::{
    ErrorCode,
    asset::{AssetData, Encoding, Technique},
    engine::{Asset, AssetOrigin, Birnam},
    measure::Picture,
    model::{Model, Vertex, grow, load_bytes},
    saved::VERSION,
    scene::{Camera, Transforms},
    webgpu::device::Gpu,
    webgpu::render::Representation,
    webgpu::techniques::BakeOptions,
};
use glam::{Vec4, dvec3};
use serde_json::{Value, json};
use std::{path::PathBuf, rc::Rc};

/// The side of the square in which each technique shows.
const CELL: u32 = 24;

fn scene(gpu: &Gpu, compress: bool) -> Birnam {
    let birnam = Birnam::new(gpu, None).unwrap();
    birnam.set_compression(Some(compress)).unwrap();
    reconfigure(&birnam, |settings| settings.representation = Representation::Impostor);
    birnam
}

async fn bake_all(birnam: &Birnam) -> Vec<Asset> {
    bake_all_with(birnam, small(4, 24)).await
}

async fn bake_all_with(birnam: &Birnam, options: BakeOptions) -> Vec<Asset> {
    let (model, mut assets) = (Rc::new(tree()), Vec::new());
    for technique in Technique::ALL {
        assets.push(birnam.bake(&model, &BakeOptions { technique: Some(technique), ..options }, &()).await.unwrap());
    }
    assets
}

async fn save_all(birnam: &Birnam, assets: &[Asset]) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    for &asset in assets {
        files.push(birnam.save(asset, &()).await.unwrap().to_glb().unwrap());
    }
    files
}

async fn load_all(birnam: &Birnam, files: &[Vec<u8>]) -> Vec<Asset> {
    let mut assets = Vec::new();
    for file in files {
        assets.push(birnam.load_asset(AssetData::from_glb(file).unwrap(), &()).await.unwrap());
    }
    assets
}

/// A picture of each. They stand in one column, since every set of techniques needs pipelines of its own.
async fn pictures(birnam: &Birnam, assets: &[Asset]) -> Vec<Picture> {
    birnam.clear().unwrap();
    for (place, &asset) in (-4..).zip(assets) {
        birnam.add(asset, Transforms::at(&[0.0, -12.0 * f64::from(place) - 5.0, 0.0])).unwrap();
    }
    let camera = Camera::look(dvec3(100.0, 0.0, 612.0), dvec3(0.0, 0.0, 0.0), 9.95);
    let column = picture(birnam, camera, [CELL, 9 * CELL]).await;
    let cell = |pixels: &[Vec4]| Picture { size: [CELL; 2], pixels: pixels.into() };
    let cells: Vec<_> = column.pixels.chunks((CELL * CELL) as usize).map(cell).collect();
    assert!(cells.iter().all(|cell| cell.coverage() > 20.0), "every technique must show");
    cells
}

#[track_caller]
fn assert_alike(ours: &[Picture], theirs: &[Picture], least_overlap: f64, most_color_error: f64) {
    for ((one, other), technique) in ours.iter().zip(theirs).zip(Technique::ALL) {
        let (overlap, error) = (one.overlap(other), one.color_error(other));
        println!("{technique:?}: overlap {overlap:.4}, colour error {error:.4}");
        assert!(overlap >= least_overlap && error <= most_color_error, "{technique:?}: {overlap}, {error}");
    }
}

#[test]
fn every_technique_comes_back_the_same_with_and_without_compression() {
    with_gpu(async |gpu| {
        let (mut originals, mut crossed, mut flat) = (Vec::new(), Vec::new(), Vec::new());
        for compress in [false, true] {
            let birnam = scene(&gpu, compress);
            let assets = bake_all(&birnam).await;
            let (original, files) = (pictures(&birnam, &assets).await, save_all(&birnam, &assets).await);
            for same in [true, false] {
                let other = scene(&gpu, compress == same);
                let loaded = load_all(&other, &files).await;
                assert!(save_all(&other, &loaded).await == files, "saving again must lose nothing");
                let reloaded = pictures(&other, &loaded).await;
                if same { assert!(reloaded == original) } else { crossed.push(reloaded) }
            }
            originals.push(original);
            let assets = bake_all_with(&birnam, BakeOptions { parallax: Some(false), ..small(4, 24) }).await;
            flat.push(pictures(&birnam, &assets).await);
        }
        assert!(crossed[0] == originals[1], "compressing on load is compressing after a bake");
        // Decoding beforehand changes only the sampler's rounding, and gives a true impostor its exact normals.
        assert_alike(&crossed[1], &originals[1], 0.999, 0.01);
        assert_alike(&flat[1], &flat[0], 0.94, 0.04);
        // With parallax and views this far apart, a rounded depth moves texels by whole pixels, so means are compared.
        let means = |pictures: &[Picture]| pictures.iter().map(|it| it.reduced([CELL / 4; 2])).collect::<Vec<_>>();
        assert_alike(&means(&originals[1]), &means(&originals[0]), 0.92, 0.02);
    });
}

#[test]
fn a_loaded_asset_keeps_its_mesh_and_switch_size_and_outlives_the_device() {
    with_gpu(async |gpu| {
        let mut model = grow("birch", 1).unwrap();
        model.warnings.clear();
        let (birnam, asset) = baked(&gpu, &Rc::new(model.clone()), small(2, 8), true).await;
        birnam.set_switch_pixels(asset, 123.0).unwrap();
        let mut exact = birnam.save(asset, &()).await.unwrap();
        let file = exact.to_glb().unwrap();
        let saved = AssetData::from_glb(&file).unwrap();
        for (ours, theirs) in saved.model.as_ref().unwrap().parts().iter().zip(model.parts()) {
            let is_near = |(a, b): (&Vertex, &Vertex)| {
                a.position.abs_diff_eq(b.position, 1e-3)
                    && a.normal.abs_diff_eq(b.normal, 0.002)
                    && a.flutter == b.flutter
            };
            assert!(ours.vertices.iter().zip(&theirs.vertices).all(is_near));
            assert!((&ours.indices, &ours.simplified) == (&theirs.indices, &theirs.simplified));
        }
        Rc::make_mut(&mut exact.texels).is_final = true;
        let lossless = exact.to_glb().unwrap();
        assert!(AssetData::from_glb(&lossless).unwrap() == exact && exact.model.as_deref() == Some(&model));
        assert!(3 * file.len() < 2 * lossless.len());
        assert!(AssetData::from_glb(&saved.to_glb().unwrap()).unwrap() == saved, "saving again must lose nothing");
        assert_eq!(load_bytes(file).unwrap().triangles(), model.triangles(), "other viewers show the mesh");

        let loaded = birnam.load_asset(AssetData::from_bytes(&saved.to_bytes()).unwrap(), &()).await.unwrap();
        let info = birnam.asset_info(loaded).unwrap();
        assert_eq!((info.switch_pixels, info.origin, info.mesh_bytes > 0), (123.0, AssetOrigin::File, true));

        birnam.dispose_asset(asset).unwrap();
        let atlas = async || birnam.read_atlas(loaded, &Default::default()).unwrap().await.unwrap().image;
        let before = atlas().await;
        birnam.lose_device();
        assert!(birnam.save(loaded, &()).await.unwrap().texels == saved.texels);
        birnam.set_device(&gpu, &()).await.unwrap();
        assert!(atlas().await == before && before.rgba.iter().any(|&byte| byte > 0));
    });
}

#[test]
fn without_its_mesh_a_file_shows_crossed_cards_and_exports_pictures() {
    with_gpu(async |gpu| {
        let model = Rc::new(tree());
        let (birnam, asset) = baked(&gpu, &model, small(3, 12), true).await;
        let saved = AssetData { model: None, ..birnam.save(asset, &()).await.unwrap() };
        let cards: Model = load_bytes(saved.to_glb().unwrap()).unwrap();
        assert_eq!(cards.triangles(), 4);
        assert!(cards.bounds().min.abs_diff_eq(model.bounds().min, 0.05), "{:?}", cards.bounds());
        assert!(cards.bounds().max.abs_diff_eq(model.bounds().max, 0.05), "{:?}", cards.bounds());

        let files = saved.to_pngs("tree").unwrap();
        let description: Value = serde_json::from_slice(&files[4].1).unwrap();
        assert_eq!((&description["columns"], &description["images"]["normal"]), (&json!(9), &json!(files[1].0)));
        let [albedo, material] = [0, 2].map(|plane| image::load_from_memory(&files[plane].1).unwrap().into_rgba8());
        assert_eq!((albedo.dimensions(), material.dimensions()), ((108, 12), (54, 6)));
        let drawn = birnam.read_atlas(asset, &Default::default()).unwrap().await.unwrap().image;
        let coverage = |rgba: &[u8]| rgba.chunks(4).map(|texel| u32::from(texel[3])).sum::<u32>();
        assert_eq!(coverage(&albedo), coverage(&drawn.rgba));

        let bare = birnam.load_asset(saved, &()).await.unwrap();
        assert_eq!(birnam.asset_info(bare).unwrap().mesh_bytes, 0);
        assert_eq!(birnam.measure(bare, &Default::default(), &()).await.unwrap_err().code, ErrorCode::InvalidArgument);
    });
}

#[test]
fn a_changed_digit_in_the_json_is_noticed() {
    let old = AssetData::from_glb(&std::fs::read(fixture(1, Technique::Billboard)).unwrap()).unwrap();
    let kept = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1-checksum/billboard.glb");
    for file in [old.to_glb().unwrap(), std::fs::read(kept).unwrap()] {
        assert!(AssetData::from_glb(&file).unwrap() == old);
        let json = 20..20 + gltf::Glb::from_slice(&file).unwrap().json.len();
        for place in json.filter(|&place| file[place].is_ascii_digit()) {
            let mut changed = file.clone();
            changed[place] ^= 1;
            assert_eq!(AssetData::from_glb(&changed).map(drop).unwrap_err().code, ErrorCode::InvalidFile);
        }
    }
}

#[test]
fn a_load_that_passes_the_budget_leaves_nothing_behind() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, Some(4_000_000)).unwrap();
        let before = birnam.gpu().unwrap().bytes();
        let saved = AssetData::from_glb(&std::fs::read(fixture(1, Technique::Ring)).unwrap()).unwrap();
        assert_eq!(birnam.load_asset(saved, &()).await.unwrap_err().code, ErrorCode::OutOfMemory);
        assert_eq!(birnam.gpu().unwrap().bytes(), before);
    });
}

fn fixture(version: u64, technique: Technique) -> PathBuf {
    let name = format!("tests/fixtures/v{version}/{}.glb", json!(technique).as_str().unwrap());
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[test]
fn files_of_each_version_still_look_like_a_fresh_bake() {
    with_gpu(async |gpu| {
        let birnam = scene(&gpu, true);
        let fresh = pictures(&birnam, &bake_all(&birnam).await).await;
        for version in 1..=VERSION {
            let files = Technique::ALL.map(|technique| std::fs::read(fixture(version, technique)).unwrap());
            // The baker may improve, but a file that is misread looks nothing alike.
            assert_alike(&pictures(&birnam, &load_all(&birnam, &files).await).await, &fresh, 0.85, 0.08);
        }
    });
}

#[test]
#[ignore = "writes the fixtures that are missing; those that exist never change"]
fn write_fixtures() {
    with_gpu(async |gpu| {
        for encoding in [Encoding::Rgba8, Encoding::Bc7] {
            let birnam = scene(&gpu, encoding == Encoding::Bc7);
            for (technique, asset) in Technique::ALL.into_iter().zip(bake_all(&birnam).await) {
                // Between them, both encodings with and without a mesh.
                let plain = matches!(technique, Technique::Billboard | Technique::SixView);
                let with_mesh = matches!(technique, Technique::Billboard | Technique::HemiOctahedral);
                if plain == (encoding == Encoding::Rgba8) && !fixture(VERSION, technique).exists() {
                    let mut saved = birnam.save(asset, &()).await.unwrap();
                    saved.model.take_if(|_| !with_mesh);
                    std::fs::write(fixture(VERSION, technique), saved.to_glb().unwrap()).unwrap();
                }
            }
        }
    });
}
