//! The tables through which shaders find an asset and its tiles. A change to one asset writes only that one's records.

use super::{SceneAsset, meshes::MeshLists};
use crate::{
    Result,
    caches::sizes::max_cached_pixels,
    webgpu::atlas::{Pages, Placement},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, PipelineSpec,
        shaders::{AssetRecord, TileLook, TileRecord, tile_looks},
    },
};
use std::mem::offset_of;
use wgpu::BufferUsages;

/// Tables of more tiles than this get room to spare, so that each load does not write them all again.
const SMALL_TABLE: u32 = 2048;

struct Written {
    /// The asset's own two stamps, at the time.
    installed: u64,
    placed: u64,
    record: AssetRecord,
}

#[derive(Default)]
pub struct AssetTables {
    /// The assets, the tiles and their looks. They are absent only while they are being made again.
    buffers: Vec<Buffer>,
    /// What the buffers hold of each asset.
    written: Vec<Option<Written>>,
    /// The tile after the last that was written. Those of removed assets stay until the buffers are next made.
    end: u32,
    /// One bit for each technique in use.
    pub techniques: u32,
    /// The smallest size at which any asset becomes its mesh.
    pub smallest_switch: f32,
    /// The width of the widest asset that is sized in pixels.
    pub marker_pixels: f32,
    /// Whether any asset emits light.
    pub emissive: bool,
    /// Whether any asset glows or varies in its specular scale.
    pub reads_emission: bool,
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
        first_mip: asset.placement.mips().start,
        last_mip: impostor.layout().last_mip(),
        emission_scale: impostor.emission_scale,
        specular: impostor.uniform_specular.unwrap_or(-1.0),
        lod_pixels: std::array::from_fn(needed_from),
        switch_pixels: impostor.switch_pixels,
        list_start: if list_count > 0 { list_start } else { 0 },
        list_capacity,
        list_count,
        switch_triangles: asset
            .mesh
            .as_ref()
            .map_or(0, |mesh| mesh.triangles(mesh.lod_within(radius / impostor.switch_pixels)).div_ceil(1000) as u32),
        sway: impostor.sway,
        max_cached_pixels: max_cached_pixels(impostor),
        ..Default::default()
    }
}

/// A technique with exact texels has its tiles twice: the second time, where `exact_pages` has them.
fn copies(asset: &SceneAsset) -> usize {
    1 + usize::from(asset.impostor.technique().has_exact_texels())
}

fn tile_count(asset: &SceneAsset) -> u32 {
    (copies(asset) * asset.impostor.tiles.len()) as u32
}

fn tile_records(asset: &SceneAsset) -> Vec<TileRecord> {
    let copy = |places: fn(&Placement, u32) -> _| {
        (0..).zip(&asset.impostor.tiles).map(move |(tile, frame)| TileRecord {
            places: places(&asset.placement, tile),
            ..frame.record(asset.impostor.tile_size)
        })
    };
    [Placement::places, Placement::exact_places].into_iter().take(copies(asset)).flat_map(copy).collect()
}

impl AssetTables {
    /// The pipelines that `update` runs.
    pub fn pipelines() -> [PipelineSpec; 2] {
        [&tile_looks::LOOK_AT_TILES, &tile_looks::AVERAGE_LOOKS].map(PipelineSpec::from)
    }

    /// Makes new, empty buffers unless the present ones suit these assets.
    fn make_room(&mut self, gpu: &Gpu, assets: &[Option<SceneAsset>]) -> Result<()> {
        self.written.resize_with(assets.len(), || None);
        let is_new = |asset: &SceneAsset, written: &Option<Written>| {
            written.as_ref().is_none_or(|written| written.installed != asset.installed)
        };
        let new = assets.iter().zip(&self.written).filter_map(|(asset, it)| asset.as_ref().filter(|a| is_new(a, it)));
        let (added, all) = (new.map(tile_count).sum::<u32>(), assets.iter().flatten().map(tile_count).sum::<u32>());
        if let [records, tiles, _] = &self.buffers[..] {
            let capacity = (tiles.size() / size_of::<TileRecord>() as u64) as u32;
            let has_records = records.size() >= (assets.len() * size_of::<AssetRecord>()) as u64;
            if has_records && (self.end + added..=2 * all.max(1)).contains(&capacity) {
                return Ok(());
            }
        }
        // The old ones are freed first, so that the two never share a budget.
        *self = Self { written: assets.iter().map(|_| None).collect(), ..Self::default() };
        let roomy = |count: u32| if all > SMALL_TABLE { count + count / 4 } else { count };
        self.buffers = vec![
            gpu.array::<AssetRecord>("asset table", roomy(assets.len() as u32), BufferUsages::STORAGE)?,
            gpu.array::<TileRecord>("tile table", roomy(all), BufferUsages::STORAGE)?,
            gpu.array::<TileLook>("tile table", roomy(all), BufferUsages::STORAGE)?,
        ];
        Ok(())
    }

