//! Impostors keep their meshes' fine detail, and solid things are solid.

use crate::{
    models::{colored, cuboid, model, sphere},
    support::{as_mesh_and_impostor, assert_within, scene_with, small, with_gpu},
};
use birnam::{
    measure::{MeasureOptions, Stage, direction},
    scene::{Camera, Transforms},
};
use glam::{DVec3, Vec3};

/// A spiral of steps in two shades.
fn stairs() -> birnam::model::Model {
    let step = |index: u8| {
        let (height, shade) = (f32::from(index) * 0.25, 0.1 + 0.6 * f32::from(index % 2));
        cuboid(
            Vec3::new((4.0 * height).sin(), height, (4.0 * height).cos()),
            Vec3::new(0.5, 0.1, 0.5),
            colored(shade, shade, shade),
        )
    };
    model((0..12).map(step).collect())
}

#[test]
fn an_impostor_keeps_its_detail_up_to_the_switch_and_is_seen_to_lose_it_beyond() {
    with_gpu(async |gpu| {
        let mut stage = Stage::baked(&gpu, &stairs(), &small(14, 48), &()).await.unwrap();
        let sizes = [0.5, 0.9, 3.0].map(|share| (share * stage.impostor.switch_pixels) as u32);
        let options = MeasureOptions { directions: 2, sizes: Some(sizes.into()), ..Default::default() };
        let details: Vec<_> =
            stage.measure(&options, &()).await.unwrap().sizes.iter().map(|it| it.score.detail).collect();
        assert!(details[..2].iter().all(|detail| (0.8..=1.1).contains(detail)) && details[2] < 0.7, "{details:?}");
    });
}

#[test]
fn a_ball_is_opaque_inside_its_outline_from_six_views_up() {
    const SIDE: usize = 64;
    with_gpu(async |gpu| {
        for views in [6, 8] {
            let ball = model(vec![sphere(Vec3::ZERO, 1.0, colored(0.5, 0.5, 0.5))]);
            let (birnam, asset) = scene_with(&gpu, ball, small(views, 64)).await;
            birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
            for index in 0..8 {
                let camera = Camera::look(direction(index, 8).as_dvec3() * 20.0, DVec3::ZERO, 6.5);
                let [mesh, impostor] = as_mesh_and_impostor(&birnam, camera, [SIDE as u32; 2]).await;
                // Two pixels in from the mesh's outline, which is where filtering ends.
                let inside = |&at: &usize| {
                    [at - 2, at + 2, at - 2 * SIDE, at + 2 * SIDE].iter().all(|&at| mesh.pixels[at].w == 1.0)
                };
                let face: Vec<_> =
                    (2 * SIDE..SIDE * (SIDE - 2)).filter(inside).map(|at| impostor.pixels[at].w).collect();
                let (thin, least) =
                    (face.iter().filter(|&&alpha| alpha < 0.98).count(), face.iter().fold(1.0_f32, |a, &b| a.min(b)));
                assert!(
                    face.len() > 1500 && thin == 0,
                    "with {views} views, {thin} pixels are see-through, down to {least}"
                );
                assert_within("coverage", impostor.coverage() / mesh.coverage(), 0.02);
            }
        }
    });
}
