//! Covers at real coordinates and over real data, and edits that touch only their own part.

use crate::{
    models::tree,
    support::{frame, picture, scene_with, small, with_gpu},
};
use birnam::{
    engine::{Birnam, PickTarget, View},
    measure::Picture,
    scene::*,
    webgpu::render::Output,
};
use glam::{DVec2, DVec3, dvec3};

const SIZE: [u32; 2] = [96, 64];

/// How much of what either picture covers differs between them.
fn difference(a: &Picture, b: &Picture) -> f32 {
    let pairs = || a.pixels.iter().zip(&b.pixels);
    let covered: f32 = pairs().map(|(a, b)| a.w.max(b.w)).sum();
    assert!(covered > 100.0, "there is nothing to compare");
    pairs().map(|(a, b)| (*a - *b).abs().max_element()).sum::<f32>() / covered
}

fn above(point: DVec3, height: f64) -> Camera {
    Camera::look(point + dvec3(0.0, height, 0.3 * height), point, 50.0)
}

/// Checks that the GPU derives the instances that the CPU stores.
async fn assert_take_changes_nothing(birnam: &Birnam, cover: CoverId, center: DVec3, height: f64) {
    let derived = picture(birnam, above(center, height), SIZE).await;
    assert!(birnam.take(cover, Spot::Sphere { center, radius: 2.0 * height }).unwrap().len() > 30);
    let changed = difference(&derived, &picture(birnam, above(center, height), SIZE).await);
    assert!(changed < 0.01, "{changed} of the picture changed at {center}");
    birnam.dispose_cover(cover);
    birnam.clear().unwrap();
}

#[test]
fn grass_with_every_kind_of_field_is_exact_anywhere_on_earth() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 16)).await;
        for at in [DVec2::new(-0.3, 0.2), DVec2::new(500_000.3, -4_500_000.3), DVec2::new(-19_999_999.7, 13_627_361.4)]
        {
            let (center, area) = (dvec3(at.x, 0.0, at.y), [at.x - 4.0, at.y - 4.0, at.x + 4.0, at.y + 4.0]);
            let raster = |values: [f32; 9]| Raster::new(values.into(), 3, area).unwrap();
            let ground = Field::from(raster([0.0, 0.4, 0.1, 0.3, 0.0, 0.6, f32::NAN, 0.2, 0.0]));
            let mask = Field::from(raster([1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0]).with_nearest(true));
            let fields = Fields { ground: Some(ground.clone()), mask: Some(mask.clone()), ..Default::default() };
            let rules = [0.05, 0.08].map(|scale| ScatterRule {
                patchiness: 0.7,
                scale: Some([scale; 2]),
                lean: 1.0,
                ..Default::default()
            });
            let plain = ScatterOptions {
                spacing: 0.37,
                clearings: 0.1,
                patch_size: Some(2.0),
                tint: 1.0,
                rules: rules.into(),
                ..Default::default()
            };

            let outline = [[-3.0, -2.5], [3.5, -2.0], [0.5, 3.9]].map(|it| (at + DVec2::from(it)).into()).into();
            let polygon = ScatterOptions {
                area: Some(Area::Polygon { outline, holes: Vec::new() }),
                fields: fields.clone(),
                ..plain.clone()
            };
            let hills = Raster::new(vec![0.0, 0.5, 0.3, 0.1], 2, [0.0, 0.0, 3.3, 2.1]).unwrap().mirrored();
            let mirrored = Fields { ground: Some(hills.into()), ..Default::default() };
            let centered = ScatterOptions { center: center.into(), fields, ..plain.clone() };
            for (options, reach) in [
                (polygon, None),
                (centered, Some(30.0)),
                (ScatterOptions { fields: mirrored, ..plain.clone() }, Some(30.0)),
            ] {
                assert_take_changes_nothing(&birnam, birnam.cover(&[asset; 2], &options, reach).unwrap(), center, 6.0)
                    .await;
            }

            let tiles = TileOptions { size: 3.3, levels: 2, max_tiles: 40, samples: 9 };
            let (cover, feed) = birnam.tiled_cover(&[asset; 2], &plain, Some(30.0), tiles).unwrap();
            feed.set_eye(center);
            for _ in 0..8 {
                for tile in feed.requests(0.0).load {
                    feed.supply_fields(tile, [Some(&ground), Some(&mask)], &()).await.unwrap();
                }
            }
            assert_take_changes_nothing(&birnam, cover, center, 6.0).await;
        }
    });
}

