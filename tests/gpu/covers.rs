//! Covers against the scatters that they stand for, colours, and a user's own terrain.

use crate::{
    models::{colored, cuboid, model, tree},
    support::{assert_within, frame, picture, reconfigure, relight, scene_with, small, with_gpu},
};
use birnam::{
    ErrorCode,
    engine::{Birnam, PickTarget, View},
    measure::Picture,
    model::{Image, Model},
    scene::{
        Area, Camera, CellLayer, CellSet, Field, Fields, Group, Raster, RuleFields, ScatterOptions, ScatterRule, Spot,
        Terrain, TileOptions, Transforms,
    },
    webgpu::render::{Representation, Shading},
};
use glam::{DVec3, Vec3, Vec4, dvec3};
use std::rc::Rc;

const SIZE: [u32; 2] = [96, 64];

fn square(half_m: f64) -> ScatterOptions {
    let area = Some(Area::Rectangle([-half_m, -half_m, half_m, half_m]));
    ScatterOptions { area, scale: [0.8, 1.2], ..Default::default() }
}

fn mean(picture: &Picture) -> Vec4 {
    picture.reduced([1, 1]).pixels[0]
}

#[track_caller]
fn assert_alike(what: &str, [own, other]: [&Picture; 2]) {
    let differences = own.pixels.iter().zip(&other.pixels).map(|(a, b)| (*a - *b).abs().max_element());
    let (worst, sum) = differences.fold((0.0_f32, 0.0), |(worst, sum), it| (worst.max(it), sum + it));
    assert!(mean(own).w > 0.05, "{what}: there is nothing to compare");
    assert!(
        worst < 0.15 && sum < 1e-3 * own.pixels.len() as f32,
        "{what}: pixels differ by up to {worst}, and {sum} in all"
    );
}

/// Every option at once, 90 km from the origin.
fn far_wood() -> (ScatterOptions, Camera) {
    let at = |x: f64, z: f64| [90_000.0 + x, z - 50_000.0];
    let area = [at(-100.0, -100.0), at(100.0, 100.0)].concat().try_into().unwrap();
    let raster = |values: [f32; 6]| Some(Field::from(Raster::new(values.into(), 3, area).unwrap()));
    let rules = vec![
        ScatterRule { altitude: Some([3.0, 28.0]), patchiness: 0.6, sink: 0.5, ..Default::default() },
        ScatterRule {
            slope: Some([0.0, 17.0]),
            patchiness: 0.3,
            lean: 1.0,
            scale: Some([0.4, 0.6]),
            ..Default::default()
        },
        ScatterRule { weight: 0.3, in_clearings: 0.5, in_woods: 0.4, ..Default::default() },
    ];
    let own = RuleFields { mask: raster([1.0, 0.0, 1.0, 0.0, 1.0, 1.0]), size: raster([1.0, 1.5, 1.0, 0.5, 1.0, 1.0]) };
    let fields = Fields {
        ground: raster([0.0, 30.0, 10.0, 5.0, 12.0, 0.0]),
        mask: raster([1.0, 1.0, 0.3, 0.8, 1.0, 1.0]),
        rules: vec![RuleFields::default(), own, RuleFields::default()],
    };
    let hole = vec![at(0.0, 0.0), at(30.0, 0.0), at(0.0, 40.0)];
    let outline = vec![at(-90.0, -80.0), at(90.0, -95.0), at(60.0, 90.0), at(-70.0, 50.0)];
    let options = ScatterOptions {
        area: Some(Area::Polygon { outline, holes: vec![hole] }),
        spacing: 7.3,
        seed: 5,
        center: [3.0, 2.0, -1.0],
        scale: [0.8, 1.2],
        density: 0.9,
        clearings: 0.2,
        patch_size: Some(60.0),
        tint: 0.6,
        rules,
        fields,
        ..Default::default()
    };
    let middle = dvec3(90_000.0, 10.0, -50_000.0);
    (options, Camera::look(middle + dvec3(20.0, 130.0, 90.0), middle, 50.0))
}

