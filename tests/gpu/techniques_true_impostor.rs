//! True impostors against an analytic sphere.

use crate::{
    models::{colored, model, sphere},
    support::{reconfigure, with_gpu},
    techniques_support::{Gallery, heading, options, orthographic, pixel},
};
use birnam::{
    asset::Technique,
    engine::View,
    layouts::capture_basis,
    model::{Material, Volume},
    scene::{Environment, Sky, Transforms},
    webgpu::device::TextureSpec,
    webgpu::render::{Shading, Target},
    webgpu::techniques::BakeOptions,
};
use glam::{Vec3, vec2, vec3};
use std::f32::consts::PI;

#[test]
fn a_ray_hits_the_sphere_as_closely_as_its_search_allows() {
    with_gpu(async |gpu| {
        let (gallery, ball) = (Gallery::new(&gpu).await, model(vec![sphere(Vec3::ZERO, 1.0, colored(0.5, 0.5, 0.5))]));
        let spec = TextureSpec::new(
            "target",
            [96; 2],
            wgpu::TextureFormat::Rgba8Unorm,
            wgpu::TextureUsages::RENDER_ATTACHMENT,
        );
        let (birnam, target) = (&gallery.0, gpu.texture(spec).unwrap());
        let mut errors = Vec::new();
        for refine in [6, 0] {
            let steps = BakeOptions {
                march_steps: Some(8),
                refine_steps: Some(refine),
                ..options(Technique::TrueImpostor, 2, 96)
            };
            gallery.show(&ball, steps).await;
            let mut worst = 0.0_f32;
            for direction in [Vec3::Z, heading(50.0, 30.0), heading(200.0, -60.0)] {
                birnam.set_camera(View::DEFAULT, orthographic(Vec3::ZERO, direction, 1.25)).unwrap();
                birnam.render(View::DEFAULT, Target { color: Some(&target), depth: None, viewport: None }).unwrap();
                let (right, up) = capture_basis(direction);
                for at in [vec2(0.0, 0.0), vec2(0.6, 0.2), vec2(-0.3, -0.7), vec2(0.8, 0.8)] {
                    let found = birnam
                        .pick(View::DEFAULT, f64::from(0.5 + 0.4 * at.x), f64::from(0.5 - 0.4 * at.y))
                        .await
                        .unwrap();
                    assert_eq!(found.is_some(), at.length() < 1.0, "at {at} from {direction}");
                    let exact = right * at.x + up * at.y + direction * (1.0 - at.length_squared()).max(0.0).sqrt();
                    worst = worst.max(found.map_or(0.0, |found| found.position.as_vec3().distance(exact)));
                }
            }
            errors.push(worst);
        }
        // A texel is 0.02 wide, and a step up to 0.44 long.
        assert!(errors[0] < 0.025 && errors[1] > 0.05, "{errors:?}");
    });
}

#[test]
fn each_layer_has_its_own_material() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        // Seen along any axis, the red ball is behind two blue ones: the fifth layer.
        let ball = |center, color: Vec3| sphere(center, 0.3, colored(color.x, color.y, color.z));
        let guards =
            birnam::layouts::SIX_VIEWS.into_iter().flat_map(|side| [ball(side, Vec3::Z), ball(1.8 * side, Vec3::Z)]);
        let hidden = model(guards.chain([ball(Vec3::ZERO, Vec3::X)]).collect());
        reconfigure(&gallery.0, |settings| settings.shading = Shading::Albedo);
        for (layers, expected) in [(4, 0.0), (8, 1.0)] {
            gallery
                .show(&hidden, BakeOptions { layers: Some(layers), ..options(Technique::TrueImpostor, 2, 48) })
                .await;
            let found = pixel(&gallery.picture(orthographic(Vec3::ZERO, heading(40.0, 35.0), 2.0), 64).await, 32, 32);
            assert!(found.distance(Vec3::X.extend(1.0) * expected) < 0.02, "{layers} layers show {found}");
        }
    });
}

/// A sky whose red rises from 0 straight down to 1 straight up, and whose green is 1 all over.
fn graded_sky() -> Sky {
    let texel =
        |index: u32| [(127.5 + 127.5 * (PI * ((index / 128) as f32 + 0.5) / 64.0).cos()).round() as u8, 255, 255, 128];
    let header = b"#?RADIANCE\n\n-Y 64 +X 128\n".iter().copied();
    Sky::from_hdr(&header.chain((0..128 * 64).flat_map(texel)).collect::<Vec<_>>()).unwrap()
}

#[test]
fn glass_bends_and_absorbs_as_snell_and_beer_say() {
    with_gpu(async |gpu| {
        let gallery = Gallery::new(&gpu).await;
        gallery.0.set_panorama(graded_sky()).unwrap();
        let environment = gallery.0.environment().unwrap();
        gallery.0.set_environment(Environment { show_sky: false, sun_color: Some(Vec3::ZERO), ..environment }).unwrap();
        for ior in [1.25, 1.5] {
            let volume = Volume { transmission: 1.0, ior, thickness: 1.0, absorption: vec3(0.0, 0.8, 0.0) };
            let glass = Material { volume, roughness: 0.0, specular: 0.0, ..Default::default() };
            let asset = gallery
                .bake(&model(vec![sphere(Vec3::ZERO, 1.0, glass)]), options(Technique::TrueImpostor, 2, 96))
                .await;
            gallery.place(asset, Transforms { rotations: Some(&[0.2, 0.3, 0.1, 0.9]), ..Transforms::at(&[0.0; 3]) });
            let picture = gallery.picture(orthographic(Vec3::ZERO, Vec3::Z, 1.0), 101).await;
            for row in [10, 20, 30, 50, 70, 85] {
                let incidence = ((50.0 - row as f32) / 50.5).asin();
                let inside = (incidence.sin() / ior).asin();
                let entering = 0.96 * (1.0 - (1.0 - incidence.cos()).powi(5));
                let red = entering * (0.5 - 0.5 * (2.0 * (incidence - inside)).sin());
                let green = entering * (-0.8 * 2.0 * inside.cos()).exp();
                // What is left uncovered shows the sky straight behind.
                let found = pixel(&picture, 50, row);
                let found = vec2(found.x, found.y) + (1.0 - found.w) * vec2(0.5, 1.0);
                assert!(
                    found.distance(vec2(red, green)) < 0.025,
                    "row {row} at {ior} shows {found}, not {red}, {green}"
                );
            }
        }
    });
}
