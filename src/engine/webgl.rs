//! The engine with the WebGL 2 back end. Without a context, as while one is lost, everything but drawing still works.

use super::{Asset, AssetInfo, AssetOrigin, Backend, Engine, Feed, State, World, assets::Entry};
use crate::{
    Error, ErrorCode, Result,
    asset::{AssetData, Encoding, PAGE_SIZE},
    scene::{Admit, AssetIndex, CoverId, CoverInstance, Instances, Spot},
    webgl::{self, Context, Frame, Gl, View},
};
use glam::{DVec3, IVec2};
use std::rc::Rc;

pub struct WebGl {
    context: Option<Context>,
    max_bytes: u64,
    /// What the assets took in the last context, while there is none.
    lost_asset_bytes: u64,
    /// Of the last frame.
    eye: DVec3,
}

impl Backend for WebGl {
    type Source = Rc<AssetData>;

    fn edit<T>(&mut self, world: &mut World, edit: impl FnOnce(&mut Instances, Admit) -> Result<T>) -> Result<T> {
        let room =
            self.max_bytes.saturating_sub(self.context.as_ref().map_or(self.lost_asset_bytes, Context::asset_bytes));
        let chunks_now = world.instances.chunk_bound(0);
        edit(&mut world.instances, &mut |demand| {
            world.settings.check_count(demand.instances)?;
            let fits = demand.chunks <= chunks_now || webgl::instance_bytes(demand.chunks) <= room;
            fits.then_some(()).ok_or_else(|| webgl::over_budget("these instances"))
        })
    }

    fn covers_changed(&mut self, world: &World) -> Result<()> {
        let room = self.room_for_assets(world);
        self.context.as_mut().map_or(Ok(()), |context| context.follow_covers(&world.instances, room))
    }

    fn asset_changed(&mut self, index: AssetIndex, info: Option<&AssetInfo>) {
        if let Some(context) = &mut self.context {
            context.change_asset(index, info.map(|info| info.switch_pixels));
        }
    }
}

impl WebGl {
    fn room_for_assets(&self, world: &World) -> u64 {
        self.max_bytes.saturating_sub(webgl::instance_bytes(world.instances.chunk_bound(0)))
    }
}

impl Default for Engine<WebGl> {
    fn default() -> Self {
        Self::with_budget(u64::MAX)
    }
}

impl Engine<WebGl> {
    /// A load or an edit that would take more GPU memory than this is refused.
    pub fn with_budget(max_bytes: u64) -> Self {
        Self::with_backend(WebGl { context: None, max_bytes, lost_asset_bytes: 0, eye: DVec3::ZERO })
    }

    /// Frees what the last context held, and uploads the assets to the new one.
    pub fn set_context(&self, gl: Option<Box<dyn Gl>>) -> Result<()> {
        let State { world, assets, backend } = &mut *self.state()?;
        if let Some(old) = backend.context.take() {
            backend.lost_asset_bytes = old.asset_bytes();
        }
        let Some(gl) = gl else { return Ok(()) };
        let mut context = Context::new(gl)?;
        let live = (0..).zip(&assets.entries).filter_map(|(index, entry)| Some((index, entry.as_ref()?)));
        let all: Vec<_> = live.map(|(index, entry)| (index, &entry.source, entry.info.switch_pixels)).collect();
        context.add_assets(&all, backend.room_for_assets(world))?;
        for (index, entry) in (0..).zip(&mut assets.entries) {
            entry.iter_mut().for_each(|entry| describe(entry, context.residency(index)));
        }
        backend.context = Some(context);
        Ok(())
    }

    pub fn load_asset(&self, data: AssetData) -> Result<Asset> {
        data.check()?;
        webgl::check_drawable(&data)?;
        let (state, data) = (&mut *self.state()?, Rc::new(data));
        let (index, room) = (state.assets.free_index()?, state.backend.room_for_assets(&state.world));
        if let Some(context) = &mut state.backend.context {
            context.add_assets(&[(index, &data, data.impostor.switch_pixels)], room)?;
        }
        let residency = state.backend.context.as_ref().and_then(|context| context.residency(index));
        let entry = state.register(index, &data.impostor, data.clone(), AssetOrigin::File);
        describe(entry, residency);
        Ok(entry.handle)
    }

    /// The asset as it was loaded, with its present switch size.
    pub fn save(&self, asset: Asset) -> Result<AssetData> {
        let mut state = self.state()?;
        let (_, entry) = state.assets.find(asset)?;
        let mut saved = AssetData::clone(&entry.source);
        saved.impostor.switch_pixels = entry.info.switch_pixels;
        Ok(saved)
    }

    /// Uploads what has changed, and lists the draws of one pass.
    pub fn frame(&self, view: &View) -> Result<Frame> {
        let State { world, backend, .. } = &mut *self.state()?;
        let lost = || Error::new(ErrorCode::DeviceLost, "The WebGL context was lost. Wait until the state is 'ready'.");
        backend.eye = view.lens.eye;
        backend.covers_changed(world)?;
        let wind = world.environment.wind_at(world.seconds);
        backend.context.as_mut().ok_or_else(lost)?.frame(&mut world.instances, world.settings, wind, view)
    }

    /// It changes whenever a slot may have become another instance's.
    pub fn slot_revision(&self) -> Result<u64> {
        let State { world, backend, .. } = &*self.state()?;
        Ok(world.instances.revision() + backend.context.as_ref().map_or(0, |context| context.plot_revision().into()))
    }

    /// The cover's instance in a slot of the plots. For a merged slot, it is one of those that it stands for.
    pub fn planted_at(&self, slot: u32) -> Result<Option<(CoverId, CoverInstance<Asset>)>> {
        let state = &mut *self.state()?;
        let Some((cover, cell)) = state.backend.context.as_ref().and_then(|context| context.cell_at(slot)) else {
            return Ok(None);
        };
        // Its own cell may be empty, so the search goes on through the cell's chunk.
        let found =
            |place: i32| state.query_cover(cover, Spot::Cell(cell ^ IVec2::new(place & 7, place >> 3))).ok()?.pop();
        Ok((0..64).find_map(found).map(|instance| (cover, instance)))
    }

    /// The GPU memory in use, and how many instances the last colour pass drew as meshes, cards and splats.
    pub fn usage(&self) -> Result<(u64, [u32; 3])> {
        Ok(self.state()?.backend.context.as_ref().map_or((0, [0; 3]), |context| (context.bytes(), context.drawn)))
    }
}

impl Feed<WebGl> {
    /// Requests tiles around the camera of the last frame.
    pub fn follow_last_frame(&self) -> Result<()> {
        let eye = self.engine().state()?.backend.eye;
        self.set_eye(eye);
        Ok(())
    }
}

/// `residency` is [`Context::residency`].
fn describe(Entry { source, info, .. }: &mut Entry<Rc<AssetData>>, residency: Option<(bool, u64)>) {
    (info.compressed, info.mesh_bytes) = residency.unwrap_or((source.texels.encoding.is_compressed(), 0));
    let encoding = if info.compressed { Encoding::Bc7 } else { Encoding::Rgba8 };
    // The four planes and their mips come to 10/3 of the first plane's mip 0.
    info.gpu_bytes = u64::from(encoding.bytes(PAGE_SIZE * source.texels.layout.rows())) * 10 / 3;
}
