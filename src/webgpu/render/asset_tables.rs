//! The tables through which shaders find an asset and its tiles.

use super::{SceneAsset, meshes::MeshLists, sizes::max_cached_pixels};
use crate::{
    Result,
    webgpu::atlas::{Pages, Placement},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, PipelineSpec,
        shaders::{AssetRecord, TileLook, TileRecord, tile_looks},
    },
};
use wgpu::BufferUsages;

#[derive(Default)]
pub struct AssetTables {
    /// The assets, the tiles and their looks. They are absent only while they are being made again.
    buffers: Vec<Buffer>,
    /// One bit for each technique in use.
    pub techniques: u32,
    /// The smallest size at which any asset becomes its mesh.
    pub smallest_switch: f32,
    /// The width of the widest asset that is sized in pixels.
    pub marker_pixels: f32,
    /// Whether any asset emits light.
    pub emissive: bool,
}

fn record(
    asset: &SceneAsset,
    first_tile: u32,
    (list_start, list_capacity, list_count): (u32, u32, u32),
) -> AssetRecord {
    let impostor = &asset.impostor;
    let (method, radius) = (impostor.method, impostor.bounds.radius());
    let errors = asset.mesh.as_ref().map_or(&[][..], |mesh| &mesh.lod_errors);
    let needed_from =
        |level: usize| errors.get(level + 1).map_or(0.0, |error| impostor.bounds.pixels_that_show(*error));
    let [parameters, details] = method.parameters.packed();
    AssetRecord {
        center: impostor.bounds.center().into(),
        radius,
        half_size: impostor.bounds.half_size().into(),
        cylinder_radius: impostor.cylinder_radius,
        tight_radius: impostor.tight_radius,
        technique: impostor.technique() as u32,
        flags: crate::rules::asset_flags(impostor),
        first_tile,
        tile_count: impostor.tiles.len() as u32,
        parameters,
        details,
        silhouette: method.silhouette.areas.extend(method.silhouette.fill).into(),
        tile_size: impostor.tile_size,
        last_mip: impostor.layout().last_mip(),
        emission_scale: impostor.emission_scale,
        specular: impostor.uniform_specular.unwrap_or(-1.0),
        lod_pixels: std::array::from_fn(needed_from),
        switch_pixels: impostor.switch_pixels,
        list_start,
        list_capacity,
        list_count,
        sway: impostor.sway,
        max_cached_pixels: max_cached_pixels(impostor),
        ..Default::default()
    }
}

impl AssetTables {
    /// The pipelines that `new` runs.
    pub fn pipelines() -> [PipelineSpec; 2] {
        [&tile_looks::LOOK_AT_TILES, &tile_looks::AVERAGE_LOOKS].map(PipelineSpec::from)
    }

    pub fn new(gpu: &Gpu, assets: &[Option<SceneAsset>], mesh_lists: &MeshLists, pages: &Pages) -> Result<Self> {
        let mut records = vec![AssetRecord::default(); assets.len()];
        let mut tiles = Vec::new();
        for (index, asset) in assets.iter().enumerate() {
            let Some(asset) = asset else { continue };
            records[index] = record(asset, tiles.len() as u32, mesh_lists.place(index));
            // A technique with exact texels has its tiles twice: the second time, where `exact_pages` has them.
            let copies = 1 + usize::from(asset.impostor.technique().has_exact_texels());
            for locate in &[Placement::locate, Placement::locate_exact][..copies] {
                tiles.extend((0..).zip(&asset.impostor.tiles).map(|(tile, frame)| {
                    let (page, corner) = locate(&asset.placement, tile);
                    TileRecord { page, corner, ..frame.record(asset.impostor.tile_size) }
                }));
            }
        }
        let impostors = || assets.iter().flatten().map(|asset| &asset.impostor);
        let tables = Self {
            buffers: vec![
                gpu.buffer_of("asset table", &records, BufferUsages::STORAGE)?,
                gpu.buffer_of("tile table", &tiles, BufferUsages::STORAGE)?,
                gpu.array::<TileLook>("tile table", tiles.len() as u32, BufferUsages::STORAGE)?,
            ],
            techniques: impostors().fold(0, |bits, impostor| bits | 1 << impostor.technique() as u32).max(1),
            emissive: impostors().any(|impostor| impostor.emission_scale > 1e-5),
            marker_pixels: impostors().filter_map(|impostor| impostor.marker_pixels()).fold(0.0, f32::max),
            smallest_switch: impostors().map(|impostor| impostor.switch_pixels).fold(f32::MAX, f32::min),
        };
        if let Some(most_tiles) = impostors().map(|impostor| impostor.tiles.len() as u32).max() {
            let (mut bindings, mut encoder) = (Bindings::new(gpu), gpu.encoder());
            tables.bind(&mut bindings);
            pages.bind(&mut bindings);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            bindings.set(slot::ASSET_RECORDS, &tables.buffers[0]);
            let groups = [[most_tiles.div_ceil(64), assets.len() as u32], [assets.len() as u32, 1]];
            for (spec, [across, down]) in Self::pipelines().into_iter().zip(groups) {
                bindings.compute(&mut pass, spec).dispatch_workgroups(across, down, 1);
            }
            drop(pass);
            gpu.submit(encoder);
        }
        Ok(tables)
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings
            .set(slot::ASSETS, &self.buffers[0])
            .set(slot::TILES, &self.buffers[1])
            .set(slot::TILE_LOOKS, &self.buffers[2]);
    }
}
