//! What makes the near field cheap leaves its picture as it is: occlusion culling, bands, vertex tangents and upscaling.

use crate::{
    models::{add_quad, colored, tree},
    support::{assert_within, frame, picture, reconfigure, scene_with, small, with_gpu},
};
use birnam::{
    engine::{Birnam, View},
    measure::Picture,
    model::{AlphaMode, Image, Material, Model, Part, Texture},
    scene::{Camera, ScatterOptions, Terrain, Transforms},
    webgpu::{
        render::{Drawn, Representation},
        techniques::BakeOptions,
    },
};
use glam::{DVec2, DVec3, Vec3, dvec3, vec3};

const SIZE: [u32; 2] = [192, 112];

async fn drawn(birnam: &Birnam) -> Drawn {
    birnam.stats(View::DEFAULT).unwrap().await.unwrap().drawn
}

/// A frame with MSAA has no occlusion culling.
async fn unculled(birnam: &Birnam, camera: Camera) -> (Picture, Drawn) {
    reconfigure(birnam, |settings| settings.temporal = false);
    let seen = (frame(birnam, camera, SIZE).await, drawn(birnam).await);
    reconfigure(birnam, |settings| settings.temporal = true);
    seen
}

/// The largest difference of any channel, in blocks of this many pixels a side.
fn worst_block(a: &Picture, b: &Picture, side: u32) -> f32 {
    let [a, b] = [a, b].map(|picture| picture.reduced(picture.size.map(|pixels| pixels / side)).pixels);
    a.iter().zip(&b).map(|(a, b)| (*a - *b).abs().max_element()).fold(0.0, f32::max)
}

#[test]
fn a_hill_culls_the_trees_behind_it_and_they_are_there_as_soon_as_they_show() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        // A ridge 40 m high, across z = 0.
        let heights = (0..17 * 17).map(|index| if index / 17 == 8 { 40.0 } else { 0.0 }).collect();
        birnam.set_terrain(Some(Terrain::from_heights(17, heights, 800.0).unwrap())).unwrap();
        birnam
            .scatter(&[asset], &ScatterOptions { count: 4000, spacing: 10.0, ..Default::default() }, &())
            .await
            .unwrap();
        reconfigure(&birnam, |settings| settings.far_field_cache = false);
        for (height, is_hidden) in [(15.0, true), (200.0, false), (15.0, true)] {
            let camera = Camera::look(dvec3(0.0, height, -160.0), dvec3(0.0, 25.0, 0.0), 40.0);
            let (culled, few) = (frame(&birnam, camera, SIZE).await, drawn(&birnam).await);
            let (whole, all) = unculled(&birnam, camera).await;
            assert!(
                !is_hidden || (3 * few.cards < 2 * all.cards && few.splats < all.splats),
                "from {height} m, {few:?} of {all:?} are drawn"
            );
            assert!(worst_block(&culled, &whole, 4) < 0.06, "from {height} m, {}", worst_block(&culled, &whole, 4));
        }
    });
}

#[test]
fn meshes_behind_near_foliage_give_way_to_their_cards() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(8, 32)).await;
        birnam
            .scatter(&[asset], &ScatterOptions { count: 3000, spacing: 2.0, ..Default::default() }, &())
            .await
            .unwrap();
        reconfigure(&birnam, |settings| settings.representation = Representation::Auto);
        let camera = Camera::look(dvec3(0.0, 6.0, -62.0), dvec3(0.0, 6.0, 0.0), 60.0);
        for _ in 0..11 {
            frame(&birnam, camera, SIZE).await;
        }
        let (culled, few) = (frame(&birnam, camera, SIZE).await, drawn(&birnam).await);
        let (whole, all) = unculled(&birnam, camera).await;
        assert!(8 * few.meshes < 7 * all.meshes, "{few:?} of {all:?}");
        assert_within("coverage", culled.coverage() / whole.coverage(), 0.02);
        assert_within("brightness", culled.brightness() / whole.brightness(), 0.03);
    });
}

#[test]
fn bands_meet_without_a_seam() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        birnam
            .scatter(&[asset], &ScatterOptions { count: 20_000, spacing: 7.0, ..Default::default() }, &())
            .await
            .unwrap();
        // Two bands, which meet in the middle.
        let (whole, window, corner) = ([2048, 544], [256, 48], [896, 248]);
        for eye in [dvec3(0.0, 60.0, -600.0), dvec3(0.0, 150.0, -3000.0), dvec3(0.0, 2500.0, -3000.0)] {
            let camera = Camera::look(eye, DVec3::ZERO, 30.0);
            let banded = picture(&birnam, camera, whole).await;
            let rows = banded.pixels.chunks(whole[0] as usize).skip(corner[1]).take(window[1] as usize);
            let pixels = rows.flat_map(|row| row[corner[0]..][..window[0] as usize].to_vec()).collect();
            let cropped = camera.cropped(whole, DVec2::from(corner.map(|pixel| pixel as f64)), window);
            let pictures = [Picture { size: window, pixels }, picture(&birnam, cropped, window).await];
            let [banded, single] = pictures.map(|picture| picture.reduced([1, window[1]]).pixels);
            for row in 20..28 {
                assert!(single[row].w > 0.1 && banded[row].distance(single[row]) < 0.01, "row {row} from {eye}");
            }
        }
    });
}

