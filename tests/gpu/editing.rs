//! Edits reach the GPU, and picks come back from it.

use crate::{
    models::{colored, cuboid, model, random, tree},
    support::{frame, picture, reconfigure, scene_with, small, with_gpu},
};
use birnam::{
    engine::View,
    render::Representation,
    world::{Camera, HIDDEN, ScatterOptions, Transforms},
};
use glam::{DVec3, Vec3, dvec3};

#[test]
fn small_edits_over_many_frames_give_the_picture_of_their_end_state() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 16)).await;
        let ids = birnam.scatter(&[asset], &ScatterOptions { count: 900, ..Default::default() }, &()).await.unwrap();
        let (camera, size, seed) = (Camera::look(dvec3(0.0, 70.0, 60.0), DVec3::ZERO, 50.0), [160, 120], &mut 11);
        let untouched = frame(&birnam, camera, size).await;
        for round in 0..40 {
            let chosen: Vec<u32> = ids.clone().filter(|_| random(seed) < 0.02).collect();
            let (_, now) = birnam.read(Some(&chosen)).unwrap().remove(0);
            let positions: Vec<f64> =
                now.positions.iter().map(|value| value + 6.0 * f64::from(random(seed)) - 3.0).collect();
            let scales: Vec<f32> = now.scales.iter().map(|_| 0.7 + 1.5 * random(seed)).collect();
            match round % 4 {
                0 => birnam.set_tint(&chosen, &[1.8, 0.5, 0.5]).unwrap(),
                1 => birnam.set_flags(&chosen, HIDDEN, round % 8 == 1).unwrap(),
                _ => {
                    birnam.update(&chosen, Transforms { scales: Some(&scales), ..Transforms::at(&positions) }).unwrap()
                }
            }
            frame(&birnam, camera, [8, 8]).await;
        }
        let edited = picture(&birnam, camera, size).await;
        let end_state = birnam.read(None).unwrap();
        birnam.clear().unwrap();
        birnam.restore(end_state).unwrap();
        let afresh = picture(&birnam, camera, size).await;
        assert!(edited.overlap(&untouched) < 0.9, "the edits changed nothing");
        assert!(
            edited.overlap(&afresh) > 0.999 && edited.color_error(&afresh) < 0.1 / 255.0,
            "{}",
            edited.color_error(&afresh)
        );
    });
}

#[test]
fn a_pick_finds_the_nearest_instance_as_a_mesh_and_as_an_impostor() {
    with_gpu(async |gpu| {
        let (birnam, asset) =
            scene_with(&gpu, model(vec![cuboid(Vec3::ZERO, Vec3::ONE, colored(0.5, 0.5, 0.5))]), small(5, 32)).await;
        let ids = birnam.add(asset, Transforms::at(&[0.0, 0.0, -4.0, 1.2, 0.0, 0.0])).unwrap();
        for representation in [Representation::Mesh, Representation::Impostor] {
            reconfigure(&birnam, |settings| settings.representation = representation);
            frame(&birnam, Camera::look(dvec3(0.0, 0.0, 20.0), DVec3::ZERO, 20.0), [64, 64]).await;
            for (x, id, z) in [(0.57, ids.start + 1, 1.0), (0.44, ids.start, -3.0)] {
                let found = birnam.pick(View::DEFAULT, x, 0.5).await.unwrap().unwrap();
                assert!(found.id == id && (found.position.z - z).abs() < 0.1, "{found:?}");
            }
            assert_eq!(birnam.pick(View::DEFAULT, 0.1, 0.1).await.unwrap(), None);
        }
    });
}
