//! Placing and editing instances. A call that fails changes nothing; the GPU catches up at the next frame.

use super::{Asset, Backend, Engine, State};
use crate::{
    Error, Result, Task,
    scene::{
        Admit, AssetIndex, CellSet, Group, Instances, LEAVES_ONLY, Placements, Restoration, Scatter, ScatterOptions,
    },
};
use glam::DVec3;
use std::{ops::Range, pin::Pin};

/// The share of a scatter's or a restore's progress that goes to placing; the rest is the upload.
const PLACING: f32 = 0.6;

/// What a scatter plants.
pub enum Planted<'a> {
    Ready(Vec<Asset>),
    /// So many, which are still being baked or loaded.
    Coming(usize, Pin<Box<dyn Future<Output = Result<Vec<Asset>>> + 'a>>),
}

/// What a colour applies to. `'leaves'` is every material with some translucency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, tsify::Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum ColorPart {
    #[default]
    All,
    Leaves,
}

pub(super) struct Restoring {
    pub job: Restoration,
    assets: Vec<Asset>,
    mirrored: bool,
}

fn mirrors(scales: &[f32]) -> bool {
    scales.iter().any(|&scale| scale < 0.0)
}

impl<B: Backend> State<B> {
    pub(super) fn edit<T>(&mut self, edit: impl FnOnce(&mut Instances, Admit) -> Result<T>) -> Result<T> {
        self.backend.edit(&mut self.world, edit)
    }

    pub(super) fn upload_slice(&mut self) -> Result<u32> {
        self.backend.upload_slice(&mut self.world)
    }

    fn shrink_store(&mut self, chunks: u32) {
        self.backend.shrink_store(&self.world, chunks);
    }

    fn note_mirrors(&mut self, scales: Option<&[f32]>) {
        self.world.mirrored |= scales.is_some_and(mirrors);
    }

    /// Fails if one has been disposed, as may happen while work with its index is under way.
    pub(super) fn indices_of(&mut self, assets: &[Asset]) -> Result<Vec<AssetIndex>> {
        assets.iter().map(|&asset| self.assets.index(asset)).collect()
    }

    /// Runs an edit, and leaves the chunks that it appends to [`Self::upload_slice`]. Returns how many they are.
    fn deferring_uploads<T>(&mut self, edit: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, usize)> {
        let before = self.world.instances.chunk_count();
        let result = edit(self)?;
        let appended = before..self.world.instances.chunk_count();
        self.backend.defer_upload(appended.clone());
        Ok((result, appended.len()))
    }

    /// With `is_tile`, groups without ids get new ones.
    pub(super) fn start_restoring(&mut self, groups: Vec<(Asset, Group)>, is_tile: bool) -> Result<Restoring> {
        let assets = groups.iter().map(|&(asset, _)| asset).collect();
        let mirrored = groups.iter().any(|(_, group)| mirrors(&group.scales));
        let indexed = groups.into_iter().map(|(asset, group)| Ok(Group { asset: self.assets.index(asset)?, ..group }));
        let mut groups = indexed.collect::<Result<Vec<_>>>()?;
        if is_tile {
            self.world.instances.number_groups(&mut groups)?;
        }
        Ok(Restoring { job: Restoration::new(groups)?, assets, mirrored })
    }

    pub(super) fn commit_restoring<T>(
        &mut self,
        Restoring { job, assets, mirrored }: Restoring,
        commit: impl FnOnce(Restoration, &mut Instances, Admit) -> Result<T>,
    ) -> Result<T> {
        self.indices_of(&assets)?;
        let result = self.edit(|instances, admit| commit(job, instances, admit))?;
        self.world.mirrored |= mirrored;
        Ok(result)
    }

    /// Returns whether nothing is left to tidy.
    pub(super) fn tidy(&mut self) -> Result<bool> {
        self.edit(|instances, _| Ok(instances.tidy()))
    }
}

