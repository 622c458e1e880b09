//! The far-field cache and the kept shadow maps: frames that use them match frames drawn from nothing.

use crate::{
    models::tree,
    support::{assert_within, frame, picture, reconfigure, relight, scene_with, small, with_gpu},
};
use birnam::{
    engine::{Asset, Birnam, View},
    measure::Picture,
    scene::{Camera, ScatterOptions, Terrain, Transforms},
    webgpu::device::Gpu,
};
use glam::{DVec3, dvec3, vec3};

const SIZE: [u32; 2] = [192, 96];
/// With this field of view, a pixel is as wide as at 1080p and 60°.
const FOV_Y: f64 = 6.0;
const EYE: DVec3 = dvec3(0.0, 80.0, -900.0);

async fn forest(gpu: &Gpu) -> (Birnam, Asset) {
    let (birnam, asset) = scene_with(gpu, tree(), small(8, 32)).await;
    let options = ScatterOptions { count: 40_000, spacing: 9.0, scale: [0.8, 1.2], ..Default::default() };
    birnam.scatter(&[asset], &options, &()).await.unwrap();
    (birnam, asset)
}

fn ahead(frame: u32) -> Camera {
    let eye = EYE + dvec3(0.3, 0.0, 0.4) * f64::from(frame);
    Camera::look(eye, eye - EYE.rotate_y(0.0005 * f64::from(frame)), FOV_Y)
}

fn orbit(frame: u32) -> Camera {
    Camera::look(EYE.rotate_y(0.001 * f64::from(frame)), DVec3::ZERO, FOV_Y)
}

fn turn(frame: u32) -> Camera {
    Camera::look(EYE, EYE - EYE.rotate_y(0.006 * f64::from(frame)), FOV_Y)
}

/// From where the whole forest is cached, and a tree is under two pixels wide.
fn aloft(frame: u32) -> Camera {
    Camera::look(dvec3(0.0, 4000.0, -6000.0).rotate_y(0.002 * f64::from(frame)), DVec3::X * f64::from(frame), FOV_Y)
}

async fn passes(birnam: &Birnam) -> Vec<String> {
    let stats = birnam.stats(View::DEFAULT).unwrap().await.unwrap();
    stats.passes.iter().map(|pass| pass.name.to_string()).filter(|name| name != "frame").collect()
}

/// The last six of twenty frames, and whether any of those drew into the cache.
async fn follow(birnam: &Birnam, path: fn(u32) -> Camera) -> (Vec<Picture>, bool) {
    let (mut pictures, mut is_cached) = (Vec::new(), false);
    for index in 0..20 {
        pictures.push(frame(birnam, path(index), SIZE).await);
        is_cached |= index >= 4 && passes(birnam).await.contains(&"far field".into());
    }
    (pictures.split_off(14), is_cached)
}

/// Green over mid grey, roughly as a screen shows it.
fn lightness(picture: &Picture) -> Vec<f64> {
    picture.pixels.iter().map(|pixel| f64::from(pixel.y + 0.18 * (1.0 - pixel.w)).sqrt()).collect()
}

fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value * value, count + 1.0));
    (sum / count).sqrt()
}

/// How far pixels are from the mean of their 3 × 3.
fn fine_detail(frames: &[Picture]) -> f64 {
    let width = SIZE[0] as usize;
    rms(frames.iter().map(lightness).flat_map(|it| {
        let around = |index: usize| (0..9).map(|tap| it[index + tap / 3 * width + tap % 3 - width - 1]).sum::<f64>();
        (width + 1..it.len() - width - 1).map(|index| it[index] - around(index) / 9.0).collect::<Vec<_>>()
    }))
}

/// How much the error against a reference changes from each frame to the next.
fn flicker(frames: &[Picture], references: &[Picture]) -> f64 {
    let subtract = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
    let errors: Vec<_> = frames.iter().zip(references).map(|(a, b)| subtract(&lightness(a), &lightness(b))).collect();
    rms(errors.windows(2).flat_map(|pair| subtract(&pair[0], &pair[1])))
}

#[test]
fn moving_frames_keep_the_detail_coverage_and_steadiness_of_fresh_ones() {
    with_gpu(async |gpu| {
        let (birnam, _) = forest(&gpu).await;
        for (name, path) in [("ahead", ahead as fn(u32) -> Camera), ("orbit", orbit), ("turn", turn), ("aloft", aloft)]
        {
            reconfigure(&birnam, |settings| settings.far_field_cache = true);
            let (cached, is_cached) = follow(&birnam, path).await;
            reconfigure(&birnam, |settings| settings.far_field_cache = false);
            let (fresh, is_fresh_cached) = follow(&birnam, path).await;
            assert!(is_cached && !is_fresh_cached, "{name}");
            let mut references = Vec::new();
            for index in 14..20 {
                references.push(picture(&birnam, path(index), SIZE.map(|side| 3 * side)).await.reduced(SIZE));
            }

            let detail = fine_detail(&cached) / fine_detail(&fresh);
            let flicker = flicker(&cached, &references) / flicker(&fresh, &references);
            assert!(detail >= 0.9 && flicker <= 1.2, "{name}: {detail:.3} of the detail, {flicker:.3} of the flicker");
            for (cached, fresh) in cached.iter().zip(&fresh) {
                assert_within(&format!("{name}: coverage"), cached.coverage() / fresh.coverage(), 0.02);
                assert_within(&format!("{name}: brightness"), cached.brightness() / fresh.brightness(), 0.02);
            }
        }
    });
}

