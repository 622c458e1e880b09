//! Keeps edits within the memory budget, so that an edit is refused rather than a later frame or a recovery.
//!
//! Under a budget the store always has room for the most chunks that its instances could take, however they are
//! shuffled. So moves need no more, and an undo needs only what the scene had before.

use super::{Birnam, State, views::Views};
use crate::{
    Error, ErrorCode, Result, Task,
    scene::{Admit, Demand, Instances, Terrain},
    webgpu::render::{Renderer, Scene, Store},
};

/// What a scene held when its device was lost, and will need again.
pub(super) struct Claim {
    /// All but the store and the ground.
    other_bytes: i64,
    renderers: Vec<Renderer>,
}

impl Claim {
    pub fn new(scene: &Scene, terrain: Option<&Terrain>, views: &mut Views) -> Self {
        let held = Store::bytes_for(scene.store.capacity()) + ground_bytes(terrain);
        Self { other_bytes: scene.gpu.bytes() as i64 - held as i64, renderers: views.forget_device() }
    }

    fn bytes(&self, chunks: u32, terrain: Option<&Terrain>) -> u64 {
        let growth: i64 = self.renderers.iter().map(|renderer| renderer.growth(Store::capacity_for(chunks))).sum();
        (Store::bytes_for(chunks) + ground_bytes(terrain)).saturating_add_signed(self.other_bytes + growth)
    }
}

fn ground_bytes(terrain: Option<&Terrain>) -> u64 {
    terrain.map_or(0, crate::webgpu::render::ground_bytes)
}

/// What the views' next frames take besides what they hold, once the store has room for so many chunks.
fn owed(views: &Views, chunks: u32) -> u64 {
    views.renderers().map(|renderer| renderer.growth(Store::capacity_for(chunks)).max(0) as u64).sum()
}

fn check(what: &str, bytes: u64, budget: u64) -> Result<()> {
    if bytes <= budget {
        return Ok(());
    }
    let message = format!(
        "With {what}, the scene would take {bytes} bytes of GPU memory, and {budget} are allowed. \
         Raise `maxGpuBytes`, remove instances, or dispose of assets or views."
    );
    Err(Error::new(ErrorCode::OutOfMemory, message))
}

impl State {
    /// Runs an edit that asks first for the room that it needs.
    pub(super) fn edit<T>(&mut self, edit: impl FnOnce(&mut Instances, Admit) -> Result<T>) -> Result<T> {
        let Self { world, views, scene, claim, budget, .. } = self;
        let (present, chunks_now) = (world.instances.len(), world.instances.chunk_bound(0));
        let result = edit(&mut world.instances, &mut |Demand { instances, chunks }| {
            if instances > present {
                world.settings.check_count(instances)?;
            }
            match (*budget, &mut *scene, &*claim) {
                (Some(budget), Some(scene), _) if chunks > scene.store.capacity() => {
                    let others = scene.gpu.bytes() - Store::bytes_for(scene.store.capacity());
                    let bytes = |chunks| others + Store::bytes_for(chunks) + owed(views, chunks);
                    check("these instances", bytes(chunks), budget)?;
                    let roomy = scene.store.with_spare(chunks);
                    scene.store.resize(if bytes(roomy) <= budget { roomy } else { chunks })
                }
                (Some(budget), None, Some(claim)) if chunks > chunks_now => {
                    check("these instances", claim.bytes(chunks, world.terrain.as_ref()), budget)
                }
                _ => Ok(()),
            }
        })?;
        self.fit_store(|scene, chunks| scene.store.fit(chunks));
        Ok(result)
    }

    /// The chunks that the store keeps room for.
    pub(super) fn chunks_needed(&self) -> u32 {
        let instances = &self.world.instances;
        if self.budget.is_some() { instances.chunk_bound(0) } else { instances.chunk_count() }
    }

    /// Resizes the store for the instances as they now are, after an edit that was admitted.
    fn fit_store(&mut self, resize: impl FnOnce(&mut Scene, u32) -> Result<()>) {
        let chunks = self.chunks_needed();
        if let Some(scene) = &mut self.scene {
            resize(scene, chunks).expect("under a budget, the store has already grown");
        }
    }

    pub(super) fn store_capacity(&self) -> u32 {
        self.scene.as_ref().map_or(u32::MAX, |scene| scene.store.capacity())
    }

    /// Gives back the room past so many chunks that the instances do not need.
    pub(super) fn shrink_store(&mut self, kept: u32) {
        self.fit_store(|scene, chunks| scene.store.resize(chunks.max(kept.min(scene.store.capacity()))));
    }

    /// The part of the budget that the views' next frames will take.
    pub(super) fn owed(&self) -> u64 {
        self.scene.as_ref().map_or(0, |scene| owed(&self.views, scene.store.all_chunks()))
    }

    /// Keeps that from other uses, until the result is dropped.
    pub(super) fn set_aside_for_views(&self) -> impl Sized + use<> {
        self.scene.as_ref().map(|scene| scene.gpu.set_aside(self.owed()))
    }

    /// Fails if their next frames would not fit.
    pub(super) fn check_views_fit(&self, what: &str) -> Result<()> {
        let used = self.scene.as_ref().map_or(0, |scene| scene.gpu.bytes());
        self.budget.map_or(Ok(()), |budget| check(what, used + self.owed(), budget))
    }

    /// While the device is lost, fails if the scene could not come back with this terrain.
    pub(super) fn check_terrain_fits(&self, terrain: Option<&Terrain>) -> Result<()> {
        match (self.budget, &self.claim) {
            (Some(budget), Some(claim)) if ground_bytes(terrain) > ground_bytes(self.world.terrain.as_ref()) => {
                check("this terrain", claim.bytes(self.chunks_needed(), terrain), budget)
            }
            _ => Ok(()),
        }
    }
}

impl Birnam {
    pub(super) async fn check_device_has_room(&self, more_chunks: u32, task: &dyn Task) -> Result<()> {
        let growth = {
            let state = self.state()?;
            let needed = state.chunks_needed() + more_chunks;
            let outgrown = state.scene.as_ref().filter(|scene| needed > scene.store.capacity());
            outgrown.map(|scene| (scene.gpu.clone(), Store::bytes_for(needed)))
        };
        if let Some((gpu, bytes)) = growth {
            gpu.check_room(bytes).await?;
        }
        task.check()
    }
}