impl<B: Backend> Engine<B> {
    /// Fills a jittered grid, on its own ground or else the terrain, and returns the ids.
    pub async fn scatter(&self, assets: &[Asset], options: &ScatterOptions, task: &dyn Task) -> Result<Range<u32>> {
        self.scatter_assets(Planted::Ready(assets.to_vec()), options, task).await
    }

    /// Likewise. It works out the places while it waits for assets that are coming.
    pub async fn scatter_assets(
        &self,
        assets: Planted<'_>,
        options: &ScatterOptions,
        task: &dyn Task,
    ) -> Result<Range<u32>> {
        task.check()?;
        let mut job = {
            let state = &mut *self.state()?;
            let indices = if let Planted::Ready(ready) = &assets { state.indices_of(ready)? } else { Vec::new() };
            let (instances, terrain) = (&state.world.instances, state.world.terrain.as_ref());
            state.world.settings.check_count(instances.len() + options.count as usize)?;
            match assets {
                Planted::Ready(_) => Scatter::new(instances, &indices, options, terrain)?,
                Planted::Coming(count, _) if count > AssetIndex::MAX.into() => {
                    return Err(Error::argument("assets", "can be at most 65,535 where any is a promise"));
                }
                Planted::Coming(count, _) => Scatter::unassigned(instances, count, options, terrain)?,
            }
        };
        task.checkpoint().await?;
        while !job.step(options.cells_per_step())? {
            if task.is_pause_due() {
                task.progress(PLACING * job.progress());
                task.checkpoint().await?;
            }
        }
        let assets = match assets {
            Planted::Ready(ready) => ready,
            Planted::Coming(_, coming) => {
                let come = coming.await?;
                job.assign(&self.state()?.indices_of(&come)?);
                come
            }
        };
        let memory = self.state().map(|state| state.backend.check_memory(&state.world, job.chunk_bound()))?;
        memory.await?;
        task.check()?;
        let (capacity, (ids, chunks)) = {
            let mut state = self.state()?;
            state.indices_of(&assets)?;
            let commit = |state: &mut State<B>| state.edit(|instances, admit| job.commit_if(instances, admit));
            (state.backend.store_capacity(), state.deferring_uploads(commit)?)
        };
        self.upload(chunks, task, || task.is_cancelled()).await?;
        task.progress(1.0);
        if let Err(cancelled) = task.check() {
            {
                let mut state = self.state()?;
                state.world.instances.remove_run(ids);
                state.shrink_store(capacity);
            }
            // Removing may have moved other instances among the chunks that wait.
            self.upload(chunks, task, || false).await?;
            return Err(cancelled);
        }
        Ok(ids)
    }

    /// Uploads deferred chunks in slices, until none is left or it is told to stop.
    async fn upload(&self, chunks: usize, task: &dyn Task, stop: impl Fn() -> bool) -> Result<()> {
        while !stop() {
            let left = self.state()?.upload_slice()?;
            if left == 0 {
                break;
            }
            task.progress(1.0 - (1.0 - PLACING) * (left as f32 / chunks as f32).min(1.0));
            task.pause().await;
        }
        Ok(())
    }

