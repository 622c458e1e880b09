//! The air over a terrain.

use crate::support::{assert_within, picture, relight, with_gpu};
use birnam::{
    engine::Birnam,
    world::{Camera, Raster, Terrain},
};
use glam::{DVec3, dvec3};

#[test]
fn haze_lies_over_the_ground_from_any_height() {
    with_gpu(async |gpu| {
        let birnam = Birnam::new(&gpu, None).unwrap();
        let level = Raster::new(vec![0.0; 4], 2, [-2e4, -2e4, 2e4, 2e4]).unwrap();
        birnam.set_terrain(Some(Terrain::from_raster(level))).unwrap();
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
