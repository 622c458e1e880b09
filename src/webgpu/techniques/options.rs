//! What a caller asks of a bake.

use super::Recipe;
use crate::{
    Result,
    asset::{Glass, Method, Parameters, Silhouette},
    asset::{TILE_SIZES, Technique},
    error::within,
    layouts::{AzimuthElevation, HemiOctahedral, Octahedral, Ring},
    model::Model,
};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// How a billboard treats alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum BillboardAlpha {
    /// All or nothing, at one half.
    Tested,
    /// As it is, and fading where the card meets a mesh or the ground.
    Blended,
}

/// Options that are left out take the technique's defaults. A technique ignores the options of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct BakeOptions {
    pub technique: Option<Technique>,
    /// Tiles per side for grid layouts, or the number of horizontal views of a ring.
    pub views: Option<u32>,
    /// In texels, up to 512. It is rounded up to a size that packs well.
    pub tile_size: Option<u32>,
    /// Blends the nearest views, which is the default. Otherwise the nearest is shown alone, and snaps to the next.
    pub blend: Option<bool>,
    /// Corrects parallax with the captured depth. The default is on when blending.
    pub parallax: Option<bool>,
    /// Azimuth-elevation: an odd number of rows. The default is `views`, or the next odd number.
    pub rows: Option<u32>,
    /// True impostor: 4 or 8 depth layers.
    #[tsify(type = "4 | 8")]
    pub layers: Option<u32>,
    /// True impostor: the number of linear ray-marching steps.
    pub march_steps: Option<u32>,
    /// True impostor: the number of bisection steps that refine a hit.
    pub refine_steps: Option<u32>,
    /// Billboard: the default is blended for a model with a blended or transmissive material, and otherwise tested.
    pub alpha: Option<BillboardAlpha>,
    /// Blended billboard: the distance from geometry over which it fades, as a share of the model's longest side.
    pub fade: Option<f32>,
    /// Billboard: its height on screen, whatever its distance and scale.
    pub pixel_size: Option<f32>,
    /// Crossed cards: 2 or 3 upright cards.
    #[tsify(type = "2 | 3")]
    pub cards: Option<u32>,
    /// Crossed cards: whether there is also a horizontal card.
    pub top: Option<bool>,
}

impl BakeOptions {
    /// The technique's numbers, before any are measured from the model, and its usual tile size.
    fn chosen(&self) -> (Parameters, u32) {
        // Two views around a model would be opposites, and two a side of the whole sphere would all be from below.
        let views = |usual| self.views.map_or(usual, |views| if views == 2 { 3 } else { views });
        // Where a default has many tiles, they are the most that fit one page.
        match self.technique.unwrap_or_default() {
            Technique::HemiOctahedral => {
                (Parameters::HemiOctahedral(HemiOctahedral { side: self.views.unwrap_or(16) }), 96)
            }
            Technique::Octahedral => (Parameters::Octahedral(Octahedral { side: views(15) }), 96),
            Technique::AzimuthElevation => {
                // 22 by 11 steps 16° both ways.
                let rows = self.rows.unwrap_or(self.views.map_or(11, |views| views | 1));
                (Parameters::AzimuthElevation(AzimuthElevation { columns: views(22), rows }), 96)
            }
            Technique::Ring => (Parameters::Ring(Ring { count: views(24) }), 256),
            Technique::SixView => (Parameters::SixView, 512),
            Technique::SixViewSingle => {
                (Parameters::SixViewSingle { positive_planes: Vec3::ZERO, negative_planes: Vec3::ZERO }, 512)
            }
            Technique::TrueImpostor => {
                let layers = self.layers.unwrap_or(4);
                let (march_steps, refine_steps) = (self.march_steps.unwrap_or(48), self.refine_steps.unwrap_or(5));
                let glass = Glass { ior: 1.0, absorption: Vec3::ZERO, transmission: 0.0 };
                (
                    Parameters::TrueImpostor { layers, march_steps, refine_steps, glass },
                    if layers == 4 { 256 } else { 128 },
                )
            }
            Technique::Billboard => (
                Parameters::Billboard { pixel_height: self.pixel_size, fade_distance: 0.0, alpha_tested: false },
                // Two texels per pixel keep a marker sharp wherever it falls between pixels.
                self.pixel_size.map_or(512, |pixels| (2.0 * pixels).min(512.0) as u32),
            ),
            Technique::CrossedCards => {
                let (cards, top) = (self.cards.unwrap_or(3), self.top.unwrap_or(true));
                (Parameters::CrossedCards { cards, top, top_height: 0.0 }, 256)
            }
        }
    }

    /// Checks the options, and says what to capture.
    pub fn recipe(&self) -> Result<Recipe> {
        let (parameters, usual_size) = self.chosen();
        let directions = parameters.directions()?;
        let fade = self.fade.filter(|_| parameters.technique() == Technique::Billboard);
        let wanted = within("tileSize", self.tile_size.unwrap_or(usual_size), 1..=512)?;
        let blend = self.blend.unwrap_or(true);
        Ok(Recipe {
            method: Method {
                parameters,
                silhouette: Silhouette::default(),
                blend,
                parallax: self.parallax.unwrap_or(blend),
            },
            directions,
            tile_size: TILE_SIZES[TILE_SIZES.partition_point(|&size| size < wanted)],
            layers: if let Parameters::TrueImpostor { layers, .. } = parameters { layers } else { 0 },
            alpha: self.alpha,
            fade: within("fade", fade.unwrap_or(0.1), 0.0..=10.0)?,
            has_usual_tiles: parameters.technique().is_view_atlas()
                && self.tile_size.or(self.views).or(self.rows).is_none(),
            alpha_cutoff: 0.0,
            porous: false,
            never_switches: false,
        })
    }

    /// Whether this bake of a model must never switch to its mesh, whatever a measurement says.
    pub fn never_switches(&self, model: &Model) -> Result<bool> {
        Ok(self.recipe()?.fitted(model)?.never_switches)
    }
}
