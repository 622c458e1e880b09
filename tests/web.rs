//! The engine on a browser's WebGPU device, whose shader compiler is not the one that the native tests use.

#![cfg(all(target_arch = "wasm32", feature = "render"))]

use birnam::{
    ErrorCode,
    engine::{Asset, Birnam, View},
    model::{Image, Material, Model, Part, Vertex},
    scene::{Camera, Environment, SELECTED, ScatterOptions, SkyKind, Terrain, Transforms},
    webgpu::device::Gpu,
    webgpu::render::{Output, Pipeline, Representation, Settings, Shading},
    webgpu::techniques::BakeOptions,
};
use glam::{Vec3, Vec4, dvec3};
use std::rc::Rc;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

const SIZE: [u32; 2] = [48, 48];

/// A green cone, 4 m tall, baked and placed at the origin in front of the camera.
async fn one_cone(gpu: &Gpu) -> (Birnam, Asset, u32) {
    let rim = |step: u32| Vec3::X.rotate_y((step as f32 * 30.0).to_radians());
    let side = |step| [(Vec3::Y * 4.0, step), (rim(step), step), (rim(step + 1), step + 1)];
    let vertices: Vec<_> = (0..12).flat_map(side).map(|(at, step)| Vertex::new(at, rim(step), [0.0; 2])).collect();
    let material = Material { base_color: Vec4::new(0.1, 0.5, 0.1, 1.0), ..Material::default() };
    let part = Part { material, vertices, indices: (0..36).collect(), simplified: Vec::new() };
    let model = Rc::new(Model::new(vec![part], Vec::new()).unwrap());

    let birnam = Birnam::new(gpu, None).unwrap();
    let options = BakeOptions { views: Some(5), tile_size: Some(32), ..BakeOptions::default() };
    let asset = birnam.bake(&model, &options, &()).await.unwrap();
    let id = birnam.add(asset, Transforms::at(&[0.0; 3])).unwrap().start;
    birnam.set_camera(View::DEFAULT, Camera::look(dvec3(0.0, 2.0, 14.0), dvec3(0.0, 2.0, 0.0), 20.0)).unwrap();
    (birnam, asset, id)
}

async fn picture(birnam: &Birnam, settings: Settings) -> Image {
    birnam.configure(settings).unwrap();
    birnam.snapshot(View::DEFAULT, SIZE, None).unwrap().await.unwrap()
}

/// The coverage that two pictures share, over the coverage of either.
fn overlap(a: &Image, b: &Image) -> f32 {
    let alphas = a.rgba.iter().zip(&b.rgba).skip(3).step_by(4);
    let sum = |choose: fn(u8, u8) -> u8| alphas.clone().map(|(&a, &b)| f32::from(choose(a, b))).sum::<f32>();
    sum(u8::min) / sum(u8::max)
}

#[wasm_bindgen_test]
async fn both_pipelines_draw_an_impostor_like_its_mesh() {
    let (birnam, ..) = one_cone(&Gpu::request().await.unwrap()).await;
    let mesh = picture(&birnam, Settings { representation: Representation::Mesh, ..Settings::default() }).await;
    for pipeline in [Pipeline::Tuned, Pipeline::Plain] {
        let settings = Settings { representation: Representation::Impostor, pipeline, ..Settings::default() };
        let shared = overlap(&mesh, &picture(&birnam, settings).await);
        assert!(shared > 0.85, "{pipeline:?} overlaps the mesh by {shared}");
    }
}

#[wasm_bindgen_test]
async fn a_scene_with_everything_on_passes_validation() {
    let gpu = Gpu::request().await.unwrap();
    let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
    let (birnam, asset, id) = one_cone(&gpu).await;
    let weather = Environment { sky: SkyKind::Clear, shadows: true, haze: 0.3, wind: 1.0, ..Environment::default() };
    birnam.set_environment(weather).unwrap();
    birnam.set_terrain(Some(Terrain::flat(0.0).unwrap())).unwrap();
    // The near cone is 47 pixels wide, and those behind it at most 20.
    birnam.set_switch_pixels(asset, 30.0).unwrap();
    birnam.set_flags(&[id], SELECTED, true).unwrap();
    let behind = ScatterOptions { count: 2500, center: [0.0, 0.0, -170.0], ..ScatterOptions::default() };
    birnam.scatter(&[asset], &behind, &()).await.unwrap();

    for output in [Output::Depth, Output::Surface, Output::Color] {
        birnam.render_layer(View::DEFAULT, SIZE, output).unwrap();
    }
    let drawn = birnam.stats(View::DEFAULT).unwrap().await.unwrap().drawn;
    let picked = birnam.pick(View::DEFAULT, 0.5, 0.6).await.unwrap();
    let classes = picture(&birnam, Settings { shading: Shading::Classes, ..Settings::default() }).await;

    assert_eq!(scope.pop().await.map(|error| error.to_string()), None);
    assert!(drawn.meshes > 0 && drawn.cards > 0 && drawn.splats > 0, "{drawn:?}");
    assert_eq!(picked.map(|pick| pick.id), Some(id));
    assert!(classes.rgba.iter().skip(3).step_by(4).all(|&alpha| alpha == u8::MAX), "sky and ground fill the frame");
}

#[wasm_bindgen_test]
async fn a_destroyed_device_gives_a_typed_error_and_another_brings_the_scene_back() {
    let gpu = Gpu::request().await.unwrap();
    let (birnam, ..) = one_cone(&gpu).await;
    let settings = Settings { representation: Representation::Impostor, ..Settings::default() };
    let before = picture(&birnam, settings).await;

    gpu.device.destroy();
    let failure = birnam.snapshot(View::DEFAULT, SIZE, None).unwrap().await.unwrap_err();
    assert_eq!(failure.code, ErrorCode::DeviceLost);
    birnam.lose_device();
    birnam.set_device(&Gpu::request().await.unwrap(), &()).await.unwrap();
    assert!(overlap(&before, &picture(&birnam, settings).await) > 0.999);
}
