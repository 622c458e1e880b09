//! The change from mesh to impostor cannot be seen, and neither can the distance from the origin.

use crate::{
    models::tree,
    support::{as_mesh_and_impostor, assert_within, frame, picture, reconfigure, relight, scene_with, small, with_gpu},
};
use birnam::{
    engine::View,
    measure::{Picture, Stage},
    scene::{Camera, ScatterOptions, Transforms},
    webgpu::render::Representation,
};
use glam::{DVec2, DVec3, dcamera::rh, dvec3, vec3};

#[test]
fn a_tree_matches_its_mesh_at_every_step_from_20_m_to_2_km() {
    with_gpu(async |gpu| {
        let mut stage = Stage::baked(&gpu, &tree(), &small(8, 48), &()).await.unwrap();
        let first = stage.probe_one(vec3(0.6, 0.15, 0.8).normalize(), 1).unwrap();
        let mut classes = [false; 3];
        for distance in
            std::iter::successors(Some(20.0), |metres| Some(metres * 1.05)).take_while(|&metres| metres < 2000.0)
        {
            let (probe, camera) = first.moved_to(distance);
            let side = probe.side();
            let zoom = 256_u32.div_ceil(side);
            stage.settings.representation = Representation::Mesh;
            let mesh = stage.picture(&camera, [side * zoom; 2]).unwrap().await.unwrap();

            stage.settings.representation = Representation::Auto;
            let mut shifted = Vec::new();
            for shift in [[0.0, 0.0], [0.5, 0.25], [0.25, 0.5], [0.75, 0.75]].iter().take(if side < 64 { 4 } else { 1 })
            {
                shifted.push(
                    stage
                        .picture(&camera.cropped([side; 2], DVec2::from(*shift), [side; 2]), [side; 2])
                        .unwrap()
                        .await
                        .unwrap(),
                );
            }
            let (seen, (drawn, _)) = (Picture::mean(&shifted), stage.renderer.statistics().await.unwrap());
            classes = [
                classes[0] || drawn.cards + drawn.splats == 0,
                classes[1] || drawn.meshes + drawn.cards == 2,
                drawn.splats == 1,
            ];
            assert_within(
                &format!("coverage at {distance:.0} m"),
                seen.coverage() * f64::from(zoom * zoom) / mesh.coverage(),
                0.05,
            );
            assert_within(&format!("brightness at {distance:.0} m"), seen.brightness() / mesh.brightness(), 0.05);
        }
        assert_eq!(classes, [true; 3], "it must be a mesh, then cross-fade, and end as a splat");
    });
}

#[test]
fn zoomed_and_orthographic_cameras_switch_by_size_on_screen() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 16)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        reconfigure(&birnam, |settings| settings.representation = Representation::Auto);
        let (eye, middle) = (dvec3(0.0, 5.0, 3000.0), dvec3(0.0, 5.0, 0.0));
        let flat = |half: f64| Camera::Matrices {
            view: rh::view::look_at_mat4(eye, middle, DVec3::Y),
            projection: rh::proj::directx::orthographic(-half, half, -half, half, 1.0, 5000.0),
        };
        for (camera, meshes) in
            [(Camera::look(eye, middle, 0.25), 1), (Camera::look(eye, middle, 1.0), 0), (flat(6.0), 1), (flat(30.0), 0)]
        {
            assert!(frame(&birnam, camera, [64, 64]).await.coverage() > 5.0);
            let drawn = birnam.stats(View::DEFAULT).unwrap().await.unwrap().drawn;
            assert_eq!((drawn.meshes, drawn.cards), (meshes, 1 - meshes));
        }
    });
}

#[test]
fn wind_bends_a_mesh_and_its_impostor_alike() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(9, 64)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        let (camera, size) = (Camera::look(dvec3(0.0, 5.0, 60.0), dvec3(0.0, 5.0, 0.0), 11.0), [64, 64]);
        let middle = |seen: Picture| {
            (0..).zip(&seen.pixels).map(|(i, pixel)| f64::from(i % 64) * f64::from(pixel.w)).sum::<f64>()
                / seen.coverage()
        };
        let calm = as_mesh_and_impostor(&birnam, camera, size).await.map(middle);
        relight(&birnam, |environment| (environment.wind, environment.wind_direction) = (2.0, 0.0));
        birnam.set_time(6.7).unwrap();
        let windy = as_mesh_and_impostor(&birnam, camera, size).await.map(middle);
        assert!(windy[0] - calm[0] > 0.5, "the wind moves nothing: {calm:?} to {windy:?}");
        assert_within("the impostor's lean", (windy[1] - calm[1]) / (windy[0] - calm[0]), 0.15);
    });
}

#[test]
fn a_scene_100_km_out_moves_exactly_as_at_the_origin() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        reconfigure(&birnam, |settings| settings.representation = Representation::Auto);
        let mut runs = Vec::new();
        for center in [DVec3::ZERO, dvec3(100_000.0, 300.0, -100_000.0)] {
            birnam.clear().unwrap();
            birnam
                .scatter(&[asset], &ScatterOptions { count: 2500, center: center.into(), ..Default::default() }, &())
                .await
                .unwrap();
            let mut frames = Vec::new();
            // Steps of 3 mm, which is less than a 32-bit position can tell apart out there.
            for step in 0..3 {
                let eye = center + dvec3(1.0 + 0.003 * f64::from(step), 6.0, 2.0);
                frames.push(picture(&birnam, Camera::look(eye, eye + dvec3(1.0, -0.1, 0.4), 60.0), [128, 72]).await);
            }
            runs.push(frames);
        }
        let step = runs[0][0].color_error(&runs[0][1]);
        for (near, far) in runs[0].iter().zip(&runs[1]) {
            assert!(near.color_error(far) < 0.2 * step, "{} against a step of {step}", near.color_error(far));
        }
    });
}

#[test]
fn frames_smoothed_over_time_settle_on_the_supersampled_mesh_and_leave_no_trail() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(4, 8)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        reconfigure(&birnam, |settings| (settings.representation, settings.antialias) = (Representation::Mesh, false));
        let (camera, size) = (|x: f64| Camera::look(dvec3(x, 5.0, 30.0), dvec3(x, 5.0, 0.0), 22.0), [96, 96]);
        let truth = picture(&birnam, camera(0.0), [576, 576]).await.reduced(size);
        let aliased = frame(&birnam, camera(0.0), size).await;

        reconfigure(&birnam, |settings| (settings.antialias, settings.temporal) = (true, true));
        let multisampled = picture(&birnam, camera(0.0), size).await;
        let mut smoothed = aliased.clone();
        for step in (0..30).rev() {
            smoothed = frame(&birnam, camera(0.05 * f64::from(step)), size).await;
        }
        let [before, rival, after] = [&aliased, &multisampled, &smoothed].map(|seen| 1.0 - seen.overlap(&truth));
        assert!(
            after < 0.75 * before && after < 1.25 * rival,
            "its error went from {before} to {after}, and four samples give {rival}"
        );
        assert_within("coverage", smoothed.coverage() / truth.coverage(), 0.05);
        birnam.clear().unwrap();
        birnam.add(asset, Transforms::at(&[500.0, 0.0, 0.0])).unwrap();
        assert_eq!(frame(&birnam, camera(0.0), size).await.coverage(), 0.0);
    });
}
