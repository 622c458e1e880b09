//! Everything about an impostor but its texels.

use super::{Method, Parameters, SheetLayout, Technique};
use crate::model::{Bounds, Trunk};
use glam::{Vec4, Vec4Swizzles};
use serde::{Deserialize, Serialize};

/// One orthographic picture. Each axis maps a point, measured from the centre of the bounds, to 0..1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TileFrame {
    pub u: Vec4,
    pub v: Vec4,
    /// 0 is nearest to the capture camera.
    pub depth: Vec4,
}

impl TileFrame {
    /// Tile widths per model unit, as the geometric mean of the two axes.
    pub fn density(&self) -> f32 {
        self.u.xyz().length().sqrt() * self.v.xyz().length().sqrt()
    }

    pub(super) fn is_valid(&self) -> bool {
        [self.u, self.v, self.depth].iter().all(|axis| axis.is_finite() && axis.xyz().try_normalize().is_some())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Impostor {
    #[serde(rename = "reading")]
    pub method: Method,
    pub tile_size: u32,
    pub tiles: Vec<TileFrame>,
    pub bounds: Bounds,
    /// The smallest upright cylinder and the smallest sphere about the bounds' centre that hold the model.
    pub cylinder_radius: f32,
    pub tight_radius: f32,
    /// What an emission texel of 1 stands for.
    pub emission_scale: f32,
    /// The specular scale, when it is the same all over and nothing glows. The emission plane is then not read.
    pub uniform_specular: Option<f32>,
    /// How far wind bends it: 0 for a rock, 1 for a tree.
    pub sway: f32,
    /// The width of its bounding sphere on screen, in pixels, above which the mesh takes over.
    pub switch_pixels: f32,
    /// Kept here, so that an asset that is saved without its mesh still has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trunk: Option<Trunk>,
}

impl Impostor {
    pub fn technique(&self) -> Technique {
        self.method.parameters.technique()
    }

    /// Whether its views are under 10° from any direction above the horizon.
    pub fn is_dense(&self) -> bool {
        self.technique() == Technique::HemiOctahedral && self.tiles.len() >= 14 * 14
    }

    pub fn is_emissive(&self) -> bool {
        self.emission_scale > 1e-5
    }

    pub fn layout(&self) -> SheetLayout {
        SheetLayout { tile_size: self.tile_size, tile_count: self.tiles.len() as u32 }
    }

    /// For an impostor that is sized in pixels, the width of its bounding sphere on screen.
    pub fn marker_pixels(&self) -> Option<f32> {
        let Parameters::Billboard { pixel_height, .. } = self.method.parameters else { return None };
        Some(pixel_height? * self.bounds.radius() / self.bounds.half_size().y)
    }

    /// The width of its bounding sphere on screen at which a texel is a pixel wide, on average over its tiles.
    pub fn texel_true_pixels(&self) -> f32 {
        let density = self.tiles.iter().map(TileFrame::density).sum::<f32>() / self.tiles.len() as f32;
        2.0 * self.bounds.radius() * density * self.tile_size as f32
    }
}
