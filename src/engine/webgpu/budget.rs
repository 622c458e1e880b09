//! Keeps edits within the memory budget, so that an edit is refused rather than a later frame or a recovery.
//!
//! Under a budget the store always has room for the most chunks that its instances could take, however they are
//! shuffled. So moves need no more, and an undo needs only what the scene had before.

use super::{WebGpu, World, views::Views};
use crate::{
    Error, ErrorCode, Result,
    scene::{Admit, Demand, Instances, Terrain},
    webgpu::render::{GpuScene, Renderer, Store},
};

/// The GPU memory that a scene used when its device was lost, and will need again.
pub(super) struct LostUsage {
    /// All but the store and the ground.
    other_bytes: i64,
    renderers: Vec<Renderer>,
}

impl LostUsage {
    pub fn new(scene: &GpuScene, terrain: Option<&Terrain>, views: &mut Views) -> Self {
        let held = Store::bytes_for(scene.store.capacity()) + ground_bytes(terrain);
        Self { other_bytes: scene.gpu.bytes() as i64 - held as i64, renderers: views.forget_device() }
    }

    fn bytes(&self, chunks: u32, terrain: Option<&Terrain>) -> u64 {
        let growth: i64 = Renderer::scratch_growth(self.renderers.iter(), Store::capacity_for(chunks));
        (Store::bytes_for(chunks) + ground_bytes(terrain)).saturating_add_signed(self.other_bytes + growth)
    }
}

fn ground_bytes(terrain: Option<&Terrain>) -> u64 {
    terrain.map_or(0, crate::webgpu::render::ground_bytes)
}

/// The memory that the views' next frames will allocate, once the store has room for `chunks`.
fn pending_view_bytes(views: &Views, chunks: u32) -> u64 {
    Renderer::scratch_growth(views.renderers(), Store::capacity_for(chunks)).max(0) as u64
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

impl WebGpu {
    /// Runs an edit that asks first for the room that it needs.
    pub(super) fn edit_within_budget<T>(
        &mut self,
        world: &mut World,
        edit: impl FnOnce(&mut Instances, Admit) -> Result<T>,
    ) -> Result<T> {
        let Self { views, scene, lost_usage, budget, .. } = self;
        let (present, chunks_now) = (world.instances.len(), world.instances.chunk_bound(0));
        let result = edit(&mut world.instances, &mut |Demand { instances, chunks }| {
            if instances > present {
                world.settings.check_count(instances)?;
            }
            match (*budget, &mut *scene, &*lost_usage) {
                (Some(budget), Some(scene), _) if chunks > scene.store.capacity() => {
                    let others = scene.gpu.bytes() - Store::bytes_for(scene.store.capacity());
                    let bytes = |chunks| others + Store::bytes_for(chunks) + pending_view_bytes(views, chunks);
                    check("these instances", bytes(chunks), budget)?;
                    let roomy = scene.store.with_spare(chunks);
                    scene.store.resize(if bytes(roomy) <= budget { roomy } else { chunks })
                }
                (Some(budget), None, Some(lost_usage)) if chunks > chunks_now => {
                    check("these instances", lost_usage.bytes(chunks, world.terrain.as_ref()), budget)
                }
                _ => Ok(()),
            }
        })?;
        self.fit_store(world, |scene, chunks| scene.store.fit(chunks));
        Ok(result)
    }

    /// The chunks that the store keeps room for.
    pub(super) fn chunks_needed(&self, world: &World) -> u32 {
        let instances = &world.instances;
        if self.budget.is_some() { instances.chunk_bound(0) } else { instances.chunk_count() }
    }

    /// Resizes the store for the instances as they now are, after an edit that was admitted.
    pub(super) fn fit_store(&mut self, world: &World, resize: impl FnOnce(&mut GpuScene, u32) -> Result<()>) {
        let chunks = self.chunks_needed(world);
        if let Some(scene) = &mut self.scene {
            resize(scene, chunks).expect("under a budget, the store has already grown");
        }
    }

    /// The part of the budget that the views' next frames will take.
    pub(super) fn pending_view_bytes(&self) -> u64 {
        self.scene.as_ref().map_or(0, |scene| pending_view_bytes(&self.views, scene.store.all_chunks()))
    }

    /// Reserves the views' pending memory until the guard is dropped.
    pub(super) fn reserve_view_memory(&self) -> impl Sized + use<> {
        self.scene.as_ref().map(|scene| scene.gpu.set_aside(self.pending_view_bytes()))
    }

    /// Fails if the views' next frames would not fit.
    pub(super) fn check_views_fit(&self, what: &str) -> Result<()> {
        let used = self.scene.as_ref().map_or(0, |scene| scene.gpu.bytes());
        self.budget.map_or(Ok(()), |budget| check(what, used + self.pending_view_bytes(), budget))
    }

    /// While the device is lost, fails if the scene could not come back with this terrain.
    pub(super) fn check_terrain_fits(&self, world: &World, terrain: Option<&Terrain>) -> Result<()> {
        match (self.budget, &self.lost_usage) {
            (Some(budget), Some(lost_usage)) if ground_bytes(terrain) > ground_bytes(world.terrain.as_ref()) => {
                check("this terrain", lost_usage.bytes(self.chunks_needed(world), terrain), budget)
            }
            _ => Ok(()),
        }
    }
}
