//! The techniques, and the numbers that each needs. `docs/reference/techniques.md` has their maths.

use crate::{
    Error, Result,
    error::within,
    layouts::{AzimuthElevation, HemiOctahedral, Octahedral, Ring, SIX_VIEWS},
};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

pub const MAX_MARCH_STEPS: u32 = 256;
pub const MAX_REFINE_STEPS: u32 = 12;

/// In the order of their bits in `shaders/techniques/technique.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Technique {
    /// Views from every direction above the horizon, for vegetation.
    #[default]
    HemiOctahedral,
    /// Views from every direction, for things that are seen from below.
    Octahedral,
    /// Rows and columns of views, which read like a contact sheet.
    AzimuthElevation,
    /// Horizontal views and one from above. It is the sharpest from the ground.
    Ring,
    /// A view along each axis, both ways, read on three planes.
    SixView,
    /// The same atlas, sampled once per pixel.
    SixViewSingle,
    /// Depth layers peeled from six sides, which a ray marches through, and refracts in where they are glass.
    TrueImpostor,
    /// One picture, from +Z, that turns to the camera.
    Billboard,
    /// Two or three upright cards in an X or a star, and a horizontal one for the top.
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

    /// Whether it blends the three nearest of many plain pictures.
    pub fn is_view_atlas(self) -> bool {
        matches!(self, Self::HemiOctahedral | Self::Octahedral | Self::AzimuthElevation)
    }

    /// Whether its views are too far apart to give the model's area from a distance, so that it needs a silhouette.
    pub fn has_few_views(self) -> bool {
        !self.is_view_atlas() && self != Self::Billboard
    }

    /// Whether some of its texels are data that block compression would ruin.
    pub fn has_exact_texels(self) -> bool {
        self == Self::TrueImpostor
    }
}

/// What a true impostor's rays do inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glass {
    pub ior: f32,
    /// For each colour, the absorption coefficient per model unit.
    pub absorption: Vec3,
    /// The share of light that enters.
    pub transmission: f32,
}

/// A technique with its own numbers. Distances are in model units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameters {
    HemiOctahedral(HemiOctahedral),
    Octahedral(Octahedral),
    AzimuthElevation(AzimuthElevation),
    Ring(Ring),
    SixView,
    /// For each axis, the mean distance from the centre of what its two faces show.
    SixViewSingle {
        positive_planes: Vec3,
        negative_planes: Vec3,
    },
    TrueImpostor {
        layers: u32,
        march_steps: u32,
        refine_steps: u32,
        glass: Glass,
    },
    /// With `pixel_height` it is a marker, which keeps that height on screen.
    Billboard {
        pixel_height: Option<f32>,
        fade_distance: f32,
        alpha_tested: bool,
    },
    /// `top_height` is from the centre.
    CrossedCards {
        cards: u32,
        top: bool,
        top_height: f32,
    },
}

impl Parameters {
    pub fn technique(&self) -> Technique {
        match self {
            Self::HemiOctahedral(_) => Technique::HemiOctahedral,
            Self::Octahedral(_) => Technique::Octahedral,
            Self::AzimuthElevation(_) => Technique::AzimuthElevation,
            Self::Ring(_) => Technique::Ring,
            Self::SixView => Technique::SixView,
            Self::SixViewSingle { .. } => Technique::SixViewSingle,
            Self::TrueImpostor { .. } => Technique::TrueImpostor,
            Self::Billboard { .. } => Technique::Billboard,
            Self::CrossedCards { .. } => Technique::CrossedCards,
        }
    }

