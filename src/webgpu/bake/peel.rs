//! The order in which tiles are captured. Depth layers are peeled: each is drawn with only what lies behind the
//! one before, so a side's layers follow each other. `shaders/techniques/true_impostor.wgsl` gives their places.

use crate::{
    layouts::SIX_VIEWS,
    webgpu::device::{
        Bindings, Buffer, PipelineSpec,
        shaders::{Batch, pack_layers},
    },
    webgpu::techniques::Recipe,
};

const SIDES: u32 = SIX_VIEWS.len() as u32;

/// One batch: a run of tiles, and the depth layer that they show if they are peeled.
#[derive(Clone, Copy)]
pub struct Step {
    pub first_tile: u32,
    pub count: u32,
    pub layer: Option<u32>,
}

pub fn steps(recipe: &Recipe, per_batch: u32) -> Vec<Step> {
    let views = if recipe.layers > 0 { SIDES } else { recipe.directions.len() as u32 };
    let with_layers = |first: u32| {
        let layers = [None].into_iter().chain((0..recipe.layers).map(Some));
        let count = per_batch.min(views - first);
        (0..).zip(layers).map(move |(index, layer)| Step { first_tile: first + index * SIDES, count, layer })
    };
    (0..views).step_by(per_batch as usize).flat_map(with_layers).collect()
}

pub fn pack_spec() -> PipelineSpec {
    PipelineSpec::from(&pack_layers::PACK_DEPTHS)
}

/// Fills the tiles that hold four layers' depths each, if there are layers.
pub fn pack_depths(bindings: &mut Bindings, uniform: &Buffer, record: Batch, recipe: &Recipe) {
    if recipe.layers == 0 {
        return;
    }
    let batch = Batch { first_tile: SIDES * (1 + recipe.layers), unfiltered: (!recipe.porous).into(), ..record };
    let gpu = bindings.gpu.clone();
    gpu.queue.write_buffer(uniform, 0, bytemuck::bytes_of(&batch));
    let (mut encoder, across) = (gpu.encoder(), recipe.tile_size.div_ceil(8));
    let mut pass = encoder.begin_compute_pass(&Default::default());
    bindings.compute(&mut pass, pack_spec()).dispatch_workgroups(across, across, SIDES * recipe.layers / 4);
    drop(pass);
    gpu.submit(encoder);
}
