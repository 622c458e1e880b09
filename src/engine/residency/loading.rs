//! Brings details in, and makes room for them.

use super::{Asset, Details, Engine, Pool, Residence, Sources, State};
use crate::{
    ErrorCode, Result, Task,
    asset::{
        AssetData, AssetHead, Detail, DetailData, DetailSource, Encoding, PageLimits, Texels, damaged,
        over_asset_budget,
    },
    scene::AssetIndex,
};
use std::rc::Rc;

/// One detail on its way. Until it is dropped, no other of its asset's is started in the same pool.
pub struct DetailLoad<B: Residence> {
    engine: Engine<B>,
    pub asset: Asset,
    detail: Detail,
}

impl<B: Residence> Drop for DetailLoad<B> {
    fn drop(&mut self) {
        self.with_details(|details, pool| details.is_loading[pool] = false);
    }
}

impl<B: Residence> DetailLoad<B> {
    /// `None` if the asset has been disposed.
    fn with_details<T>(&self, work: impl FnOnce(&mut Details, usize) -> T) -> Option<T> {
        let mut state = self.engine.state().ok()?;
        Some(work(&mut state.assets.find(self.asset).ok()?.1.details, Pool::of(self.detail) as usize))
    }

    /// Returns whether it went in. It may no longer be wanted, or not fit after all. After an error, its asset's other
    /// details of that pool wait for [`Engine::retry_details`].
    pub async fn run(self, task: &dyn Task) -> Result<bool> {
        match self.load(task).await {
            Err(error) => {
                self.with_details(|details, pool| details.has_failed[pool] = true).map_or(Ok(false), |()| Err(error))
            }
            done => done,
        }
    }

    async fn load(&self, task: &dyn Task) -> Result<bool> {
        let Self { ref engine, asset, detail } = *self;
        let (pool, at) = (Pool::of(detail), detail.index());
        let Some(sources) = self.with_details(|details, _| details.sources.clone()) else { return Ok(false) };
        let data = read(&sources, detail, task).await?;
        task.yield_if_due().await?;
        let wanted = |details: &Details| {
            (details.next(pool) == Some(detail) && details.priority[at] > 0.0)
                .then(|| (details.priority[at], details.bytes[at]))
        };
        let Some((priority, bytes)) = self.with_details(|details, _| wanted(details)).flatten() else {
            return Ok(false);
        };
        let staged = match B::stage(engine, asset, data, task).await {
            Err(error) if error.code == ErrorCode::OutOfMemory => {
                engine.state()?.learn_limit(pool);
                return Ok(false);
            }
            staged => staged?,
        };
        let install = |state: &mut State<B>| -> Result<bool> {
            let (index, entry) = state.assets.find(asset)?;
            if wanted(&entry.details).is_none() {
                return Ok(false);
            }
            let mesh_bytes = B::install(state, index, &staged)?;
            let entry = state.assets.find(asset)?.1;
            entry.details.set_resident(detail, true);
            // A file has only an estimate.
            if let Some(actual) = mesh_bytes.filter(|&actual| actual != bytes) {
                (entry.details.bytes[at], entry.info.mesh_bytes) = (actual, actual);
                state.assets.residency.planned = None;
            }
            state.assets.residency.has_arrivals = true;
            Ok(true)
        };
        let mut more = [0; 2];
        more[pool as usize] = bytes;
        loop {
            let victim = {
                let state = &mut *engine.state()?;
                let budget = state.budget(None);
                state.backend.set_page_limits(budget.page_limits);
                match budget.full_pool(more).is_none().then(|| install(state)) {
                    Some(Err(error)) if matches!(error.code, ErrorCode::OutOfMemory | ErrorCode::LimitExceeded) => {}
                    Some(result) => return result,
                    None => {}
                }
                let Some(victim) = state.victim(pool, priority) else {
                    state.learn_limit(pool);
                    return Ok(false);
                };
                victim
            };
            engine.evict(victim).await?;
        }
    }
}

async fn read(sources: &Sources, detail: Detail, task: &dyn Task) -> Result<DetailData> {
    sources[detail.index()].as_ref().ok_or_else(|| damaged("a part of it is missing"))?.read(detail, task).await
}

