//! Residency by need: which fine mips and meshes are on the GPU, for any back end.
//!
//! Coarse mips always stay. Frames only note their lenses. Between frames, `plan.rs` finds how large each asset gets and
//! chooses the details that fit the budget, and `loading.rs` brings them in. Nothing is evicted until its room is wanted.
//!
//! The need is found on the CPU. Feedback from the cull pass would be exact, but WebGL has no such pass, and a snapshot
//! would have to be drawn twice.

mod loading;
mod plan;

pub use loading::DetailLoad;

use super::{Asset, Backend, Engine, State};
use crate::{
    Error, Result, Task,
    asset::{
        AssetData, AssetHead, Detail, DetailData, DetailSource, Encoding, Impostor, PageLimits, Pending, Technique,
        Texels,
    },
    rules::MIN_TEXEL_PIXELS,
    scene::{AssetIndex, Lens, Settings},
};
use serde::Serialize;
use std::rc::Rc;
use tsify::Tsify;

pub const DEFAULT_MAX_ASSET_BYTES: u64 = 512_000_000;
/// A mip is fetched a tenth later than its sparsest tile would first be read. Most tiles are denser than that.
const MIP_SLACK: f32 = 1.1;
/// The lenses of at most so many of a WebGL host's passes are kept.
#[cfg(feature = "webgl")]
const MAX_PASSES: usize = 16;

/// What a back end does for residency.
pub trait Residence: Backend + Sized {
    /// A detail that is ready to go in.
    type Staged;

    /// The memory that its atlas pages take, and that one page does. `None` while there is no device.
    fn page_bytes(&self) -> Option<[u64; 2]>;

    fn set_page_limits(&mut self, limits: PageLimits);

    /// Makes an asset of a saved one's head, and of its details too if they fit. `whole` saves reading those again.
    fn load(
        engine: &Engine<Self>,
        head: AssetHead,
        sources: Sources,
        whole: Option<AssetData>,
        task: &dyn Task,
    ) -> impl Future<Output = Result<Asset>>;

    /// Does the slow part of uploading, while frames go on.
    fn stage(
        engine: &Engine<Self>,
        asset: Asset,
        data: DetailData,
        task: &dyn Task,
    ) -> impl Future<Output = Result<Self::Staged>>;

    /// Adds an asset's mesh, or the mip before its finest. Returns the mesh's memory, if it was that.
    fn install(state: &mut State<Self>, index: AssetIndex, staged: &Self::Staged) -> Result<Option<u64>>;

    /// Removes an asset's mesh, or its finest mip.
    fn evict(state: &mut State<Self>, index: AssetIndex, detail: Detail);

    /// Copies a resident mip that has no source, as a baked one at first has not.
    fn read_back(engine: &Engine<Self>, asset: Asset, mip: u32) -> impl Future<Output = Result<Texels>>;

    /// Makes the next frames show at once all that has arrived, where caches would catch up over several.
    fn refresh(&mut self) {}
}

/// What the engine's surroundings can do better than it can. The defaults suit a native program.
pub trait AssetHost {
    /// Holds a detail until it is wanted. A browser holds it outside the module's memory.
    fn keep(&self, data: DetailData) -> Rc<dyn DetailSource> {
        Rc::new(data)
    }

    /// Brings BC7 as near to another encoding as it can, on another thread. The back end does whatever is left.
    fn convert(&self, texels: Rc<Texels>, _to: Encoding) -> Pending<'_, Rc<Texels>> {
        Box::pin(std::future::ready(Ok(texels)))
    }

    /// [`crate::webgl::looks_of`], on another thread.
    #[cfg(feature = "webgl")]
    fn looks_of(&self, data: &crate::asset::AssetData) -> Pending<'_, Vec<crate::webgl::Look>> {
        Box::pin(std::future::ready(crate::webgl::looks_of(data)))
    }
}

impl AssetHost for () {}

/// By [`Detail::index`].
pub(super) type Sources = [Option<Rc<dyn DetailSource>>; Detail::COUNT];

/// Atlases and meshes have a share of the budget each, since pages do not shrink when a mip leaves them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pool {
    Atlases,
    Meshes,
}

impl Pool {
    const ALL: [Self; 2] = [Self::Atlases, Self::Meshes];

    fn of(detail: Detail) -> Self {
        if detail == Detail::Mesh { Self::Meshes } else { Self::Atlases }
    }
}

