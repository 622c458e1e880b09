//! The far forest keeps its coverage and its colour.

use crate::{
    models::{conifer, tree},
    support::{assert_within, frame, picture, reconfigure, relight, scene_with, small, with_gpu},
};
use birnam::{
    measure::{Comparison, Picture, Probe, Stage},
    model::grow,
    scene::{Area, Camera, Environment, Fields, Raster, Scatter, ScatterOptions, Transforms},
    webgpu::render::{Representation, Shading},
};
use glam::{DVec2, DVec3, Vec3, dvec3, vec3};

#[test]
fn a_sparse_bright_crown_keeps_its_coverage_and_colour_down_to_two_pixels() {
    with_gpu(async |gpu| {
        let mut stage = Stage::baked(&gpu, &tree(), &small(6, 64), &()).await.unwrap();
        for pixels in [128, 16, 4, 2] {
            let found = Comparison::of(&stage.pairs(3, pixels).await.unwrap());
            assert_within(&format!("coverage at {pixels} px"), found.coverage, 0.05);
            assert_within(&format!("brightness at {pixels} px"), found.brightness, 0.05);
        }
    });
}

#[test]
fn a_far_conifer_is_as_bright_as_its_boughs_when_lit_from_the_side_the_top_or_the_front() {
    with_gpu(async |gpu| {
        let model = conifer();
        let (center, radius) = (model.bounds().center().as_dvec3(), model.bounds().radius().into());
        let (birnam, asset) = scene_with(&gpu, model, small(8, 64)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        let probe = Probe { center, radius, toward_eye: vec3(0.0, 0.05, 1.0).normalize(), pixels: 4 };
        for sun in [vec3(1.0, 0.15, 0.0), vec3(1.0, 0.5, 0.0), vec3(0.2, 1.0, 0.0), vec3(0.0, 0.4, 1.0)] {
            relight(&birnam, |environment| environment.sun_direction = Some(sun));
            let mut brightness = Vec::new();
            for (representation, zoom) in [(Representation::Mesh, probe.zoom()), (Representation::Impostor, 1)] {
                reconfigure(&birnam, |settings| settings.representation = representation);
                brightness.push(picture(&birnam, probe.camera(), [probe.side() * zoom; 2]).await.brightness());
            }
            assert_within(&format!("brightness with the sun towards {sun}"), brightness[1] / brightness[0], 0.05);
        }
    });
}

#[test]
fn a_forest_seen_from_above_is_even_at_every_size_of_tree() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(11, 48)).await;
        birnam
            .scatter(&[asset], &ScatterOptions { count: 40_000, spacing: 6.0, ..Default::default() }, &())
            .await
            .unwrap();
        let (camera, mut covers) = (Camera::look(dvec3(0.0, 3000.0, 0.0), dvec3(0.0, 0.0, 0.0), 11.4), Vec::new());
        // The same 600 m of forest, with trees from 16 pixels wide down to less than one.
        for side in [768, 256, 96, 32] {
            let seen = picture(&birnam, camera, [side; 2]).await;
            let blocks = seen.reduced([4, 4]);
            let mean = blocks.coverage() / 16.0;
            blocks.pixels.iter().for_each(|block| assert_within("a block's cover", f64::from(block.w) / mean, 0.05));
            covers.push(mean);
        }
        reconfigure(&birnam, |settings| settings.representation = Representation::Mesh);
        let truth = picture(&birnam, camera, [1024; 2]).await.coverage() / f64::from(1 << 20);
        assert!(truth > 0.2, "the forest covers only {truth}");
        covers.iter().for_each(|cover| assert_within(&format!("one of the covers {covers:?}"), cover / truth, 0.05));
    });
}