    /// Writes what has changed of one asset. Returns whether it is new.
    fn write(&mut self, gpu: &Gpu, index: usize, asset: &SceneAsset, mesh_lists: &MeshLists) -> bool {
        let before = self.written[index].take().filter(|written| written.installed == asset.installed);
        let first_tile = before.as_ref().map_or(self.end, |written| written.record.first_tile);
        self.end = self.end.max(first_tile + tile_count(asset));
        if before.as_ref().is_none_or(|written| written.placed != asset.placed) {
            let offset = u64::from(first_tile) * size_of::<TileRecord>() as u64;
            gpu.queue.write_buffer(&self.buffers[1], offset, bytemuck::cast_slice(&tile_records(asset)));
        }
        let record = record(asset, first_tile, mesh_lists.place(index));
        if before.as_ref().is_none_or(|written| written.record != record) {
            // The means that the GPU has filled in stay.
            let length = if before.is_some() { offset_of!(AssetRecord, mean_albedo) } else { size_of_val(&record) };
            let offset = (index * size_of_val(&record)) as u64;
            gpu.queue.write_buffer(&self.buffers[0], offset, &bytemuck::bytes_of(&record)[..length]);
        }
        self.written[index] = Some(Written { installed: asset.installed, placed: asset.placed, record });
        before.is_none()
    }

    pub fn update(
        &mut self,
        gpu: &Gpu,
        assets: &[Option<SceneAsset>],
        mesh_lists: &MeshLists,
        pages: &Pages,
    ) -> Result<()> {
        self.make_room(gpu, assets)?;
        let mut most_new_tiles = 0;
        for (index, asset) in assets.iter().enumerate() {
            if let Some(asset) = asset.as_ref().filter(|asset| self.write(gpu, index, asset, mesh_lists)) {
                most_new_tiles = most_new_tiles.max(asset.impostor.tiles.len() as u32);
            }
        }
        let impostors = || assets.iter().flatten().map(|asset| &asset.impostor);
        self.techniques = impostors().fold(0, |bits, impostor| bits | 1 << impostor.technique() as u32).max(1);
        self.reads_emission = impostors().any(|impostor| impostor.uniform_specular.is_none());
        self.emissive = impostors().any(|impostor| impostor.is_emissive());
        self.marker_pixels = impostors().filter_map(|impostor| impostor.marker_pixels()).fold(0.0, f32::max);
        self.smallest_switch = impostors().map(|impostor| impostor.switch_pixels).fold(f32::MAX, f32::min);
        if most_new_tiles > 0 {
            let (mut bindings, mut encoder) = (Bindings::new(gpu), gpu.encoder());
            self.bind(&mut bindings);
            pages.bind(&mut bindings);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            bindings.set(slot::ASSET_RECORDS, &self.buffers[0]);
            let groups = [[most_new_tiles.div_ceil(64), assets.len() as u32], [assets.len() as u32, 1]];
            for (spec, [across, down]) in Self::pipelines().into_iter().zip(groups) {
                bindings.compute(&mut pass, spec).dispatch_workgroups(across, down, 1);
            }
            drop(pass);
            gpu.submit(encoder);
        }
        Ok(())
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings
            .set(slot::ASSETS, &self.buffers[0])
            .set(slot::TILES, &self.buffers[1])
            .set(slot::TILE_LOOKS, &self.buffers[2]);
    }
}