/// One asset's details. The arrays are by [`Detail::index`].
#[derive(Clone, Default)]
pub(super) struct Details {
    pub sources: Sources,
    /// Of its atlas on the GPU.
    pub encoding: Encoding,
    /// The GPU memory of each, which is 0 for one that the asset does not have.
    bytes: [u64; Detail::COUNT],
    coarse_bytes: u64,
    pub first_coarse_mip: u32,
    /// The finest that is resident.
    pub first_mip: u32,
    pub has_mesh: bool,
    /// The width on screen from which mip 0 is needed, and the width that a marker always has.
    mip_0_pixels: f32,
    marker_pixels: Option<f32>,
    /// How much the last plan wants each. It is 0 for one that is not needed or does not fit.
    priority: [f32; Detail::COUNT],
    /// The number of the last plan that wanted each.
    last_wanted: [u32; Detail::COUNT],
    /// By [`Pool`]: whether a detail is on its way, and whether the last one failed.
    is_loading: [bool; 2],
    has_failed: [bool; 2],
}

impl Details {
    /// With only its coarse mips resident.
    pub fn new(impostor: &Impostor, encoding: Encoding, mesh_bytes: u64, sources: Sources) -> Self {
        let (layout, technique) = (impostor.layout(), impostor.technique());
        let bytes = |mips| layout.bytes(encoding, encoding.is_compressed() && technique.has_exact_texels(), &mips);
        let (first, density) = (layout.coarse_mips().start, impostor.tiles.iter().map(|tile| tile.density()));
        let texels = 2.0 * impostor.bounds.radius() * density.fold(f32::MAX, f32::min) * layout.tile_size as f32;
        Self {
            sources,
            encoding,
            bytes: std::array::from_fn(|index| match Detail::from_index(index as u32) {
                Detail::Mip(mip) => bytes(mip..first.min(mip + 1)),
                Detail::Mesh => mesh_bytes,
            }),
            coarse_bytes: bytes(layout.coarse_mips()),
            first_coarse_mip: first,
            first_mip: first,
            // A true impostor marches through the mip before its card's.
            mip_0_pixels: MIP_SLACK
                * MIN_TEXEL_PIXELS
                * texels
                * if technique == Technique::TrueImpostor { 0.5 } else { 1.0 },
            marker_pixels: impostor.marker_pixels(),
            ..Self::default()
        }
    }

    /// The same, with everything resident.
    pub fn whole(&self) -> Self {
        Self { first_mip: 0, has_mesh: self.mesh_bytes() > 0, ..self.clone() }
    }

    pub fn mesh_bytes(&self) -> u64 {
        self.bytes[Detail::Mesh.index()]
    }

    pub fn is_whole(&self) -> bool {
        Pool::ALL.into_iter().all(|pool| self.next(pool).is_none())
    }

    /// The mips from coarse to fine, and then the mesh.
    pub fn all(&self) -> impl Iterator<Item = Detail> + use<> {
        (0..self.first_coarse_mip).rev().map(Detail::Mip).chain((self.mesh_bytes() > 0).then_some(Detail::Mesh))
    }

    pub fn holds(&self, detail: Detail) -> bool {
        if let Detail::Mip(mip) = detail { mip >= self.first_mip } else { self.has_mesh }
    }

    /// The detail that can come next.
    fn next(&self, pool: Pool) -> Option<Detail> {
        self.all().find(|&detail| Pool::of(detail) == pool && !self.holds(detail))
    }

    /// The detail that can go next.
    fn top(&self, pool: Pool) -> Option<Detail> {
        self.all().filter(|&detail| Pool::of(detail) == pool && self.holds(detail)).last()
    }

    fn set_resident(&mut self, detail: Detail, is_resident: bool) {
        match detail {
            Detail::Mip(mip) => self.first_mip = mip + u32::from(!is_resident),
            Detail::Mesh => self.has_mesh = is_resident,
        }
    }

    /// By [`Pool`], the memory of its coarse mips and of the details that count.
    fn bytes_of(&self, counts: impl Fn(Detail) -> bool) -> [u64; 2] {
        let mut bytes = [self.coarse_bytes, 0];
        self.all().filter(|&it| counts(it)).for_each(|it| bytes[Pool::of(it) as usize] += self.bytes[it.index()]);
        bytes
    }

    fn resident_bytes(&self) -> [u64; 2] {
        self.bytes_of(|detail| self.holds(detail))
    }
}

/// What tells one view's lens from another's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ViewKey {
    #[cfg(feature = "render")]
    View(u32),
    #[cfg(feature = "render")]
    Snapshot(u32),
    /// A WebGL host's camera, and the number of its pass within a frame.
    #[cfg(feature = "webgl")]
    Pass(u32, u32),
}

