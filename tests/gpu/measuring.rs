//! Measuring an asset, baking within a budget, and looking into an atlas.

use crate::{
    models::{colored, cuboid, model, sphere},
    support::{assert_within, scene_with, small, snapshot, with_gpu},
};
use birnam::{
    ErrorCode, Task,
    engine::Birnam,
    layouts::HemiOctahedral,
    measure::{Budget, Comparison, MeasureOptions, Stage, candidates},
    model::Model,
    scene::{Camera, Transforms},
    webgpu::render::{AtlasOptions, Channel},
    webgpu::techniques::BakeOptions,
};
use glam::{DVec3, Vec3, vec3};
use std::{cell::RefCell, rc::Rc};

fn at(directions: u32, sizes: &[u32]) -> MeasureOptions {
    MeasureOptions { directions, sizes: Some(sizes.into()), ..Default::default() }
}

fn ball(radius: f32) -> Model {
    model(vec![sphere(Vec3::Y * radius, radius, colored(0.8, 0.2, 0.1))])
}

/// Records progress, and cancels itself once that reaches `limit`.
struct Watcher {
    limit: f32,
    seen: RefCell<Vec<f32>>,
}

impl Watcher {
    fn until(limit: f32) -> Self {
        Self { limit, seen: RefCell::default() }
    }
}

impl Task for Watcher {
    fn is_cancelled(&self) -> bool {
        self.seen.borrow().last().is_some_and(|&done| done >= self.limit)
    }

    fn progress(&self, fraction: f32) {
        self.seen.borrow_mut().push(fraction);
    }
}

#[test]
fn the_gpu_sums_what_the_cpu_does() {
    with_gpu(async |gpu| {
        let slab = model(vec![cuboid(Vec3::ZERO, vec3(3.0, 1.0, 0.5), colored(0.2, 0.5, 0.8))]);
        let mut stage = Stage::baked(&gpu, &slab, &small(3, 16), &()).await.unwrap();
        for size in stage.measure(&at(2, &[48, 3]), &()).await.unwrap().sizes {
            let pairs = stage.pairs(2, size.pixels).await.unwrap();
            for (score, pairs) in [(size.score, &pairs[..]), (size.by_direction[1], &pairs[1..])] {
                let twin = Comparison::of(pairs);
                assert!(twin.overlap < 0.97, "so poor an impostor should differ from its mesh");
                assert_within("overlap", score.overlap / twin.overlap, 0.005);
                assert_within("coverage", score.coverage / twin.coverage, 0.005);
                assert_within("brightness", score.brightness / twin.brightness, 0.005);
            }
        }
    });
}

#[test]
fn a_sharper_impostor_passes_at_a_larger_size_however_small_the_model() {
    with_gpu(async |gpu| {
        let mut passing = Vec::new();
        for (radius, tile_size) in [(1.0, 8), (1e-4, 24)] {
            let (birnam, asset) =
                scene_with(&gpu, ball(radius), BakeOptions { blend: Some(false), ..small(9, tile_size) }).await;
            let found = birnam.measure(asset, &at(1, &[8, 32, 128]), &()).await.unwrap();
            let [least, most] = [0, 2].map(|index| found.sizes[index].score);
            assert!(least.visibility < 1.0 && most.visibility > 1.0, "{least:?} {most:?}");
            assert!(
                most.outline_error > 2.0 * least.outline_error && least.perceptual_error > 0.0,
                "{least:?} {most:?}"
            );
            assert_eq!(found.gpu_bytes, birnam.asset_info(asset).unwrap().gpu_bytes);
            passing.push(found.pass_pixels);
        }
        assert!(passing[1] > 1.5 * passing[0], "{passing:?}");
    });
}

#[test]
fn measuring_reports_progress_can_be_cancelled_and_leaves_the_scene_alone() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, ball(1.0), small(3, 16)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        let camera = Camera::look(DVec3::new(0.0, 1.0, 5.0), DVec3::Y, 40.0);
        let look = async || (snapshot(&birnam, camera, [32; 2]).await.rgba, birnam.gpu().unwrap().bytes());
        let before = look().await;

        let watcher = Watcher::until(2.0);
        let found = birnam.measure(asset, &MeasureOptions { below: true, ..at(2, &[16]) }, &watcher).await.unwrap();
        assert!(found.directions[0].y < 0.0 && found.directions[1].y > 0.0);
        let seen = watcher.seen.take();
        assert!(seen.is_sorted() && seen.len() > 2 && seen.last() == Some(&1.0), "{seen:?}");

        let cancelled = birnam.measure(asset, &at(1000, &[16]), &Watcher::until(0.0)).await;
        assert_eq!(cancelled.unwrap_err().code, ErrorCode::Cancelled);
        for bad in [at(0, &[16]), at(1, &[]), at(1, &[0]), at(1, &[4096])] {
            assert_eq!(birnam.measure(asset, &bad, &()).await.unwrap_err().code, ErrorCode::InvalidArgument);
        }
        assert!(before == look().await);
    });
}

