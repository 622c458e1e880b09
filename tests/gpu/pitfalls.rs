//! Faults that other impostor tools have had, in baking, colour, scale and at the poles.

use crate::{
    models::{add_quad, colored, cuboid, model, sphere, tree},
    support::{as_mesh_and_impostor, assert_within, picture, relight, scene_with, small, with_gpu},
};
use birnam::{
    ErrorCode,
    engine::Birnam,
    measure::{Comparison, Stage},
    model::{AlphaMode, Image, Material, Model, Part, Texture},
    scene::{Camera, Environment, Transforms},
};
use glam::{DVec3, Vec3, Vec4, dcamera::rh, dvec3, vec3};
use std::rc::Rc;

const SIZE: [u32; 2] = [64, 64];

async fn assert_true_at(stage: &mut Stage, sizes: &[u32]) {
    for &pixels in sizes {
        let found = Comparison::of(&stage.pairs(if pixels < 8 { 8 } else { 2 }, pixels).await.unwrap());
        assert_within(&format!("coverage at {pixels} px"), found.coverage, 0.05);
        assert_within(&format!("brightness at {pixels} px"), found.brightness, 0.05);
    }
}

#[test]
fn scale_is_applied_once() {
    with_gpu(async |gpu| {
        let block = model(vec![cuboid(vec3(0.3, 1.0, 0.0), vec3(0.5, 1.0, 0.7), colored(0.5, 0.5, 0.5))]);
        let (birnam, asset) = scene_with(&gpu, block, small(10, 32)).await;
        for scale in [[0.5; 3], [2.0; 3], [1.0, 3.0, 1.0]] {
            birnam.clear().unwrap();
            birnam.add(asset, Transforms { scales: Some(&scale), ..Transforms::at(&[0.0; 3]) }).unwrap();
            let middle = DVec3::Y * f64::from(scale[1]);
            let [mesh, impostor] = as_mesh_and_impostor(
                &birnam,
                Camera::look(middle + dvec3(8.0, 3.0, 6.0) * middle.y, middle, 18.0),
                SIZE,
            )
            .await;
            assert!(
                mesh.coverage() > 200.0 && mesh.overlap(&impostor) > 0.92,
                "{scale:?} overlaps by {}",
                mesh.overlap(&impostor)
            );
        }
    });
}