    /// Adds an instance at each position, and returns their ids in the same order.
    pub fn add<'a>(&self, asset: Asset, placements: impl Into<Placements<'a>>) -> Result<Range<u32>> {
        let (mut state, placements) = (self.state()?, placements.into());
        let index = state.assets.index(asset)?;
        let ids = state.edit(|instances, admit| instances.add_if(index, placements, admit))?;
        state.note_mirrors(placements.transforms.scales);
        Ok(ids)
    }

    /// Replaces the parts of their transforms that are given.
    pub fn update<'a>(&self, ids: &[u32], placements: impl Into<Placements<'a>>) -> Result<()> {
        let (mut state, placements) = (self.state()?, placements.into());
        state.edit(|instances, admit| instances.update_if(ids, placements, admit))?;
        state.note_mirrors(placements.transforms.scales);
        Ok(())
    }

    /// Gives memory back once a quarter of it is unused.
    pub fn remove(&self, ids: &[u32]) -> Result<()> {
        self.state()?.edit(|instances, _| instances.remove(ids))
    }

    /// Removes every instance, and frees their memory.
    pub fn clear(&self) -> Result<()> {
        let mut state = self.state()?;
        state.world.instances.clear();
        state.world.mirrored = state.world.instances.is_left_handed();
        state.shrink_store(0);
        Ok(())
    }

    /// Linear RGB multipliers from 0 to 2: one for all the instances, or one for each.
    pub fn set_tint(&self, ids: &[u32], tints: &[f32]) -> Result<()> {
        self.state()?.world.instances.set_tint(ids, tints)
    }

    /// Replaces the hue, and keeps the light and dark. See [`Instances::set_color`].
    pub fn set_color(&self, ids: &[u32], colors: &[f32], mix: f32) -> Result<()> {
        self.set_part_color(ids, colors, mix, ColorPart::All)
    }

    pub fn set_part_color(&self, ids: &[u32], colors: &[f32], mix: f32, part: ColorPart) -> Result<()> {
        let instances = &mut self.state()?.world.instances;
        instances.set_color(ids, colors, mix)?;
        instances.set_flags(ids, LEAVES_ONLY, part == ColorPart::Leaves && mix > 0.0)
    }

    /// Turns flags such as [`crate::scene::HIDDEN`] on or off.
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
        let restoring = state.start_restoring(groups, false)?;
        state.commit_restoring(restoring, Restoration::commit)?;
        while !state.tidy()? {}
        Ok(())
    }

    /// Likewise, with pauses. The instances still come all at once, and from then on it is too late to cancel.
    /// What fits one slice is done before the first pause.
    pub async fn restore_in_slices(&self, groups: Vec<(Asset, Group)>, task: &dyn Task) -> Result<()> {
        task.check()?;
        let mut restoring = self.state()?.start_restoring(groups, false)?;
        if restoring.job.step()? {
            self.state()?.commit_restoring(restoring, Restoration::commit)?;
        } else {
            restoring.job.claim_ids(&mut self.state()?.world.instances);
            loop {
                task.progress(PLACING * restoring.job.progress());
                task.checkpoint().await?;
                if restoring.job.step()? {
                    break;
                }
            }
            task.checkpoint().await?;
            let ((), chunks) =
                self.state()?.deferring_uploads(|state| state.commit_restoring(restoring, Restoration::commit))?;
            task.pause().await;
            self.upload(chunks, task, || false).await?;
        }
        while !self.state()?.tidy()? {
            task.pause().await;
        }
        task.progress(1.0);
        Ok(())
    }

    /// The ids of the instances whose positions lie in a sphere. It costs in proportion to the region.
    pub fn query(&self, center: DVec3, radius: f64) -> Result<Vec<u32>> {
        self.state()?.world.instances.query(center, radius)
    }

    /// See [`Instances::cells_of`].
    pub fn cells_of(&self, ids: &[u32]) -> Result<CellSet> {
        self.state()?.world.instances.cells_of(ids)
    }

    /// See [`Instances::left_handed`]. It must come before any asset.
    pub fn make_left_handed(&self) -> Result<()> {
        let mut state = self.state()?;
        if !state.assets.entries.is_empty() {
            return Err(Error::argument("leftHanded", "must be chosen before any asset is made"));
        }
        (state.world.instances, state.world.mirrored) = (Instances::left_handed(), true);
        Ok(())
    }

    /// Looks at the store, for its count or its bounds.
    pub fn instances<T>(&self, look: impl FnOnce(&Instances) -> T) -> Result<T> {
        Ok(look(&self.state()?.world.instances))
    }
}