impl Details {
    /// Adds to an asset's data those details that it lacks, and that count.
    pub(in crate::engine) async fn gather(&self, data: &mut AssetData, counts: impl Fn(Detail) -> bool) -> Result<()> {
        for detail in self.all().filter(|&detail| counts(detail)) {
            if if let Detail::Mip(mip) = detail { mip + 1 == data.texels.mips.start } else { data.model.is_none() } {
                data.add(read(&self.sources, detail, &()).await?)?;
            }
        }
        Ok(())
    }

    /// Whether reading its details takes no network.
    pub(in crate::engine) fn is_local(&self) -> bool {
        self.sources.iter().flatten().all(|source| source.is_local())
    }
}

impl<B: Residence> State<B> {
    /// Whether an asset that is about to be added fits as it is, with nothing evicted. It also sets the pages' limits.
    pub(in crate::engine) fn has_room_for(&mut self, coming: &Details) -> bool {
        let budget = self.budget(Some(coming));
        self.backend.set_page_limits(budget.page_limits);
        budget.full_pool(coming.resident_bytes()).is_none()
    }

    /// Sets the pages' limits, with none if the coarse mips of an asset that is coming can only pass the budget.
    #[cfg(feature = "webgl")]
    pub(in crate::engine) fn limit_pages(&mut self, coming: Option<&Details>) {
        let budget = self.budget(coming);
        let is_full = coming.is_some_and(|it| budget.full_pool(it.resident_bytes()).is_some());
        let is_lifted = is_full && self.victim(Pool::Atlases, f32::INFINITY).is_none();
        self.backend.set_page_limits(if is_lifted { PageLimits::default() } else { budget.page_limits });
    }

    /// Plans again with no more room than is now used. The last plan was too hopeful, as when shelves are part-filled or
    /// `maxGpuBytes` is the tighter limit.
    fn learn_limit(&mut self, pool: Pool) {
        let used = self.budget(None).used[pool as usize];
        let residency = &mut self.assets.residency;
        let limit = &mut residency.learned_limits[pool as usize];
        // If that much was already known, even an exchange of details has failed.
        (*limit, residency.planned) = (if used < *limit { used } else { *limit / 8 * 7 }, None);
        self.plan();
    }

    pub(in crate::engine) fn show_details(&mut self) {
        if std::mem::take(&mut self.assets.residency.has_arrivals) {
            self.backend.refresh();
        }
    }

    /// Meshes' share of the budget shrinks as atlases are added.
    pub(in crate::engine) fn evict_surplus_meshes(&mut self) {
        let (budget, pool) = (self.budget(None), Pool::Meshes);
        let mut excess = budget.used[pool as usize].saturating_sub(budget.room[pool as usize]);
        while let Some((index, detail)) = (excess > 0).then(|| self.victim(pool, f32::INFINITY)).flatten() {
            let entry = &self.assets.entries[usize::from(index)];
            excess = excess.saturating_sub(entry.as_ref().map_or(0, |entry| entry.details.mesh_bytes()));
            self.evict(index, detail);
        }
    }

    /// The detail must have a source.
    fn evict(&mut self, index: AssetIndex, detail: Detail) {
        B::evict(self, index, detail);
        self.assets.entries[usize::from(index)].iter_mut().for_each(|it| it.details.set_resident(detail, false));
    }
}

impl<B: Residence> Engine<B> {
    /// Makes an asset of a saved one, whichever way that was encoded. It is kept, for details that are evicted and to
    /// recover from a lost device.
    pub async fn load_asset(&self, saved: AssetData, task: &dyn Task) -> Result<Asset> {
        saved.check_whole()?;
        let (head, sources) = self.split(&saved)?;
        B::load(self, head, sources, Some(saved), task).await
    }

    /// Makes an asset of the start of a file. The rest is read from the file as it is needed.
    pub async fn load_head(&self, head: AssetHead, file: Rc<dyn DetailSource>, task: &dyn Task) -> Result<Asset> {
        head.check()?;
        let mut sources = Sources::default();
        head.details().for_each(|detail| sources[detail.index()] = Some(file.clone()));
        B::load(self, head, sources, None, task).await
    }

    /// A mip without a source only gets one. By then there may be a better victim, so the caller looks again.
    async fn evict(&self, (index, detail): (AssetIndex, Detail)) -> Result<()> {
        let (asset, mip) = {
            let state = &mut *self.state()?;
            let entry = state.assets.entries[usize::from(index)].as_ref().expect("a victim is a live asset");
            match detail {
                Detail::Mip(mip) if entry.details.sources[detail.index()].is_none() => (entry.handle, mip),
                _ => {
                    state.evict(index, detail);
                    return Ok(());
                }
            }
        };
        let texels = B::read_back(self, asset, mip).await?;
        let source = self.host()?.keep(DetailData::Mip(Rc::new(texels)));
        self.state()?
            .assets
            .find(asset)
            .into_iter()
            .for_each(|(_, it)| it.details.sources[detail.index()] = Some(source.clone()));
        Ok(())
    }

