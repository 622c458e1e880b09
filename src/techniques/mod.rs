//! Impostor techniques. Each is one file here, which says what to capture, and one in `shaders/techniques/`,
//! which turns a ray into a surface.

mod hemi_octahedral;

use crate::{Error, Result, gpu::shaders::cull};
use glam::Vec3;
use serde::{Deserialize, Serialize};

/// Every side that a tile can have. Each divides a page, and halves down to 3 or 4.
pub const TILE_SIZES: [u32; 13] = [8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Technique {
    #[default]
    HemiOctahedral,
}

impl Technique {
    /// Its number in `shaders/techniques/technique.wgsl`.
    pub fn id(self) -> u32 {
        match self {
            Self::HemiOctahedral => cull::HEMI_OCTAHEDRAL,
        }
    }
}

/// What is left out takes the technique's default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct BakeOptions {
    pub technique: Option<Technique>,
    /// Tiles a side, for grid layouts.
    pub views: Option<u32>,
    /// In texels. It is rounded up to the next of [`TILE_SIZES`].
    pub tile_size: Option<u32>,
    /// Blends the nearest views. Otherwise the nearest is shown alone, and snaps to the next.
    pub blend: Option<bool>,
    /// Corrects parallax with the captured depth. The default is on when blending.
    pub parallax: Option<bool>,
}

impl BakeOptions {
    /// Checks the options, and says what to capture.
    pub fn recipe(&self) -> Result<Recipe> {
        match self.technique.unwrap_or_default() {
            Technique::HemiOctahedral => hemi_octahedral::recipe(self),
        }
    }

    fn views_within(&self, default: u32, range: std::ops::RangeInclusive<u32>) -> Result<u32> {
        let views = self.views.unwrap_or(default);
        let rule = || Error::argument("views", format_args!("must be from {} to {}", range.start(), range.end()));
        range.contains(&views).then_some(views).ok_or_else(rule)
    }

    fn tile_size_or(&self, default: u32) -> Result<u32> {
        let wanted = self.tile_size.unwrap_or(default);
        let found = TILE_SIZES.into_iter().find(|&size| size >= wanted && wanted > 0);
        found.ok_or_else(|| Error::argument("tileSize", "must be from 1 to 512"))
    }

    fn reading(&self, technique: Technique, parameters: [f32; 4]) -> Reading {
        let blend = self.blend.unwrap_or(true);
        Reading { technique, parameters, blend, parallax: self.parallax.unwrap_or(blend) }
    }
}

/// How the shaders read an atlas.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    pub technique: Technique,
    /// The technique's own.
    pub parameters: [f32; 4],
    pub blend: bool,
    pub parallax: bool,
}

/// What a bake captures, and how it will be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub reading: Reading,
    /// For each tile, the unit direction from the model to its camera.
    pub directions: Vec<Vec3>,
    pub tile_size: u32,
}
