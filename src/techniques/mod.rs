//! Impostor techniques. Each is one file here, which says what to capture, and one in `shaders/techniques/`,
//! which turns a ray into a surface. `docs/techniques.md` has their maths.

mod azimuth_elevation;
mod billboard;
mod crossed_cards;
mod hemi_octahedral;
mod octahedral;
mod options;
mod ring;
mod six_view;
mod six_view_single;
mod true_impostor;

pub use options::{Alpha, BakeOptions, TILE_SIZES};

use crate::{
    Result,
    gpu::shaders::cull,
    layouts::{AzimuthElevation, HemiOctahedral, Octahedral, Ring, Views},
    model::{AlphaMode, Model},
};
use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Technique {
    #[default]
    HemiOctahedral,
    Octahedral,
    AzimuthElevation,
    Ring,
    SixView,
    SixViewSingle,
    TrueImpostor,
    Billboard,
    CrossedCards,
}

impl Technique {
    pub const ALL: [Self; 9] = [
        Self::HemiOctahedral,
        Self::Octahedral,
        Self::AzimuthElevation,
        Self::Ring,
        Self::SixView,
        Self::SixViewSingle,
        Self::TrueImpostor,
        Self::Billboard,
        Self::CrossedCards,
    ];

    /// The number of its bit in `shaders/techniques/technique.wgsl`.
    pub fn id(self) -> u32 {
        let bit = match self {
            Self::HemiOctahedral => cull::HEMI_OCTAHEDRAL,
            Self::Octahedral => cull::OCTAHEDRAL,
            Self::AzimuthElevation => cull::AZIMUTH_ELEVATION,
            Self::Ring => cull::RING,
            Self::SixView => cull::SIX_VIEW,
            Self::SixViewSingle => cull::SIX_VIEW_SINGLE,
            Self::TrueImpostor => cull::TRUE_IMPOSTOR,
            Self::Billboard => cull::BILLBOARD,
            Self::CrossedCards => cull::CROSSED_CARDS,
        };
        bit.ilog2()
    }

    /// Whether it needs [`Recipe::calibrated`], since its views are too far apart to stand for the model from afar.
    pub fn has_few_views(self) -> bool {
        matches!(self, Self::Ring | Self::SixView | Self::SixViewSingle | Self::TrueImpostor | Self::CrossedCards)
    }

    /// Whether some of its texels are data that block compression would ruin.
    pub fn has_exact_texels(self) -> bool {
        self == Self::TrueImpostor
    }
}

impl BakeOptions {
    /// Checks the options, and says what to capture.
    pub fn recipe(&self) -> Result<Recipe> {
        match self.technique.unwrap_or_default() {
            Technique::HemiOctahedral => hemi_octahedral::recipe(self),
            Technique::Octahedral => octahedral::recipe(self),
            Technique::AzimuthElevation => azimuth_elevation::recipe(self),
            Technique::Ring => ring::recipe(self),
            Technique::SixView => six_view::recipe(self),
            Technique::SixViewSingle => six_view_single::recipe(self),
            Technique::TrueImpostor => true_impostor::recipe(self),
            Technique::Billboard => billboard::recipe(self),
            Technique::CrossedCards => crossed_cards::recipe(self),
        }
    }

    /// Whether this bake of a model must never switch to its mesh, whatever a measurement says.
    pub fn keeps_card(&self, model: &Model) -> Result<bool> {
        Ok(self.recipe()?.fitted(model)?.keeps_card)
    }
}

/// How the shaders read an atlas.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    pub technique: Technique,
    /// These two are the technique's own. Its shader says what they hold.
    pub parameters: [f32; 4],
    pub details: [f32; 4],
    /// For techniques with few views: the model's relative area along each axis, and the share of its rectangles
    /// that it fills, or 0 if it is porous.
    pub outline: [f32; 4],
    pub blend: bool,
    pub parallax: bool,
}

impl Reading {
    /// The height on screen of an impostor that is sized in pixels.
    pub fn pixel_height(&self) -> Option<f32> {
        (self.technique == Technique::Billboard && self.parameters[0] > 0.0).then_some(self.parameters[0])
    }