    /// Adds an asset's coarse mips, evicting fine ones to make room. If there are none left, it passes the budget.
    pub(in crate::engine) async fn add_coarse<T>(
        &self,
        coming: &Details,
        mut add: impl FnMut(&mut State<B>) -> Result<T>,
    ) -> Result<T> {
        loop {
            let victim = {
                let state = &mut *self.state()?;
                match state.has_room_for(coming).then(|| add(state)) {
                    Some(Err(error)) if error == over_asset_budget() || error.code == ErrorCode::LimitExceeded => {}
                    Some(result) => return result,
                    None => {}
                }
                let Some(victim) = state.victim(Pool::Atlases, f32::INFINITY) else {
                    state.backend.set_page_limits(PageLimits::default());
                    return add(state);
                };
                victim
            };
            self.evict(victim).await?;
        }
    }

    /// Hands an asset's details to the host to keep.
    pub(in crate::engine) fn split(&self, whole: &AssetData) -> Result<(AssetHead, Sources)> {
        let (head, host, mut sources) = (whole.head(), self.host()?, Sources::default());
        for detail in head.details() {
            let data = match detail {
                Detail::Mip(mip) => Some(DetailData::Mip(Rc::new(whole.texels.only(mip..mip + 1)))),
                Detail::Mesh => whole.model.clone().map(DetailData::Mesh),
            };
            sources[detail.index()] = data.map(|data| host.keep(data));
        }
        Ok((head, sources))
    }

    /// What to upload of an asset that is being loaded: all of it if that is at hand and fits, or else its head.
    /// `whole` saves reading it again.
    pub(in crate::engine) async fn first_upload(
        &self,
        head: &AssetHead,
        details: &Details,
        whole: Option<AssetData>,
    ) -> Result<AssetData> {
        let mut data = head.data.clone();
        if details.is_local() && self.state()?.has_room_for(&details.whole()) {
            data = whole.unwrap_or(data);
            details.gather(&mut data, |_| true).await?;
        }
        Ok(data)
    }

    /// Has the host bring texels nearer to an encoding, if they need it.
    pub(in crate::engine) async fn convert(&self, texels: Rc<Texels>, to: Encoding) -> Result<Rc<Texels>> {
        if texels.encoding == Encoding::Bc7 && to != Encoding::Bc7 {
            self.host()?.convert(texels, to).await
        } else {
            Ok(texels)
        }
    }

    /// Finds what the views' last frames need. It does nothing if nothing has changed.
    pub fn plan_details(&self) -> Result<()> {
        let state = &mut *self.state()?;
        if state.backend.page_bytes().is_none() {
            return Ok(());
        }
        state.plan();
        state.evict_surplus_meshes();
        Ok(())
    }

    /// Claims the detail that the last plan wants most. Several can be run at once.
    pub fn next_detail(&self) -> Result<Option<DetailLoad<B>>> {
        let state = &mut *self.state()?;
        let next = state.most_wanted().filter(|_| state.backend.page_bytes().is_some());
        Ok(next.and_then(|(index, detail)| {
            let entry = state.assets.entries[usize::from(index)].as_mut()?;
            entry.details.is_loading[Pool::of(detail) as usize] = true;
            Some(DetailLoad { engine: self.clone(), asset: entry.handle, detail })
        }))
    }

    /// Lets the details that failed be tried again.
    pub fn retry_details(&self) -> Result<()> {
        let entries = &mut self.state()?.assets.entries;
        entries.iter_mut().flatten().for_each(|entry| entry.details.has_failed = [false; 2]);
        Ok(())
    }

    /// Makes the next frames show at once all that has arrived.
    pub fn show_details(&self) -> Result<()> {
        self.state()?.show_details();
        Ok(())
    }

    /// Loads, one by one, all that the views' last frames need and the budget has room for.
    pub async fn settle(&self, task: &dyn Task) -> Result<()> {
        self.retry_details()?;
        self.plan_details()?;
        while let Some(load) = self.next_detail()? {
            load.run(task).await?;
        }
        self.show_details()
    }
}
