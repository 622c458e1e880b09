//! Depth layers peeled from six sides, which a ray marches through, and refracts in where they are glass.

use super::{BakeOptions, Recipe, options::within};
use crate::{
    Error, Result,
    gpu::shaders::resolve_color::{MOST_MARCH_STEPS, MOST_REFINE_STEPS},
    layouts::SIX_VIEWS,
    model::Model,
};

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    let layers = options.layers.unwrap_or(4);
    if ![4, 8].contains(&layers) {
        return Err(Error::argument("layers", "must be 4 or 8"));
    }
    let march = within("marchSteps", options.march_steps.unwrap_or(48), 1..=MOST_MARCH_STEPS)?;
    let refine = within("refineSteps", options.refine_steps.unwrap_or(5), 0..=MOST_REFINE_STEPS)?;
    // The plain views, each layer, and each four depths. Either size is the largest that fits one page.
    let directions = SIX_VIEWS.repeat((1 + layers + layers / 4) as usize);
    let tile_size = if layers == 4 { 256 } else { 128 };
    Ok(Recipe { layers, ..options.capture(directions, tile_size, [layers as f32, march as f32, refine as f32, 1.0])? })
}

/// All of a model's glass shares the volume of the part with the most triangles.
pub(super) fn fit(recipe: &mut Recipe, model: &Model) {
    let glass = model.parts().iter().filter(|part| part.material.is_glass()).max_by_key(|part| part.indices.len());
    let Some(volume) = glass.map(|part| part.material.volume) else { return };
    recipe.reading.details[3] = volume.transmission;
    // A thin wall neither bends nor absorbs.
    if volume.thickness > 0.0 {
        recipe.reading.parameters[3] = volume.ior.max(1.0);
        recipe.reading.details[..3].copy_from_slice(&volume.absorption.min(glam::Vec3::splat(1e30)).to_array());
    }
}
