//! Reads an asset's atlas back as a contact sheet, and tells which of its tiles show it from a direction.

use super::Scene;
use crate::{
    Error, ErrorCode, Result,
    atlas::SheetLayout,
    gpu::{
        Bindings,
        shaders::{Inspection, inspect::PROGRAM},
    },
    model::Image,
    world::AssetIndex,
};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use wgpu::BufferUsages;

/// As many as a default storage binding holds.
const MOST_TEXELS: u64 = 32 << 20;
/// The most tiles that any technique blends.
const MOST_ACTIVE: u32 = 4;

/// What an [`AtlasPicture`] shows. Albedo and emission are sRGB, and the rest are stored as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// The level that it shows, and how many the atlas has.
    pub level: u32,
    pub levels: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ActiveTile {
    pub tile: u32,
    pub weight: f32,
}

impl Scene {
    /// Runs an entry point now. The future only reads back the words that it wrote.
    fn inspect(
        &self,
        entry: &'static str,
        inspection: Inspection,
        [across, down]: [u32; 2],
        words: u32,
    ) -> Result<impl Future<Output = Result<Vec<u8>>> + use<>> {
        let gpu = &self.gpu;
        let uniform = gpu.buffer_of("inspection", &[inspection], BufferUsages::UNIFORM)?;
        let output = gpu.array::<u32>("atlas being read", words, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?;
        let mut bindings = Bindings::new(gpu);
        self.bind(&mut bindings);
        bindings.set("inspection", &uniform).set("inspected", &output);
        let mut encoder = gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        bindings.compute(&mut pass, &PROGRAM, entry).dispatch_workgroups(across, down, 1);
        drop(pass);
        gpu.submit(encoder);
        Ok(gpu
            .read_with(output.size(), &|encoder, staging| encoder.copy_buffer_to_buffer(&output, 0, staging, 0, None)))
    }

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
        let level = options.level.min(layout.last_level());
        let [width, height] = [columns, tile_count.div_ceil(columns)].map(|tiles| tiles * (layout.tile_size >> level));
        if u64::from(width) * u64::from(height) > MOST_TEXELS {
            let message = format!("A {width}×{height} picture is too large to read. Raise `level`.");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        let (asset, channel) = (asset.into(), options.channel as u32);
        let inspection = Inspection { asset, level, channel, columns, tile_count, ..Default::default() };
        let read = self.inspect("copy_tiles", inspection, [width.div_ceil(8), height.div_ceil(8)], width * height)?;
        let levels = layout.last_level() + 1;
        Ok(
            async move { Ok(AtlasPicture { image: Image { width, height, rgba: read.await? }, columns, level, levels }) },
        )
    }

    /// Heaviest first. The scene must be in sync, and the direction of unit length.
    pub fn active_tiles(
        &self,
        asset: AssetIndex,
        toward_eye: Vec3,
    ) -> Result<impl Future<Output = Result<Vec<ActiveTile>>> + use<>> {
        let inspection = Inspection { asset: asset.into(), toward_eye: toward_eye.into(), ..Default::default() };
        let read = self.inspect("choose_tiles", inspection, [1, 1], 2 * MOST_ACTIVE)?;
        Ok(async move {
            let pairs: Vec<[u32; 2]> = bytemuck::pod_collect_to_vec(&read.await?);
            let tiles = pairs.into_iter().map(|[tile, bits]| ActiveTile { tile, weight: f32::from_bits(bits) });
            Ok(tiles.filter(|active| active.weight > 0.0).collect())
        })
    }
}
