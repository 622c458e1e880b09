//! What all views share of the covers on the GPU. `shaders/passes/plots.wgsl` and `shaders/passes/derive.wgsl` fill the
//! end of the store from it, for each camera in turn.
//!
//! An edit uploads only what it changed, and its rectangle. The GPU then derives again the plots that overlap that.

use super::{
    Store,
    cover_heap::{CellTable, Heap, MAX_HEAP_WORDS},
    cover_records::{Block, Records, field_flags, table_words},
    ground::CANOPY_SIDE,
};
use crate::{
    Error, ErrorCode, Result,
    scene::{CHUNK_SIZE, CellLayer, Cover, CoverId, Instances, RECENT_EDITS, TiledFields},
    webgpu::device::{
        Bindings, Buffer, Gpu, Texture, TextureSpec,
        shaders::{CoverRecord, Plot, derive::PLOT_CHUNKS, plots::PLOT_CELLS, slot},
    },
};
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

const LAYERS: [CellLayer; 2] = [CellLayer::Erased, CellLayer::Selected];
const EVERYWHERE: [DVec2; 2] = [DVec2::MIN, DVec2::MAX];

/// What a frame's plan needs to know of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoverSpec {
    pub count: u32,
    /// Of the largest.
    pub chunks: u32,
}

/// What the GPU has of one cover's edits.
struct Uploaded {
    id: CoverId,
    edit_count: u32,
    /// The last of its tiles to have been uploaded.
    arrival: Option<u64>,
    /// By [`CellLayer`].
    tables: [CellTable; 2],
}

/// What outlasts a change to the list of covers.
struct Shared {
    uploaded: Vec<Uploaded>,
    data: Heap<Block>,
    cells: Heap<(CoverId, CellLayer)>,
    canopy: Texture,
}

pub struct Covers {
    shared: Shared,
    records: Vec<CoverRecord>,
    record_buffer: Buffer,
    kinds: Buffer,
    plots: Buffer,
    plot_lists: Buffer,
    /// Of the list of covers.
    revision: u64,
    /// The revision of the assets, and the store's generation, that the plots were derived for.
    derived_for: Option<(u64, u64)>,
}

impl Uploaded {
    fn new(id: CoverId, cover: &Cover) -> Self {
        Self {
            id,
            edit_count: cover.edit_count(),
            arrival: None,
            tables: LAYERS.map(|it| CellTable::new(cover.cells(it))),
        }
    }

    fn edits_behind(&self, cover: &Cover) -> usize {
        cover.edit_count().wrapping_sub(self.edit_count) as usize
    }

    /// Brings one table up to date. Returns the entries that changed, or `None` if it should be uploaded whole.
    fn update_table(&mut self, cover: &Cover, layer: CellLayer) -> Option<Vec<usize>> {
        let (behind, cells, mut changed) = (self.edits_behind(cover), cover.cells(layer), Vec::new());
        let table = &mut self.tables[layer as usize];
        let mut edits = cover.recent_edits().take(behind).filter(|edit| edit.layer == Some(layer));
        if behind > RECENT_EDITS || !edits.all(|edit| table.update(cells, edit.cells, &mut changed)) {
            *table = CellTable::new(cells);
            return None;
        }
        // One write costs about as much as a few hundred entries do.
        (changed.len() <= table.entries.len() / 256).then_some(changed)
    }

    /// Writes the table of tiles, and the tiles that are new.
    fn upload_tiles(&mut self, gpu: &Gpu, data: &Heap<Block>, start: u32, tiles: &TiledFields) {
        let latest = Some(tiles.held().iter().map(|held| held.arrival).max().unwrap_or(0));
        if self.arrival == latest {
            return;
        }
        let mut table = vec![[0_u32; 4]; table_words(&tiles.options) as usize / 4];
        for (slot, held) in (0_u32..).zip(tiles.held()) {
            let flags = field_flags(&held.layers[0]) | field_flags(&held.layers[1]) << 8;
            table[held.tile.place()] = [held.tile.x as u32, held.tile.z as u32, slot + 1, flags];
            for (layer, raster) in (0_u32..).zip(&held.layers).filter(|_| Some(held.arrival) > self.arrival) {
                let offset = table_words(&tiles.options) + (2 * slot + layer) * raster.values().len() as u32;
                data.write(gpu, start + offset, raster.values());
            }
        }
        data.write(gpu, start, &table);
        self.arrival = latest;
    }
}

