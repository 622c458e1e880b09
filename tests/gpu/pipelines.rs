//! The tuned pipeline draws what the plain one does, and loses nothing on the way.

use crate::{
    models::{random, random_direction, tree},
    support::{assert_within, frame, picture, reconfigure, scene_with, small, snapshot, with_gpu},
};
use birnam::{
    engine::{Birnam, View},
    measure::Picture,
    scene::{Camera, ScatterOptions, Transforms},
    webgpu::render::Pipeline,
};
use glam::{DVec2, DVec3, Quat, dvec3};

async fn wood(gpu: &birnam::webgpu::device::Gpu, count: u32, spacing: f64) -> Birnam {
    let (birnam, asset) = scene_with(gpu, tree(), small(6, 32)).await;
    birnam
        .scatter(&[asset], &ScatterOptions { count, spacing, scale: [0.8, 1.2], ..Default::default() }, &())
        .await
        .unwrap();
    birnam
}

async fn assert_pipelines_agree(birnam: &Birnam, camera: Camera) {
    let mut pictures = Vec::new();
    for pipeline in [Pipeline::Tuned, Pipeline::Plain] {
        reconfigure(birnam, |settings| settings.pipeline = pipeline);
        pictures.push(picture(birnam, camera, [160, 90]).await);
    }
    let (overlap, error) = (pictures[0].overlap(&pictures[1]), pictures[0].color_error(&pictures[1]) * 255.0);
    assert!(pictures[0].coverage() > 1000.0, "the picture is nearly empty");
    assert!(overlap >= 0.98 && error < 2.0, "overlap is {overlap:.3}, and the colour error {error:.2}/255");
}

#[test]
fn tuned_and_plain_agree_on_a_wood_whose_crowns_meet() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu, 144, 4.0).await;
        assert_pipelines_agree(&birnam, Camera::look(dvec3(-30.0, 22.0, -34.0), DVec3::ZERO, 50.0)).await;
        assert_pipelines_agree(&birnam, Camera::look(dvec3(0.5, 1.7, -32.0), dvec3(0.0, 6.0, 0.0), 60.0)).await;
    });
}

#[test]
fn tuned_and_plain_agree_on_tumbled_stretched_and_mirrored_instances() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        let seed = &mut 3;
        for _ in 0..30 {
            let position = (random_direction(seed) * 25.0).as_dvec3().to_array();
            let rotation = Quat::from_axis_angle(random_direction(seed), 6.0 * random(seed)).to_array();
            let scale = [-1.0, 1.0, 1.0].map(|sign| sign * (0.6 + random(seed)));
            birnam
                .add(
                    asset,
                    Transforms { rotations: Some(&rotation), scales: Some(&scale), ..Transforms::at(&position) },
                )
                .unwrap();
        }
        assert_pipelines_agree(&birnam, Camera::look(dvec3(10.0, 20.0, 50.0), DVec3::ZERO, 60.0)).await;
    });
}

#[test]
fn nothing_is_culled_at_the_edges_of_the_view() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu, 40_000, 6.0).await;
        let (whole, part) = ([256, 192], [64, 48]);
        // Among near cards, and then where all are splats.
        for (eye, fov) in [(dvec3(3.0, 14.0, 3.0), 90.0), (dvec3(0.0, 700.0, 300.0), 60.0)] {
            let camera = Camera::look(eye, dvec3(20.0, 0.0, -20.0), fov);
            let wide = picture(&birnam, camera, whole).await;
            for [left, top] in [[96, 72], [16, 120], [180, 100]] {
                let window =
                    picture(&birnam, camera.cropped(whole, DVec2::new(left.into(), top.into()), part), part).await;
                let rim = (0..part[1]).flat_map(|y| (0..part[0]).map(move |x| (x, y)));
                let rim = rim.filter(|&(x, y)| x.min(part[0] - 1 - x).min(y.min(part[1] - 1 - y)) < 2);
                let (mut expected, mut missing) = (0.0, 0.0);
                for (x, y) in rim {
                    let there = wide.pixels[((top + y) * whole[0] + left + x) as usize].w;
                    expected += there;
                    missing += (there - window.pixels[(y * part[0] + x) as usize].w).max(0.0);
                }
                assert!(expected > 20.0 && missing < 0.005 * expected, "{missing} of {expected} is missing at the rim");
            }
        }
    });
}

#[test]
fn more_cards_than_the_list_holds_become_splats_and_none_is_lost() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu, 19_600, 4.0).await;
        let camera = Camera::look(dvec3(0.0, 500.0, 600.0), DVec3::ZERO, 36.0);
        let mut seen: Vec<(Picture, _)> = Vec::new();
        for splat_pixels in [64.0, 4.0] {
            reconfigure(&birnam, |settings| settings.splat_pixels = splat_pixels);
            let shown = frame(&birnam, camera, [640, 360]).await;
            seen.push((shown, birnam.stats(View::DEFAULT).unwrap().await.unwrap().drawn));
        }
        let (all_splats, crowded) = (seen[0].1, seen[1].1);
        assert_eq!(all_splats.cards, 0);
        assert!(crowded.cards > 1000 && crowded.cards <= 16_384 && crowded.splats > 1000, "{crowded:?}");
        assert_within(
            "the number drawn",
            f64::from(crowded.cards + crowded.splats) / f64::from(all_splats.splats),
            0.03,
        );
        assert_within("coverage", seen[1].0.coverage() / seen[0].0.coverage(), 0.05);
    });
}

#[test]
fn a_still_frame_is_the_same_every_time_and_the_same_as_a_snapshot() {
    with_gpu(async |gpu| {
        let birnam = wood(&gpu, 10_000, 5.0).await;
        let camera = Camera::look(dvec3(-200.0, 25.0, -200.0), DVec3::ZERO, 60.0);
        assert_eq!(snapshot(&birnam, camera, [200, 100]).await, snapshot(&birnam, camera, [200, 100]).await);
        let (shown, settled) = (frame(&birnam, camera, [200, 100]).await, picture(&birnam, camera, [200, 100]).await);
        assert!(shown.overlap(&settled) > 0.999 && shown.color_error(&settled) < 0.5 / 255.0);
    });
}