#[test]
fn a_view_past_max_pixels_is_drawn_smaller_and_shows_the_same() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(8, 32)).await;
        birnam
            .scatter(&[asset], &ScatterOptions { count: 5000, spacing: 9.0, ..Default::default() }, &())
            .await
            .unwrap();
        let (camera, size) = (Camera::look(dvec3(0.0, 30.0, -330.0), DVec3::ZERO, 50.0), SIZE.map(|side| 2 * side));
        let bytes = async || birnam.stats(View::DEFAULT).unwrap().await.unwrap().gpu_bytes;
        let (full, full_bytes) = (frame(&birnam, camera, size).await, bytes().await);
        let snapshot = picture(&birnam, camera, size).await;

        reconfigure(&birnam, |settings| settings.max_pixels = 30_000.0);
        let (scaled, scaled_bytes) = (frame(&birnam, camera, size).await, bytes().await);
        assert!(full_bytes - scaled_bytes > 4_000_000, "{full_bytes} bytes became {scaled_bytes}");
        assert_within("coverage", scaled.coverage() / full.coverage(), 0.02);
        assert_within("brightness", scaled.brightness() / full.brightness(), 0.03);
        assert!(worst_block(&scaled, &full, 16) < 0.06, "{}", worst_block(&scaled, &full, 16));
        assert_eq!(picture(&birnam, camera, size).await, snapshot);
    });
}

/// Leaves whose normal map leans to the right and up the image. Only an unscaled map takes its tangents from the vertices.
fn leaning_leaves(normal_scale: f32) -> Model {
    let material = Material {
        alpha: AlphaMode::Mask(0.5),
        double_sided: true,
        translucency: 0.3,
        normal_texture: Some(Texture::new(0)),
        normal_scale,
        ..colored(0.5, 0.5, 0.5)
    };
    let mut part = Part { material, ..Default::default() };
    for (x, right, up) in [(-3.0, Vec3::X, Vec3::Y), (0.0, Vec3::Y, Vec3::NEG_X), (3.0, Vec3::NEG_X, Vec3::Y)] {
        add_quad(&mut part, vec3(x, 0.0, 0.0), right, up);
    }
    part.vertices[..4].iter_mut().for_each(|vertex| vertex.uv[0][0] *= -1.0);
    Model::new(vec![part], vec![Image { width: 1, height: 1, rgba: vec![191, 204, 207, 255] }]).unwrap()
}

#[test]
fn vertex_tangents_light_foliage_as_derivatives_do() {
    with_gpu(async |gpu| {
        let mut pictures = Vec::new();
        for normal_scale in [1.0, 1.001, 0.0] {
            let (birnam, asset) = scene_with(&gpu, leaning_leaves(normal_scale), small(3, 8)).await;
            let scales = [1.0, 1.0, 1.0, -1.0, 1.0, 1.0];
            let pair = Transforms { scales: Some(&scales), ..Transforms::at(&[0.0, 1.5, 0.0, 0.0, -1.5, 0.0]) };
            birnam.add(asset, pair).unwrap();
            reconfigure(&birnam, |settings| settings.representation = Representation::Mesh);
            pictures.push(picture(&birnam, Camera::look(dvec3(0.0, 0.0, 8.0), DVec3::ZERO, 45.0), SIZE).await);
        }
        let [from_vertices, flat] = [0, 2].map(|index| worst_block(&pictures[index], &pictures[1], 4));
        assert!(from_vertices < 0.1 * flat, "{from_vertices} against {flat}");
    });
}

#[test]
fn only_a_model_with_many_leaves_gets_larger_tiles_by_default() {
    let leafy = |quads: u32| {
        let mut part =
            Part { material: Material { alpha: AlphaMode::Mask(0.5), ..Default::default() }, ..Default::default() };
        (0..quads).for_each(|index| add_quad(&mut part, Vec3::Z * index as f32, Vec3::X, Vec3::Y));
        Model::new(vec![part], Vec::new()).unwrap()
    };
    let tile_size = |options: BakeOptions, quads| options.recipe().unwrap().fitted(&leafy(quads)).unwrap().tile_size;
    assert_eq!([4000, 6000].map(|quads| tile_size(BakeOptions::default(), quads)), [96, 128]);
    assert_eq!(tile_size(BakeOptions { views: Some(8), ..Default::default() }, 6000), 96);
}