struct Watcher {
    key: ViewKey,
    lens: Lens,
    /// A shadow map wants no mesh, and its mips less than a viewer does.
    is_shadow: bool,
    /// Whether a plan has been made since its frame.
    is_planned: bool,
}

pub(super) struct Residency {
    max_bytes: u64,
    pub host: Rc<dyn AssetHost>,
    watchers: Vec<Watcher>,
    /// By [`Pool`]: what was resident when the back end last had no room within the budget.
    learned_limits: [u64; 2],
    /// The instances' revision and the settings of the last plan, unless something else has changed since.
    planned: Option<(u64, Settings)>,
    plans: u32,
    /// How many details the last plan needed for instances in view, and had no room for.
    denied: u32,
    has_arrivals: bool,
}

impl Default for Residency {
    fn default() -> Self {
        Self {
            max_bytes: DEFAULT_MAX_ASSET_BYTES,
            host: Rc::new(()),
            watchers: Vec::new(),
            learned_limits: [u64::MAX; 2],
            planned: None,
            plans: 0,
            denied: 0,
            has_arrivals: false,
        }
    }
}

impl Residency {
    /// Makes the next plan start afresh.
    pub fn invalidate(&mut self) {
        (self.planned, self.learned_limits) = (None, [u64::MAX; 2]);
    }

    /// Notes the lens of a frame.
    pub fn watch(&mut self, key: ViewKey, lens: Lens, is_shadow: bool) {
        let is_same = |it: &Watcher| (it.key, it.is_shadow) == (key, is_shadow);
        let known = self.watchers.iter().position(is_same).map(|index| self.watchers.remove(index));
        self.planned.take_if(|_| known.is_none_or(|known| known.lens != lens));
        self.watchers.push(Watcher { key, lens, is_shadow, is_planned: false });
    }

    /// As [`Self::watch`]. A WebGL host does not say when it has done with a camera, so this forgets the lenses that a plan
    /// has used, and those of the camera's last frame. Passes that still draw are noted again.
    #[cfg(feature = "webgl")]
    pub fn watch_pass(&mut self, camera: u32, number: u32, lens: Lens, is_shadow: bool) {
        self.watch(ViewKey::Pass(camera, number), lens, is_shadow);
        self.watchers.drain(..self.watchers.len().saturating_sub(MAX_PASSES));
        let is_later = |key| matches!(key, ViewKey::Pass(own, later) if own == camera && later > number);
        self.watchers.retain(|it| !it.is_planned && !is_later(it.key));
    }

    #[cfg(feature = "render")]
    pub fn forget(&mut self, key: ViewKey) {
        self.watchers.retain(|it| it.key != key);
        self.planned = None;
    }
}

/// How the assets stand against their budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ResidencyStats {
    /// The GPU memory of the atlas pages and of the resident meshes.
    pub bytes: u64,
    /// What the same would be with everything resident, but for the pages' spare room.
    pub total_bytes: u64,
    /// Fine mips and meshes that are resident, and that are needed and have yet to come.
    pub resident: u32,
    pub pending: u32,
    /// Those that instances in view need, and `maxAssetBytes` has no room for.
    pub denied: u32,
}

impl<B: Residence> Engine<B> {
    /// Sets the budget for atlases and meshes on the GPU, before the first asset. Coarse mips stay even past it.
    pub fn set_max_asset_bytes(&self, bytes: u64) -> Result<()> {
        let assets = &mut self.state()?.assets;
        if assets.last_handle > 0 {
            return Err(Error::argument("maxAssetBytes", "must be chosen before the first asset is made"));
        }
        assets.residency.max_bytes = bytes;
        Ok(())
    }

    pub fn set_asset_host(&self, host: Rc<dyn AssetHost>) -> Result<()> {
        self.state()?.assets.residency.host = host;
        Ok(())
    }

    pub(super) fn host(&self) -> Result<Rc<dyn AssetHost>> {
        Ok(self.state()?.assets.residency.host.clone())
    }

    pub fn residency(&self) -> Result<ResidencyStats> {
        let State { assets, backend, .. } = &*self.state()?;
        let bytes = backend.page_bytes().map_or(0, |[pages, _]| pages);
        let mut stats = ResidencyStats { bytes, denied: assets.residency.denied, ..Default::default() };
        for details in assets.live().map(|(_, entry)| &entry.details) {
            stats.bytes += details.resident_bytes()[Pool::Meshes as usize];
            stats.total_bytes += details.bytes_of(|_| true).iter().sum::<u64>();
            for detail in details.all() {
                stats.resident += u32::from(details.holds(detail));
                stats.pending += u32::from(!details.holds(detail) && details.priority[detail.index()] > 0.0);
            }
        }
        Ok(stats)
    }
}