#[test]
fn an_edit_a_new_sun_and_a_cut_are_right_in_the_next_frame() {
    with_gpu(async |gpu| {
        let (birnam, _) = forest(&gpu).await;
        birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
        relight(&birnam, |environment| environment.shadows = true);
        let [left, right] = [-40.0, 40.0].map(|x| birnam.query(dvec3(x, 0.0, 0.0), 25.0).unwrap());
        let elsewhere = Camera::look(dvec3(500.0, 120.0, -700.0), DVec3::ZERO, FOV_Y);
        let steps: [(_, &dyn Fn(), _); 4] = [
            ("a tint", &|| birnam.set_tint(&left, &[2.0, 0.2, 0.2].repeat(left.len())).unwrap(), None),
            ("a removal", &|| birnam.remove(&right).unwrap(), None),
            ("a new sun", &|| relight(&birnam, |it| it.sun_direction = Some(vec3(0.2, 0.3, 0.9))), None),
            ("a cut", &|| (), Some(elsewhere)),
        ];
        for (name, change, camera) in steps {
            assert!(follow(&birnam, ahead).await.1, "before {name}");
            let (before, camera) = (picture(&birnam, ahead(20), SIZE).await, camera.unwrap_or(ahead(20)));
            change();
            let (next, after) = (frame(&birnam, camera, SIZE).await, picture(&birnam, camera, SIZE).await);
            // Blocks of 8 × 8 pixels show the change, and not the resampling.
            let worst = |a: &Picture, b: &Picture| {
                let [a, b] = [a, b].map(|picture| picture.reduced(SIZE.map(|side| side / 8)).pixels);
                a.iter().zip(&b).map(|(a, b)| (*a - *b).abs().max_element()).fold(0.0, f32::max)
            };
            let (error, change) = (worst(&next, &after), worst(&before, &after));
            assert!(error < 0.25 * change, "after {name}, {error} is left of a change of {change}");
        }
    });
}

#[test]
fn a_still_view_and_an_empty_one_only_present() {
    with_gpu(async |gpu| {
        let (birnam, asset) = forest(&gpu).await;
        relight(&birnam, |environment| environment.shadows = true);
        let behind = birnam.add(asset, Transforms::at(&[0.0, 0.0, -5000.0])).unwrap();
        follow(&birnam, ahead).await;
        let (mut last, still) = (None, ahead(20));
        for _ in 0..32 {
            last = Some(frame(&birnam, still, SIZE).await);
        }
        assert_eq!(passes(&birnam).await, ["present"]);
        birnam.update(&[behind.start], Transforms::at(&[9.0, 0.0, -5000.0])).unwrap();
        assert_eq!(Some(frame(&birnam, still, SIZE).await), last);
        assert_eq!(passes(&birnam).await, ["present"], "after an edit out of view");
        let fresh = picture(&birnam, still, SIZE).await;
        assert!(last.unwrap().color_error(&fresh) < 0.01, "a camera that stops gets the exact picture");

        relight(&birnam, |environment| environment.shadows = false);
        let skyward = |frame: u32| Camera::look(EYE + f64::from(frame), dvec3(0.0, 9000.0, 0.0), 60.0);
        assert_eq!(follow(&birnam, skyward).await.0[0].coverage(), 0.0);
        assert_eq!(passes(&birnam).await, ["present"]);
    });
}

#[test]
fn scrolled_shadow_maps_match_fresh_ones_and_a_tint_keeps_them() {
    with_gpu(async |gpu| {
        let (birnam, _) = forest(&gpu).await;
        birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
        relight(&birnam, |environment| environment.shadows = true);
        reconfigure(&birnam, |settings| settings.far_field_cache = false);
        let walk = |frame: u32| {
            let eye = dvec3(1.5, 0.0, 0.9) * f64::from(frame) + 16.0 * DVec3::Y;
            Camera::look(eye, eye + dvec3(10.0, -10.0, 0.0), 60.0)
        };
        for index in (0..40).chain([40; 8]) {
            frame(&birnam, walk(index), SIZE).await;
        }
        let kept = frame(&birnam, walk(40), SIZE).await;
        relight(&birnam, |environment| environment.shadows = false);
        let shadows = kept.color_error(&frame(&birnam, walk(40), SIZE).await);
        relight(&birnam, |environment| environment.shadows = true);
        let fresh = frame(&birnam, walk(40), SIZE).await;
        assert!(kept.color_error(&fresh) < 0.05 * shadows, "{} against {shadows}", kept.color_error(&fresh));

        let near = birnam.query(dvec3(75.0, 0.0, 36.0), 12.0).unwrap();
        birnam.set_tint(&near[..1], &[2.0, 0.2, 0.2]).unwrap();
        frame(&birnam, walk(40), SIZE).await;
        assert!(!passes(&birnam).await.contains(&"shadows".into()));
        birnam.remove(&near[..1]).unwrap();
        frame(&birnam, walk(40), SIZE).await;
        assert!(passes(&birnam).await.contains(&"shadows".into()));
    });
}
