//! What a bake captures for each technique, and what it measures from the model.

mod options;

pub use options::{BakeOptions, BillboardAlpha};

use crate::{
    Error, Result,
    asset::{Method, Parameters, Silhouette},
    model::{AlphaMode, Model},
};
use glam::{Vec3, Vec3Swizzles};

/// Culling widens every frame by a marker's width, so one that is far wider than a screen is refused.
const WIDEST_MARKER: f32 = 4096.0;

/// Leaves cannot be simplified at the sizes where meshes are drawn. A model with this many triangles of them gets larger
/// tiles, so that a forest draws half as many meshes.
const HEAVY_CUTOUT_TRIANGLES: usize = 10_000;
const FINE_TILE_SIZE: u32 = 128;

/// What a bake captures, and how it will be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub method: Method,
    /// For each tile, the unit direction from the model to its camera.
    pub directions: Vec<Vec3>,
    pub tile_size: u32,
    /// How many depth layers are peeled from each of six sides.
    pub layers: u32,
    alpha: Option<BillboardAlpha>,
    fade: f32,
    /// Whether the options left the views and their size to the defaults of a view atlas.
    has_usual_tiles: bool,
    /// Where it is not zero, blended materials are tested against it. This and the rest follow from the model.
    pub alpha_cutoff: f32,
    /// The model is foliage, or is see-through in places.
    pub porous: bool,
    /// The mesh never takes over.
    pub never_switches: bool,
}

/// What one tile shows, in model units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileContent {
    pub area: f32,
    /// Its mean distance from the centre, towards the camera.
    pub offset: f32,
}

impl Recipe {
    /// Fills in the fields that depend on the model.
    pub fn fitted(&self, model: &Model) -> Result<Self> {
        let materials = || model.parts().iter().map(|part| &part.material);
        let porous = materials().any(|material| material.alpha != AlphaMode::Opaque || material.translucency > 0.0);
        let mut recipe = Self { porous, ..self.clone() };
        let cutouts = model.parts().iter().filter(|part| part.material.alpha != AlphaMode::Opaque);
        if self.has_usual_tiles && cutouts.map(|part| part.indices.len() / 3).sum::<usize>() >= HEAVY_CUTOUT_TRIANGLES {
            recipe.tile_size = FINE_TILE_SIZE;
        }
        match &mut recipe.method.parameters {
            Parameters::TrueImpostor { glass, .. } => {
                // All of a model's glass shares the volume of the part with the most triangles.
                let parts = model.parts().iter().filter(|part| part.material.is_glass());
                if let Some(volume) = parts.max_by_key(|part| part.indices.len()).map(|part| part.material.volume) {
                    glass.transmission = volume.transmission;
                    // A thin wall neither bends nor absorbs.
                    if volume.thickness > 0.0 {
                        (glass.ior, glass.absorption) = (volume.ior.max(1.0), volume.absorption.min(Vec3::splat(1e30)));
                    }
                }
            }
            Parameters::Billboard { pixel_height, fade_distance, alpha_tested } => {
                let half_size = model.bounds().half_size();
                if pixel_height.is_some_and(|pixels| pixels * model.bounds().radius() > WIDEST_MARKER * half_size.y) {
                    let rule = format_args!("makes this model over {WIDEST_MARKER} pixels wide");
                    return Err(Error::argument("pixelSize", rule));
                }
                let see_through = materials().any(|material| material.alpha == AlphaMode::Blend || material.is_glass());
                *alpha_tested = self.alpha.map_or(!see_through, |alpha| alpha == BillboardAlpha::Tested);
                *fade_distance = if *alpha_tested { 0.0 } else { self.fade * 2.0 * half_size.max_element() };
                recipe.alpha_cutoff = if *alpha_tested { 0.5 } else { 0.0 };
                // The mesh of a picture would stop facing the camera, and that of a marker would change size.
                recipe.never_switches = pixel_height.is_some() || half_size.z == 0.0;
            }
            _ => {}
        }
        Ok(recipe)
    }

    /// How much its tiles are sharpened. Only view atlases are sharpened. A solid's views agree better than
    /// foliage's, so blending blurs them less.
    pub fn sharpness(&self) -> f32 {
        f32::from(self.method.parameters.technique().is_view_atlas()) * if self.porous { 1.0 } else { 0.25 }
    }

    /// The recipe's method, with the parameters that are measured from the baked tiles.
    pub fn calibrated(&self, half_size: Vec3, contents: &[TileContent]) -> Method {
        // The first of the views nearest to an axis.
        let area_along = |axis: Vec3| {
            let views = self.directions.iter().zip(contents);
            views.min_by(|a, b| b.0.dot(axis).total_cmp(&a.0.dot(axis))).map_or(0.0, |(_, content)| content.area)
        };
        let areas = Vec3::from(Vec3::AXES.map(area_along));
        let fill = areas.element_sum() / (4.0 * half_size.dot(half_size.yzx())).max(f32::MIN_POSITIVE);
        // Never quite zero, so that even a flat model has a fullest view from every direction.
        let relative = (areas / areas.max_element().max(f32::MIN_POSITIVE)).max(Vec3::splat(1e-3));
        let silhouette = Silhouette { areas: relative, fill: if self.porous { 0.0 } else { fill.clamp(1e-3, 1.0) } };
        let mut method = Method { silhouette, ..self.method };
        match &mut method.parameters {
            Parameters::SixViewSingle { positive_planes, negative_planes } => {
                let planes = |side: usize| Vec3::from([0, 2, 4].map(|axis: usize| contents[axis + side].offset));
                (*positive_planes, *negative_planes) = (planes(0), planes(1));
            }
            Parameters::CrossedCards { top_height, .. } => *top_height = contents.last().map_or(0.0, |top| top.offset),
            _ => {}
        }
        method
    }
}