#[test]
fn cached_plots_follow_any_run_of_edits_and_of_other_covers() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 16)).await;
        let over = |area: [f64; 4], side: usize| {
            let ground = Raster::new((0..side * side).map(|i| (i % 7) as f32).collect(), side as u32, area).unwrap();
            let fields = Fields { ground: Some(ground.into()), ..Default::default() };
            ScatterOptions { area: Some(Area::Rectangle(area)), fields, ..Default::default() }
        };
        let options = over([-2000.0, -2000.0, 2000.0, 2000.0], 200);
        let first = birnam.cover(&[asset], &over([9e3, 0.0, 9.1e3, 99.0], 300), None).unwrap();
        let cover = birnam.cover(&[asset], &options, None).unwrap();
        let cameras = [above(DVec3::ZERO, 150.0), above(DVec3::ZERO, 900.0)];
        let mut undo = Vec::new();
        // More edits than the GPU remembers pass between two frames of a camera, and the table of cells grows.
        for (step, edits) in [1, 3, 40, 2].into_iter().enumerate() {
            frame(&birnam, cameras[step % 2], SIZE).await;
            for edit in 0..edits {
                let center =
                    DVec3::from((DVec2::from_angle((step * 50 + edit) as f64) * (20.0 + 12.0 * edit as f64), 0.0));
                undo.push(
                    birnam
                        .erase(
                            cover,
                            Spot::Sphere { center: dvec3(center.x, 3.0, center.y), radius: 25.0 + edit as f64 },
                        )
                        .unwrap(),
                );
            }
            birnam.restore_cover(cover, &undo.swap_remove(undo.len() / 2)).unwrap();
        }
        let cached = [frame(&birnam, cameras[0], SIZE).await, frame(&birnam, cameras[1], SIZE).await];
        // Its rasters and its cells move on the GPU, as others come and go.
        birnam.dispose_cover(first);
        birnam.cover(&[asset], &over([9e3, 0.0, 9.1e3, 99.0], 600), None).unwrap();
        let moved = [frame(&birnam, cameras[0], SIZE).await, frame(&birnam, cameras[1], SIZE).await];

        let erased = birnam.cover_cells(cover, CellLayer::Erased).unwrap();
        birnam.dispose_cover(cover);
        birnam.cover(&[asset], &ScatterOptions { erased, ..options }, None).unwrap();
        for (index, camera) in cameras.into_iter().enumerate() {
            let fresh = frame(&birnam, camera, SIZE).await;
            assert!(difference(&cached[index], &fresh) < 0.002 && difference(&moved[index], &fresh) < 0.002, "{index}");
        }
    });
}

#[test]
fn a_cover_is_queried_picked_and_outlined_as_its_taken_instances_are() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 16)).await;
        let cover =
            birnam.cover(&[asset], &ScatterOptions { scale: [0.8, 1.2], ..Default::default() }, Some(200.0)).unwrap();
        let spot = Spot::Sphere { center: dvec3(612_345.0, 0.0, -5_234_567.0), radius: 7.0 };
        let found = birnam.query_cover(cover, spot).unwrap();
        let camera = Camera::look(found[0].position + dvec3(0.0, 40.0, 0.1), found[0].position, 50.0);
        let plain = frame(&birnam, camera, SIZE).await;
        assert_eq!(birnam.hit(View::DEFAULT, 0.5, 0.5).await.unwrap().unwrap().base, found[0].position);

        let mut cells = CellSet::default();
        found.iter().for_each(|instance| cells.insert(instance.cell));
        birnam.set_cover_cells(cover, CellLayer::Selected, cells.clone()).unwrap();
        let outlined = frame(&birnam, camera, SIZE).await;
        assert!(difference(&outlined, &plain) > 0.02);
        birnam.set_cover_cells(cover, CellLayer::Selected, CellSet::default()).unwrap();
        assert_eq!(difference(&frame(&birnam, camera, SIZE).await, &plain), 0.0);

        let ids: Vec<_> = birnam.take(cover, spot).unwrap().collect();
        let [(_, group)] = &birnam.read(Some(&ids)).unwrap()[..] else { panic!("there is one asset") };
        assert!(found.iter().flat_map(|it| it.position.to_array()).eq(group.positions.iter().copied()));
        assert!(found.iter().flat_map(|it| it.rotation.to_array()).eq(group.rotations.iter().copied()));
        assert_eq!((birnam.cells_of(&ids).unwrap(), birnam.query_cover(cover, spot).unwrap()), (cells, Vec::new()));
        birnam.set_flags(&ids, SELECTED, true).unwrap();
        assert!(difference(&frame(&birnam, camera, SIZE).await, &outlined) < 0.01);
        assert_eq!(birnam.hit(View::DEFAULT, 0.5, 0.5).await.unwrap().unwrap().base, found[0].position);
    });
}