impl Covers {
    /// Fails if the covers' rasters and tiles could not share one buffer.
    fn blocks_of(instances: &Instances) -> Result<Vec<(Block, u32)>> {
        let blocks = Records::new(instances, &|_| 0).blocks;
        let words: u64 = blocks.iter().map(Block::words).sum();
        if words > u64::from(MAX_HEAP_WORDS) {
            let message = format!(
                "The covers' rasters and tiles would hold {words} samples, and the limit is {MAX_HEAP_WORDS}. Use coarser ones."
            );
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        Ok(blocks.into_iter().map(|block| (block.clone(), block.words() as u32)).collect())
    }

    fn new(gpu: &Gpu, instances: &Instances, blocks: Vec<(Block, u32)>, shared: Option<Shared>) -> Result<Self> {
        let (label, usage) = ("covers", BufferUsages::STORAGE);
        let canopy =
            TextureSpec::new(label, [CANOPY_SIDE; 2], TextureFormat::Rgba8Unorm, TextureUsages::STORAGE_BINDING);
        let mut shared = match shared {
            Some(shared) => shared,
            None => Shared {
                uploaded: Vec::new(),
                data: Heap::new(gpu)?,
                cells: Heap::new(gpu)?,
                canopy: gpu.texture(canopy)?,
            },
        };
        // New covers come at the end of the list.
        shared.uploaded.retain(|known| instances.cover(known.id).is_ok());
        let added = &instances.covers()[shared.uploaded.len()..];
        shared.uploaded.extend(added.iter().map(|(id, cover)| Uploaded::new(*id, cover)));

        shared.data.arrange(gpu, blocks)?;
        for (block, start) in shared.data.take_unwritten() {
            match block {
                Block::Raster(raster) => shared.data.write(gpu, start, raster.values()),
                Block::Words(words) => shared.data.write(gpu, start, &words),
                Block::Tiles(id, _) => {
                    shared.uploaded.iter_mut().filter(|it| it.id == id).for_each(|it| it.arrival = None)
                }
            }
        }
        let start_of = |block: &Block| shared.data.start(block);
        let records = Records::new(instances, &start_of);
        Ok(Self {
            record_buffer: gpu.buffer_of(label, &records.covers, usage)?,
            kinds: gpu.buffer_of(label, &records.kinds, usage)?,
            plots: gpu.array::<Plot>(label, records.plots, usage)?,
            plot_lists: gpu.array::<u32>(label, records.list_words, usage)?,
            records: records.covers,
            shared,
            revision: instances.cover_revision(),
            derived_for: None,
        })
    }

    fn upload_edits(&mut self, gpu: &Gpu, instances: &Instances) -> Result<()> {
        let Shared { uploaded, data, cells, .. } = &mut self.shared;
        let covers = || instances.covers().iter().map(|(_, cover)| cover);
        let changes: Vec<_> = uploaded
            .iter_mut()
            .zip(covers())
            .map(|(it, cover)| LAYERS.map(|layer| it.update_table(cover, layer)))
            .collect();
        let tables =
            |it: &Uploaded| LAYERS.map(|layer| ((it.id, layer), 4 * it.tables[layer as usize].entries.len() as u32));
        cells.arrange(gpu, uploaded.iter().flat_map(tables).collect())?;
        let unwritten = cells.take_unwritten();

        for (index, ((uploaded, cover), changes)) in uploaded.iter_mut().zip(covers()).zip(changes).enumerate() {
            let mut record = self.records[index];
            [record.erased, record.selected] = LAYERS.map(|layer| {
                let (key, entries) = ((uploaded.id, layer), &uploaded.tables[layer as usize].entries);
                let start = cells.start(&key);
                match changes[layer as usize].as_ref().filter(|_| !unwritten.contains(&(key, start))) {
                    Some(changed) => {
                        changed.iter().for_each(|&it| cells.write(gpu, start + 4 * it as u32, &entries[it]))
                    }
                    None if entries.is_empty() => {}
                    None => cells.write(gpu, start, entries),
                }
                if entries.is_empty() { [0; 2] } else { [start / 4, entries.len() as u32] }
            });
            if let Some(tiles) = cover.tiles() {
                (record.heights, record.mean_slope) = (tiles.heights, tiles.mean_slope);
                uploaded.upload_tiles(gpu, data, record.ground.start, &tiles);
            }
            for (words, edit) in record.edits.iter_mut().zip(cover.recent_edits()) {
                *words = bytemuck::cast(edit.cells);
            }
            (record.edit_count, uploaded.edit_count) = (cover.edit_count(), cover.edit_count());
            if std::mem::replace(&mut self.records[index], record) != record {
                let offset = (index * size_of::<CoverRecord>()) as u64;
                gpu.queue.write_buffer(&self.record_buffer, offset, bytemuck::bytes_of(&record));
            }
        }
        Ok(())
    }

    pub fn spec(&self) -> CoverSpec {
        let plots = self.records.iter().map(|record| record.plot_count).max().unwrap_or_default();
        CoverSpec { count: self.records.len() as u32, chunks: plots * PLOT_CHUNKS }
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        let Shared { data, cells, canopy, .. } = &self.shared;
        bindings.set(slot::COVERS, &self.record_buffer).set(slot::COVER_KINDS, &self.kinds);
        bindings.set(slot::PLOTS, &self.plots).set(slot::PLOT_LISTS, &self.plot_lists);
        bindings.set(slot::COVER_DATA, &data.buffer).set(slot::CELL_TABLES, &cells.buffer);
        bindings.set(slot::DERIVED_CANOPY_OUT, canopy);
    }

    pub fn canopy(&self) -> &Texture {
        &self.shared.canopy
    }

    /// Gives the cover and the cell of a slot of level 0, counted from the first derived one, from its instance's x and z.
    pub fn locator(&self, instances: &Instances) -> impl Fn(u32, DVec2) -> (CoverId, IVec2) + use<> {
        let grid = |((id, cover), record): (&(CoverId, Cover), &CoverRecord)| {
            let options = cover.options();
            (record.first_plot * PLOT_CHUNKS * CHUNK_SIZE, *id, DVec3::from(options.center).xz(), options.spacing)
        };
        let grids: Vec<_> = instances.covers().iter().zip(&self.records).map(grid).collect();
        move |slot, point| {
            let (_, id, corner, spacing) = grids[grids.partition_point(|grid| grid.0 <= slot) - 1];
            // A plot's slots follow a Z curve.
            let along = |bits: u32| f64::from(bits & 1 | bits >> 1 & 2 | bits >> 2 & 4 | bits >> 3 & 8);
            let (in_plot, side) = (DVec2::new(along(slot), along(slot >> 1)), f64::from(PLOT_CELLS));
            let plot = (((point - corner) / spacing - in_plot) / side).round();
            (id, (plot * side + in_plot).as_ivec2())
        }
    }

    /// Keeps `held` up to date, and calls `canopy_changed` with each rectangle in which the ground's canopy map is stale. `assets` is the
    /// revision of the scene's assets.
    pub fn sync(
        held: &mut Option<Self>,
        gpu: &Gpu,
        store: &mut Store,
        instances: &Instances,
        assets: u64,
        canopy_changed: impl Fn([DVec2; 2]),
    ) -> Result<()> {
        if instances.covers().is_empty() {
            held.take().into_iter().for_each(|_| canopy_changed(EVERYWHERE));
            return store.set_derived(0);
        }
        if held.as_ref().is_none_or(|covers| covers.revision != instances.cover_revision()) {
            let blocks = Self::blocks_of(instances)?;
            canopy_changed(EVERYWHERE);
            let mut covers = Self::new(gpu, instances, blocks, held.take().map(|covers| covers.shared))?;
            covers.upload_edits(gpu, instances)?;
            store.set_derived(covers.records.iter().map(|record| record.plot_count * PLOT_CHUNKS).sum())?;
            *held = Some(covers);
        }
        store.check_slot_numbers()?;
        // After a failure nothing is held, so the next call uploads everything.
        let Some(mut covers) = held.take() else { return Ok(()) };
        let mut is_edited = false;
        for (uploaded, (_, cover)) in covers.shared.uploaded.iter().zip(instances.covers()) {
            let behind = uploaded.edits_behind(cover);
            is_edited |= behind > 0;
            if cover.reach().is_none() {
                let edits = cover.recent_edits().take(behind).filter(|edit| edit.layer != Some(CellLayer::Selected));
                edits.map(|edit| cover.area_of(edit.cells)).for_each(&canopy_changed);
            }
        }
        if is_edited {
            covers.upload_edits(gpu, instances)?;
        }
        let now = (assets, store.generation());
        if covers.derived_for.replace(now).is_some_and(|before| before != now) {
            let mut encoder = gpu.encoder();
            encoder.clear_buffer(&covers.plots, 0, None);
            gpu.submit(encoder);
        }
        *held = Some(covers);
        Ok(())
    }
}
