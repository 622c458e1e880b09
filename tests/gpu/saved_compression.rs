//! Compressed atlases: their size, and what they lose.

use crate::{
    models::{colored, model, sphere, tree},
    support::{assert_within, small, with_gpu},
};
use birnam::{
    asset::{AssetData, Encoding, Plane, SheetLayout, Technique, Texels},
    engine::{Asset, Birnam},
    measure::{Comparison, direction},
    model::{Material, Model},
    webgpu::atlas::{Placement, Sheet},
    webgpu::bake::compress,
    webgpu::device::Gpu,
    webgpu::render::Representation,
    webgpu::techniques::BakeOptions,
};
use glam::{DVec3, DVec4, Vec3};
use std::rc::Rc;

pub async fn baked(gpu: &Gpu, model: &Rc<Model>, options: BakeOptions, compress: bool) -> (Birnam, Asset) {
    let birnam = Birnam::new(gpu, None).unwrap();
    birnam.set_compression(Some(compress)).unwrap();
    let asset = birnam.bake(model, &options, &()).await.unwrap();
    assert_eq!(birnam.asset_info(asset).unwrap().compressed, compress, "these tests need an adapter with BC");
    (birnam, asset)
}

/// ASTC is read by a decoder that only the `codecs` feature brings.
const ENCODINGS: &[Encoding] = &[
    Encoding::Bc7,
    #[cfg(feature = "codecs")]
    Encoding::Astc,
];

/// lavapipe cannot read ASTC, so another's decoder makes it plain again.
#[cfg(feature = "codecs")]
fn decoded(texels: &Texels) -> Texels {
    use basisu::astc::{decode::decode_block_ldr8, unpack::unpack_block};
    let plane = |plane: Plane| {
        let (mut blocks, mut plain) = (texels.planes[plane as usize].as_chunks().0.iter(), Vec::new());
        for level in plane.mips_in(&texels.mips) {
            for _ in 0..(texels.layout.rows() >> level) / 4 {
                let decode = |block| {
                    let (mut out, srgb) = ([[0; 4]; 16], matches!(plane, Plane::Albedo | Plane::Emission));
                    decode_block_ldr8(&unpack_block(block, 4, 4).expect("an illegal block"), 4, 4, srgb, &mut out)
                        .unwrap();
                    out
                };
                let line: Vec<_> =
                    blocks.by_ref().take((birnam::asset::PAGE_SIZE >> level) as usize / 4).map(decode).collect();
                (0..4).for_each(|row| plain.extend(line.iter().flat_map(|block| block[4 * row..][..4].as_flattened())));
            }
        }
        plain
    };
    Texels::new(texels.layout, Encoding::Rgba8, texels.mips.clone(), Plane::ALL.map(plane).into()).unwrap()
}

/// The asset as a device with this encoding would see it.
async fn compressed(gpu: &Gpu, asset: &AssetData, encoding: Encoding) -> AssetData {
    let plain = Sheet::upload(gpu, &asset.texels, Encoding::Rgba8, &()).await.unwrap();
    let packed = compress(gpu, plain, encoding, asset.impostor.technique(), &()).await.unwrap();
    let texels = packed.read(gpu, packed.mips.clone(), &()).await.unwrap();
    #[cfg(feature = "codecs")]
    let texels = if encoding == Encoding::Astc { decoded(&texels) } else { texels };
    AssetData { texels: Rc::new(texels), ..asset.clone() }
}

/// The plain asset, and then each compressed one.
async fn each_encoding(gpu: &Gpu, model: Model, options: BakeOptions) -> Vec<AssetData> {
    let (birnam, asset) = baked(gpu, &Rc::new(model), options, false).await;
    let mut assets = vec![birnam.save(asset, &()).await.unwrap()];
    for &encoding in ENCODINGS {
        assets.push(compressed(gpu, &assets[0], encoding).await);
    }
    assets
}

/// From 0 to 1.
fn level(texels: &Texels, plane: Plane, level: u32) -> Vec<DVec4> {
    let bytes = texels.rgba8(plane, level).unwrap();
    bytes.as_chunks().0.iter().map(|texel: &[u8; 4]| DVec4::from(texel.map(f64::from)) / 255.0).collect()
}