#[test]
fn ten_thousand_far_trees_match_their_meshes_and_are_as_steady() {
    with_gpu(async |gpu| {
        let mut stage = Stage::baked(&gpu, &tree(), &small(8, 32), &()).await.unwrap();
        let patch = ScatterOptions { count: 10_000, scale: [0.8, 1.2], ..Default::default() };
        Scatter::new(&stage.instances, &[Stage::ASSET], &patch, None).unwrap().commit(&mut stage.instances).unwrap();
        stage.set_environment(Environment { sun_direction: Some(vec3(0.8, 0.45, 0.6)), ..Default::default() }).unwrap();
        for (name, toward_eye) in [
            ("front-lit", vec3(0.8, 0.3, 0.6)),
            ("back-lit", vec3(-0.8, 0.3, -0.6)),
            ("from above", Vec3::Y),
            ("edge-on", vec3(0.6, 0.02, -0.8)),
        ] {
            // From 3 km, where a tree is four pixels tall.
            let probe =
                Probe { center: dvec3(0.0, 5.0, 0.0), radius: 430.0, toward_eye: toward_eye.normalize(), pixels: 266 };
            let (camera, side, zoom) = (probe.camera(), probe.side(), 6);
            stage.settings.representation = Representation::Mesh;
            let large = stage.picture(&camera, [side * zoom; 2]).unwrap().await.unwrap();
            stage.settings.representation = Representation::Auto;

            // A pan of one zoomed pixel a frame.
            let (mut meshes, mut impostors) = (Vec::new(), Vec::new());
            for step in 0..4 {
                let mut shifted = large.clone();
                shifted.pixels.rotate_left(step as usize);
                meshes.push(shifted.reduced([side; 2]));
                let panned = camera.cropped([side; 2], DVec2::X * f64::from(step) / f64::from(zoom), [side; 2]);
                impostors.push(stage.picture(&panned, [side; 2]).unwrap().await.unwrap());
            }
            assert_within(&format!("coverage {name}"), impostors[0].coverage() / meshes[0].coverage(), 0.05);
            assert_within(&format!("brightness {name}"), impostors[0].brightness() / meshes[0].brightness(), 0.05);
            let ratio = Picture::flicker(&impostors) / Picture::flicker(&meshes);
            assert!(ratio <= 2.0, "{name}, it flickers {ratio:.2} times as much as the meshes");
        }
    });
}

#[test]
fn a_far_canopy_is_as_bright_as_its_cards_at_a_grazing_angle_and_on_a_hillside() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, grow("spruce", 0).unwrap(), small(8, 64)).await;
        // A tree is four pixels tall, and the frame shows only the middle of the wood.
        let (camera, size) = (Camera::look(dvec3(400.0, 100.0, 4400.0), dvec3(0.0, 14.0, 0.0), 0.245), [64, 4]);
        for rise in [0.0, 120.0] {
            let slope = Raster::new(vec![rise, rise, -rise, -rise], 2, [-900.0, -900.0, 900.0, 900.0]).unwrap();
            let options = ScatterOptions {
                area: Some(Area::Rectangle([-300.0, -900.0, 300.0, 900.0])),
                spacing: 9.0,
                scale: [0.8, 1.2],
                fields: Fields { ground: Some(slope.into()), ..Default::default() },
                ..Default::default()
            };
            birnam.clear().unwrap();
            birnam.scatter(&[asset], &options, &()).await.unwrap();
            reconfigure(&birnam, |settings| settings.representation = Representation::Impostor);
            let cards = picture(&birnam, camera, size.map(|side| 8 * side)).await;
            let ratio = picture(&birnam, camera, size).await.brightness() / cards.brightness();
            assert_within(&format!("brightness with a rise of {rise} m"), ratio, 0.1);
        }
    });
}

#[test]
fn summaries_keep_the_cover_and_the_colours_of_a_mixed_wood_and_follow_edits() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let grid = ScatterOptions { count: 40_000, spacing: 6.0, scale: [0.5, 1.2], ..Default::default() };
        let ids: Vec<u32> = birnam.scatter(&[asset], &grid, &()).await.unwrap().collect();
        reconfigure(&birnam, |settings| settings.shading = Shading::Albedo);
        let camera = Camera::look(dvec3(0.0, 9000.0, 5000.0), DVec3::ZERO, 8.0);
        for tinted in [0, 5] {
            let some: Vec<u32> = ids.iter().copied().filter(|id| id % 25 < tinted).collect();
            birnam.set_tint(&some, &[1.9, 0.0, 1.0]).unwrap();
            let mean = |picture: Picture| picture.reduced([1, 1]).pixels[0];
            let by_tree = mean(picture(&birnam, camera, [256; 2]).await);
            // A chunk is under five pixels wide, and then under two and a half.
            for side in [96, 48] {
                let ratios = mean(frame(&birnam, camera, [side; 2]).await) / by_tree;
                ratios
                    .to_array()
                    .iter()
                    .for_each(|&ratio| assert_within(&format!("one of {ratios}"), ratio.into(), 0.04));
            }
        }
    });
}
