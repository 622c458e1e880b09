//! A terrain from afar, and the air over it.

use crate::support::{assert_within, picture, relight, with_gpu};
use birnam::{
    engine::Birnam,
    scene::{Camera, Raster, Terrain},
};
use glam::{DVec3, dvec3};

#[test]
fn haze_lies_over_the_ground_from_any_height() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, None).unwrap();
        let level = Raster::new(vec![0.0; 4], 2, [-2e4, -2e4, 2e4, 2e4]).unwrap();
        birnam.set_terrain(Some(Terrain::from_raster(level, &()).await.unwrap())).unwrap();
        let blue_from = async |height: f64| {
            let camera = Camera::look(dvec3(0.0, height, 0.01 * height), DVec3::ZERO, (2e5 / height).min(60.0));
            f64::from(picture(&birnam, camera, [16, 16]).await.reduced([1, 1]).pixels[0].z)
        };
        let clear = blue_from(8000.0).await;
        relight(&birnam, |environment| environment.haze = 0.5);
        let hazy = blue_from(8000.0).await;
        assert!(hazy > 2.0 * clear, "{hazy} against {clear}");
        for height in [20_000.0, 150_000.0] {
            assert_within(&format!("the haze from {height} m"), blue_from(height).await / hazy, 0.05);
        }
    });
}

#[test]
fn a_sharp_ridge_keeps_its_height_from_any_distance() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, None).unwrap();
        // It runs along x, 100 m high, with sides at 45°. Its crest lies on no coarse grid.
        let row = |sample: i32| [(100 - 4 * sample.abs()).max(0) as f32; 2];
        let ridge = Raster::new((-128..=128).flat_map(row).collect(), 2, [-1e4, -470.0, 1e4, 554.0]).unwrap();
        birnam.set_terrain(Some(Terrain::from_raster(ridge, &()).await.unwrap())).unwrap();
        for distance in (2500..6000).step_by(500) {
            let camera = Camera::look(dvec3(0.0, 100.0, distance.into()), dvec3(0.0, 100.0, 42.0), 4.0);
            let column = picture(&birnam, camera, [4, 64]).await.reduced([1, 64]);
            let short = 8.0 - column.pixels[..40].iter().map(|pixel| pixel.w).sum::<f32>();
            assert!(short.abs() < 2.0, "from {distance} m it is {short} pixels short");
        }
    });
}
