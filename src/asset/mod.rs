//! An asset as plain data, with no GPU in it. Baking makes one, saving writes one, and a back end uploads one.

mod detail;
mod impostor;
mod layout;
mod method;
mod pages;
mod parameters;
mod texels;
mod wire;

pub use detail::{AssetHead, Detail, DetailData, DetailSource, Pending, gpu_bytes};
pub use impostor::{Impostor, TileFrame};
pub use layout::{COARSE_SIDE, Encoding, PAGE_SIZE, Plane, SheetLayout, TILE_SIZES};
pub use method::{Method, Silhouette};
#[doc(hidden)]
pub use pages::{MAX_MIPS, MAX_PAGES, PageAllocator, PageLimits, Placement, Slab};
pub use parameters::{Glass, MAX_MARCH_STEPS, MAX_REFINE_STEPS, Parameters, Technique};
pub use texels::Texels;

use crate::{
    Error, ErrorCode, Result,
    model::{Model, Part},
};
use std::{fmt::Display, rc::Rc};

#[derive(Clone, Debug, PartialEq)]
pub struct AssetData {
    pub impostor: Impostor,
    pub texels: Rc<Texels>,
    /// Without it, the asset is an impostor at every distance.
    pub model: Option<Rc<Model>>,
    /// The `bake::key` of what made it, by which a build tells that it is up to date.
    pub bake_key: Option<String>,
}

impl AssetData {
    /// Validates every number that a shader loops over, indexes by or divides by.
    pub fn check(&self) -> Result<()> {
        let Self { impostor: it, texels, model, .. } = self;
        let (radius, Method { parameters, silhouette, .. }) = (it.bounds.radius(), it.method);
        // Large models are framed by boxes around their vertices, so the radii can reach the bounds' own.
        let within_bounds = |length: f32| (0.0..=1.01 * radius).contains(&length);
        let is_share = |share: f32| (0.0..=1.0).contains(&share);
        let is_positive = |number: f32| number > 0.0 && number.is_finite();
        let needs_exact = texels.encoding.is_compressed() && it.technique().has_exact_texels();
        let rules = [
            ("tileSize", TILE_SIZES.contains(&it.tile_size)),
            ("tiles", it.layout() == texels.layout && it.tiles.iter().all(TileFrame::is_valid)),
            ("reading", parameters.directions().is_ok_and(|directions| directions.len() == it.tiles.len())),
            ("reading", silhouette.areas.extend(silhouette.fill).to_array().into_iter().all(is_share)),
            ("reading", it.marker_pixels().is_none_or(f32::is_finite)),
            ("reading", parameters.packed().as_flattened().iter().all(|number| number.is_finite())),
            ("mesh", model.iter().flat_map(|model| model.parts()).all(Part::has_finite_factors)),
            ("planes", texels.has_exact_plane() == needs_exact),
            ("bounds", it.bounds.min.cmple(it.bounds.max).all() && radius.is_normal()),
            ("bounds", model.as_ref().is_none_or(|model| model.bounds() == it.bounds)),
            ("cylinderRadius", within_bounds(it.cylinder_radius)),
            ("tightRadius", within_bounds(it.tight_radius) && it.tight_radius > 0.0),
            ("emissionScale", is_positive(it.emission_scale)),
            ("uniformSpecular", it.uniform_specular.is_none_or(is_share)),
            ("trunk", it.trunk.is_none_or(|trunk| trunk.is_valid())),
            ("sway", is_share(it.sway)),
            ("switchPixels", is_positive(it.switch_pixels)),
        ];
        match rules.into_iter().find(|(_, holds)| !holds) {
            Some((field, _)) => {
                Err(damaged(format_args!("`{field}` is too large, too small, or at odds with the rest")))
            }
            None => Ok(()),
        }
    }
}

pub fn over_asset_budget() -> Error {
    Error::new(ErrorCode::OutOfMemory, "The assets would pass `maxAssetBytes`. Raise it, or dispose of assets.")
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    // The cause may quote the file.
    let cause: String = cause.to_string().chars().filter(|it| !it.is_control()).take(300).collect();
    Error::new(ErrorCode::InvalidFile, format!("The saved asset is damaged: {cause}. Download or bake it again."))
}
