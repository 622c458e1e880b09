//! Where a far forest piles up on the horizon only some of it is drawn, and nothing that shows is lost.

use crate::{
    models::{colored, cuboid, model, tree},
    support::{assert_within, picture, reconfigure, scene_with, small, with_gpu},
};
use birnam::{
    engine::Birnam,
    measure::Picture,
    scene::{Camera, ScatterOptions, Transforms},
    webgpu::device::Gpu,
    webgpu::render::{Pipeline, Representation, Shading},
};
use glam::{DVec2, DVec3, Vec3, Vec4, dvec3, vec3};
use std::rc::Rc;

const SIZE: [u32; 2] = [128, 24];

/// A wood 1.2 km deep, in its own colours.
async fn wood(gpu: &Gpu) -> Birnam {
    let (birnam, asset) = scene_with(gpu, tree(), small(6, 32)).await;
    let grid = ScatterOptions { count: 90_000, spacing: 4.0, scale: [0.8, 1.2], ..Default::default() };
    birnam.scatter(&[asset], &grid, &()).await.unwrap();
    reconfigure(&birnam, |settings| settings.shading = Shading::Albedo);
    birnam
}

/// Level with the wood, from where its trees are about four pixels tall.
fn from_afar() -> Camera {
    Camera::look(dvec3(0.0, 12.0, 3000.0), dvec3(0.0, 12.0, 0.0), 1.15)
}

fn row_coverage(picture: &Picture) -> Vec<f32> {
    picture.pixels.chunks(SIZE[0] as usize).map(|row| row.iter().map(|pixel| pixel.w).sum::<f32>() / 128.0).collect()
}

/// A fence of 64 posts with a gap after each, which are one chunk, or part of the wood's.
async fn add_posts(birnam: &Birnam, foot: DVec3, half_size: Vec3) {
    let post = model(vec![cuboid(Vec3::Y * half_size.y, half_size, colored(1.0, 0.0, 0.0))]);
    let asset = birnam.bake(&Rc::new(post), &small(6, 32), &()).await.unwrap();
    let places: Vec<_> = (0..64).flat_map(|i| (foot + DVec3::X * 5.0 * f64::from(i - 32)).to_array()).collect();
    birnam.add(asset, Transforms::at(&places)).unwrap();
}

/// With half the trees black at random, a pixel that is the mean of `n` keeps half its light, with a variance of `1 / 4n`.
#[test]
fn a_pixel_of_the_horizon_is_drawn_from_a_sample_of_its_trees() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu).await;
        // One pixel over, the chunks' boxes no longer reach into a block of sky, for which most of their trees are kept.
        let camera = from_afar().cropped(SIZE, DVec2::NEG_Y, SIZE);
        let all = picture(&birnam, camera, SIZE).await;
        let mut half = birnam.read(None).unwrap().remove(0).1.ids;
        half.retain(|&id| xxhash_rust::xxh3::xxh3_64(&id.to_le_bytes()).is_multiple_of(2));
        birnam.set_tint(&half, &[0.0; 3]).unwrap();
        let halved = picture(&birnam, camera, SIZE).await;
        let solid = all.pixels.iter().zip(&halved.pixels).filter(|(all, _)| all.w > 0.99);
        let squares: Vec<f32> = solid.map(|(all, halved)| (halved.y / all.y - 0.5).powi(2)).collect();
        let trees = squares.len() as f32 / (4.0 * squares.iter().sum::<f32>());
        // On lavapipe it is 29, and over 100 without sampling.
        assert!(squares.len() > 256 && (8.0..100.0).contains(&trees), "a solid pixel is the mean of {trees} trees");
    });
}