#[test]
fn every_part_is_baked_with_its_own_material() {
    with_gpu(async |gpu| {
        let part = |axis: usize| {
            let [red, green, blue] = (Vec3::AXES[axis] * 0.6).to_array();
            cuboid(Vec3::X * (2.0 * axis as f32 - 2.0), Vec3::splat(0.8), colored(red, green, blue))
        };
        let (birnam, asset) = scene_with(&gpu, model((0..3).map(part).collect()), small(13, 32)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        let seen = as_mesh_and_impostor(&birnam, Camera::look(dvec3(0.0, 4.0, 20.0), DVec3::ZERO, 20.0), SIZE).await;
        let [mesh, impostor] = seen.map(|picture| picture.pixels.iter().sum::<Vec4>());
        (0..3).for_each(|channel| assert_within("a part's colour", f64::from(impostor[channel] / mesh[channel]), 0.06));
    });
}

#[test]
fn twigs_thinner_than_a_texel_keep_their_coverage() {
    with_gpu(async |gpu| {
        let twig = |index: u8| {
            let (sine, cosine) = (2.4 * f32::from(index)).sin_cos();
            let mut part = cuboid(
                vec3(sine, 0.0, cosine) * f32::from(index).sqrt() * 0.15,
                vec3(0.006, 1.0, 0.006),
                colored(0.4, 0.3, 0.2),
            );
            let lean = glam::Quat::from_axis_angle(vec3(cosine, 0.0, sine), 0.4);
            part.vertices
                .iter_mut()
                .for_each(|vertex| (vertex.position, vertex.normal) = (lean * vertex.position, lean * vertex.normal));
            part
        };
        let mut stage = Stage::baked(&gpu, &model((0..30).map(twig).collect()), &small(8, 32), &()).await.unwrap();
        assert_true_at(&mut stage, &[32, 4]).await;
    });
}

#[test]
fn a_faint_blend_keeps_its_coverage_and_an_invisible_model_is_an_error() {
    with_gpu(async |gpu| {
        let veil = |alpha| {
            model(vec![sphere(
                Vec3::ZERO,
                1.0,
                Material { alpha: AlphaMode::Blend, base_color: Vec4::new(0.5, 0.5, 0.5, alpha), ..Default::default() },
            )])
        };
        let mut stage = Stage::baked(&gpu, &veil(0.3), &small(8, 32), &()).await.unwrap();
        let (_, impostor) = stage.pairs(1, 32).await.unwrap().remove(0);
        // The sphere is 1/√3 as wide as the sphere around its box.
        assert_within("the share covered", impostor.coverage() / (0.3 * std::f64::consts::PI * 256.0 / 3.0), 0.06);
        assert_true_at(&mut stage, &[32, 4]).await;
        let error = Stage::baked(&gpu, &veil(0.0), &small(2, 8), &()).await.err().unwrap();
        assert_eq!(error.code, ErrorCode::EmptyModel);
    });
}

#[test]
fn a_lamp_glows_the_same_at_night() {
    with_gpu(async |gpu| {
        let lamp =
            cuboid(Vec3::Y, Vec3::splat(0.5), Material { emission: vec3(6.0, 3.0, 0.5), ..colored(0.1, 0.1, 0.1) });
        let post = cuboid(Vec3::ZERO, vec3(0.3, 0.5, 0.3), colored(0.5, 0.5, 0.5));
        let mut stage = Stage::baked(&gpu, &model(vec![lamp, post]), &small(10, 32), &()).await.unwrap();
        stage
            .set_environment(Environment { ambient: Vec3::ZERO, sun_color: Some(Vec3::ZERO), ..Default::default() })
            .unwrap();
        assert!(stage.pairs(1, 16).await.unwrap()[0].1.brightness() > 1.0);
        assert_true_at(&mut stage, &[32, 4]).await;
    });
}

#[test]
fn a_far_tree_follows_a_low_red_sun() {
    with_gpu(async |gpu| {
        let mut stage = Stage::baked(&gpu, &tree(), &small(8, 32), &()).await.unwrap();
        let sun = vec3(1.0, 0.12, 0.0);
        let dusk = Environment {
            sun_direction: Some(sun),
            sun_color: Some(vec3(2.0, 0.7, 0.2)),
            ambient: Vec3::splat(0.15),
            ..Default::default()
        };
        stage.set_environment(dusk).unwrap();
        let mut brightness = Vec::new();
        for (name, toward_eye) in [("front-lit", sun), ("back-lit", vec3(-1.0, 0.12, 0.1)), ("from above", Vec3::Y)] {
            let probe = stage.probe_one(toward_eye.normalize(), 4).unwrap();
            let mesh = stage.reference(&probe).await.unwrap();
            let impostor = stage.candidate(&probe, birnam::webgpu::render::Representation::Impostor).await.unwrap();
            assert_within(name, impostor.brightness() / mesh.brightness(), 0.05);
            brightness.push(impostor.brightness());
        }
        assert!(brightness[0] > 1.5 * brightness[1], "the sun's side makes no difference: {brightness:?}");
    });
}

#[test]
fn nothing_jumps_when_the_camera_rolls_through_a_pole() {
    with_gpu(async |gpu| {
        let (birnam, asset) = scene_with(&gpu, tree(), small(6, 32)).await;
        birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap();
        let middle = tree().bounds().center().as_dvec3();
        let projections = [
            rh::proj::directx::perspective(0.2, 1.0, 0.1, 200.0),
            rh::proj::directx::orthographic(-5.0, 5.0, -5.0, 5.0, 0.1, 200.0),
        ];
        for (pole, projection) in
            [1.0, -1.0].into_iter().flat_map(|pole| projections.map(|projection| (pole, projection)))
        {
            let mut frames = Vec::new();
            for step in -3..=3 {
                let angle = f64::from(step) * 0.002;
                let view = rh::view::look_at_mat4(
                    middle + 50.0 * dvec3(angle, pole, 0.0),
                    middle,
                    dvec3(0.6 + angle, 0.0, 0.8),
                );
                frames.push(picture(&birnam, Camera::Matrices { view, projection }, SIZE).await);
            }
            for pair in frames.windows(2) {
                assert!(pair[0].coverage() > 150.0, "it has vanished at the pole {pole}");
                assert!(
                    pair[0].overlap(&pair[1]) > 0.95 && pair[0].color_error(&pair[1]) < 0.01,
                    "it jumps at the pole {pole}"
                );
            }
        }
    });
}

#[test]
fn a_mirrored_instance_is_lit_like_the_original() {
    with_gpu(async |gpu| {
        let mut sheet =
            Part { material: Material { double_sided: true, ..colored(0.6, 0.6, 0.6) }, ..Default::default() };
        add_quad(&mut sheet, Vec3::Y * 1.5, Vec3::X, Vec3::Y * 0.5);
        let ball = sphere(Vec3::ZERO, 0.8, colored(0.6, 0.3, 0.3));
        let (birnam, asset) = scene_with(&gpu, model(vec![sheet, ball]), small(7, 32)).await;
        relight(&birnam, |environment| environment.sun_direction = Some(vec3(0.5, 0.3, 1.0)));
        let mut seen = Vec::new();
        for scale in [[1.0; 3], [-1.0, 1.0, 1.0]] {
            birnam.clear().unwrap();
            birnam.add(asset, Transforms { scales: Some(&scale), ..Transforms::at(&[0.0; 3]) }).unwrap();
            seen.push(
                as_mesh_and_impostor(&birnam, Camera::look(dvec3(0.0, 2.0, 12.0), DVec3::Y * 0.6, 20.0), SIZE).await,
            );
        }
        for (original, mirrored) in seen[0].iter().zip(&seen[1]) {
            assert!(
                original.brightness() > 0.3 && original.color_error(mirrored) < 0.01,
                "{}",
                original.color_error(mirrored)
            );
        }
    });
}

#[test]
fn a_model_past_the_budget_is_refused_by_name_and_leaves_nothing() {
    with_gpu(async |gpu| {
        let images = (0..200).map(|grey| Image { width: 256, height: 256, rgba: vec![grey; 256 * 256 * 4] }).collect();
        let part = |index| {
            let material = Material { base_color_texture: Some(Texture::new(index)), ..Default::default() };
            cuboid(Vec3::X * index as f32, Vec3::splat(0.4), material)
        };
        let heavy = Rc::new(Model::new((0..200).map(part).collect(), images).unwrap());
        let birnam = Birnam::new(&gpu, Some(8 << 20)).unwrap();
        let before = birnam.gpu().unwrap().bytes();
        let error = birnam.bake(&heavy, &small(2, 8), &()).await.unwrap_err();
        assert!(error.code == ErrorCode::OutOfMemory && error.message.contains("model's texture"), "{error}");
        assert_eq!(birnam.gpu().unwrap().bytes(), before);
    });
}
