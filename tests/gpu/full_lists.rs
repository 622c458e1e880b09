//! When a list is full the largest win, pinned ones first, and nothing vanishes.

use crate::{
    models::{colored, cuboid, model},
    support::{assert_within, frame, reconfigure, scene_with, small, with_gpu},
};
use birnam::{
    engine::{Asset, Birnam, View},
    measure::Picture,
    scene::{Camera, PINNED, ScatterOptions, Transforms},
    webgpu::device::Gpu,
    webgpu::render::{Drawn, Pipeline, Representation, Shading},
};
use glam::{DVec3, Vec3, dvec3};

const SIZE: [u32; 2] = [820, 820];

/// So many boxes on a square 400 m wide, coloured by class.
async fn boxes(gpu: &Gpu, count: u32) -> (Birnam, Asset) {
    let (birnam, asset) =
        scene_with(gpu, model(vec![cuboid(Vec3::ZERO, Vec3::splat(0.6), colored(0.5, 0.5, 0.5))]), small(5, 8)).await;
    let grid = ScatterOptions { count, spacing: 400.0 / f64::from(count).sqrt(), ..Default::default() };
    birnam.scatter(&[asset], &grid, &()).await.unwrap();
    reconfigure(&birnam, |settings| {
        (settings.representation, settings.shading, settings.antialias) =
            (Representation::Auto, Shading::Classes, false)
    });
    (birnam, asset)
}

async fn from_above(birnam: &Birnam) -> (Picture, Drawn) {
    let picture = frame(birnam, Camera::look(dvec3(0.0, 420.0, 0.0), DVec3::ZERO, 60.0), SIZE).await;
    (picture, birnam.stats(View::DEFAULT).unwrap().await.unwrap().drawn)
}

#[test]
fn the_largest_gets_a_place_in_a_full_mesh_list_and_plain_loses_nothing() {
    with_gpu(async |gpu| {
        let (birnam, asset) = boxes(&gpu, 40_000).await;
        birnam.add(asset, Transforms { scales: Some(&[20.0; 3]), ..Transforms::at(&[0.0, 40.0, 0.0]) }).unwrap();
        birnam.set_switch_pixels(asset, 1.0).unwrap();
        let (seen, drawn) = from_above(&birnam).await;
        assert_eq!(drawn.meshes, 32_768);
        let middle = seen.pixels[410 * 820 + 410];
        assert!(middle.x > 2.0 * middle.y, "the large one is not a mesh: {middle}");

        reconfigure(&birnam, |settings| settings.pipeline = Pipeline::Plain);
        let blocks = from_above(&birnam).await.0.reduced([10, 10]);
        let inner = (2..8).flat_map(|y| (2..8).map(move |x| y * 10 + x));
        assert!(inner.map(|at| blocks.pixels[at].w).all(|cover| cover > 0.25), "plain has holes");
    });
}

#[test]
fn every_pinned_instance_is_a_mesh_however_many_chunks_they_are_in() {
    with_gpu(async |gpu| {
        let (birnam, _) = boxes(&gpu, 40_000).await;
        let pinned: Vec<u32> = birnam.read(None).unwrap()[0].1.ids.iter().copied().step_by(20).collect();
        birnam.set_flags(&pinned, PINNED, true).unwrap();
        assert_eq!(from_above(&birnam).await.1.meshes as usize, pinned.len());
    });
}

#[test]
fn an_asset_without_a_mesh_takes_nothing_from_the_meshes_of_others() {
    with_gpu(async |gpu| {
        let (birnam, asset) = boxes(&gpu, 40_000).await;
        reconfigure(&birnam, |settings| settings.representation = Representation::Mesh);
        let (before, _) = from_above(&birnam).await;
        let mut saved = birnam.save(asset, &()).await.unwrap();
        saved.model = None;
        birnam.add(birnam.load_asset(saved, &()).await.unwrap(), Transforms::at(&[0.0; 3])).unwrap();
        let (after, drawn) = from_above(&birnam).await;
        assert_eq!(drawn.meshes, 40_000);
        assert_within("coverage", after.coverage() / before.coverage(), 0.01);
    });
}