#[test]
fn a_cover_is_the_scatter_with_its_options_and_taking_from_it_changes_nothing() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        relight(&birnam, |environment| environment.wind = 1.0);
        let ((options, camera), size) = (far_wood(), [192, 128]);
        let stored = birnam.scatter(&[asset; 3], &options, &()).await.unwrap();
        let scattered = picture(&birnam, camera, size).await;
        birnam.clear().unwrap();

        let cover = birnam.cover(&[asset; 3], &options, None).unwrap();
        assert_alike("derived", [&picture(&birnam, camera, size).await, &scattered]);
        let around = |radius| Spot::Sphere { center: dvec3(90_000.0, 10.0, -50_000.0), radius };
        let taken = birnam.take(cover, around(50.0)).unwrap();
        assert_alike("partly taken", [&picture(&birnam, camera, size).await, &scattered]);
        assert!(taken.len() > 20 && taken.len() + birnam.take(cover, around(500.0)).unwrap().len() == stored.len());
        birnam.clear().unwrap();
        assert_eq!(picture(&birnam, camera, size).await.coverage(), 0.0);
    });
}

#[test]
fn a_cover_fills_all_but_a_hole_of_many_plots() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let outline = vec![[-500.0, -450.0], [480.0, -520.0], [300.0, 510.0], [-520.0, 200.0]];
        let holes = vec![vec![[-400.0, -300.0], [350.0, -380.0], [100.0, 330.0]]];
        let options = ScatterOptions { area: Some(Area::Polygon { outline, holes }), ..Default::default() };
        let (camera, size) = (Camera::look(dvec3(0.0, 3000.0, 1.0), DVec3::ZERO, 21.0), [512; 2]);
        birnam.scatter(&[asset], &options, &()).await.unwrap();
        let scattered = picture(&birnam, camera, size).await.reduced([32; 2]);
        birnam.clear().unwrap();
        birnam.cover(&[asset], &options, None).unwrap();
        assert_alike("derived", [&picture(&birnam, camera, size).await.reduced([32; 2]), &scattered]);
    });
}

#[test]
fn a_left_handed_cover_is_reversed_as_its_taken_instances_are() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, None).unwrap();
        birnam.make_left_handed().unwrap();
        reconfigure(&birnam, |settings| settings.representation = Representation::Impostor);
        let lopsided = model(vec![cuboid(Vec3::new(2.0, 1.0, 0.0), Vec3::ONE, colored(0.8, 0.2, 0.1))]);
        let asset = birnam.bake(&Rc::new(lopsided), &small(6, 32), &()).await.unwrap();
        let cover = birnam.cover(&[asset], &square(20.0), None).unwrap();
        let camera = Camera::look(dvec3(0.0, 30.0, 25.0), DVec3::ZERO, 50.0);
        let derived = picture(&birnam, camera, [192, 128]).await;
        birnam.take(cover, Spot::Sphere { center: DVec3::ZERO, radius: 50.0 }).unwrap();
        assert_alike("taken", [&picture(&birnam, camera, [192, 128]).await, &derived]);
    });
}

#[test]
fn every_level_of_a_cover_has_the_coverage_and_brightness_of_its_scatter() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let rules = vec![ScatterRule::default(), ScatterRule { scale: Some([0.4, 0.7]), ..Default::default() }];
        let options = ScatterOptions { rules, density: 0.7, tint: 0.5, ..square(1200.0) };
        // From a cell 1.9 pixels wide, down to a tenth of one.
        let distances = [230.0, 350.0, 700.0, 1500.0, 4000.0];
        let cameras = distances.map(|far| {
            [dvec3(0.1, 1.0, 0.13), dvec3(0.8, 0.4, 0.45)].map(|from| Camera::look(from * far, DVec3::ZERO, 47.0))
        });
        let mut means = Vec::new();
        birnam.scatter(&[asset; 2], &options, &()).await.unwrap();
        for &camera in cameras.as_flattened() {
            means.push(picture(&birnam, camera, SIZE).await);
        }
        birnam.clear().unwrap();
        birnam.cover(&[asset; 2], &options, None).unwrap();
        for (&camera, stored) in cameras.as_flattened().iter().zip(means) {
            let derived = picture(&birnam, camera, SIZE).await;
            assert_within(&format!("coverage from {camera:?}"), derived.coverage() / stored.coverage(), 0.05);
            assert_within(&format!("brightness from {camera:?}"), derived.brightness() / stored.brightness(), 0.05);
        }
    });
}

