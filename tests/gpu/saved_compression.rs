//! Compressed atlases: their size, and what they lose.

use crate::{
    models::{colored, model, sphere, tree},
    support::{assert_within, small, with_gpu},
};
use birnam::{
    asset::{Encoding, Plane, SheetLayout, Technique, Texels},
    atlas::Placement,
    engine::{Asset, Birnam},
    gpu::Gpu,
    measure::{Comparison, direction},
    model::{Material, Model},
    render::Representation,
    techniques::BakeOptions,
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

/// The plain texels and the compressed ones.
async fn both(gpu: &Gpu, model: Model, options: BakeOptions) -> Vec<Rc<Texels>> {
    let (model, mut sheets) = (Rc::new(model), Vec::new());
    for compress in [false, true] {
        let (birnam, asset) = baked(gpu, &model, options, compress).await;
        sheets.push(birnam.save(asset, &()).await.unwrap().texels);
    }
    sheets
}

/// From 0 to 1.
fn level(texels: &Texels, plane: Plane, level: u32) -> Vec<DVec4> {
    let mut reader = texels.reader(plane);
    let bytes = reader.rows(level, 0..texels.layout.rows() >> level, Encoding::Rgba8).unwrap();
    bytes.as_chunks().0.iter().map(|texel: &[u8; 4]| DVec4::from(texel.map(f64::from)) / 255.0).collect()
}

#[test]
fn a_default_atlas_takes_under_nine_megabytes() {
    let recipe = BakeOptions::default().recipe().unwrap();
    let layout = SheetLayout { tile_size: recipe.tile_size, tile_count: recipe.directions.len() as u32 };
    assert!(Placement::bytes_for(Technique::default(), layout, Encoding::Bc7) <= 9_000_000);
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
        let sheets = both(&gpu, tree(), small(6, 48)).await;
        for at in sheets[0].layout.levels(Plane::Albedo) {
            let [plain, packed] = [0, 1].map(|which| {
                let [albedo, normal] = [Plane::Albedo, Plane::Normal].map(|plane| level(&sheets[which], plane, at));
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
            println!("level {at}: {before:.4?}\n         {after:.4?}");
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
        let sheets = both(&gpu, model(vec![sphere(Vec3::ZERO, 1.0, glowing)]), small(2, 64)).await;
        for (plane, most) in Plane::ALL.into_iter().zip([0.005, 0.01, 0.005, 0.005]) {
            let at = plane.first_level();
            let (plain, packed) = (level(&sheets[0], plane, at), level(&sheets[1], plane, at));
            let solid = level(&sheets[0], Plane::Albedo, at).into_iter().map(|albedo| albedo.w == 1.0);
            let pairs = plain.into_iter().zip(packed).zip(solid).filter(|(_, solid)| *solid);
            let errors: Vec<_> = pairs.map(|((a, b), _)| a.distance_squared(b) / 4.0).collect();
            let error = (errors.iter().sum::<f64>() / errors.len() as f64).sqrt();
            println!("{plane:?} {error}");
            assert!(error < most, "{plane:?} is off by {error}");
        }
    });
}

#[test]
fn a_compressed_tree_loses_under_a_hundredth_of_overlap() {
    with_gpu(async |gpu| {
        let (model, mut stages) = (Rc::new(tree()), Vec::new());
        for compress in [false, true] {
            let (birnam, asset) = baked(&gpu, &model, small(4, 96), compress).await;
            stages.push(birnam.stage(asset).unwrap());
        }
        for pixels in [96, 16, 4] {
            let mut pairs = [Vec::new(), Vec::new()];
            for index in 0..2 {
                let probe = stages[0].probe_one(direction(index, 2), pixels).unwrap();
                let reference = stages[0].reference(&probe).await.unwrap();
                for (stage, pairs) in stages.iter_mut().zip(&mut pairs) {
                    stage.probe_one(probe.toward_eye, pixels).unwrap();
                    pairs.push((reference.clone(), stage.candidate(&probe, Representation::Impostor).await.unwrap()));
                }
            }
            let [plain, packed] = pairs.map(|pairs| Comparison::of(&pairs));
            println!("{pixels} {plain:.4?} {packed:.4?}");
            assert!(packed.overlap >= plain.overlap - 0.01, "at {pixels} px: {packed:?} against {plain:?}");
            assert_within("coverage", packed.coverage / plain.coverage, 0.02);
            assert_within("brightness", packed.brightness / plain.brightness, 0.02);
        }
    });
}
