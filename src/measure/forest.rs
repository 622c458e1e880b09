//! The forest benchmark: four views of a jittered grid, tuned against plain. `docs/reference/performance.md` has the method.

use super::Stage;
use crate::{
    Error, Result,
    model::{Image, Model},
    scene::{Camera, Environment, Scatter, ScatterOptions},
    webgpu::device::{Gpu, PassTime, Texture, TextureSpec},
    webgpu::render::{Drawn, Pipeline, Representation, Settings, Target},
    webgpu::techniques::BakeOptions,
};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::{sync::LazyLock, time::Instant};

/// The scene and the camera's path, which the browser's benchmark reads from the same file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scene {
    spacing: f64,
    tree_height: f32,
    scale_range: [f32; 2],
    fov_y: f64,
    towards_sun: [f32; 3],
    sky: [u32; 3],
    metres_per_frame: f64,
    metres_per_frame_on_foot: f64,
    degrees_per_frame: f64,
    views: Vec<Viewpoint>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Viewpoint {
    name: String,
    eye: [f64; 3],
    eye_in_half_widths: [f64; 3],
    gaze: [f64; 3],
    gaze_in_half_widths: [f64; 3],
    on_foot: bool,
}

static SCENE: LazyLock<Scene> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../www/bench/scene.json")).expect("the scene is valid"));

impl Viewpoint {
    /// The camera so many frames after it passes the viewpoint, in a forest of `count` trees.
    fn camera(&self, count: u32, frame: f64) -> Camera {
        let half_width = 0.5 * SCENE.spacing * f64::from(count).sqrt();
        let gaze = DVec3::from(self.gaze) + DVec3::from(self.gaze_in_half_widths) * half_width;
        let walked = frame * if self.on_foot { SCENE.metres_per_frame_on_foot } else { SCENE.metres_per_frame };
        let eye = DVec3::from(self.eye) + DVec3::from(self.eye_in_half_widths) * half_width;
        let eye = eye + gaze.with_y(0.0).normalize() * walked;
        Camera::look(eye, eye + gaze.rotate_y(-(frame * SCENE.degrees_per_frame).to_radians()), SCENE.fov_y)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ForestOptions {
    pub count: u32,
    pub size: [u32; 2],
    /// In each of a pipeline's two runs.
    pub frames: u32,
}

impl Default for ForestOptions {
    fn default() -> Self {
        Self { count: 1_000_000, size: [1920, 1080], frames: 100 }
    }
}

/// Milliseconds. GPU times are absent without timestamp queries.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    /// Over queued frames with one final wait.
    pub frame: f64,
    pub gpu_median: Option<f64>,
    pub gpu_95th: Option<f64>,
    /// Of the median frame.
    pub passes: Vec<PassTime>,
    pub drawn: Drawn,
}

#[derive(Clone, Debug, Serialize)]
pub struct ViewReport {
    pub name: &'static str,
    pub tuned: Timing,
    pub plain: Timing,
    /// What each pipeline drew, tuned first.
    #[serde(skip)]
    pub pictures: [Image; 2],
}

#[derive(Clone, Debug, Serialize)]
pub struct ForestReport {
    pub adapter: String,
    pub options: ForestOptions,
    pub views: Vec<ViewReport>,
}

#[derive(Default)]
struct Runs {
    frame_times: Vec<f64>,
    frames: Vec<(Drawn, Vec<PassTime>)>,
    picture: Vec<u8>,
}

impl Runs {
    async fn run(
        &mut self,
        stage: &mut Stage,
        target: &Texture,
        view: &Viewpoint,
        options: ForestOptions,
    ) -> Result<()> {
        let frames = options.frames;
        let draw = |stage: &mut Stage, frame: u32| {
            let camera = view.camera(options.count, f64::from(frame) - f64::from(frames / 2));
            stage.render(&camera, Target { color: Some(target), ..Default::default() })
        };
        (0..=frames / 2).try_for_each(|frame| draw(stage, frame))?;
        self.picture = stage.gpu().read_texture::<[u8; 4]>(target).await?.into_flattened();

        let start = Instant::now();
        (0..frames).try_for_each(|frame| draw(stage, frame))?;
        stage.gpu().finished().await;
        self.frame_times.push(start.elapsed().as_secs_f64() * 1e3 / f64::from(frames));
        for frame in 0..frames {
            draw(stage, frame)?;
            self.frames.push(stage.renderer.statistics().await?);
        }
        Ok(())
    }