#[test]
fn a_billion_trees_take_under_100_mb_and_are_even_from_orbit_down() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let above = |height: f64| {
            Camera::look(dvec3(9000.0, height, 700.0), dvec3(9000.0 + 0.01 * height, 0.0, 700.0 + 0.02 * height), 10.0)
        };
        let (id, bytes) =
            (birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap().start, || birnam.gpu().unwrap().bytes());
        frame(&birnam, above(100.0), SIZE).await;
        birnam.remove(&[id]).unwrap();
        let before = bytes();

        let cover = birnam.cover(&[asset], &square(96_000.0), None).unwrap();
        let mut last: Option<Picture> = None;
        // Three steps an octave land in and out of each level's fade. Lower down, a block has too few trees to be even.
        for height in (0..19).map(|step| 150_000.0 * 0.78_f64.powi(step)) {
            let seen = frame(&birnam, above(height), SIZE).await;
            for block in seen.reduced([3, 2]).pixels {
                assert_within(&format!("a block's coverage from {height} m"), (block.w / mean(&seen).w).into(), 0.03);
            }
            let step = last.map_or(1.0, |last| seen.coverage() / last.coverage());
            assert_within(&format!("coverage from {height} m"), step, 0.03);
            last = Some(seen);
        }
        // Through the last fade, where single trees take over, in steps of 2%.
        let mut last: Option<Picture> = None;
        for height in (0..24).map(|step| 1750.0 * 0.98_f64.powi(step)) {
            let seen = frame(&birnam, above(height), SIZE).await;
            let step = last.map_or(1.0, |last| seen.coverage() / last.coverage());
            assert_within(&format!("coverage from {height} m"), step, 0.01);
            last = Some(seen);
        }
        // This asks for every tree singly, which is far more than there is room for.
        let usual = frame(&birnam, above(80_000.0), SIZE).await.coverage();
        reconfigure(&birnam, |settings| settings.splat_pixels = 0.01);
        assert_within("coverage without room", frame(&birnam, above(80_000.0), SIZE).await.coverage() / usual, 0.03);
        assert!(bytes() - before < 100_000_000, "it added {} bytes", bytes() - before);
        birnam.dispose_cover(cover);
        assert_eq!((frame(&birnam, above(100.0), SIZE).await.coverage(), bytes()), (0.0, before));
    });
}

#[test]
fn no_shadow_cascade_shows_as_a_disc_on_a_far_forest() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        birnam.cover(&[asset], &ScatterOptions { spacing: 4.0, ..square(1500.0) }, None).unwrap();
        let camera = Camera::look(dvec3(0.0, 500.0, 5.0), DVec3::ZERO, 40.0);
        let mut blocks = Vec::new();
        for shadows in [false, true] {
            relight(&birnam, |environment| environment.shadows = shadows);
            blocks.push(picture(&birnam, camera, [576, 96]).await.reduced([12, 2]).pixels);
        }
        let shades: Vec<_> = blocks[1].iter().zip(&blocks[0]).map(|(shaded, open)| shaded.y / open.y).collect();
        for pair in shades[..12].windows(2) {
            assert_within("a block's shade, beside its neighbour's,", (pair[0] / pair[1]).into(), 0.05);
        }
    });
}