#[test]
fn a_pick_finds_a_blade_of_grass_in_web_mercator() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 16)).await;
        let options = ScatterOptions { spacing: 0.05, scale: [0.005; 2], ..Default::default() };
        let cover = birnam.cover(&[asset], &options, Some(5.0)).unwrap();
        let spot = Spot::Sphere { center: dvec3(-19_000_001.3, 0.0, 17_000_000.9), radius: 1.0 };
        for blade in birnam.query_cover(cover, spot).unwrap().into_iter().step_by(300) {
            frame(&birnam, Camera::look(blade.position + dvec3(0.0, 0.3, 0.001), blade.position, 50.0), SIZE).await;
            let hit = birnam.hit(View::DEFAULT, 0.5, 0.5).await.unwrap().unwrap();
            assert_eq!(hit.target, PickTarget::Cover { cover, cell: blade.cell, asset });
        }
    });
}

#[test]
fn a_terrain_is_drawn_at_its_own_height_anywhere_on_earth() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, None).unwrap();
        let heights: Vec<_> = (0..81).map(|i| 0.6 * (i % 9) as f32 + 0.3 * (i / 9 % 3) as f32).collect();
        let [home, utm, mercator] =
            [[0.3, 0.2], [612_345.3, -5_234_567.2], [-19_000_001.3, 17_000_000.9]].map(DVec2::from);
        for (center, eye, is_mirrored) in
            [(home, home, false), (utm, utm, false), (mercator, mercator, false), (home, utm, true)]
        {
            let raster =
                Raster::new(heights.clone(), 9, [center.x - 4.0, center.y - 4.0, center.x + 4.0, center.y + 4.0])
                    .unwrap();
            let terrain =
                Terrain::from_raster(if is_mirrored { raster.mirrored() } else { raster }, &()).await.unwrap();
            birnam.set_terrain(Some(terrain.clone())).unwrap();
            frame(&birnam, Camera::look(dvec3(eye.x, 12.0, eye.y + 0.1), dvec3(eye.x, 0.0, eye.y), 30.0), SIZE).await;
            for (x, y) in [(0.3, 0.4), (0.5, 0.5), (0.62, 0.75)] {
                let at = birnam.hit(View::DEFAULT, x, y).await.unwrap().unwrap().position;
                let error = at.y - f64::from(terrain.height(at.x, at.z));
                assert!(error.abs() < 0.02, "it is {error} m off at {at}");
            }
        }
    });
}

#[test]
fn a_shadow_map_holds_what_is_within_reach_of_the_viewer() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 16)).await;
        birnam.cover(&[asset], &ScatterOptions::default(), Some(40.0)).unwrap();
        let light = birnam.create_view().unwrap();
        birnam.set_camera(light, Camera::look(dvec3(0.0, 200.0, 1.0), DVec3::ZERO, 30.0)).unwrap();
        let mut casters = Vec::new();
        // The light stands still while the viewer leaves and comes back.
        for x in [0.0, 500.0, 0.0] {
            frame(&birnam, above(DVec3::X * x, 5.0), SIZE).await;
            let layer = birnam.render_layer(light, SIZE, Output::Depth).unwrap();
            let depths = gpu.read_texture::<f32>(&layer[0]).await.unwrap();
            casters.push(depths.iter().filter(|&&depth| depth != depths[0]).count());
        }
        assert!(casters[0] > 200 && casters[1] == 0 && casters[2] > 200, "{casters:?}");
    });
}
