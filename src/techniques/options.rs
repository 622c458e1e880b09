//! What a caller asks of a bake.

use super::{Reading, Recipe, Technique};
use crate::{Error, Result};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use std::{fmt::Display, ops::RangeInclusive};

/// Every side that a tile can have. Each divides a page, and halves down to 3 or 4.
pub const TILE_SIZES: [u32; 13] = [8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512];

/// How a billboard treats alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alpha {
    /// All or nothing, at one half.
    Tested,
    /// As it is, and fading where the card meets a mesh or the ground.
    Blended,
}

/// What is left out takes the technique's default, and a technique ignores what is not its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct BakeOptions {
    pub technique: Option<Technique>,
    /// Tiles a side for grid layouts, or the level views of a ring.
    pub views: Option<u32>,
    /// In texels. It is rounded up to the next of [`TILE_SIZES`].
    pub tile_size: Option<u32>,
    /// Blends the nearest views. Otherwise the nearest is shown alone, and snaps to the next.
    pub blend: Option<bool>,
    /// Corrects parallax with the captured depth. The default is on when blending.
    pub parallax: Option<bool>,
    /// Azimuth-elevation: an odd number of rows. The default is `views`, or the next odd number.
    pub rows: Option<u32>,
    /// True impostor: 4 or 8 depth layers.
    pub layers: Option<u32>,
    /// True impostor: the even steps that a ray takes through the volume.
    pub march_steps: Option<u32>,
    /// True impostor: the halvings that narrow a crossing.
    pub refine_steps: Option<u32>,
    /// Billboard: the default is blended for a model with a blended or transmissive material, and otherwise tested.
    pub alpha: Option<Alpha>,
    /// Blended billboard: the distance from geometry over which it fades, as a share of the model's longest side.
    pub fade: Option<f32>,
    /// Billboard: its height on screen, whatever its distance and scale.
    pub pixel_size: Option<f32>,
    /// Crossed cards: 2 or 3 upright cards.
    pub cards: Option<u32>,
    /// Crossed cards: whether there is also a level one.
    pub top: Option<bool>,
}

pub(super) fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<T> {
    let rule = || Error::argument(name, format_args!("must be from {} to {}", range.start(), range.end()));
    range.contains(&value).then_some(value).ok_or_else(rule)
}

impl BakeOptions {
    pub(super) fn views_within(&self, default: u32, range: RangeInclusive<u32>) -> Result<u32> {
        within("views", self.views.unwrap_or(default), range)
    }

    /// The recipe for one plain view from each direction.
    pub(super) fn capture(&self, directions: Vec<Vec3>, default_size: u32, parameters: [f32; 4]) -> Result<Recipe> {
        let wanted = within("tileSize", self.tile_size.unwrap_or(default_size), 1..=512)?;
        let blend = self.blend.unwrap_or(true);
        Ok(Recipe {
            reading: Reading {
                technique: self.technique.unwrap_or_default(),
                parameters,
                details: [0.0; 4],
                outline: [0.0; 4],
                blend,
                parallax: self.parallax.unwrap_or(blend),
            },
            directions,
            tile_size: TILE_SIZES[TILE_SIZES.partition_point(|&size| size < wanted)],
            layers: 0,
            alpha: None,
            alpha_cutoff: 0.0,
            porous: false,
            keeps_card: false,
        })
    }
}
