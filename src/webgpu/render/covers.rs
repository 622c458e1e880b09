//! What all views share of the covers on the GPU. `shaders/passes/plots.wgsl` and `shaders/passes/derive.wgsl` fill the end of the
//! store from it, for each eye in turn.

use super::{
    Store,
    cover_records::{Records, table_words},
    ground::CANOPY_SIDE,
};
use crate::{
    Error, ErrorCode, Result,
    scene::{CHUNK_SIZE, CoverId, Instances, TiledFields},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, Texture, TextureSpec,
        shaders::{BufferSlot, CoverRecord, Plot, derive::PLOT_CHUNKS},
    },
};
use glam::{IVec2, Vec2};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

/// WebGPU's default limit on a storage binding, in words.
const MOST_DATA_WORDS: u64 = 32 << 20;

/// What a frame's plan needs to know of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoverSpec {
    pub count: u32,
    /// Of the largest.
    pub chunks: u32,
}

pub struct Covers {
    records: Vec<CoverRecord>,
    /// The records are the first, the plots the second, and the data the last.
    buffers: [(BufferSlot, Buffer); 5],
    erased: Buffer,
    /// For each cover, the last of its tiles to have been uploaded.
    arrivals: Vec<u64>,
    canopy: Texture,
    /// The revisions of the covers and of their erased cells.
    revisions: [Option<u64>; 2],
    /// The revision of the assets, and the store's generation, that the plots were derived for.
    derived_for: (u64, u64),
}

/// Writes the table, and the tiles that came after this one. Returns the latest.
fn upload_tiles(gpu: &Gpu, data: &Buffer, start: u32, tiles: &TiledFields, uploaded: u64) -> u64 {
    let write = |word: usize, numbers: &[f32]| {
        gpu.queue.write_buffer(data, 4 * (u64::from(start) + word as u64), bytemuck::cast_slice(numbers));
    };
    let mut table = vec![0.0; table_words(&tiles.options)];
    for (slot, held) in tiles.held().iter().enumerate() {
        table[3 * held.tile.place()..][..3].copy_from_slice(&[
            held.tile.x as f32,
            held.tile.z as f32,
            slot as f32 + 1.0,
        ]);
        for (layer, raster) in held.layers.iter().enumerate().filter(|_| held.arrival > uploaded) {
            write(table.len() + (2 * slot + layer) * raster.values().len(), raster.values());
        }
    }
    write(0, &table);
    tiles.held().iter().map(|held| held.arrival).max().unwrap_or_default()
}

