//! The engine with the WebGL 2 back end. Without a context, as while one is lost, everything but drawing still works.

use super::{
    Asset, AssetInfo, AssetOrigin, Backend, Engine, Feed, State, World,
    assets::Entry,
    residency::{Details, Residence, Sources},
};
use crate::{
    Error, ErrorCode, Result, Task,
    asset::{
        AssetData, AssetHead, Detail, DetailData, Encoding, PAGE_SIZE, PageLimits, Texels, damaged, over_asset_budget,
    },
    scene::{Aabb, Admit, AssetIndex, CoverId, CoverInstance, Instances, Spot},
    webgl::{self, Context, Frame, Gl, Held, MeshData, Pass, Upload, View},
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
    type Source = Held;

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

impl Residence for WebGl {
    type Staged = Upload;

    fn page_bytes(&self) -> Option<[u64; 2]> {
        let context = self.context.as_ref()?;
        Some([context.page_bytes(), 2 * u64::from(context.compression().bytes(PAGE_SIZE * PAGE_SIZE))])
    }

    async fn load(
        engine: &Engine<Self>,
        head: AssetHead,
        sources: Sources,
        whole: Option<AssetData>,
        task: &dyn Task,
    ) -> Result<Asset> {
        webgl::check_drawable(&head.data)?;
        let coarse = Details::new(
            &head.data.impostor,
            engine.encoding_for(head.data.texels.encoding)?,
            head.mesh_bytes,
            sources,
        );
        let looks = engine.host()?.looks_of(&head.data).await?;
        let AssetData { texels, model, .. } = engine.first_upload(&head, &coarse, whole).await?;
        let (texels, whole) = (engine.for_context(texels).await?, coarse.whole());
        let mesh = match model {
            Some(model) => Some(Rc::new(MeshData::new(&model, task).await?)),
            None => None,
        };
        engine.state()?.limit_pages(Some(&coarse));
        engine.grow_for(&texels, task).await?;
        task.check()?;
        let saved = &head.data.texels;
        let mut mips = vec![if texels.encoding == saved.encoding {
            saved.clone()
        } else {
            Rc::new(texels.only(saved.mips.clone()))
        }];
        for mip in (texels.mips.start..coarse.first_mip).rev() {
            mips.push(Rc::new(texels.only(mip..mip + 1)));
        }
        let mut held = Held { data: head.data, mips, mesh, looks: looks.into() };
        if texels.mips.start == 0 && held.mesh.is_some() == whole.has_mesh {
            let state = &mut *engine.state()?;
            match state.has_room_for(&whole).then(|| state.add_asset(&held, &whole)) {
                Some(added) if added != Err(over_asset_budget()) => return added,
                _ => {}
            }
        }
        held.mips.truncate(1);
        held.mesh = None;
        engine.add_coarse(&coarse, |state| state.add_asset(&held, &coarse)).await
    }

    fn set_page_limits(&mut self, limits: PageLimits) {
        self.context.iter_mut().for_each(|context| context.set_page_limits(limits));
    }

    async fn stage(engine: &Engine<Self>, _: Asset, data: DetailData, task: &dyn Task) -> Result<Upload> {
        let texels = match data {
            DetailData::Mesh(model) => return Ok(Upload::Mesh(Rc::new(MeshData::new(&model, task).await?))),
            DetailData::Mip(texels) => engine.for_context(texels).await?,
        };
        engine.state()?.limit_pages(None);
        engine.grow_for(&texels, task).await?;
        Ok(Upload::Mip(texels))
    }

    fn install(state: &mut State<Self>, index: AssetIndex, data: &Upload) -> Result<Option<u64>> {
        let (room, mut mesh_bytes) = (state.backend.room_for_assets(&state.world), None);
        if let Some(context) = &mut state.backend.context {
            context.add_detail(index, data, room)?;
            mesh_bytes = context.residency(index).and_then(|it| it.1).filter(|_| matches!(data, Upload::Mesh(_)));
        }
        for held in state.assets.entries[usize::from(index)].iter_mut().map(|entry| &mut entry.source) {
            match data {
                Upload::Mip(texels) => held.mips.push(texels.clone()),
                Upload::Mesh(mesh) => held.mesh = Some(mesh.clone()),
            }
        }
        state.drop_held_meshes_if_tight();
        Ok(mesh_bytes)
    }

    fn evict(state: &mut State<Self>, index: AssetIndex, detail: Detail) {
        state.backend.context.iter_mut().for_each(|context| context.remove_detail(index, detail));
        for held in state.assets.entries[usize::from(index)].iter_mut().map(|entry| &mut entry.source) {
            if detail == Detail::Mesh { held.mesh = None } else { held.mips.truncate(held.mips.len() - 1) }
        }
    }

    /// Every asset here was loaded, so every mip has a source.
    async fn read_back(_: &Engine<Self>, _: Asset, _: u32) -> Result<Texels> {
        Err(damaged("a part of it is missing"))
    }
}

impl State<WebGl> {
    fn add_asset(&mut self, held: &Held, details: &Details) -> Result<Asset> {
        let (index, room) = (self.assets.free_index()?, self.backend.room_for_assets(&self.world));
        if let Some(context) = &mut self.backend.context {
            context.add_assets(&[(index, held, held.data.impostor.switch_pixels)], room)?;
        }
        let residency = self.backend.context.as_ref().and_then(|context| context.residency(index));
        let entry = self.register(index, &held.data.impostor, held.clone(), details.clone(), AssetOrigin::File);
        describe(entry, residency);
        let asset = entry.handle;
        self.evict_surplus_meshes();
        self.drop_held_meshes_if_tight();
        Ok(asset)
    }

    /// A scene that passes its budget needs the heap more than it needs a new context to have its meshes at once.
    fn drop_held_meshes_if_tight(&mut self) {
        if self.budget(None).is_tight() {
            self.assets.entries.iter_mut().flatten().for_each(|entry| entry.source.mesh = None);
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
        let all: Vec<_> =
            assets.live().map(|(index, entry)| (index, &entry.source, entry.info.switch_pixels)).collect();
        context.add_assets(&all, backend.room_for_assets(world))?;
        for (index, entry) in (0..).zip(&mut assets.entries) {
            entry.iter_mut().for_each(|entry| describe(entry, context.residency(index)));
        }
        assets.residency.invalidate();
        backend.context = Some(context);
        Ok(())
    }

    /// What the context will make of texels in an encoding.
    fn encoding_for(&self, saved: Encoding) -> Result<Encoding> {
        let compression = self.state()?.backend.context.as_ref().map(Context::compression);
        Ok(compression.filter(|_| saved.is_compressed()).unwrap_or(saved))
    }

    async fn for_context(&self, texels: Rc<Texels>) -> Result<Rc<Texels>> {
        let encoding = self.encoding_for(texels.encoding)?;
        self.convert(texels, encoding).await
    }

    /// Grows the pages in slices, if these texels might not fit.
    async fn grow_for(&self, texels: &Texels, task: &dyn Task) -> Result<()> {
        let encoding = self.encoding_for(texels.encoding)?;
        let step = |State { world, backend, .. }: &mut State<WebGl>| {
            let (room, bytes) = (backend.room_for_assets(world), texels.layout.bytes(encoding, false, &texels.mips));
            backend.context.as_mut().map_or(Ok(false), |it| it.grow_ahead(encoding.is_compressed(), bytes, room))
        };
        while step(&mut *self.state()?)? {
            task.yield_if_due().await?;
        }
        Ok(())
    }

    /// The asset as it was loaded, with its present switch size. What it has not yet fetched of its file, it fetches now.
    pub async fn save(&self, asset: Asset, _: &dyn Task) -> Result<AssetData> {
        let (mut saved, details) = {
            let mut state = self.state()?;
            let (_, entry) = state.assets.find(asset)?;
            let mut saved = entry.source.data.clone();
            saved.impostor.switch_pixels = entry.info.switch_pixels;
            (saved, entry.details.clone())
        };
        details.gather(&mut saved, |_| true).await?;
        Ok(saved)
    }

    /// Uploads what has changed, and lists the draws of one pass.
    pub fn frame(&self, view: &View) -> Result<Frame> {
        let State { world, backend, assets } = &mut *self.state()?;
        if view.pass != Pass::Pick {
            let is_shadow = matches!(view.pass, Pass::Shadow | Pass::KeptShadow);
            assets.residency.watch_pass(view.camera, view.earlier_passes, view.lens, is_shadow);
        }
        let lost = || Error::new(ErrorCode::DeviceLost, "The WebGL context was lost. Wait until the state is 'ready'.");
        backend.eye = view.lens.eye;
        backend.covers_changed(world)?;
        let wind = world.environment.wind_at(world.seconds);
        backend.context.as_mut().ok_or_else(lost)?.frame(&mut world.instances, world.settings, wind, view)
    }

    /// [`Context::invalidate`].
    pub fn invalidate(&self, bounds: Option<Aabb>) -> Result<()> {
        self.state()?.backend.context.iter_mut().for_each(|context| context.invalidate(bounds));
        Ok(())
    }

    /// [`Context::set_occluding_terrain`].
    pub fn set_occluding_terrain(&self, terrain: Option<crate::webgl::TerrainFan>) -> Result<()> {
        if let Some(context) = &mut self.state()?.backend.context {
            context.set_occluding_terrain(terrain);
        }
        Ok(())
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
fn describe(Entry { source, info, details, .. }: &mut Entry<Held>, residency: Option<(bool, Option<u64>)>) {
    let (compressed, mesh_bytes) = residency.unwrap_or((details.encoding.is_compressed(), None));
    let (layout, encoding) = (source.data.texels.layout, if compressed { Encoding::Bc7 } else { Encoding::Rgba8 });
    (info.compressed, info.gpu_bytes) = (compressed, layout.bytes(encoding, false, &layout.mips()));
    details.has_mesh = source.mesh.is_some();
    info.mesh_bytes = mesh_bytes.unwrap_or(info.mesh_bytes);
}
