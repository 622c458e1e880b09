//! Filters a batch's captures into the sheet. `shaders/bake/filter.wgsl` has the method.

use crate::{
    Result,
    asset::SheetLayout,
    webgpu::atlas::Sheet,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, PipelineSpec,
        shaders::{Entry, filter},
    },
};
use wgpu::BufferUsages;

/// Where a mip starts among all the texels of one tile. One past the last mip gives their number.
pub fn pyramid_start(layout: SheetLayout, mip: u32) -> u32 {
    (0..mip).map(|mip| (layout.tile_size >> mip).pow(2)).sum()
}

static PASSES: [&Entry; 3] = [&filter::GATHER_SAMPLES, &filter::BUILD_MIPS, &filter::ENCODE_TEXELS];

/// The pipelines that every bake runs, whatever its model.
pub fn common_pipelines() -> Vec<PipelineSpec> {
    PASSES.map(PipelineSpec::from).into()
}

pub struct Filter {
    tile_size: u32,
    pyramid_texels: u32,
    pyramids: Buffer,
    anything_seen: Buffer,
}

impl Filter {
    pub fn new(gpu: &Gpu, layout: SheetLayout, tiles: u32) -> Result<Self> {
        let pyramid_texels = pyramid_start(layout, layout.last_mip() + 1);
        Ok(Self {
            tile_size: layout.tile_size,
            pyramid_texels,
            pyramids: gpu.array::<[half::f16; 16]>("bake's levels", pyramid_texels * tiles, BufferUsages::STORAGE)?,
            anything_seen: gpu.array::<u32>("bake's result", 1, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?,
        })
    }

    pub fn bind(&self, bindings: &mut Bindings, sheet: &Sheet) {
        bindings.set(slot::PYRAMIDS, &self.pyramids).set(slot::ANYTHING_SEEN, &self.anything_seen);
        for (slot, plane) in [slot::ALBEDO_SHEET, slot::NORMAL_SHEET, slot::MATERIAL_SHEET, slot::EMISSION_SHEET]
            .into_iter()
            .zip(&sheet.planes)
        {
            bindings.set(slot, plane);
        }
    }

    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, bindings: &mut Bindings, tiles: u32) {
        let pass = &mut encoder.begin_compute_pass(&Default::default());
        let across = self.tile_size.div_ceil(8);
        let groups = [[across, across, tiles], [tiles, 1, 1], [self.pyramid_texels.div_ceil(64), tiles, 1]];
        for (entry, [x, y, z]) in PASSES.into_iter().zip(groups) {
            bindings.compute(pass, entry).dispatch_workgroups(x, y, z);
        }
    }

    /// Waits for every batch.
    pub async fn saw_anything(&self, gpu: &Gpu) -> Result<bool> {
        Ok(gpu.read_buffer::<u32>(&self.anything_seen, 0..4).await? != [0])
    }
}