impl Covers {
    fn new(gpu: &Gpu, records: Records, revision: u64) -> Result<Self> {
        if records.data_words > MOST_DATA_WORDS {
            let message = format!(
                "The covers' rasters and tiles would hold {} samples, and the limit is {MOST_DATA_WORDS}. Use coarser ones.",
                records.data_words
            );
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        let (label, usage) = ("covers", BufferUsages::STORAGE);
        let data = gpu.array::<f32>(label, records.data_words as u32, usage)?;
        let rasters = records.rasters.iter().map(|(raster, start)| (raster.values(), start));
        for (numbers, &start) in rasters.chain(records.lists.iter().map(|(list, start)| (&list[..], start))) {
            gpu.queue.write_buffer(&data, 4 * u64::from(start), bytemuck::cast_slice(numbers));
        }
        let canopy =
            TextureSpec::new(label, [CANOPY_SIDE; 2], TextureFormat::Rgba8Unorm, TextureUsages::STORAGE_BINDING);
        Ok(Self {
            buffers: [
                (slot::COVERS, gpu.buffer_of(label, &records.covers, usage)?),
                (slot::PLOTS, gpu.array::<Plot>(label, records.plots, usage)?),
                (slot::PLOT_LISTS, gpu.array::<u32>(label, records.list_words, usage)?),
                (slot::COVER_KINDS, gpu.buffer_of(label, &records.kinds, usage)?),
                (slot::COVER_DATA, data),
            ],
            erased: gpu.array::<[i32; 4]>(label, 1, usage)?,
            canopy: gpu.texture(canopy)?,
            arrivals: vec![0; records.covers.len()],
            records: records.covers,
            revisions: [Some(revision), None],
            derived_for: (0, 0),
        })
    }

    fn upload_edits(&mut self, gpu: &Gpu, instances: &Instances) -> Result<()> {
        let mut words = Vec::new();
        for ((record, (_, cover)), arrival) in self.records.iter_mut().zip(instances.covers()).zip(&mut self.arrivals) {
            if let Some(tiles) = cover.tiles() {
                (record.heights, [record.steepest, record.mean_slope]) = (tiles.heights, tiles.slopes);
                *arrival = upload_tiles(gpu, &self.buffers[4].1, record.ground.start, &tiles, *arrival);
            }
            record.erased = [words.len() as u32 / 4, cover.erased().chunk_count() as u32];
            words.extend(cover.erased().to_words());
        }
        if 4 * words.len() as u64 > self.erased.size() {
            self.erased = gpu.array::<i32>("covers", words.len().next_power_of_two() as u32, BufferUsages::STORAGE)?;
        }
        gpu.queue.write_buffer(&self.erased, 0, bytemuck::cast_slice(&words));
        gpu.queue.write_buffer(&self.buffers[0].1, 0, bytemuck::cast_slice(&self.records));
        Ok(())
    }

    pub fn spec(&self) -> CoverSpec {
        let plots = self.records.iter().map(|record| record.plot_count).max().unwrap_or_default();
        CoverSpec { count: self.records.len() as u32, chunks: plots * PLOT_CHUNKS }
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        self.buffers.iter().for_each(|(slot, buffer)| _ = bindings.set(*slot, buffer));
        bindings.set(slot::ERASED_CELLS, &self.erased).set(slot::DERIVED_CANOPY_OUT, &self.canopy);
    }

    pub fn canopy(&self) -> &Texture {
        &self.canopy
    }

    /// Which cover a slot past the first derived one is of, and which cell, if its chunk had this origin and level 0.
    pub fn locator(&self, instances: &Instances) -> impl Fn(u32, Vec2) -> (CoverId, IVec2) + use<> {
        let (records, ids): (_, Vec<_>) =
            (self.records.clone(), instances.covers().iter().map(|&(id, _)| id).collect());
        move |slot, origin| {
            let cover = records.partition_point(|record| record.first_plot * PLOT_CHUNKS * CHUNK_SIZE <= slot) - 1;
            let width_m = f64::from(records[cover].whole_width) * f64::from(records[cover].width_unit);
            let chunk = (origin.as_dvec2() / width_m).round().as_ivec2();
            let along = |bits: u32| (bits & 1 | bits >> 1 & 2 | bits >> 2 & 4) as i32;
            (ids[cover], 8 * chunk + IVec2::new(along(slot), along(slot >> 1)))
        }
    }

    /// Keeps `held` up to date, and calls `changed` when what the covers show does. `assets` is the scene's revision.
    pub fn sync(
        held: &mut Option<Self>,
        gpu: &Gpu,
        store: &mut Store,
        instances: &Instances,
        assets: u64,
        changed: impl Fn(),
    ) -> Result<()> {
        let [revision, erased_revision] = instances.cover_revisions();
        let wanted = (!instances.covers().is_empty()).then_some(revision);
        if held.as_ref().and_then(|covers| covers.revisions[0]) != wanted {
            *held = None;
            changed();
            let records = Records::new(instances);
            let chunks = records.plots * PLOT_CHUNKS;
            let covers = wanted.map(|revision| Covers::new(gpu, records, revision)).transpose()?;
            store.set_derived(chunks)?;
            *held = covers;
        }
        let Some(covers) = held else { return store.set_derived(0) };
        let (is_edited, now) = (covers.revisions[1] != Some(erased_revision), (assets, store.generation()));
        if is_edited {
            covers.upload_edits(gpu, instances)?;
            changed();
        }
        if is_edited || covers.derived_for != now {
            let mut encoder = gpu.encoder();
            encoder.clear_buffer(&covers.buffers[1].1, 0, None);
            gpu.submit(encoder);
        }
        (covers.revisions[1], covers.derived_for) = (Some(erased_revision), now);
        Ok(())
    }
}
