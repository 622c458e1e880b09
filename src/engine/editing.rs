//! Placing and editing instances. A call that fails changes nothing; the GPU catches up at the next frame.

use super::{Asset, Birnam, State};
use crate::{
    Result, Task,
    world::{CHUNK_SIZE, Group, Instances, PackedInstance, Scatter, ScatterOptions, Transforms},
};
use glam::DVec3;
use std::ops::Range;

/// About ten milliseconds' work, without rules and with them.
const CELLS_A_SLICE: [usize; 2] = [1 << 18, 1 << 15];
/// The share of a scatter's progress that goes to placing; the rest is the upload.
const PLACING: f32 = 0.6;

impl State {
    /// Makes room on the GPU before an edit, so that the edit is refused rather than a later frame.
    fn reserve(&mut self, chunks: u32) -> Result<()> {
        self.scene.iter_mut().try_for_each(|scene| scene.store.reserve(chunks))
    }

    fn reserve_instances(&mut self, added: usize) -> Result<()> {
        let instances = &self.world.instances;
        instances.check_limit(added)?;
        self.world.settings.check_count(instances.len() + added)?;
        // One more instance can split at most one chunk, which for a small edit is the closer bound.
        self.reserve(instances.chunk_bound(added).min(instances.chunk_count() + added as u32))
    }

    fn note_mirrors(&mut self, scales: Option<&[f32]>) {
        self.world.mirrored |= scales.is_some_and(|scales| scales.iter().any(|&scale| scale < 0.0));
    }

    fn refresh_canopy(&mut self) {
        if let Some(scene) = &mut self.scene {
            // Short of memory, the ground merely keeps its old colours.
            scene.refresh_canopy(&self.world.instances).unwrap_or_default();
        }
    }

    fn commit_scatter(&mut self, job: Scatter, assets: &[Asset]) -> Result<Range<u32>> {
        assets.iter().try_for_each(|&asset| self.assets.index(asset).map(drop))?;
        let before = self.world.instances.chunk_count();
        self.reserve(before + job.chunk_bound())?;
        let ids = job.commit(&mut self.world.instances)?;
        self.scene.iter_mut().for_each(|scene| scene.store.defer(before..self.world.instances.chunk_count()));
        Ok(ids)
    }

    /// Uploads a slice of a scatter, and returns how many chunks are left.
    pub(super) fn upload_slice(&mut self) -> Result<u32> {
        let Some(scene) = &mut self.scene else { return Ok(0) };
        scene.store.sync(&mut self.world.instances)?;
        Ok(scene.store.catch_up(&self.world.instances))
    }
}

impl Birnam {
    /// Fills a jittered grid, on the terrain if there is one, and returns the ids.
    pub async fn scatter(&self, assets: &[Asset], options: &ScatterOptions, task: &dyn Task) -> Result<Range<u32>> {
        task.check()?;
        let mut job = {
            let State { assets: known, world, .. } = &mut *self.state()?;
            let indices = assets.iter().map(|&asset| known.index(asset)).collect::<Result<Vec<_>>>()?;
            world.settings.check_count(world.instances.len() + options.count as usize)?;
            Scatter::new(&world.instances, &indices, options, world.terrain.as_ref())?
        };
        while !job.step(CELLS_A_SLICE[usize::from(!options.rules.is_empty())])? {
            task.progress(PLACING * job.progress());
            task.breathe().await?;
        }
        let chunks = job.chunk_bound().max(1) as f32;
        let growth = {
            let State { scene, world, .. } = &*self.state()?;
            let needed = world.instances.chunk_count() + job.chunk_bound();
            scene.as_ref().filter(|scene| needed > scene.store.capacity()).map(|scene| (scene.gpu.clone(), needed))
        };
        if let Some((gpu, needed)) = growth {
            gpu.check_room(u64::from(needed * CHUNK_SIZE) * size_of::<PackedInstance>() as u64).await?;
            task.check()?;
        }
        let ids = self.state()?.commit_scatter(job, assets)?;
        // The instances now exist, so it is too late to cancel.
        loop {
            let left = self.state()?.upload_slice()?;
            if left == 0 {
                break;
            }
            task.progress(1.0 - (1.0 - PLACING) * (left as f32 / chunks).min(1.0));
            task.pause().await;
        }
        self.state()?.refresh_canopy();
        task.progress(1.0);
        Ok(ids)
    }

