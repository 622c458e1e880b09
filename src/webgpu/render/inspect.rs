//! Reads an asset's atlas back as a contact sheet.

use super::GpuScene;
use crate::{
    Error, ErrorCode, Result,
    asset::SheetLayout,
    model::Image,
    scene::AssetIndex,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings,
        shaders::{Inspection, inspect},
    },
};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wgpu::BufferUsages;

/// As many as a default storage binding holds.
const MAX_TEXELS: u64 = 32 << 20;

/// What an [`AtlasPicture`] shows. Albedo and emission are sRGB, and the rest are stored as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    #[default]
    Albedo,
    /// Plain white.
    Coverage,
    /// In object space, with -1 to 1 mapped to 0 to 255.
    Normal,
    /// White is near the capture camera.
    Depth,
    Roughness,
    Metalness,
    Occlusion,
    Translucency,
    /// As a share of the brightest in the model.
    Emission,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct AtlasOptions {
    pub channel: Channel,
    /// The mip level. One past the last gives the last.
    pub level: u32,
    /// Tiles in a row. By default the picture is as square as it can be.
    pub columns: Option<u32>,
}

/// An asset's tiles, row by row, with coverage in straight alpha.
#[derive(Clone, Debug)]
pub struct AtlasPicture {
    pub image: Image,
    pub columns: u32,
    /// The mip that it shows, and how many the atlas has.
    pub level: u32,
    pub levels: u32,
}

impl GpuScene {
    /// The scene must be in sync, and `layout` the asset's own.
    pub fn read_atlas(
        &self,
        asset: AssetIndex,
        layout: SheetLayout,
        options: &AtlasOptions,
    ) -> Result<impl Future<Output = Result<AtlasPicture>> + use<>> {
        let tile_count = layout.tile_count;
        let columns = options.columns.unwrap_or((tile_count - 1).isqrt() + 1);
        if !(1..=tile_count).contains(&columns) {
            return Err(Error::argument(
                "columns",
                format_args!("must be from 1 to {tile_count}, the number of tiles"),
            ));
        }
        let level = options.level.min(layout.last_mip());
        let [width, height] = [columns, tile_count.div_ceil(columns)].map(|tiles| tiles * (layout.tile_size >> level));
        if u64::from(width) * u64::from(height) > MAX_TEXELS {
            let message = format!("A {width}×{height} picture is too large to read. Raise `level`.");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        let (gpu, asset, channel) = (&self.gpu, asset.into(), options.channel as u32);
        let inspection = Inspection { asset, level, channel, columns, tile_count };
        let uniform = gpu.buffer_of("atlas being read", &[inspection], BufferUsages::UNIFORM)?;
        let texels =
            gpu.array::<u32>("atlas being read", width * height, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?;
        let mut bindings = Bindings::new(gpu);
        self.bind(&mut bindings);
        bindings.set(slot::INSPECTION, &uniform).set(slot::INSPECTED, &texels);
        let mut encoder = gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        bindings.compute(&mut pass, &inspect::COPY_TILES).dispatch_workgroups(width.div_ceil(8), height.div_ceil(8), 1);
        drop(pass);
        gpu.submit(encoder);
        let read = gpu
            .read_with(texels.size(), &|encoder, staging| encoder.copy_buffer_to_buffer(&texels, 0, staging, 0, None));
        let levels = layout.last_mip() + 1;
        Ok(
            async move { Ok(AtlasPicture { image: Image { width, height, rgba: read.await? }, columns, level, levels }) },
        )
    }
}
