//! How fine mips and meshes come into a WebGPU scene, and leave it.

use super::{Asset, AssetOrigin, Birnam, Source, State, View, WebGpu, device_lost, preparing::AssetKind};
use crate::{
    Result, Task,
    asset::{AssetData, AssetHead, Detail, DetailData, PAGE_SIZE, PageLimits, Texels},
    engine::residency::{Details, Residence, Sources, ViewKey},
    scene::{AssetIndex, Camera, Lens},
    webgpu::{atlas::Sheet, device::Gpu, mesh::Mesh},
};
use std::rc::Rc;

pub enum Staged {
    Mip(Sheet),
    Mesh(Rc<Mesh>),
}

impl Residence for WebGpu {
    type Staged = (Gpu, Staged);

    fn page_bytes(&self) -> Option<[u64; 2]> {
        let scene = self.scene.as_ref()?;
        Some([scene.pages.bytes(), 2 * u64::from(self.baker.encoding(&scene.gpu).bytes(PAGE_SIZE * PAGE_SIZE))])
    }

    fn set_page_limits(&mut self, limits: PageLimits) {
        self.scene.iter_mut().for_each(|scene| scene.pages.limits = limits);
    }

    async fn load(
        birnam: &Birnam,
        head: AssetHead,
        sources: Sources,
        whole: Option<AssetData>,
        task: &dyn Task,
    ) -> Result<Asset> {
        let details = Details::new(&head.data.impostor, birnam.encoding()?, head.mesh_bytes, sources);
        let from = Source::Saved(Rc::new(birnam.first_upload(&head, &details, whole).await?));
        birnam.make_asset(&from, Source::Saved(Rc::new(head.data)), Some(details), AssetOrigin::File, task).await
    }

    async fn stage(birnam: &Birnam, asset: Asset, data: DetailData, task: &dyn Task) -> Result<Self::Staged> {
        let (gpu, encoding) = (birnam.gpu()?, birnam.encoding()?);
        let technique = birnam.state()?.assets.find(asset)?.1.info.technique;
        let staged = match data {
            DetailData::Mip(texels) => Staged::Mip(birnam.sheet_of(&gpu, texels, encoding, technique, task).await?),
            DetailData::Mesh(model) => {
                let mesh = birnam.mesh_of(&gpu, &model, task).await?;
                let kind = AssetKind { technique, model: Some(&model), reads_emission: false };
                birnam.compile_frames_with(&gpu, kind, task).await?;
                Staged::Mesh(mesh)
            }
        };
        Ok((gpu, staged))
    }

    fn install(state: &mut State, index: AssetIndex, (gpu, staged): &Self::Staged) -> Result<Option<u64>> {
        let _reserved = state.backend.reserve_view_memory();
        let scene = state.backend.scene.as_mut().filter(|scene| scene.gpu.is(gpu)).ok_or_else(device_lost)?;
        match staged {
            Staged::Mip(sheet) => scene.step_mip(index, Some(sheet)).map(|()| None),
            Staged::Mesh(mesh) => {
                scene.set_mesh(index, Some(mesh.clone()));
                Ok(Some(mesh.bytes()))
            }
        }
    }

    fn evict(state: &mut State, index: AssetIndex, detail: Detail) {
        let Some(scene) = &mut state.backend.scene else { return };
        match detail {
            Detail::Mip(_) => scene.step_mip(index, None).expect("removing a mip takes no room"),
            Detail::Mesh => scene.set_mesh(index, None),
        }
    }

    async fn read_back(birnam: &Birnam, asset: Asset, mip: u32) -> Result<Texels> {
        let (gpu, sheet) = {
            let mut state = birnam.state()?;
            let index = state.assets.index(asset)?;
            let scene = state.scene()?;
            let placement = &scene.asset(index).ok_or_else(device_lost)?.placement;
            (scene.gpu.clone(), scene.pages.extract(placement, mip..mip + 1)?)
        };
        sheet.read(&gpu, mip..mip + 1, &()).await
    }

    fn refresh(&mut self) {
        self.scene.iter_mut().for_each(|scene| scene.invalidate_caches());
    }
}

/// While it lasts, a snapshot's camera counts among the views.
pub struct SnapshotNeed {
    birnam: Birnam,
    key: ViewKey,
    pub camera: Camera,
}

impl Drop for SnapshotNeed {
    fn drop(&mut self) {
        self.birnam.state().into_iter().for_each(|mut state| state.assets.residency.forget(self.key));
    }
}

impl Birnam {
    /// Asks for the details that a snapshot from a view's present camera will need. [`Self::settle`] then loads them.
    pub fn expect_snapshot(&self, view: View, size: [u32; 2]) -> Result<SnapshotNeed> {
        let state = &mut *self.state()?;
        let camera = state.backend.views.get(view)?.camera;
        state.backend.snapshots += 1;
        let key = ViewKey::Snapshot(state.backend.snapshots);
        state.assets.residency.watch(key, Lens::new(&camera, size.map(|side| side.max(1))), false);
        Ok(SnapshotNeed { birnam: self.clone(), key, camera })
    }
}