#[test]
fn a_budgeted_bake_fits_keeps_only_the_best_and_switches_where_it_passes() {
    with_gpu(async |gpu| {
        let (birnam, model, budget) = (
            Birnam::new(&gpu, None).unwrap(),
            Rc::new(ball(1.0)),
            &Budget { max_bytes: 700_000, trial: Some(at(1, &[16, 64])) },
        );
        let any = BakeOptions::default();
        let empty = birnam.gpu().unwrap().bytes();
        let tried = candidates::within(budget, &any, birnam.encoding().unwrap()).unwrap();
        assert!(tried.len() > 1);

        let refused = birnam.bake_within(&model, &Budget::of(100), &any, &()).await.unwrap_err();
        assert!(refused.message.contains("maxBytes"), "{refused}");
        let cancelled = birnam.bake_within(&model, budget, &any, &Watcher::until(0.5 / tried.len() as f32)).await;
        assert_eq!(cancelled.unwrap_err().code, ErrorCode::Cancelled);
        assert_eq!(birnam.gpu().unwrap().bytes(), empty);

        let (asset, found) = birnam.bake_within(&model, budget, &any, &()).await.unwrap();
        let info = birnam.asset_info(asset).unwrap();
        assert!(info.gpu_bytes <= budget.max_bytes && info.switch_pixels == found.pass_pixels as f32, "{info:?}");
        // The candidate with the most views has tiles too coarse to win.
        assert!(tried.iter().any(|candidate| candidate.options.tile_size < Some(info.tile_size)), "{info:?}");
        birnam.dispose_asset(asset).unwrap();
        assert_eq!(birnam.gpu().unwrap().bytes(), empty);
    });
}

#[test]
fn an_atlas_reads_back_by_channel_and_level_with_its_active_tiles() {
    with_gpu(async |gpu| {
        // The first asset moves the second's tiles along the tables.
        let (birnam, _) = scene_with(&gpu, ball(1.0), small(2, 8)).await;
        let green = model(vec![sphere(Vec3::ZERO, 1.0, colored(0.0, 1.0, 0.0))]);
        let asset = birnam.bake(&Rc::new(green), &small(3, 16), &()).await.unwrap();
        let read = async |channel, level| {
            birnam.read_atlas(asset, &AtlasOptions { channel, level, columns: None }).unwrap().await.unwrap()
        };
        let near = |found: [u8; 4], wanted: [u8; 4]| found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) < 24);
        let albedo = read(Channel::Albedo, 0).await;
        assert_eq!((albedo.image.width, albedo.image.height, albedo.columns, albedo.levels), (48, 48, 3, 3));
        let (middle, texels) = (24 * 48 + 24, albedo.image.rgba.as_chunks::<4>().0);
        assert!(near(texels[middle], [0, 255, 0, 255]) && texels[0][3] == 0, "{:?}", texels[middle]);
        // The middle tile is the view from above.
        let normal = read(Channel::Normal, 0).await.image.rgba.as_chunks().0[middle];
        assert!(near(normal, [128, 255, 128, 255]), "{normal:?}");
        let last = read(Channel::Depth, 99).await;
        assert_eq!((last.level, last.image.width), (2, 12));

        let direction = vec3(0.3, 0.8, -0.5);
        let active = birnam.active_tiles(asset, direction).unwrap();
        let twin = HemiOctahedral { side: 3 }.views(direction.normalize());
        assert_eq!(active.len(), 3);
        for (tile, weight) in twin.tiles.into_iter().zip(twin.weights).filter(|(_, weight)| *weight > 0.0) {
            assert!(active.iter().any(|one| one.tile == tile && (one.weight - weight).abs() < 1e-4), "{active:?}");
        }
        assert!(birnam.active_tiles(asset, Vec3::ZERO).is_err());
    });
}
