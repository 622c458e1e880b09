//! From a model to an impostor: frame each view, capture it supersampled, and filter it into an atlas.

mod capture;
mod compress;
mod filter;
mod framing;
mod key;
mod peel;
mod tile_content;

pub use compress::{compress, compress_pipeline};
pub use filter::common_pipelines;
pub use key::key;

use crate::{
    Error, ErrorCode, Result, Task,
    asset::{Impostor, Plane, SheetLayout},
    model::{Material, Model},
    webgpu::atlas::Sheet,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Gpu, PipelineSpec,
        shaders::{Batch, filter::SUPERSAMPLING},
    },
    webgpu::mesh::Mesh,
    webgpu::techniques::Recipe,
};
use capture::Capture;
use filter::Filter;
use std::collections::VecDeque;
use wgpu::BufferUsages;

/// Triangles that one submission may draw, so that no GPU watchdog fires.
const TRIANGLES_PER_BATCH: u64 = 4_000_000;
/// A browser takes longer to report a light batch done than the GPU takes to run it, so this many batches may be in flight.
const LIGHT_BATCHES_AHEAD: usize = 4;
/// A LOD is captured instead of the full model if its error is under this many texels.
const UNSEEN_ERROR: f32 = 0.1;
/// A switch size that no instance reaches.
const NEVER_PIXELS: f32 = 1e9;

fn brightest_emission(model: &Model) -> f32 {
    let glow = |material: &Material| if material.unlit { 1.0 } else { material.emission.max_element() };
    model.parts().iter().map(|part| glow(&part.material)).fold(0.0, f32::max)
}

/// The specular scale, if it is the same all over and nothing glows.
pub fn uniform_specular(model: &Model) -> Option<f32> {
    // A metal reflects fully, so only a specular scale of 1 is the same on metal and off it.
    let specular = model.parts()[0].material.specular;
    let agrees = |material: &Material| material.specular == specular && (specular == 1.0 || material.metallic == 0.0);
    (brightest_emission(model) == 0.0 && model.parts().iter().all(|part| agrees(&part.material))).then_some(specular)
}

/// The pipelines that `bake` runs.
pub fn pipelines(model: &Model, recipe: &Recipe) -> Vec<PipelineSpec> {
    let (glows, mut specs) = (uniform_specular(model).is_none(), Vec::new());
    for part in model.parts() {
        // Every layer after the first is drawn alike.
        let layers = [None].into_iter().chain((0..recipe.layers.min(2)).map(Some));
        specs.extend(layers.map(|layer| Capture::spec(part.material.double_sided, glows, layer).into()));
    }
    specs.extend(common_pipelines().into_iter().chain((recipe.layers > 0).then(peel::pack_spec)));
    specs
}

/// Works out everything but the texels.
async fn describe(model: &Model, recipe: &Recipe, task: &dyn Task) -> Result<Impostor> {
    let outline = framing::Outline::of(model, task).await?;
    let mut impostor = Impostor {
        method: recipe.method,
        tile_size: recipe.tile_size,
        tiles: outline.frames(&recipe.directions, task).await?,
        bounds: model.bounds(),
        cylinder_radius: outline.cylinder_radius,
        tight_radius: outline.tight_radius,
        emission_scale: brightest_emission(model).max(1e-6),
        uniform_specular: uniform_specular(model),
        sway: f32::from(model.parts().iter().any(|part| part.material.translucency > 0.0)),
        switch_pixels: 0.0,
        trunk: model.trunk(),
    };
    impostor.switch_pixels = if recipe.never_switches { NEVER_PIXELS } else { impostor.texel_true_pixels() };
    Ok(impostor)
}

fn batch_record(impostor: &Impostor, grid: [u32; 2]) -> Batch {
    let layout = impostor.layout();
    let mut batch = Batch {
        center: impostor.bounds.center().into(),
        grid,
        tile_size: layout.tile_size,
        last_mip: layout.last_mip(),
        emission_scale: impostor.emission_scale,
        ..Default::default()
    };
    for level in 0..=layout.last_mip() + 1 {
        let (whole, half) = (layout.offset(Plane::Albedo, level), layout.offset(Plane::Material, level));
        batch.mips[level as usize] = [filter::pyramid_start(layout, level), whole, half, SheetLayout::pitch(level)];
    }
    batch
}

