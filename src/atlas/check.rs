//! Takes an impostor's description from a saved asset, and trusts none of it.

use super::{Encoding, Impostor, TileFrame};
use crate::{
    Result,
    saved::{SavedAsset, damaged},
    techniques::{BakeOptions, Reading, Recipe, TILE_SIZES, Technique},
};
use glam::Vec4Swizzles;
use serde::Deserialize;

impl TileFrame {
    fn is_sound(&self) -> bool {
        [self.u, self.v, self.depth].iter().all(|axis| axis.is_finite() && axis.xyz().try_normalize().is_some())
    }
}

impl Impostor {
    pub fn of(saved: &SavedAsset) -> Result<Self> {
        let it = Self::deserialize(&saved.impostor).map_err(damaged)?;
        let radius = it.bounds.radius();
        // Large models are framed by boxes around their vertices, so the radii can reach the bounds' own.
        let within_bounds = |length: f32| (0.0..=1.01 * radius).contains(&length);
        let needs_exact = saved.texels.encoding == Encoding::Bc7 && it.reading.technique.has_exact_texels();
        let rules = [
            ("tileSize", TILE_SIZES.contains(&it.tile_size)),
            ("tiles", it.layout() == saved.texels.layout && it.tiles.iter().all(TileFrame::is_sound)),
            ("reading", is_sound(&it.reading, it.tiles.len())),
            ("reading", it.marker_pixels().is_none_or(f32::is_finite)),
            ("planes", saved.texels.has_exact_plane() == needs_exact),
            ("bounds", it.bounds.min.cmple(it.bounds.max).all() && radius.is_normal()),
            ("bounds", saved.model.as_ref().is_none_or(|model| model.bounds() == it.bounds)),
            ("cylinderRadius", within_bounds(it.cylinder_radius)),
            ("tightRadius", within_bounds(it.tight_radius) && it.tight_radius > 0.0),
            ("emissionScale", it.emission_scale > 0.0),
            ("uniformSpecular", it.uniform_specular.is_none_or(|scale| (0.0..=1.0).contains(&scale))),
            ("sway", (0.0..=1.0).contains(&it.sway)),
            ("switchPixels", it.switch_pixels > 0.0),
        ];
        match rules.into_iter().find(|(_, holds)| !holds) {
            Some((field, _)) => Err(damaged(format_args!("`{field}` is out of range, or at odds with the rest"))),
            None => Ok(it),
        }
    }
}

/// Whether a bake gives this reading for so many tiles. The shaders loop over its parameters, and index by them.
fn is_sound(reading: &Reading, tiles: usize) -> bool {
    let [first, second, third, _] = reading.parameters;
    let count = |parameter: f32| Some(parameter as u32);
    let mut options = BakeOptions { technique: Some(reading.technique), ..Default::default() };
    // The options that the leading parameters stand for. The rest are measured from the model.
    let chosen = match reading.technique {
        Technique::HemiOctahedral | Technique::Octahedral | Technique::Ring | Technique::AzimuthElevation => {
            (options.views, options.rows) = (count(first), count(second));
            2
        }
        Technique::TrueImpostor => {
            (options.layers, options.march_steps, options.refine_steps) = (count(first), count(second), count(third));
            3
        }
        Technique::CrossedCards => {
            (options.cards, options.top) = (count(first), Some(second != 0.0));
            2
        }
        Technique::Billboard => {
            options.pixel_size = (first != 0.0).then_some(first);
            1
        }
        Technique::SixView | Technique::SixViewSingle => 0,
    };
    let alike = |recipe: Recipe| {
        recipe.directions.len() == tiles && recipe.reading.parameters[..chosen] == reading.parameters[..chosen]
    };
    options.recipe().is_ok_and(alike) && reading.outline.iter().all(|share| (0.0..=1.0).contains(share))
}
