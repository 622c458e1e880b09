//! Starting on a device, losing it, and coming back on another.

use super::{Asset, Birnam, Source, State, WebGpu, budget::LostUsage, device_lost};
use crate::{
    Error, ErrorCode, Result, Task,
    asset::{Detail, PageLimits},
    engine::residency::{Details, Sources},
    scene::{AssetIndex, Environment},
    webgpu::device::Gpu,
    webgpu::render::GpuScene,
};
use std::rc::Rc;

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
            snapshots: 0,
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
                let live = || state.assets.live();
                scene.pages.limits = state.budget(None).page_limits;
                made.retain(|&(index, handle, _)| {
                    let stays = live().any(|(_, entry)| entry.handle == handle);
                    if !stays {
                        scene.uninstall(index);
                    }
                    stays
                });
                let missing = live().find(|(index, _): &(AssetIndex, _)| scene.asset(*index).is_none());
                (
                    missing.map(|(index, entry)| {
                        (index, entry.handle, Source::clone(&entry.source), entry.details.clone())
                    }),
                    live().count(),
                )
            };
            let Some((index, handle, mut source, mut details)) = next else {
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
            if let (Source::Saved(data), true) = (&mut source, details.is_local()) {
                // Whatever cannot be read now is tried again, and reported, when it is next needed.
                details.gather(Rc::make_mut(data), |detail| details.holds(detail)).await.unwrap_or_default();
            }
            let step = SubTask { whole: task, done: made.len(), total };
            let asset = self.make(&gpu, &source, &step).await?;
            if matches!(source, Source::Model(..)) && asset.sheet.encoding != details.encoding {
                // What was kept of the last bake is for another kind of GPU.
                details.sources[Detail::Mip(0).index()..].fill(None);
                self.keep_mips(&gpu, &asset.sheet, &mut details, &step).await?;
            }
            asset.install(&mut scene, index, &details).or_else(|_| {
                scene.pages.limits = PageLimits::default();
                asset.install(&mut scene, index, &details)
            })?;
            made.push((index, handle, details.sources));
        }
        task.check()?;
        self.state()?.adopt(scene, number, made)
    }
}

impl State {
    pub(super) fn scene(&mut self) -> Result<&mut GpuScene> {
        self.backend.scene.as_mut().ok_or_else(device_lost)
    }

    fn adopt(&mut self, mut scene: GpuScene, number: u32, made: Vec<(AssetIndex, Asset, Sources)>) -> Result<()> {
        let (chunks, world) = (self.backend.chunks_needed(&self.world), &mut self.world);
        scene.set_lighting(&self.backend.lighting)?;
        scene.set_terrain(world.terrain.as_ref(), &world.instances)?;
        scene.store.resize(chunks)?;
        self.assets.live().for_each(|(index, entry)| scene.set_switch_pixels(index, entry.info.switch_pixels));
        scene.sync_covers(&world.instances)?;
        for (index, _, sources) in made {
            let (Some(entry), Some(asset)) = (&mut self.assets.entries[usize::from(index)], scene.asset(index)) else {
                continue;
            };
            entry.info.placed(&asset.placement);
            entry.details =
                Details::new(&asset.impostor, asset.placement.encoding, entry.details.mesh_bytes(), sources);
            (entry.details.first_mip, entry.details.has_mesh) = (asset.placement.mips().start, asset.mesh.is_some());
        }
        self.assets.residency.invalidate();
        world.instances.mark_all_dirty();
        self.backend.views.forget_device();
        (self.backend.scene, self.backend.lost_usage, self.backend.switches.finished) = (Some(scene), None, number);
        Ok(())
    }
}
