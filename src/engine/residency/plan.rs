//! Chooses the details that should be resident: the most needed first, as far as the budget goes.

use super::{Details, Pool, Residence, State};
use crate::{
    asset::{Detail, PageLimits},
    engine::assets::Entry,
    scene::{AssetIndex, Representation, ScreenSize, Settings},
};

/// Meshes get about this share of what the coarse mips leave of the budget, if they can use it.
const MESH_SHARE: u64 = 4;
/// That share falls in so many steps as assets are added. At each, the pages grow, and all their texels are copied.
const SHARE_STEPS: u64 = 8;
/// A mesh is wanted from this share of its switch size, so that it is there to fade in.
const MESH_LEAD: f32 = 0.85;
/// What is resident counts for this much more, so that two details at the budget's edge do not take turns.
const HYSTERESIS: f32 = 1.25;
/// Details in view have priorities from 1 up, and pinned meshes have this.
const PINNED_PRIORITY: f32 = 1e9;
/// Enough to number every detail of every asset.
const INDEX_BITS: u32 = (1 << 20) - 1;

/// Each array is by [`Pool`].
pub(in crate::engine) struct Budget {
    pub used: [u64; 2],
    pub room: [u64; 2],
    /// With everything resident.
    total: [u64; 2],
    pub page_limits: PageLimits,
}

impl Budget {
    /// Whether there is too little room to have everything resident.
    pub fn is_tight(&self) -> bool {
        self.total[0] > self.room[0] || self.total[1] > self.room[1]
    }

    /// The first pool that lacks room for so many more bytes.
    pub fn full_pool(&self, more: [u64; 2]) -> Option<Pool> {
        Pool::ALL
            .into_iter()
            .zip(0..)
            .find(|&(_, i)| more[i] > 0 && self.used[i] + more[i] > self.room[i])
            .map(|it| it.0)
    }
}

impl<S> Entry<S> {
    /// The width on screen from which a detail is needed.
    fn threshold(&self, detail: Detail, settings: &Settings) -> f32 {
        match detail {
            Detail::Mip(mip) => self.details.mip_0_pixels / (1 << mip) as f32,
            Detail::Mesh if settings.representation == Representation::Impostor => f32::INFINITY,
            Detail::Mesh => MESH_LEAD * self.info.switch_pixels * settings.mesh_switch,
        }
    }
}

/// From 1 up if it is needed in view, below 1 if it is needed only beside the view, and otherwise 0.
fn priority(size: ScreenSize, threshold: f32) -> f32 {
    match [size.in_view, size.around].map(|pixels| pixels / threshold) {
        [ratio, _] if ratio >= 1.0 => ratio,
        [_, ratio] if ratio >= 1.0 => ratio / (1.0 + ratio) / HYSTERESIS,
        _ => 0.0,
    }
}

impl<B: Residence> State<B> {
    /// `coming` is an asset that is about to be added.
    pub(in crate::engine) fn budget(&self, coming: Option<&Details>) -> Budget {
        let add = |sum: [u64; 2], more: [u64; 2]| [sum[0] + more[0], sum[1] + more[1]];
        let live = || self.assets.live().map(|(_, entry)| &entry.details);
        let used = live().map(Details::resident_bytes).fold([0; 2], add);
        let total @ [atlases, meshes] = live().chain(coming).map(|it| it.bytes_of(|_| true)).fold([0; 2], add);
        let ([pages, page], residency) = (self.backend.page_bytes().unwrap_or([0, 1]), &self.assets.residency);
        // With everything resident, the pages have an eighth to spare, and part-filled shelves.
        let roomy = atlases + atlases / 8;
        let coarse = live().map(|it| it.coarse_bytes).sum::<u64>();
        let left = residency.max_bytes.saturating_sub(coarse.next_multiple_of(residency.max_bytes / SHARE_STEPS + 1));
        let max = residency.max_bytes - meshes.min(left / MESH_SHARE);
        let max = if max < page { max } else { max / page * page };
        let room = [max, residency.max_bytes.saturating_sub(max.min(roomy + 2 * page).max(pages))];
        let room = [0, 1].map(|pool| room[pool].min(residency.learned_limits[pool]));
        Budget { used, room, total, page_limits: PageLimits { max, roomy } }
    }

    /// Each asset's size for viewers, and in shadow maps.
    fn screen_sizes(&mut self, is_tight: bool) -> [Vec<ScreenSize>; 2] {
        let Self { assets, world, .. } = self;
        let mut min_pixels = vec![f32::INFINITY; assets.entries.len()];
        for (index, entry) in assets.live() {
            // While everything would fit, it does not matter how much the resident details are needed.
            let open = entry.details.all().filter(|&detail| is_tight || !entry.details.holds(detail));
            min_pixels[usize::from(index)] =
                open.map(|it| entry.threshold(it, &world.settings)).fold(f32::INFINITY, f32::min);
        }
        let mut sizes = [0; 2].map(|_| vec![ScreenSize::default(); min_pixels.len()]);
        for watcher in &assets.residency.watchers {
            world.instances.measure_on_screen(&watcher.lens, &min_pixels, &mut sizes[usize::from(watcher.is_shadow)]);
        }
        sizes
    }

