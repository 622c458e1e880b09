//! A frame may build on the last one, and is as clean as a snapshot when it cannot.

use crate::{
    models::{colored, cuboid, model, tree},
    support::{assert_within, frame, picture, reconfigure, relight, scene_with, small, with_gpu},
};
use birnam::{
    engine::{Birnam, View},
    scene::{Camera, Terrain, Transforms},
    webgpu::render::Representation,
};
use glam::{DVec3, Vec3, dvec3, vec3};

async fn ran(birnam: &Birnam, pass: &str) -> bool {
    birnam.stats(View::DEFAULT).unwrap().await.unwrap().passes.iter().any(|time| time.name == pass)
}

#[test]
fn the_first_frame_a_cut_and_an_edit_are_each_as_smooth_as_four_samples() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 8)).await;
        let id = birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap().start;
        reconfigure(&birnam, |settings| settings.representation = Representation::Auto);
        let (eyes, size) = ([dvec3(0.0, 5.0, 30.0), dvec3(30.0, 9.0, 0.0)], [96, 96]);
        for (event, eye) in [("first frame", eyes[0]), ("cut", eyes[1]), ("edit", eyes[1])] {
            if event == "edit" {
                birnam.update(&[id], Transforms::at(&[0.0, 0.0, 0.3])).unwrap();
            }
            let camera = Camera::look(eye, dvec3(0.0, 5.0, 0.0), 22.0);
            let shown = frame(&birnam, camera, size).await;
            let truth = picture(&birnam, camera, [384; 2]).await.reduced(size);
            let [error, rival] =
                [shown.clone(), picture(&birnam, camera, size).await].map(|seen| seen.color_error(&truth));
            assert!(error < 1.33 * rival, "after the {event} its error is {error}, and four samples give {rival}");
            assert_within(event, shown.coverage() / truth.coverage(), 0.03);
        }
    });
}

#[test]
fn kept_shadows_are_those_of_a_fresh_frame_after_a_walk_an_edit_and_a_new_sun() {
    with_gpu(async |gpu| {
        let post = model(vec![cuboid(Vec3::Y * 3.0, vec3(0.6, 3.0, 0.6), colored(0.3, 0.3, 0.3))]);
        let (birnam, asset) = scene_with(&gpu, post, small(6, 16)).await;
        let id = birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap().start;
        birnam.add(asset, Transforms::at(&[-40.0, 0.0, -40.0, 40.0, 0.0, 40.0])).unwrap();
        birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
        reconfigure(&birnam, |settings| settings.antialias = false);
        relight(&birnam, |light| (light.shadows, light.sun_direction) = (true, Some(vec3(-1.0, 1.0, 0.0))));
        let (camera, size) = (|x: f64| Camera::look(dvec3(x, 9.0, 9.0), DVec3::X * 3.0, 45.0), [48, 48]);
        let mut before = frame(&birnam, camera(0.0), size).await;
        assert!(ran(&birnam, "shadows").await);
        frame(&birnam, camera(0.0), size).await;
        assert!(!ran(&birnam, "shadows").await, "a still scene's shadows were drawn again");

        for event in ["walk", "edit", "sun"] {
            match event {
                "walk" => _ = frame(&birnam, camera(1.0), size).await,
                "edit" => birnam.update(&[id], Transforms::at(&[1.0, 0.0, 2.0])).unwrap(),
                _ => relight(&birnam, |light| light.sun_direction = Some(vec3(-1.0, 1.0, 1.0))),
            }
            let shown = frame(&birnam, camera(2.0), size).await;
            let (error, change) =
                (shown.color_error(&picture(&birnam, camera(2.0), size).await), shown.color_error(&before));
            assert!(error < 0.05 * change, "after the {event} it is off by {error}, of a change of {change}");
            before = shown;
        }
    });
}

#[test]
fn a_tree_that_is_dragged_in_the_wind_does_not_jump() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 32)).await;
        let id = birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap().start;
        relight(&birnam, |environment| environment.wind = 2.0);
        birnam.set_time(2.2).unwrap();
        for metre in [0.5, 1.5, 2.5] {
            let mut seen = Vec::new();
            for x in [metre - 0.005, metre + 0.005] {
                birnam.update(&[id], Transforms::at(&[x, 0.0, 0.0])).unwrap();
                seen.push(
                    picture(&birnam, Camera::look(dvec3(x, 5.0, 60.0), dvec3(x, 5.0, 0.0), 11.0), [64, 64]).await,
                );
            }
            assert!(seen[0].overlap(&seen[1]) > 0.99, "at {metre} m it overlaps by {}", seen[0].overlap(&seen[1]));
        }
    });
}