#[test]
fn plots_that_were_kept_draw_what_fresh_ones_do_and_follow_edits() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let cover = birnam.cover(&[asset], &square(3000.0), None).unwrap();
        let (near, far) = (
            Camera::look(dvec3(0.0, 70.0, 40.0), DVec3::ZERO, 50.0),
            Camera::look(dvec3(0.0, 3000.0, 40.0), DVec3::ZERO, 20.0),
        );
        let fresh = [frame(&birnam, near, SIZE).await, frame(&birnam, far, SIZE).await];
        assert_alike("kept", [&frame(&birnam, near, SIZE).await, &fresh[0]]);
        // The store grows under them.
        let hidden = birnam.add(asset, Transforms::at(&[-9e3; 3 * 5000])).unwrap();
        assert_alike("moved", [&frame(&birnam, near, SIZE).await, &fresh[0]]);
        birnam.remove(&hidden.collect::<Vec<_>>()).unwrap();

        let around = |radius| Spot::Sphere { center: DVec3::ZERO, radius };
        let (first, second) = (birnam.erase(cover, around(20.0)).unwrap(), birnam.erase(cover, around(400.0)).unwrap());
        assert_eq!(frame(&birnam, near, SIZE).await.coverage(), 0.0);
        assert_eq!(frame(&birnam, far, SIZE).await.pixels[32 * 96 + 48].w, 0.0);
        let saved = birnam.cover_cells(cover, CellLayer::Erased).unwrap().to_words();
        birnam.restore_cover(cover, &second).unwrap();
        assert_eq!(birnam.cover_cells(cover, CellLayer::Erased).unwrap(), first);
        birnam.restore_cover(cover, &first).unwrap();
        assert_alike("restored", [&frame(&birnam, far, SIZE).await, &fresh[1]]);

        birnam.lose_device();
        birnam.set_cover_cells(cover, CellLayer::Erased, CellSet::from_words(&saved).unwrap()).unwrap();
        birnam.restore_cover(cover, &first).unwrap();
        birnam.set_device(&gpu, &()).await.unwrap();
        let island = frame(&birnam, near, SIZE).await.coverage();
        assert!(island > 0.0 && island < 0.5 * fresh[0].coverage(), "only the first erasure's trees stand");
    });
}

#[test]
fn a_pick_finds_the_cell_to_take_as_a_card_or_a_mesh() {
    with_gpu(async |gpu| {
        let pillar =
            Model::new(vec![cuboid(Vec3::Y * 4.0, Vec3::new(1.5, 4.0, 1.5), colored(0.5, 0.5, 0.5))], vec![]).unwrap();
        let (birnam, asset) = scene_with(&gpu, pillar, small(6, 32)).await;
        birnam.cover(&[asset], &ScatterOptions { center: [0.0, -900.0, 0.0], ..square(50.0) }, None).unwrap();
        let cover = birnam.cover(&[asset], &ScatterOptions { spacing: 4.7, ..Default::default() }, Some(80.0)).unwrap();
        for (representation, x) in [(Representation::Impostor, -70_000.0), (Representation::Mesh, 333.0)] {
            reconfigure(&birnam, |settings| settings.representation = representation);
            frame(&birnam, Camera::look(dvec3(x, 20.0, 20.0), dvec3(x, 5.0, 0.0), 40.0), SIZE).await;
            let hit = birnam.hit(View::DEFAULT, 0.5, 0.5).await.unwrap().unwrap();
            let PickTarget::Cover { cover: found, cell, asset: of } = hit.target else {
                panic!("it target {:?}", hit.target)
            };
            assert_eq!((found, of), (cover, asset));
            let id = birnam.take(cover, Spot::Cell(cell)).unwrap().start;
            let again = birnam.pick(View::DEFAULT, 0.5, 0.5).await.unwrap().unwrap();
            assert!(again.id == id && again.position.distance(hit.position) < 0.05);
        }
        let beyond_reach = Camera::look(dvec3(5000.0, 90.0, 1.0), dvec3(5000.0, 0.0, 0.0), 40.0);
        assert_eq!(frame(&birnam, beyond_reach, SIZE).await.coverage(), 0.0);
    });
}

#[test]
fn a_cover_shades_itself_and_its_ground_as_a_scatter_does() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        birnam.set_terrain(Some(Terrain::from_heights(2, vec![0.0, 20.0, 30.0, 5.0], 1000.0).unwrap())).unwrap();
        relight(&birnam, |environment| environment.shadows = true);
        let camera = Camera::look(dvec3(0.0, 70.0, 90.0), DVec3::ZERO, 50.0);
        let bare = picture(&birnam, camera, SIZE).await.brightness();
        birnam.scatter(&[asset], &square(200.0), &()).await.unwrap();
        let stored = picture(&birnam, camera, SIZE).await.brightness();
        birnam.clear().unwrap();
        birnam.cover(&[asset], &square(200.0), None).unwrap();
        assert!((bare / stored - 1.0).abs() > 0.2);
        assert_within("brightness", picture(&birnam, camera, SIZE).await.brightness() / stored, 0.02);
    });
}