#[test]
fn a_merged_horizon_has_no_holes_and_keeps_its_mix_of_colours() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu).await;
        let untinted = picture(&birnam, from_afar(), SIZE).await;
        let every_fourth: Vec<u32> = birnam.read(None).unwrap()[0].1.ids.iter().copied().step_by(4).collect();
        birnam.set_tint(&every_fourth, &[1.0, 0.0, 1.0]).unwrap();
        let merged = picture(&birnam, from_afar(), SIZE).await;
        // The plain pipeline would not do: its blurred treetops pile up into a row that is not there.
        reconfigure(&birnam, |settings| settings.representation = Representation::Mesh);
        let whole = picture(&birnam, from_afar(), SIZE.map(|side| 6 * side)).await.reduced(SIZE);
        assert!(row_coverage(&whole).iter().filter(|&&cover| cover > 0.99).count() >= 3, "the wood is not thick");
        for (merged, whole) in merged.pixels.iter().zip(&whole.pixels) {
            assert!(whole.w < 0.999 || merged.w > 0.9, "a solid pixel is only {} covered", merged.w);
        }
        assert_within("coverage", merged.coverage() / whole.coverage(), 0.05);
        let [tinted, untinted] = [merged, untinted].map(|picture| picture.pixels.iter().sum::<Vec4>().as_dvec4());
        assert_within("the share of trees that are tinted", (1.0 - tinted.y / untinted.y) / 0.25, 0.05);
    });
}

#[test]
fn every_post_that_rises_over_a_merged_horizon_is_drawn() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu).await;
        add_posts(&birnam, dvec3(0.0, 6.0, -620.0), vec3(1.0, 8.0, 1.0)).await;
        let merged = picture(&birnam, from_afar(), SIZE).await;
        reconfigure(&birnam, |settings| settings.pipeline = Pipeline::Plain);
        let whole = picture(&birnam, from_afar(), SIZE).await;
        let top = |picture: &Picture| picture.pixels[9 * SIZE[0] as usize..][..SIZE[0] as usize].to_vec();
        let posts: Vec<_> = top(&whole).into_iter().zip(top(&merged)).filter(|(whole, _)| whole.w > 0.3).collect();
        assert!(posts.len() >= 40 && posts.iter().all(|(whole, _)| whole.x > whole.y), "the row is not the fence's");
        assert!(posts.iter().all(|(whole, merged)| (whole.w - merged.w).abs() < 0.15), "{posts:?}");
    });
}

#[test]
fn a_wood_behind_a_wall_takes_nothing_from_the_posts_before_it() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu).await;
        let slab = model(vec![cuboid(Vec3::ZERO, vec3(400.0, 100.0, 1.0), colored(0.0, 0.0, 1.0))]);
        let wall = birnam.bake(&Rc::new(slab), &small(2, 8), &()).await.unwrap();
        birnam.add(wall, Transforms::at(&[0.0, 0.0, 700.0])).unwrap();
        add_posts(&birnam, dvec3(0.0, 4.0, 1000.0), vec3(0.6, 1.5, 0.6)).await;
        reconfigure(&birnam, |settings| settings.representation = Representation::Auto);
        let seen = picture(&birnam, from_afar(), SIZE).await;
        // Posts are under three pixels apart, so every run of four columns has one.
        let red = |column: usize| seen.pixels.iter().skip(column).step_by(128).map(|pixel| pixel.x).sum::<f32>();
        let runs: Vec<f32> = (0..32).map(|run| (0..4).map(|column| red(4 * run + column)).sum()).collect();
        assert!(runs.iter().all(|&red| red > 0.5), "{runs:?}");
    });
}

#[test]
fn a_merged_horizon_is_as_steady_as_its_meshes() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu).await;
        reconfigure(&birnam, |settings| settings.shading = Shading::Lit);
        let (mut merged, mut meshes) = (Vec::new(), Vec::new());
        for step in 0..3 {
            merged
                .push(picture(&birnam, from_afar().cropped(SIZE, DVec2::X * f64::from(step) / 6.0, SIZE), SIZE).await);
        }
        reconfigure(&birnam, |settings| settings.representation = Representation::Mesh);
        let mut large = picture(&birnam, from_afar(), SIZE.map(|side| 6 * side)).await;
        for _ in 0..3 {
            meshes.push(large.reduced(SIZE));
            large.pixels.rotate_left(1);
        }
        let ratio = Picture::flicker(&merged) / Picture::flicker(&meshes);
        assert!(ratio <= 2.0, "it flickers {ratio:.2} times as much as the meshes");
    });
}
