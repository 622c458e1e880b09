//! Assets to and from their saved form.

use super::{Asset, AssetOrigin, Birnam, Source, baking::GpuAsset, device::SubTask};
use crate::{
    Result, Task,
    asset::{AssetData, Encoding, Impostor},
    model::Model,
    webgpu::techniques::BakeOptions,
};
use std::rc::Rc;

impl Birnam {
    /// An asset on the CPU, with its mesh if it has one. A loaded asset gives the very texels that it came with,
    /// so saving again loses nothing.
    pub async fn save(&self, asset: Asset, task: &dyn Task) -> Result<AssetData> {
        let source = self.state()?.assets.find(asset)?.1.source.clone();
        match source {
            Source::Saved(saved) => {
                let mut saved = AssetData::clone(&saved);
                saved.impostor.switch_pixels = self.asset_info(asset)?.switch_pixels;
                Ok(saved)
            }
            // Files hold BC7 wherever they are saved. Baking again gives that without a second loss.
            Source::Model(ref model, _) if self.encoding()? == Encoding::Astc => {
                let (gpu, switch_pixels) = (self.gpu()?, self.asset_info(asset)?.switch_pixels);
                let baking = SubTask { whole: task, done: 0, total: 2 };
                let GpuAsset { impostor, sheet, .. } =
                    self.build_encoded(&gpu, &source, Encoding::Bc7, &baking).await?;
                let (impostor, texels) = (
                    Impostor { switch_pixels, ..impostor },
                    Rc::new(sheet.read(&gpu, sheet.mips.clone(), task).await?),
                );
                Ok(AssetData { impostor, texels, model: Some(model.clone()), bake_key: None })
            }
            Source::Model(model, _) => Ok(AssetData { model: Some(model), ..self.read_back(asset, task).await? }),
        }
    }

    /// An asset's texels as they lie on the GPU, for [`Self::reuse_bake`] on a device with the same encoding.
    pub async fn read_back(&self, asset: Asset, task: &dyn Task) -> Result<AssetData> {
        let (gpu, GpuAsset { impostor, sheet, .. }) = self.copy_asset(asset)?;
        Ok(AssetData {
            impostor,
            texels: Rc::new(sheet.read(&gpu, sheet.mips.clone(), task).await?),
            model: None,
            bake_key: None,
        })
    }

    /// Makes an asset of a saved one, whichever way that was encoded. The asset keeps it, to recover from a lost
    /// device.
    pub async fn load_asset(&self, saved: AssetData, task: &dyn Task) -> Result<Asset> {
        let source = Source::Saved(Rc::new(saved));
        self.make_asset(&source.clone(), source, AssetOrigin::File, task).await
    }

    /// Stands in for a bake, given what an earlier one with the same [`key`](crate::webgpu::bake::key) saved.
    pub async fn reuse_bake(
        &self,
        model: &Rc<Model>,
        options: &BakeOptions,
        earlier: AssetData,
        task: &dyn Task,
    ) -> Result<Asset> {
        let earlier = Source::Saved(Rc::new(AssetData { model: Some(model.clone()), ..earlier }));
        self.make_asset(&earlier, Source::Model(model.clone(), options.recipe()?), AssetOrigin::Cache, task).await
    }
}