#[test]
fn a_cover_that_is_refused_changes_nothing() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, Some(60_000_000)).unwrap();
        let asset = birnam.bake(&Rc::new(tree()), &small(2, 8), &()).await.unwrap();
        let bytes = birnam.gpu().unwrap().bytes();
        let function = Fields { mask: Some(Field::function(|_, _| 1.0)), ..Default::default() };
        for (options, reach, code, mention) in [
            (square(96_000.0), None, ErrorCode::OutOfMemory, "maxGpuBytes"),
            (ScatterOptions::default(), None, ErrorCode::InvalidArgument, "`reach`"),
            (square(9.0), Some(f64::NAN), ErrorCode::InvalidArgument, "`reach`"),
            (
                ScatterOptions { fields: function, ..square(9.0) },
                None,
                ErrorCode::InvalidArgument,
                "`mask` must be a raster",
            ),
            (ScatterOptions { spacing: 0.01, ..square(1e5) }, None, ErrorCode::LimitExceeded, "4 million cells"),
        ] {
            let error = birnam.cover(&[asset], &options, reach).unwrap_err();
            assert!(error.code == code && error.message.contains(mention), "{error}");
            assert_eq!(birnam.gpu().unwrap().bytes(), bytes);
        }
        let cover = birnam.cover(&[asset], &square(7000.0), Some(50.0)).unwrap();
        let too_wide = birnam.erase(cover, Spot::Sphere { center: DVec3::ZERO, radius: f64::INFINITY });
        assert_eq!(too_wide.unwrap_err().code, ErrorCode::LimitExceeded);
        assert_eq!(birnam.dispose_asset(asset).unwrap_err().code, ErrorCode::InUse);
        birnam.dispose_cover(cover);
        assert_eq!(birnam.cover_cells(cover, CellLayer::Erased).unwrap_err().code, ErrorCode::Disposed);
        birnam.dispose_asset(asset).unwrap();
    });
}

#[test]
fn a_tiled_cover_shows_the_finest_tile_that_has_come_in_the_same_memory() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let camera = Camera::look(dvec3(-50.0, 620.0, 60.0), dvec3(-50.0, 500.0, 0.0), 40.0);
        let (ground, mask) =
            (Field::function(|x, _| 500.0 + 0.1 * x as f32), Field::function(|_, z| 0.6 + z as f32 / 1000.0));
        let fields = Fields { ground: Some(ground.clone()), mask: Some(mask.clone()), ..Default::default() };
        birnam.scatter(&[asset], &ScatterOptions { fields, ..square(200.0) }, &()).await.unwrap();
        let scattered = frame(&birnam, camera, SIZE).await;
        birnam.clear().unwrap();

        let tiles = TileOptions { size: 100.0, levels: 3, max_tiles: 24, samples: 5 };
        let (cover, feed) = birnam.tiled_cover(&[asset], &square(200.0), None, tiles).unwrap();
        assert_eq!(frame(&birnam, camera, SIZE).await.coverage(), 0.0);
        let (bytes, mut finer) = (birnam.gpu().unwrap().bytes(), Vec::new());
        feed.follow(View::DEFAULT).unwrap();
        for _ in 0..20 {
            for tile in feed.requests(0.0).load {
                if tile.level == 0 {
                    finer.push(tile)
                } else {
                    assert!(feed.supply_fields(tile, [Some(&ground), Some(&mask)], &()).await.unwrap())
                }
            }
        }
        assert_alike("coarse tiles", [&frame(&birnam, camera, SIZE).await, &scattered]);
        assert_eq!(birnam.gpu().unwrap().bytes(), bytes);
        assert!(
            !birnam.take(cover, Spot::Sphere { center: dvec3(-50.0, 495.0, 0.0), radius: 15.0 }).unwrap().is_empty()
        );
        assert_alike("partly taken", [&frame(&birnam, camera, SIZE).await, &scattered]);
        let bare = Field::function(|_, _| 0.0);
        for tile in finer {
            feed.supply_fields(tile, [Some(&ground), Some(&bare)], &()).await.unwrap();
        }
        assert!(frame(&birnam, camera, SIZE).await.coverage() < 0.7 * scattered.coverage());
    });
}

