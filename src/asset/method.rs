//! How an atlas is read.

use super::{Parameters, Technique};
use crate::layouts::{Ring, Views};
use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

/// What techniques with few views know of the directions between them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Silhouette {
    /// The model's area along each axis, as shares of the largest.
    pub areas: Vec3,
    /// The share of its rectangles that it fills, or 0 if it is porous.
    pub fill: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Method {
    pub parameters: Parameters,
    pub silhouette: Silhouette,
    /// Blends the nearest views, rather than show the nearest alone.
    pub blend: bool,
    /// Corrects each view by its captured depth.
    pub parallax: bool,
}

impl Method {
    /// The tiles that count most from a unit direction. A view atlas reads no others.
    pub fn views(&self, toward_eye: Vec3) -> Views {
        let faces = |first_tile: u32| Views {
            tiles: [0, 1, 2].map(|axis| first_tile + 2 * axis + u32::from(toward_eye[axis as usize] < 0.0)),
            weights: (toward_eye * toward_eye).into(),
        };
        let views = match self.parameters {
            Parameters::HemiOctahedral(grid) => grid.views(toward_eye),
            Parameters::Octahedral(grid) => grid.views(toward_eye),
            Parameters::AzimuthElevation(grid) => grid.views(toward_eye, !self.blend),
            Parameters::Ring(ring) => ring.views(toward_eye, !self.blend),
            Parameters::SixView | Parameters::SixViewSingle { .. } => return faces(0),
            Parameters::TrueImpostor { .. } => return faces(6),
            Parameters::Billboard { .. } => return Views::only(0),
            Parameters::CrossedCards { cards, .. } => return Ring { count: 2 * cards }.views(toward_eye, false),
        };
        if self.blend { views } else { views.heaviest() }
    }
}

/// A file's `reading`.
#[derive(Serialize, Deserialize)]
struct Stored {
    technique: Technique,
    parameters: [f32; 4],
    details: [f32; 4],
    outline: Vec4,
    blend: bool,
    parallax: bool,
}

impl From<Method> for Stored {
    fn from(Method { parameters: named, silhouette, blend, parallax }: Method) -> Self {
        let ([parameters, details], outline) = (named.packed(), silhouette.areas.extend(silhouette.fill));
        Self { technique: named.technique(), parameters, details, outline, blend, parallax }
    }
}

impl From<Stored> for Method {
    fn from(Stored { technique, parameters, details, outline, blend, parallax }: Stored) -> Self {
        let silhouette = Silhouette { areas: outline.truncate(), fill: outline.w };
        Self { parameters: Parameters::unpacked(technique, [parameters, details]), silhouette, blend, parallax }
    }
}
