//! One picture, from +Z, that turns to the camera.

use super::{Alpha, BakeOptions, Recipe, options::within};
use crate::{
    Error, Result,
    model::{AlphaMode, Model},
};
use glam::Vec3;

/// Culling widens every frame by a marker's width, so one that is far wider than a screen is refused.
const WIDEST_MARKER: f32 = 4096.0;

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    let pixels = options.pixel_size.map(|pixels| within("pixelSize", pixels, 1.0..=1024.0)).transpose()?;
    let fade = within("fade", options.fade.unwrap_or(0.1), 0.0..=10.0)?;
    // Two texels a pixel keep a marker sharp wherever it falls between pixels.
    let tile_size = pixels.map_or(512, |pixels| (2.0 * pixels).min(512.0) as u32);
    let recipe = options.capture(vec![Vec3::Z], tile_size, [pixels.unwrap_or(0.0), fade, 0.0, 0.0])?;
    Ok(Recipe { alpha: options.alpha, ..recipe })
}

pub(super) fn fit(recipe: &mut Recipe, model: &Model) -> Result<()> {
    let (bounds, [pixels, fade, ..]) = (model.bounds(), recipe.reading.parameters);
    if pixels * bounds.radius() > WIDEST_MARKER * bounds.half_size().y {
        return Err(Error::argument("pixelSize", format_args!("makes this model over {WIDEST_MARKER} pixels wide")));
    }
    let mut materials = model.parts().iter().map(|part| &part.material);
    let see_through = materials.any(|material| material.alpha == AlphaMode::Blend || material.is_glass());
    let tested = recipe.alpha.map_or(!see_through, |alpha| alpha == Alpha::Tested);
    let fade = if tested { 0.0 } else { fade * 2.0 * bounds.half_size().max_element() };
    recipe.reading.parameters = [pixels, fade, tested.into(), 0.0];
    recipe.alpha_cutoff = if tested { 0.5 } else { 0.0 };
    // The mesh of a picture would stop facing the camera, and that of a marker would change size.
    recipe.keeps_card = pixels > 0.0 || bounds.half_size().z == 0.0;
    Ok(())
}