    /// For each tile, the unit direction from the model to its camera. It fails for a number that is out of range,
    /// and names the bake's option that sets it.
    pub fn directions(&self) -> Result<Vec<Vec3>> {
        let each = |tiles: u32, direction: &dyn Fn(u32) -> Vec3| (0..tiles).map(direction).collect();
        let ring = |ring: Ring| each(ring.count + 1, &|tile| ring.direction(tile));
        Ok(match *self {
            Self::HemiOctahedral(grid) => each(within("views", grid.side, 2..=48)?.pow(2), &|at| grid.direction(at)),
            Self::Octahedral(grid) => each(within("views", grid.side, 2..=48)?.pow(2), &|at| grid.direction(at)),
            Self::AzimuthElevation(grid) => {
                within("views", grid.columns, 2..=64)?;
                if within("rows", grid.rows, 1..=65)?.is_multiple_of(2) {
                    return Err(Error::argument("rows", "must be odd, so that one row is level"));
                }
                each(grid.tiles(), &|tile| grid.direction(tile))
            }
            Self::Ring(Ring { count }) => ring(Ring { count: within("views", count, 2..=360)? }),
            Self::SixView | Self::SixViewSingle { .. } => SIX_VIEWS.into(),
            Self::TrueImpostor { layers, march_steps, refine_steps, .. } => {
                if ![4, 8].contains(&layers) {
                    return Err(Error::argument("layers", "must be 4 or 8"));
                }
                within("marchSteps", march_steps, 1..=MAX_MARCH_STEPS)?;
                within("refineSteps", refine_steps, 0..=MAX_REFINE_STEPS)?;
                // The plain views, each layer, and each four depths.
                SIX_VIEWS.repeat((1 + layers + layers / 4) as usize)
            }
            Self::Billboard { pixel_height, .. } => {
                pixel_height.map(|pixels| within("pixelSize", pixels, 1.0..=1024.0)).transpose()?;
                vec![Vec3::Z]
            }
            // Both sides of each card. The top is always captured, since it is the billboard from above.
            Self::CrossedCards { cards, .. } => ring(Ring { count: 2 * within("cards", cards, 2..=3)? }),
        })
    }

    /// The `parameters` and the `details` that files and shaders hold.
    pub fn packed(&self) -> [[f32; 4]; 2] {
        let counts = |first: u32, second: u32, third: f32| [[first as f32, second as f32, third, 0.0], [0.0; 4]];
        match *self {
            Self::HemiOctahedral(HemiOctahedral { side }) | Self::Octahedral(Octahedral { side }) => {
                counts(side, 0, 0.0)
            }
            Self::AzimuthElevation(AzimuthElevation { columns, rows }) => counts(columns, rows, 0.0),
            Self::Ring(Ring { count }) => counts(count, 0, 0.0),
            Self::SixView => counts(0, 0, 0.0),
            Self::SixViewSingle { positive_planes, negative_planes } => {
                [positive_planes, negative_planes].map(|planes| planes.extend(0.0).into())
            }
            Self::TrueImpostor { layers, march_steps, refine_steps, glass } => [
                [layers as f32, march_steps as f32, refine_steps as f32, glass.ior],
                glass.absorption.extend(glass.transmission).into(),
            ],
            Self::Billboard { pixel_height, fade_distance, alpha_tested } => {
                [[pixel_height.unwrap_or(0.0), fade_distance, alpha_tested.into(), 0.0], [0.0; 4]]
            }
            Self::CrossedCards { cards, top, top_height } => counts(cards, top.into(), top_height),
        }
    }

    /// The inverse of [`Self::packed`]. A count that is not a whole number comes out too large.
    pub(super) fn unpacked(technique: Technique, [numbers @ [x, y, z, w], details]: [[f32; 4]; 2]) -> Self {
        let [first, second, third, _] = numbers.map(|it| if it as u32 as f32 == it { it as u32 } else { u32::MAX });
        let [near, far] = [numbers, details].map(|numbers| Vec3::from_slice(&numbers));
        match technique {
            Technique::HemiOctahedral => Self::HemiOctahedral(HemiOctahedral { side: first }),
            Technique::Octahedral => Self::Octahedral(Octahedral { side: first }),
            Technique::AzimuthElevation => Self::AzimuthElevation(AzimuthElevation { columns: first, rows: second }),
            Technique::Ring => Self::Ring(Ring { count: first }),
            Technique::SixView => Self::SixView,
            Technique::SixViewSingle => Self::SixViewSingle { positive_planes: near, negative_planes: far },
            Technique::TrueImpostor => {
                let glass = Glass { ior: w, absorption: far, transmission: details[3] };
                Self::TrueImpostor { layers: first, march_steps: second, refine_steps: third, glass }
            }
            Technique::Billboard => {
                Self::Billboard { pixel_height: (x != 0.0).then_some(x), fade_distance: y, alpha_tested: z != 0.0 }
            }
            Technique::CrossedCards => Self::CrossedCards { cards: first, top: y != 0.0, top_height: z },
        }
    }
}