    /// The tiles that count most from a unit direction. A view atlas reads no others.
    pub fn views(&self, toward_eye: Vec3) -> Views {
        let ([first, second, ..], nearest) = (self.parameters.map(|value| (value as u32).min(1024)), !self.blend);
        let faces = |first_tile: u32| Views {
            tiles: [0, 1, 2].map(|axis| first_tile + 2 * axis + u32::from(toward_eye[axis as usize] < 0.0)),
            weights: (toward_eye * toward_eye).into(),
        };
        let views = match self.technique {
            Technique::HemiOctahedral => HemiOctahedral { side: first.max(2) }.views(toward_eye),
            Technique::Octahedral => Octahedral { side: first.max(2) }.views(toward_eye),
            Technique::AzimuthElevation => {
                AzimuthElevation { columns: first.max(1), rows: second | 1 }.views(toward_eye, nearest)
            }
            Technique::Ring => Ring { count: first.max(1) }.views(toward_eye, nearest),
            Technique::SixView | Technique::SixViewSingle => return faces(0),
            Technique::TrueImpostor => return faces(6),
            Technique::Billboard => return Views::only(0),
            Technique::CrossedCards => return Ring { count: 2 * first.max(1) }.views(toward_eye, false),
        };
        if nearest { views.heaviest() } else { views }
    }
}

/// What a bake captures, and how it will be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub reading: Reading,
    /// For each tile, the unit direction from the model to its camera.
    pub directions: Vec<Vec3>,
    pub tile_size: u32,
    /// How many depth layers are peeled from each of six sides.
    pub layers: u32,
    alpha: Option<Alpha>,
    /// Where it is not zero, blended materials are tested against it. This and the rest follow from the model.
    pub alpha_cutoff: f32,
    /// The model is foliage, or is see-through in places.
    pub porous: bool,
    /// The mesh never takes over.
    pub keeps_card: bool,
}

/// What one tile shows, in model units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seen {
    pub area: f32,
    /// Its mean distance from the centre, towards the camera.
    pub offset: f32,
}

impl Recipe {
    /// Completes it with what depends on the model.
    pub fn fitted(&self, model: &Model) -> Result<Self> {
        let mut materials = model.parts().iter().map(|part| &part.material);
        let porous = materials.any(|material| material.alpha != AlphaMode::Opaque || material.translucency > 0.0);
        let mut recipe = Self { porous, ..self.clone() };
        match self.reading.technique {
            Technique::TrueImpostor => true_impostor::fit(&mut recipe, model),
            Technique::Billboard => billboard::fit(&mut recipe, model)?,
            _ => {}
        }
        Ok(recipe)
    }

    /// How much its tiles are sharpened. Only a view atlas's are read as plain pictures. A solid's views agree better than
    /// foliage's, so blending blurs them less.
    pub fn sharpness(&self) -> f32 {
        let view_atlas = cull::VIEW_ATLASES >> self.reading.technique.id() & 1 != 0;
        f32::from(view_atlas) * if self.porous { 1.0 } else { 0.25 }
    }

    /// Its reading, completed with what each tile turned out to show.
    pub fn calibrated(&self, half_size: Vec3, seen: &[Seen]) -> Reading {
        // The first of the views nearest to an axis.
        let area_along = |axis: Vec3| {
            let views = self.directions.iter().zip(seen);
            views.min_by(|a, b| b.0.dot(axis).total_cmp(&a.0.dot(axis))).map_or(0.0, |(_, seen)| seen.area)
        };
        let areas = Vec3::from(Vec3::AXES.map(area_along));
        let fill = areas.element_sum() / (4.0 * half_size.dot(half_size.yzx())).max(f32::MIN_POSITIVE);
        // Never quite zero, so that even a flat model has a fullest view from every direction.
        let relative = (areas / areas.max_element().max(f32::MIN_POSITIVE)).max(Vec3::splat(1e-3));
        let outline = relative.extend(if self.porous { 0.0 } else { fill.clamp(1e-3, 1.0) }).into();
        let mut reading = Reading { outline, ..self.reading };
        match reading.technique {
            Technique::SixViewSingle => six_view_single::calibrate(&mut reading, seen),
            Technique::CrossedCards => crossed_cards::calibrate(&mut reading, seen),
            _ => {}
        }
        reading
    }
}
