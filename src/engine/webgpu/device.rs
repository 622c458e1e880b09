//! Starting on a device, losing it, and coming back on another.

use super::{Birnam, Source, State, WebGpu, budget::LostUsage, device_lost};
use crate::{
    Error, ErrorCode, Result, Task,
    scene::{AssetIndex, Environment},
    webgpu::device::Gpu,
    webgpu::render::GpuScene,
};

/// Sequence numbers of `set_device` calls. Of those that succeed, the one that started last wins.
#[derive(Default)]
pub(super) struct DeviceSwitches {
    started: u32,
    finished: u32,
}

/// Reports the progress of one step as its part of a larger task.
pub(super) struct SubTask<'a> {
    pub whole: &'a dyn Task,
    pub done: usize,
    pub total: usize,
}

impl Task for SubTask<'_> {
    fn is_cancelled(&self) -> bool {
        self.whole.is_cancelled()
    }

    fn progress(&self, fraction: f32) {
        self.whole.progress((self.done as f32 + fraction) / self.total as f32);
    }

    fn pause(&self) -> std::pin::Pin<Box<dyn Future<Output = ()> + '_>> {
        self.whole.pause()
    }
}

impl Birnam {
    /// An empty scene: no ground, sky, haze or wind. Past `max_gpu_bytes`, calls fail rather than allocate.
    pub fn new(gpu: &Gpu, max_gpu_bytes: Option<u64>) -> Result<Self> {
        let lighting = Environment::default().lighting(None)?;
        Ok(Self::with_backend(WebGpu {
            scene: Some(GpuScene::new(&gpu.with_budget(max_gpu_bytes), &lighting)?),
            lighting,
            panorama: None,
            baker: Default::default(),
            views: Default::default(),
            expected: Default::default(),
            lost_usage: None,
            switches: Default::default(),
            budget: max_gpu_bytes,
        }))
    }

    /// The device that it draws on.
    pub fn gpu(&self) -> Result<Gpu> {
        Ok(self.state()?.scene()?.gpu.clone())
    }

    /// Whether it has a device to draw on.
    pub fn is_ready(&self) -> bool {
        self.state().is_ok_and(|state| state.backend.scene.is_some())
    }

    /// Releases a device that has been lost. Frames then do nothing, and edits still work.
    pub fn lose_device(&self) {
        let Ok(mut state) = self.state() else { return };
        let State { world, backend: WebGpu { views, scene, lost_usage, .. }, .. } = &mut *state;
        if let Some(scene) = scene.take() {
            *lost_usage = Some(LostUsage::new(&scene, world.terrain.as_ref(), views));
        }
    }

    /// Switches to a device, making every asset again there. Assets, views and ids stay valid. Until it
    /// succeeds, any earlier device stays in use.
    pub async fn set_device(&self, gpu: &Gpu, task: &dyn Task) -> Result<()> {
        let (gpu, mut scene, number) = {
            let mut state = self.state()?;
            let gpu = gpu.with_budget(state.backend.budget);
            state.backend.switches.started += 1;
            let scene = GpuScene::new(&gpu, &state.backend.lighting)?;
            (gpu, scene, state.backend.switches.started)
        };
        // Assets may be added or disposed meanwhile, so the list is read again after each one.
        let mut made = Vec::new();
        loop {
            let (next, total) = {
                let state = self.state()?;
                if state.backend.switches.finished > number {
                    return Err(Error::new(
                        ErrorCode::Cancelled,
                        "A later call has moved the scene to another device.",
                    ));
                }
                let live =
                    || (0..).zip(&state.assets.entries).filter_map(|(index, entry)| Some((index, entry.as_ref()?)));
                made.retain(|&(index, handle)| {
                    let stays = live().any(|(_, entry)| entry.handle == handle);
                    if !stays {
                        scene.uninstall(index);
                    }
                    stays
                });
                let missing = live().find(|(index, _): &(AssetIndex, _)| scene.asset(*index).is_none());
                (missing.map(|(index, entry)| (index, entry.handle, Source::clone(&entry.source))), live().count())
            };
            let Some((index, handle, source)) = next else {
                let compiling = {
                    let state = self.state()?;
                    gpu.prepare(state.frame_pipelines(&state.pipeline_set(&scene)))
                };
                if compiling.all_ready() {
                    break;
                }
                compiling.ready(task).await?;
                continue;
            };
            let asset = self.make(&gpu, &source, &SubTask { whole: task, done: made.len(), total }).await?;
            scene.install(index, asset.impostor, &asset.sheet, asset.mesh)?;
            made.push((index, handle));
        }
        task.check()?;
        self.state()?.adopt(scene, number)
    }
}

impl State {
    pub(super) fn scene(&mut self) -> Result<&mut GpuScene> {
        self.backend.scene.as_mut().ok_or_else(device_lost)
    }

    fn adopt(&mut self, mut scene: GpuScene, number: u32) -> Result<()> {
        let (chunks, world) = (self.backend.chunks_needed(&self.world), &mut self.world);
        scene.set_lighting(&self.backend.lighting)?;
        scene.set_terrain(world.terrain.as_ref(), &world.instances)?;
        scene.store.resize(chunks)?;
        for (index, entry) in (0..).zip(&mut self.assets.entries) {
            let Some(entry) = entry else { continue };
            scene.set_switch_pixels(index, entry.info.switch_pixels);
            scene.asset(index).inspect(|asset| entry.info.placed(&asset.placement));
        }
        scene.sync_covers(&world.instances)?;
        world.instances.mark_all_dirty();
        self.backend.views.forget_device();
        (self.backend.scene, self.backend.lost_usage, self.backend.switches.finished) = (Some(scene), None, number);
        Ok(())
    }
}
