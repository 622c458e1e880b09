//! Assets to and from their saved form.

use super::{Asset, AssetOrigin, Birnam, Source, baking::GpuAsset, device::SubTask};
use crate::{
    Result, Task,
    asset::{AssetData, Detail, Encoding, Impostor},
    model::Model,
    webgpu::techniques::BakeOptions,
};
use std::rc::Rc;

impl Birnam {
    /// An asset on the CPU, with its mesh if it has one. A loaded asset gives the very texels that it came with,
    /// so saving again loses nothing. What it has not yet fetched of its file, it fetches now.
    pub async fn save(&self, asset: Asset, task: &dyn Task) -> Result<AssetData> {
        let source = self.state()?.assets.find(asset)?.1.source.clone();
        match source {
            // Files hold BC7 wherever they are saved. Baking again gives that without a second loss.
            Source::Model(ref model, _) if self.encoding()? == Encoding::Astc => {
                let (gpu, switch_pixels) = (self.gpu()?, self.asset_info(asset)?.switch_pixels);
                let baking = SubTask { whole: task, done: 0, total: 2 };
                let GpuAsset { impostor, sheet, .. } =
                    self.build_encoded(&gpu, &source, Encoding::Bc7, &baking).await?;
                let texels = Rc::new(sheet.read(&gpu, sheet.mips.clone(), task).await?);
                let impostor = Impostor { switch_pixels, ..impostor };
                Ok(AssetData { impostor, texels, model: Some(model.clone()), bake_key: None })
            }
            _ => self.whole_data(asset, task).await,
        }
    }

    /// All of an asset, whatever is resident: a loaded one as it came, and a baked one in the device's encoding.
    pub(super) async fn whole_data(&self, asset: Asset, task: &dyn Task) -> Result<AssetData> {
        let (source, details, switch_pixels) = {
            let mut state = self.state()?;
            let entry = state.assets.find(asset)?.1;
            (entry.source.clone(), entry.details.clone(), entry.info.switch_pixels)
        };
        let mut data = match source {
            Source::Saved(head) => AssetData::clone(&head),
            Source::Model(..) => {
                let (gpu, GpuAsset { impostor, sheet, .. }) = self.copy_resident(asset)?;
                let texels = Rc::new(sheet.read(&gpu, sheet.mips.clone(), task).await?);
                AssetData { impostor, texels, model: None, bake_key: None }
            }
        };
        data.impostor.switch_pixels = switch_pixels;
        details.gather(&mut data, |_: Detail| true).await?;
        Ok(data)
    }

    /// A baked asset's texels in the device's encoding, for [`Self::reuse_bake`] on a device with the same.
    pub async fn read_back(&self, asset: Asset, task: &dyn Task) -> Result<AssetData> {
        Ok(AssetData { model: None, ..self.whole_data(asset, task).await? })
    }

    /// Stands in for a bake, given what an earlier one with the same [`key`](crate::webgpu::bake::key) saved.
    pub async fn reuse_bake(
        &self,
        model: &Rc<Model>,
        options: &BakeOptions,
        earlier: AssetData,
        task: &dyn Task,
    ) -> Result<Asset> {
        let earlier = AssetData { model: Some(model.clone()), ..earlier };
        earlier.check_whole()?;
        let (from, kept) = (Source::Saved(Rc::new(earlier)), Source::Model(model.clone(), options.recipe()?));
        self.make_asset(&from, kept, None, AssetOrigin::Cache, task).await
    }
}