    /// Every detail that is needed, with its priority.
    fn needs(&mut self, is_tight: bool) -> Vec<(f32, AssetIndex, Detail)> {
        let [viewed, shadowed] = self.screen_sizes(is_tight);
        let (instances, settings, mut needs) = (&self.world.instances, &self.world.settings, Vec::new());
        let pinned = instances.pinned_assets();
        let is_used = |index| instances.count_of(index) > 0 || instances.is_covered(index);
        for (index, entry) in self.assets.live().filter(|&(index, _)| is_used(index)) {
            let (place, details) = (usize::from(index), &entry.details);
            let size = details.marker_pixels.map_or(viewed[place], |it| ScreenSize { in_view: it, around: it });
            for detail in details.all() {
                let threshold = entry.threshold(detail, settings);
                let priority = match (detail, settings.representation) {
                    (Detail::Mip(_), _) => {
                        priority(ScreenSize { around: size.around.max(shadowed[place].in_view), ..size }, threshold)
                    }
                    (_, Representation::Impostor) => 0.0,
                    _ if pinned[place] => PINNED_PRIORITY,
                    (_, Representation::Mesh) => 1.0 + size.in_view / threshold,
                    _ => priority(size, threshold),
                };
                let held = if details.holds(detail) { HYSTERESIS } else { 1.0 };
                needs.extend((priority > 0.0).then_some((priority * held, index, detail)));
            }
        }
        needs
    }

    /// Sets every detail's priority, unless nothing has changed that they depend on.
    pub(super) fn plan(&mut self) {
        self.assets.residency.watchers.iter_mut().for_each(|watcher| watcher.is_planned = true);
        let now = (self.world.instances.revision(), self.world.settings);
        if self.assets.residency.planned.replace(now) == Some(now) {
            return;
        }
        let budget = self.budget(None);
        let (room, is_tight) = (budget.room, budget.is_tight());
        let is_open = is_tight || self.assets.live().any(|(_, entry)| !entry.details.is_whole());
        let needs = if is_open { self.needs(is_tight) } else { Vec::new() };
        // A positive float sorts as its bits do. Twelve of them tell priorities apart to 6%, and the rest keep the list's order.
        let mut order: Vec<u32> =
            (0..).zip(&needs).map(|(at, need)| !(need.0.to_bits() << 1) & !INDEX_BITS | at).collect();
        order.sort_unstable();

        let (entries, residency, mut left) = (&mut self.assets.entries, &mut self.assets.residency, room);
        (residency.plans, residency.denied) = (residency.plans + 1, 0);
        for details in entries.iter_mut().flatten().map(|entry| &mut entry.details) {
            details.priority = Default::default();
            left[0] = left[0].saturating_sub(details.coarse_bytes);
        }
        for (priority, index, detail) in order.into_iter().map(|key| needs[(key & INDEX_BITS) as usize]) {
            let Some(Entry { details, .. }) = &mut entries[usize::from(index)] else { continue };
            // A mip's priority is at most the next coarser one's, so that has been decided.
            let follows = match detail {
                Detail::Mip(mip) => mip + 1 == details.first_coarse_mip || details.priority[detail.index() + 1] > 0.0,
                Detail::Mesh => true,
            };
            let pool = &mut left[Pool::of(detail) as usize];
            if let Some(rest) = pool.checked_sub(details.bytes[detail.index()]).filter(|_| follows) {
                (*pool, details.priority[detail.index()]) = (rest, priority);
                details.last_wanted[detail.index()] = residency.plans;
            } else {
                residency.denied += u32::from(priority >= 1.0);
            }
        }
    }

    /// The resident detail that is missed least, of those below a priority: the one that has been unwanted for longest.
    pub(super) fn victim(&self, pool: Pool, below: f32) -> Option<(AssetIndex, Detail)> {
        let tops = self.assets.live().filter_map(|(index, Entry { details, .. })| {
            let detail = details.top(pool).filter(|detail| details.priority[detail.index()] < below)?;
            Some(((details.priority[detail.index()].to_bits(), details.last_wanted[detail.index()]), index, detail))
        });
        tops.min_by_key(|top| top.0).map(|(_, index, detail)| (index, detail))
    }

    /// The detail that is wanted most, of those that can be started.
    pub(super) fn most_wanted(&self) -> Option<(AssetIndex, Detail)> {
        let next = self.assets.live().flat_map(|(index, Entry { details, .. })| {
            let is_free = |&pool: &Pool| !details.is_loading[pool as usize] && !details.has_failed[pool as usize];
            let next = Pool::ALL.into_iter().filter(is_free).filter_map(|pool| details.next(pool));
            next.map(move |detail| (details.priority[detail.index()].to_bits(), index, detail))
        });
        next.filter(|next| next.0 > 0).max_by_key(|next| next.0).map(|(_, index, detail)| (index, detail))
    }
}
