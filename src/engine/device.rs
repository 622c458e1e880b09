//! Starting on a device, losing it, and coming back on another.

use super::{Birnam, State, World, assets::Source, device_lost, room::Claim};
use crate::{Error, ErrorCode, Result, Task, scene::AssetIndex, webgpu::device::Gpu, webgpu::render::Scene};

/// Numbers the moves to another device. Of those that succeed, the one that was asked for last stands.
#[derive(Default)]
pub(super) struct Moves {
    begun: u32,
    arrived: u32,
}

/// Reports one of several bakes as its share of them all.
pub(super) struct Share<'a> {
    pub whole: &'a dyn Task,
    pub done: usize,
    pub total: usize,
}

impl Task for Share<'_> {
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
        let (world, assets, panorama, baker, views, claim, moves): (World, _, _, _, _, _, _) = Default::default();
        let lighting = world.environment.lighting(None)?;
        let scene = Some(Scene::new(&gpu.with_budget(max_gpu_bytes), &lighting)?);
        let budget = max_gpu_bytes;
        Ok(Self::holding(State {
            world,
            assets,
            lighting,
            panorama,
            baker,
            views,
            expected: Default::default(),
            scene,
            claim,
            moves,
            budget,
        }))
    }

    /// The device that it draws on.
    pub fn gpu(&self) -> Result<Gpu> {
        Ok(self.state()?.scene()?.gpu.clone())
    }

    /// Whether it has a device to draw on.
    pub fn is_ready(&self) -> bool {
        self.state().is_ok_and(|state| state.scene.is_some())
    }

    /// Lets go of a device that has been lost. Frames then do nothing, and edits still work.
    pub fn lose_device(&self) {
        let Ok(mut state) = self.state() else { return };
        let State { world, views, scene, claim, .. } = &mut *state;
        if let Some(scene) = scene.take() {
            *claim = Some(Claim::new(&scene, world.terrain.as_ref(), views));
        }
    }

    /// Moves to a device, making every asset again there. Assets, views and ids stay valid. Until it
    /// succeeds, any earlier device stays in use.
    pub async fn set_device(&self, gpu: &Gpu, task: &dyn Task) -> Result<()> {
        let (gpu, mut scene, number) = {
            let mut state = self.state()?;
            let gpu = gpu.with_budget(state.budget);
            state.moves.begun += 1;
            let scene = Scene::new(&gpu, &state.lighting)?;
            (gpu, scene, state.moves.begun)
        };
        // Assets may come and go meanwhile, so it looks again after each.
        let mut made = Vec::new();
        loop {
            let (next, total) = {
                let state = self.state()?;
                if state.moves.arrived > number {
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
                    gpu.prepare(state.frame_pipelines(&state.outlook(&scene)))
                };
                if compiling.is_needless() {
                    break;
                }
                compiling.ready(task).await?;
                continue;
            };
            let asset = self.make(&gpu, &source, &Share { whole: task, done: made.len(), total }).await?;
            scene.install(index, asset.impostor, &asset.sheet, asset.mesh)?;
            made.push((index, handle));
        }
        task.check()?;
        self.state()?.adopt(scene, number)
    }
}

impl State {
    pub(super) fn scene(&mut self) -> Result<&mut Scene> {
        self.scene.as_mut().ok_or_else(device_lost)
    }

    fn adopt(&mut self, mut scene: Scene, number: u32) -> Result<()> {
        let (chunks, world) = (self.chunks_needed(), &mut self.world);
        scene.set_lighting(&self.lighting)?;
        scene.set_terrain(world.terrain.as_ref(), &world.instances)?;
        scene.store.resize(chunks)?;
        for (index, entry) in (0..).zip(&mut self.assets.entries) {
            let Some(entry) = entry else { continue };
            scene.set_switch_pixels(index, entry.info.switch_pixels);
            scene.asset(index).inspect(|asset| entry.info.placed(&asset.placement));
        }
        scene.sync_covers(&world.instances)?;
        world.instances.mark_all_dirty();
        self.views.forget_device();
        (self.scene, self.claim, self.moves.arrived) = (Some(scene), None, number);
        Ok(())
    }
}