    fn finish(mut self, [width, height]: [u32; 2]) -> (Timing, Image) {
        let total = |(_, passes): &(Drawn, Vec<PassTime>)| passes.last().map(|pass| pass.milliseconds);
        self.frames.sort_by(|a, b| total(a).unwrap_or_default().total_cmp(&total(b).unwrap_or_default()));
        let [median, slow] = [50, 95].map(|percent| &self.frames[self.frames.len() * percent / 100]);
        let timing = Timing {
            frame: self.frame_times.iter().sum::<f64>() / self.frame_times.len() as f64,
            gpu_median: total(median),
            gpu_95th: total(slow),
            passes: median.1.clone(),
            drawn: median.0,
        };
        // The target is premultiplied, so this lays it over a pale sky.
        for pixel in self.picture.as_chunks_mut::<4>().0 {
            let open = u32::from(u8::MAX - pixel[3]);
            let sky = [SCENE.sky[0], SCENE.sky[1], SCENE.sky[2], 255].map(|channel| (channel * open / 255) as u8);
            *pixel = std::array::from_fn(|channel| pixel[channel].saturating_add(sky[channel]));
        }
        (timing, Image { width, height, rgba: self.picture })
    }
}

/// Runs tuned, plain, plain, tuned in each view. Tuned has its default settings, and plain its fastest.
pub async fn forest(gpu: &Gpu, model: &Model, options: ForestOptions) -> Result<ForestReport> {
    if options.frames == 0 || !options.size.iter().all(|side| (1..=8192).contains(side)) {
        return Err(Error::argument("frames", "must be at least 1, and `size` from 1 to 8192"));
    }
    let mut stage = Stage::baked(gpu, model, &BakeOptions::default(), &()).await?;
    stage.set_environment(Environment { sun_direction: Some(SCENE.towards_sun.into()), ..Default::default() })?;
    let half_size = model.bounds().half_size();
    let scale = 0.5 * SCENE.tree_height / half_size.y.max(0.1 * half_size.max_element());
    let grid = ScatterOptions {
        count: options.count,
        spacing: SCENE.spacing,
        scale: SCENE.scale_range.map(|share| share * scale),
        ..Default::default()
    };
    Scatter::new(&stage.instances, &[Stage::ASSET], &grid, None)?.commit(&mut stage.instances)?;
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST;
    let target =
        gpu.texture(TextureSpec::new("benchmark's target", options.size, wgpu::TextureFormat::Rgba8Unorm, usage))?;

    let tuned = Settings { representation: Representation::Impostor, ..Default::default() };
    let settings = [tuned, Settings { pipeline: Pipeline::Plain, antialias: false, ..tuned }];
    let mut reports = Vec::new();
    for view in &SCENE.views {
        let mut runs: [Runs; 2] = Default::default();
        for pipeline in [0, 1, 1, 0] {
            stage.settings = settings[pipeline];
            runs[pipeline].run(&mut stage, &target, view, options).await?;
        }
        let [(tuned, tuned_picture), (plain, plain_picture)] = runs.map(|runs| runs.finish(options.size));
        reports.push(ViewReport { name: &view.name, tuned, plain, pictures: [tuned_picture, plain_picture] });
    }
    Ok(ForestReport { adapter: gpu.device.adapter_info().name, options, views: reports })
}