#[test]
fn a_stream_holds_the_nearest_tiles_and_no_more_than_its_budget() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(2, 8)).await;
        let feed =
            birnam.stream(TileOptions { size: 100.0, max_tiles: 6, ..Default::default() }, None, Some(60.0)).unwrap();
        let count = || birnam.instances(|instances| instances.len()).unwrap();
        for x in (0..40).map(|step| 50.0 * f64::from(step)) {
            birnam.set_camera(View::DEFAULT, Camera::look(dvec3(x, 900.0, 50.0), DVec3::NEG_X, 40.0)).unwrap();
            feed.follow(View::DEFAULT).unwrap();
            for tile in feed.requests(0.0).load {
                let positions = [tile.x, 0, tile.z].map(|along| 100.0 * f64::from(along) + 50.0).into();
                let group = Group { ids: vec![(3 * tile.x + tile.z + 9) as u32], positions, ..Default::default() };
                feed.supply_groups(tile, vec![(asset, group)], &|_, _| {}, &()).await.unwrap();
            }
            assert!(count() <= 6 && !birnam.query(dvec3(x, 50.0, 50.0), 51.0).unwrap().is_empty());
        }
        feed.dispose(&|_, _| {});
        assert_eq!(count(), 0);
    });
}

#[test]
fn a_colour_becomes_the_mean_of_meshes_cards_splats_and_summaries() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let ids: Vec<_> = birnam.scatter(&[asset], &square(150.0), &()).await.unwrap().collect();
        let color = Vec3::new(0.5, 0.05, 0.3);
        birnam.set_color(&ids, &color.to_array(), 1.0).unwrap();
        reconfigure(&birnam, |settings| settings.shading = Shading::Albedo);
        let impostor = Representation::Impostor;
        for (representation, far) in
            [(Representation::Mesh, 40.0), (impostor, 40.0), (impostor, 300.0), (impostor, 1500.0)]
        {
            reconfigure(&birnam, |settings| settings.representation = representation);
            let seen = mean(&picture(&birnam, Camera::look(dvec3(0.0, far, far), DVec3::ZERO, 50.0), SIZE).await);
            for ratio in (seen.truncate() / seen.w / color).to_array() {
                assert_within(&format!("a channel as {representation:?} from {far} m"), ratio.into(), 0.1);
            }
        }
    });
}

#[test]
fn a_terrain_lies_anywhere_ends_at_its_edges_shows_its_picture_and_can_be_picked() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, None).unwrap();
        let heights = Raster::new(vec![0.0, 10.0, 20.0, 0.0, 10.0, 20.0], 3, [5000.0, -100.0, 5400.0, 100.0]).unwrap();
        let (red, blue) = ([200, 0, 0, 255], [0, 0, 200, 255]);
        let image = Image { width: 4, height: 2, rgba: [red, red, blue, blue, red, red, red, red].concat() };
        birnam.set_terrain(Some(Terrain::from_raster(heights, &()).await.unwrap().with_color(image).unwrap())).unwrap();
        // 1200 m by 800, with x to the right and z downwards.
        let camera = Camera::Look {
            position: dvec3(5200.0, 410.0, 0.0),
            target: dvec3(5200.0, 0.0, 0.0),
            up: Some(DVec3::NEG_Z),
            fov_y: 90.0,
        };
        let seen = frame(&birnam, camera, SIZE).await;
        assert_within("the share of the frame", f64::from(mean(&seen).w) * 12.0, 0.05);
        let is_blue = |x: usize, y: usize| seen.pixels[y * 96 + x].z > seen.pixels[y * 96 + x].x;
        assert!(is_blue(58, 27) && !is_blue(38, 27) && !is_blue(58, 37));

        let hit = birnam.hit(View::DEFAULT, 0.6, 0.5).await.unwrap().unwrap();
        assert!(hit.target == PickTarget::Ground && (hit.position.y - (hit.position.x - 5000.0) / 20.0).abs() < 0.1);
        assert_eq!(birnam.pick(View::DEFAULT, 0.6, 0.5).await.unwrap(), None);
        assert_eq!(birnam.hit(View::DEFAULT, 0.9, 0.5).await.unwrap(), None);
    });
}