/// Bakes in batches, each submitted while earlier ones run. It advances as the GPU finishes them.
pub async fn bake(
    gpu: &Gpu,
    model: &Model,
    mesh: &Mesh,
    recipe: &Recipe,
    task: &dyn Task,
) -> Result<(Impostor, Sheet)> {
    SheetLayout { tile_size: recipe.tile_size, tile_count: recipe.directions.len() as u32 }.check()?;
    let recipe = &recipe.fitted(model)?;
    let compiling = gpu.prepare(pipelines(model, recipe));
    let mut impostor = describe(model, recipe, task).await?;
    compiling.ready(task).await?;
    let layout = impostor.layout();
    let level = mesh.lod_within(UNSEEN_ERROR * 2.0 * impostor.bounds.radius() / impostor.texel_true_pixels());
    let affordable = (TRIANGLES_PER_BATCH / mesh.triangles(level).max(1)).clamp(1, layout.tile_count.into()) as u32;

    let tile_pixels = layout.tile_size * SUPERSAMPLING;
    let grid = Capture::grid(tile_pixels, affordable);
    let per_batch = affordable.min(grid[0] * grid[1]);

    let records: Vec<_> = impostor.tiles.iter().map(|tile| tile.record(layout.tile_size)).collect();
    let allocate = || {
        let tiles = gpu.buffer_of("bake's views", &records, BufferUsages::STORAGE)?;
        let uniform = gpu.array::<Batch>("bake's batch", 1, BufferUsages::UNIFORM)?;
        Ok((
            tiles,
            uniform,
            Capture::new(gpu, grid, tile_pixels, recipe.layers > 0, impostor.uniform_specular.is_none())?,
            Filter::new(gpu, layout, per_batch)?,
            Sheet::new(gpu, layout)?,
        ))
    };
    let (tiles, uniform, mut capture, filter, sheet) = gpu.allocating(allocate).await?;
    let mut bindings = Bindings::new(gpu);
    bindings.set(slot::CAPTURED_TILES, &tiles).set(slot::BATCH, &uniform);
    capture.bind(&mut bindings);
    filter.bind(&mut bindings, &sheet);

    let record = batch_record(&impostor, grid);
    let steps = peel::steps(recipe, per_batch);
    let light = !gpu.is_software() && mesh.triangles(level) * u64::from(per_batch) < TRIANGLES_PER_BATCH / 4;
    let mut running = VecDeque::new();
    for (done, &peel::Step { first_tile, count, layer }) in steps.iter().enumerate() {
        task.check()?;
        let unfiltered = (layer.is_some() && !recipe.porous).into();
        let sharpness = recipe.sharpness();
        let batch = Batch {
            first_tile,
            layer: layer.unwrap_or(0),
            unfiltered,
            sharpness,
            cutoff: recipe.alpha_cutoff,
            ..record
        };
        if layer.is_some() {
            capture.peel(&mut bindings);
        }
        gpu.queue.write_buffer(&uniform, 0, bytemuck::bytes_of(&batch));
        let mut encoder = gpu.encoder();
        capture.encode(&mut encoder, &mut bindings, mesh, level, count, layer);
        filter.encode(&mut encoder, &mut bindings, count);
        gpu.submit(encoder);
        running.push_back(gpu.finished());
        if running.len() > if light { LIGHT_BATCHES_AHEAD } else { 1 }
            && let Some(earliest) = running.pop_front()
        {
            earliest.await;
        }
        task.progress(done as f32 / steps.len() as f32);
    }
    peel::pack_depths(&mut bindings, &uniform, record, recipe);
    if !filter.saw_anything(gpu).await? {
        let message =
            "The model is invisible from every view. Check its alpha, its alpha cutoff and which way its faces point.";
        return Err(Error::new(ErrorCode::EmptyModel, message));
    }
    if recipe.method.parameters.technique().has_few_views() {
        let seen = tile_content::measure(gpu, &impostor, &sheet).await?;
        impostor.method = recipe.calibrated(impostor.bounds.half_size(), &seen);
    }
    task.check()?;
    Ok((impostor, sheet))
}