    /// Adds an instance at each position, and returns their ids in the same order.
    pub fn add(&self, asset: Asset, transforms: Transforms) -> Result<Range<u32>> {
        let mut state = self.state()?;
        let index = state.assets.index(asset)?;
        let count = transforms.positions.map_or(0, |positions| positions.len() / 3);
        transforms.check(count)?;
        state.reserve_instances(count)?;
        let ids = state.world.instances.add(index, transforms)?;
        state.note_mirrors(transforms.scales);
        Ok(ids)
    }

    /// Replaces the parts of their transforms that are given.
    pub fn update(&self, ids: &[u32], transforms: Transforms) -> Result<()> {
        let mut state = self.state()?;
        transforms.check(ids.len())?;
        // Moves can split chunks. Without a budget to pass, the next frame makes room if they do.
        if transforms.positions.is_some() && state.budget.is_some() {
            let instances = &state.world.instances;
            let chunks = instances.chunk_bound(0).min(instances.chunk_count() + ids.len() as u32);
            state.reserve(chunks)?;
        }
        state.world.instances.update(ids, transforms)?;
        state.note_mirrors(transforms.scales);
        Ok(())
    }

    pub fn remove(&self, ids: &[u32]) -> Result<()> {
        self.state()?.world.instances.remove(ids)
    }

    /// Removes every instance, and frees their memory.
    pub fn clear(&self) -> Result<()> {
        let mut state = self.state()?;
        state.world.instances.clear();
        state.world.mirrored = false;
        state.scene.iter_mut().for_each(|scene| scene.store.shrink());
        state.refresh_canopy();
        Ok(())
    }

    /// Linear RGB multipliers from 0 to 2: one for all the instances, or one for each.
    pub fn set_tint(&self, ids: &[u32], tints: &[f32]) -> Result<()> {
        self.state()?.world.instances.set_tint(ids, tints)
    }

    /// Turns flags such as [`crate::world::HIDDEN`] on or off.
    pub fn set_flags(&self, ids: &[u32], flags: u32, on: bool) -> Result<()> {
        self.state()?.world.instances.set_flags(ids, flags, on)
    }

    /// Makes every instance of one asset an instance of another.
    pub fn replace_asset(&self, from: Asset, to: Asset) -> Result<()> {
        let State { assets, world, .. } = &mut *self.state()?;
        world.instances.replace_asset(assets.index(from)?, assets.index(to)?)
    }

    /// Everything about these instances, or all, by asset.
    pub fn read(&self, ids: Option<&[u32]>) -> Result<Vec<(Asset, Group)>> {
        let state = self.state()?;
        let with_handle = |group: Group| Some((state.assets.entries[usize::from(group.asset)].as_ref()?.handle, group));
        Ok(state.world.instances.read(ids)?.into_iter().filter_map(with_handle).collect())
    }

    /// Puts instances back exactly, with their ids: all or nothing. Each group's own `asset` field is ignored.
    pub fn restore(&self, groups: Vec<(Asset, Group)>) -> Result<()> {
        let mut state = self.state()?;
        let indexed = groups.into_iter().map(|(asset, group)| Ok(Group { asset: state.assets.index(asset)?, ..group }));
        let groups = indexed.collect::<Result<Vec<_>>>()?;
        let added = state.world.instances.added_by(&groups);
        state.reserve_instances(added)?;
        state.world.instances.restore(&groups)?;
        groups.iter().for_each(|group| state.note_mirrors(Some(&group.scales)));
        Ok(())
    }

    /// The ids of the instances whose positions lie in a sphere. It costs in proportion to the region.
    pub fn query(&self, center: DVec3, radius: f64) -> Result<Vec<u32>> {
        self.state()?.world.instances.query(center, radius)
    }

    /// Looks at the store, for its count or its bounds.
    pub fn instances<T>(&self, look: impl FnOnce(&Instances) -> T) -> Result<T> {
        Ok(look(&self.state()?.world.instances))
    }
}