#[test]
fn a_default_atlas_takes_under_nine_megabytes() {
    let recipe = BakeOptions::default().recipe().unwrap();
    let layout = SheetLayout { tile_size: recipe.tile_size, tile_count: recipe.directions.len() as u32 };
    assert!(
        ENCODINGS.iter().all(|&encoding| Placement::bytes_for(Technique::default(), layout, encoding) <= 9_000_000)
    );
    with_gpu(async |gpu| {
        let (birnam, asset) = baked(&gpu, &Rc::new(tree()), small(2, 32), true).await;
        let plain =
            Placement::bytes_for(Technique::default(), SheetLayout { tile_size: 32, tile_count: 4 }, Encoding::Rgba8);
        assert_eq!(birnam.asset_info(asset).unwrap().gpu_bytes, plain / 4);
        assert!(birnam.gpu().unwrap().bytes() < 9_000_000, "one page should be all that is left of the bake");
        assert!(birnam.set_compression(Some(false)).is_err());
    });
}

#[test]
fn every_level_keeps_its_coverage_and_its_means() {
    with_gpu(async |gpu| {
        let assets = each_encoding(&gpu, tree(), small(6, 48)).await;
        let levels = assets[0].texels.layout.mips();
        for (other, at) in (1..assets.len()).flat_map(|other| levels.clone().map(move |at| (other, at))) {
            let [plain, packed] = [0, other].map(|which| {
                let [albedo, normal] =
                    [Plane::Albedo, Plane::Normal].map(|plane| level(&assets[which].texels, plane, at));
                albedo.into_iter().zip(normal).collect::<Vec<_>>()
            });
            assert!(plain.iter().zip(&packed).all(|(a, b)| a.0.w > 0.0 || b.0.w == 0.0), "empty texels stay empty");
            let [before, after] = [&plain, &packed].map(|texels| {
                let normal = |texel: DVec4| texel.truncate() * 2.0 - 1.0;
                let coverage: f64 = texels.iter().map(|(albedo, _)| albedo.w).sum();
                let mean = |of: &dyn Fn(DVec4, DVec4) -> DVec3| {
                    texels.iter().map(|&(a, n)| of(a, n) * a.w).sum::<DVec3>() / coverage
                };
                (
                    coverage,
                    mean(&|albedo, _| albedo.truncate()),
                    mean(&|_, n| normal(n)),
                    mean(&|_, n| DVec3::splat(normal(n).length())).x,
                )
            });
            println!("{:?}, level {at}:\n{before:.4?}\n{after:.4?}", ENCODINGS[other - 1]);
            assert_within(&format!("coverage at level {at}"), after.0 / before.0, 0.01);
            assert!(after.1.abs_diff_eq(before.1, 0.004), "colour at level {at}");
            assert!(after.2.abs_diff_eq(before.2, 0.01), "mean normal at level {at}");
            assert_within(&format!("normal length at level {at}"), after.3 / before.3, 0.03);
        }
    });
}

#[test]
fn a_smooth_solid_keeps_every_plane_closely() {
    with_gpu(async |gpu| {
        let glowing = Material { emission: Vec3::new(0.1, 0.7, 0.3), roughness: 0.37, ..colored(0.61, 0.23, 0.07) };
        let assets = each_encoding(&gpu, model(vec![sphere(Vec3::ZERO, 1.0, glowing)]), small(2, 64)).await;
        let limits = Plane::ALL.into_iter().zip([0.005, 0.01, 0.005, 0.005]);
        for (other, (plane, most)) in assets[1..].iter().flat_map(|other| limits.clone().map(move |it| (other, it))) {
            let (at, sheets) = (plane.first_mip(), [&assets[0].texels, &other.texels]);
            let (plain, packed) = (level(sheets[0], plane, at), level(sheets[1], plane, at));
            let solid = level(sheets[0], Plane::Albedo, at).into_iter().map(|albedo| albedo.w == 1.0);
            let pairs = plain.into_iter().zip(packed).zip(solid).filter(|(_, solid)| *solid);
            let errors: Vec<_> = pairs.map(|((a, b), _)| a.distance_squared(b) / 4.0).collect();
            let error = (errors.iter().sum::<f64>() / errors.len() as f64).sqrt();
            println!("{plane:?} {error}");
            assert!(error < most, "{plane:?} is off by {error}");
        }
    });
}

