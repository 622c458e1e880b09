//! Plants and rocks grown from a seed.
//!
//! A tree is a [`skeleton`] of branches, laid out by [`crown`] or [`whorls`]. [`wood`] wraps it in [`bark`], and
//! [`cards`] hang painted sprays of [`leaves`] or [`needles`] on its twigs.
//!
//! A seed gives the same bytes on every platform. To keep it so, use `libm` for all but `sqrt`, and avoid glam's
//! SIMD types (`Vec4`, `Quat`, `Vec3A`), whose sums round differently from one processor to the next.

mod bark;
mod broadleaves;
mod canvas;
mod cards;
mod conifers;
mod crown;
mod deadwood;
mod field;
mod leaves;
mod math;
mod needles;
mod random;
mod rock;
mod skeleton;
#[cfg(test)]
mod tests;
mod undergrowth;
mod whorls;
mod wood;

use super::{Image, Material, Model, Part, Texture, import::check_height};
use crate::{Error, ErrorCode, Result};
use random::Random;
use serde::Deserialize;
use tsify::Tsify;

/// Bark and leaves share one specular scale, so that their cards need not read it from the atlas.
const SPECULAR: f32 = 0.4;

/// The names that [`grow`] knows: conifers, broadleaves, then what lies under them.
pub const SPECIES: &[&str] = &[
    "spruce", "pine", "fir", "larch", "oak", "beech", "birch", "maple", "aspen", "bush", "fern", "grass", "rock", "log",
];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Tsify)]
#[serde(deny_unknown_fields, default)]
pub struct GrowOptions {
    /// Each seed is a different specimen. The default is 0.
    pub seed: u32,
    /// Scales it so that its top is this many metres above the ground.
    pub height: Option<f32>,
    /// `false` gives the same tree without its foliage.
    pub leaves: bool,
}

impl Default for GrowOptions {
    fn default() -> Self {
        Self { seed: 0, height: None, leaves: true }
    }
}

/// Grows one of [`SPECIES`], already [prepared](Model::prepared). Each seed is a different specimen.
///
/// The model is in metres with +Y up, and meets the ground at the origin. Trunks and rocks go on half a metre below
/// it, so that they do not float on a slope.
pub fn grow(species: &str, seed: u32) -> Result<Model> {
    grow_with(species, &GrowOptions { seed, ..Default::default() })
}

/// As [`grow`], with more options.
pub fn grow_with(species: &str, &GrowOptions { seed, height, leaves }: &GrowOptions) -> Result<Model> {
    check_height(height)?;
    let random = &mut Random::new(species, seed);
    // Colour follows the seed's remainder, so that a caller can choose it.
    let autumn = seed % 4 == 3;
    let mut pieces = match species {
        "spruce" => conifers::spruce(random),
        "pine" => conifers::pine(random),
        "fir" => conifers::fir(random),
        "larch" => conifers::larch(random, autumn),
        "oak" => broadleaves::oak(random),
        "beech" => broadleaves::beech(random, autumn),
        "birch" => broadleaves::birch(random, autumn),
        "maple" => broadleaves::maple(random, seed % 2 == 1, autumn),
        "aspen" => broadleaves::aspen(random, seed % 2 == 1),
        "bush" => broadleaves::bush(random),
        "fern" => vec![undergrowth::fern(random)],
        "grass" => vec![undergrowth::grass(random, seed % 2 == 1)],
        "rock" => vec![rock::rock(random)],
        "log" => vec![deadwood::log(random)],
        _ => return Err(Error::argument("species", format_args!("must be one of {}", SPECIES.join(", ")))),
    };
    // The scale is that of the tree in leaf, so that its bare twin has the same branches.
    if let Some(height) = height {
        let top = pieces.iter().flat_map(|piece| &piece.part.vertices).map(|it| it.position.y).fold(0.0, f32::max);
        pieces.iter_mut().for_each(|piece| piece.part.scale(height / top));
    }
    pieces.retain(|piece| leaves || !piece.part.is_foliage());
    if pieces.is_empty() {
        let message =
            format!("A {species} is all leaves, so `leaves: false` leaves nothing to draw. Leave the option out.");
        return Err(Error::new(ErrorCode::EmptyModel, message));
    }
    let (mut parts, mut images) = (Vec::new(), Vec::new());
    for Piece { part, maps } in pieces {
        let material = Material {
            base_color_texture: Some(Texture::new(images.len())),
            normal_texture: Some(Texture::new(images.len() + 1)),
            ..part.material
        };
        parts.push(Part { material, ..part });
        images.extend([maps.color, maps.normal]);
    }
    // Its sprays are so large that a thinner crown would show at any size at which the mesh is drawn.
    Ok(Model::new(parts, images)?.prepared_with_whole_leaves())
}

/// A part, and the images that its material is yet to be pointed at.
struct Piece {
    part: Part,
    maps: Maps,
}

struct Maps {
    color: Image,
    normal: Image,
}
