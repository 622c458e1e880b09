//! The shared device, and shorthand for small scenes.

use birnam::{
    engine::{Asset, Birnam, View},
    measure::Picture,
    model::{Image, Model},
    scene::{Camera, Environment},
    webgpu::device::{Gpu, TextureSpec},
    webgpu::render::{Representation, Settings, Target},
    webgpu::techniques::BakeOptions,
};
use glam::Vec4;
use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    rc::Rc,
    sync::{LazyLock, mpsc},
};
use wgpu::TextureUsages;

type Job = Box<dyn FnOnce(&Gpu) + Send>;

/// Compiling a pipeline takes a software adapter seconds, so every test runs on the one thread that owns them.
static JOBS: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(move || {
        let gpu = pollster::block_on(Gpu::request()).expect("these tests need an adapter, such as lavapipe");
        jobs.into_iter().for_each(|job| job(&gpu));
    });
    sender
});

/// Runs a test on the shared device. Any validation error fails it.
pub fn with_gpu(test: impl AsyncFnOnce(Gpu) + Send + 'static) {
    let (sender, outcome) = mpsc::channel();
    let job =
        move |gpu: &Gpu| sender.send(catch_unwind(AssertUnwindSafe(|| pollster::block_on(test(gpu.clone()))))).unwrap();
    JOBS.send(Box::new(job)).expect("no adapter");
    if let Err(panic) = outcome.recv().expect("no adapter") {
        let message = panic.downcast_ref::<String>().cloned();
        message.map_or_else(|| resume_unwind(panic), |message| panic!("{message}"))
    }
}

/// Few views and small tiles, which a software adapter bakes in a moment.
pub fn small(views: u32, tile_size: u32) -> BakeOptions {
    BakeOptions { views: Some(views), tile_size: Some(tile_size), ..Default::default() }
}

/// An empty scene that draws impostors only, and the model baked in it.
pub async fn scene_with(gpu: &Gpu, model: Model, options: BakeOptions) -> (Birnam, Asset) {
    let birnam = Birnam::new(gpu, None).unwrap();
    birnam.configure(Settings { representation: Representation::Impostor, ..Default::default() }).unwrap();
    let asset = birnam.bake(&Rc::new(model), &options, &()).await.unwrap();
    (birnam, asset)
}

pub fn reconfigure(birnam: &Birnam, change: impl FnOnce(&mut Settings)) {
    let mut settings = birnam.settings().unwrap();
    change(&mut settings);
    birnam.configure(settings).unwrap();
}

pub async fn snapshot(birnam: &Birnam, camera: Camera, size: [u32; 2]) -> Image {
    birnam.set_camera(View::DEFAULT, camera).unwrap();
    birnam.snapshot(View::DEFAULT, size, None).unwrap().await.unwrap()
}

fn linear_picture(size: [u32; 2], texels: impl Iterator<Item = Vec4>) -> Picture {
    let linear = |value: f32| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    Picture { size, pixels: texels.map(|texel| texel.map(linear).with_w(1.0) * texel.w).collect() }
}

fn unit_texel(bytes: &[u8; 4]) -> Vec4 {
    Vec4::from(bytes.map(f32::from)) / 255.0
}

/// A snapshot, back in linear light.
pub async fn picture(birnam: &Birnam, camera: Camera, size: [u32; 2]) -> Picture {
    linear_picture(size, snapshot(birnam, camera, size).await.rgba.as_chunks().0.iter().map(unit_texel))
}

/// The default view's next frame, as a canvas gets it, back in linear light.
pub async fn frame(birnam: &Birnam, camera: Camera, size: [u32; 2]) -> Picture {
    let (gpu, usage) =
        (birnam.gpu().unwrap(), TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::COPY_DST);
    let canvas = gpu.texture(TextureSpec::new("canvas", size, wgpu::TextureFormat::Rgba8Unorm, usage)).unwrap();
    birnam.set_camera(View::DEFAULT, camera).unwrap();
    birnam.render(View::DEFAULT, Target { color: Some(&canvas), ..Default::default() }).unwrap();
    let straight = |texel: Vec4| (texel / texel.w.max(1e-6)).with_w(texel.w);
    linear_picture(size, gpu.read_texture(&canvas).await.unwrap().iter().map(unit_texel).map(straight))
}

/// Leaves the scene drawing impostors.
pub async fn as_mesh_and_impostor(birnam: &Birnam, camera: Camera, size: [u32; 2]) -> [Picture; 2] {
    reconfigure(birnam, |settings| settings.representation = Representation::Mesh);
    let mesh = picture(birnam, camera, size).await;
    reconfigure(birnam, |settings| settings.representation = Representation::Impostor);
    [mesh, picture(birnam, camera, size).await]
}

pub fn relight(birnam: &Birnam, change: impl FnOnce(&mut Environment)) {
    let mut environment = birnam.environment().unwrap();
    change(&mut environment);
    birnam.set_environment(environment).unwrap();
}

#[track_caller]
pub fn assert_within(what: &str, ratio: f64, tolerance: f64) {
    assert!((ratio - 1.0).abs() <= tolerance, "{what} is {ratio:.3} times the reference's, past {tolerance}");
}