async fn check_overlap(gpu: &Gpu, model: Model, options: BakeOptions, directions: u32) {
    let mut assets = each_encoding(gpu, model, options).await;
    // A file holds BC7, and is compressed again where there is none.
    if ENCODINGS.contains(&Encoding::Astc) {
        assets.push(compressed(gpu, &assets[1], Encoding::Astc).await);
    }
    let mut stages = Vec::new();
    for asset in assets {
        let birnam = Birnam::new(gpu, None).unwrap();
        birnam.set_compression(Some(asset.texels.encoding.is_compressed())).unwrap();
        stages.push(birnam.stage(birnam.load_asset(asset, &()).await.unwrap()).unwrap());
    }
    for pixels in [96, 16, 4] {
        let mut pairs = vec![Vec::new(); stages.len()];
        for index in 0..directions {
            let probe = stages[0].probe_one(direction(index, directions), pixels).unwrap();
            let reference = stages[0].reference(&probe).await.unwrap();
            for (stage, pairs) in stages.iter_mut().zip(&mut pairs) {
                stage.probe_one(probe.toward_eye, pixels).unwrap();
                pairs.push((reference.clone(), stage.candidate(&probe, Representation::Impostor).await.unwrap()));
            }
        }
        let plain = Comparison::of(&pairs[0]);
        for ((name, most), pairs) in
            [("BC7", 0.01), ("ASTC", 0.005), ("ASTC from BC7", 0.01)].into_iter().zip(&pairs[1..])
        {
            let packed = Comparison::of(pairs);
            println!("{name} at {pixels} px: overlap falls from {:.4} to {:.4}", plain.overlap, packed.overlap);
            assert!(packed.overlap >= plain.overlap - most, "{name} at {pixels} px: {packed:?} against {plain:?}");
            assert_within("coverage", packed.coverage / plain.coverage, 0.02);
            assert_within("brightness", packed.brightness / plain.brightness, 0.02);
        }
    }
}

#[test]
fn a_compressed_tree_loses_little_overlap() {
    with_gpu(async |gpu| check_overlap(&gpu, tree(), small(4, 96), 2).await);
}

#[test]
#[ignore = "gives the figures in docs/reference/saving.md, and takes a software adapter minutes"]
fn default_bakes_lose_little_overlap() {
    with_gpu(async |gpu| {
        for species in ["spruce", "oak"] {
            check_overlap(&gpu, birnam::model::grow(species, 0).unwrap(), BakeOptions::default(), 4).await;
        }
    });
}

/// Checks what a spruce's file loses of its bake, at these widths on screen. Returns the file's length.
#[cfg(feature = "codecs")]
async fn through_a_file(gpu: &Gpu, options: BakeOptions, sizes: &[u32], directions: u32) -> usize {
    let (birnam, asset) = baked(gpu, &Rc::new(birnam::model::grow("spruce", 0).unwrap()), options, true).await;
    let file = birnam.save(asset, &()).await.unwrap().to_glb().unwrap();
    let loaded = birnam.load_asset(AssetData::from_glb(&file).unwrap(), &()).await.unwrap();
    let [mut before, mut after] = [asset, loaded].map(|asset| birnam.stage(asset).unwrap());
    for &pixels in sizes {
        let mut pairs = [Vec::new(), Vec::new()];
        for index in 0..directions {
            let probe = before.probe_one(direction(index, directions), pixels).unwrap();
            let reference = before.reference(&probe).await.unwrap();
            for (stage, pairs) in [&mut before, &mut after].into_iter().zip(&mut pairs) {
                stage.probe_one(probe.toward_eye, pixels).unwrap();
                pairs.push((reference.clone(), stage.candidate(&probe, Representation::Impostor).await.unwrap()));
            }
        }
        let [bake, saved] = pairs.map(|pairs| Comparison::of(&pairs));
        println!("{} bytes, at {pixels} px:\n{bake:.4?}\n{saved:.4?}", file.len());
        assert!(saved.overlap >= bake.overlap - 0.005 && saved.color_error < bake.color_error + 0.005);
        assert_within("coverage", saved.coverage / bake.coverage, 0.01);
        assert_within("brightness", saved.brightness / bake.brightness, 0.025);
    }
    file.len()
}

#[test]
#[cfg(feature = "codecs")]
fn a_saved_plant_loses_little_and_is_small() {
    with_gpu(async |gpu| {
        // A sixteenth of the default's 2.3 MB of atlas, and 0.6 MB of mesh.
        assert!(through_a_file(&gpu, small(4, 96), &[110], 1).await < 800_000);
    });
}

#[test]
#[cfg(feature = "codecs")]
#[ignore = "gives the figures in docs/reference/saving.md, and takes a software adapter a minute"]
fn the_default_spruce_saves_to_three_megabytes() {
    with_gpu(async |gpu| assert!(through_a_file(&gpu, BakeOptions::default(), &[190, 120, 70], 4).await <= 3_000_000));
}
