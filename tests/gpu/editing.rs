//! Edits reach the GPU, and picks come back from it.

use crate::{
    models::{colored, cuboid, model, random, tree},
    support::{frame, picture, reconfigure, scene_with, small, with_gpu},
    tasks::{Watcher, poll},
};
use birnam::{
    ErrorCode,
    engine::View,
    scene::{Camera, Group, HIDDEN, ScatterOptions, Terrain, Transforms},
    webgpu::render::Representation,
};
use glam::{DVec3, Vec3, dvec3};
use std::pin::pin;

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

#[test]
fn the_ground_follows_every_edit() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(2, 8)).await;
        birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
        // The trees stand above the camera, which sees only the ground under them.
        let ground = async || {
            frame(&birnam, Camera::look(dvec3(900.0, 90.0, 30.0), dvec3(900.0, 0.0, 0.0), 90.0), [24; 2]).await
        };
        let meadow = ground().await;
        let wood = ScatterOptions { count: 400, spacing: 4.0, center: [900.0, 200.0, 0.0], ..Default::default() };
        let ids: Vec<u32> = birnam.scatter(&[asset], &wood, &()).await.unwrap().collect();
        let (floor, saved) = (ground().await, birnam.read(None).unwrap());
        assert!(floor.color_error(&meadow) > 0.005, "{}", floor.color_error(&meadow));

        birnam.remove(&ids).unwrap();
        assert!(ground().await.color_error(&meadow) < 1e-4, "after remove");
        birnam.restore(saved).unwrap();
        assert!(ground().await.color_error(&floor) < 1e-4, "after restore");
        birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
        assert!(ground().await.color_error(&floor) < 1e-4, "made afresh");
        birnam.update(&ids, Transforms::at(&[-900.0; 1200])).unwrap();
        assert!(ground().await.color_error(&meadow) < 1e-4, "after update");
    });
}

#[test]
fn of_two_scatters_that_pass_a_limit_together_one_is_refused() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(2, 8)).await;
        reconfigure(&birnam, |settings| settings.representation = Representation::Mesh);
        birnam.lose_device();
        let (assets, options) = ([asset], ScatterOptions { count: 1_100_000, ..Default::default() });
        let task = Watcher::default();
        let mut second = pin!(birnam.scatter(&assets, &options, &task));
        assert!(poll(second.as_mut()).is_pending());
        birnam.scatter(&assets, &options, &()).await.unwrap();
        assert_eq!(second.await.unwrap_err().code, ErrorCode::LimitExceeded);
        assert_eq!(birnam.instances(|instances| instances.len()).unwrap(), 1_100_000);
    });
}

#[test]
fn a_large_restore_pauses_and_comes_all_at_once_or_not_at_all() {
    with_gpu(async |gpu| {
        const COUNT: usize = 200_000;
        let (birnam, asset) = scene_with(&gpu, tree(), small(2, 8)).await;
        let (seed, count) = (&mut 5, || birnam.instances(|instances| instances.len()).unwrap());
        let positions = (0..3 * COUNT).map(|_| 2000.0 * f64::from(random(seed))).collect();
        let groups = vec![(asset, Group { ids: (1..=COUNT as u32).collect(), positions, ..Default::default() })];

        let cancelled = birnam.restore_in_slices(groups.clone(), &Watcher::cancelling_at(0.3)).await;
        assert_eq!((cancelled.unwrap_err().code, count()), (ErrorCode::Cancelled, 0));

        let (task, mut added) = (Watcher::default(), Vec::new());
        let mut restoring = pin!(birnam.restore_in_slices(groups.clone(), &task));
        while poll(restoring.as_mut()).map(Result::unwrap).is_pending() {
            assert!([0, COUNT].contains(&(count() - added.len())));
            added.extend(birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap());
        }
        assert!(added.len() > 3 && count() == COUNT + added.len());
        assert!(birnam.read(Some(&groups[0].1.ids)).unwrap()[0].1.positions == groups[0].1.positions);
    });
}
