//! A baked impostor: what it shows, its pictures, and their place in GPU memory.

mod check;
mod pages;
mod sheet;
mod stack;

pub use pages::{Pages, Placement};
pub use sheet::Sheet;

pub use crate::saved::{Encoding, PAGE_SIZE, Plane, SheetLayout};

use crate::{gpu::shaders::TileRecord, model::Bounds, techniques::Reading};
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
    /// Tiles to a model unit, as the geometric mean of the two axes.
    fn density(&self) -> f32 {
        self.u.xyz().length().sqrt() * self.v.xyz().length().sqrt()
    }

    /// Its record, before it has a place in a page.
    pub fn record(&self, tile_size: u32) -> TileRecord {
        TileRecord {
            u_axis: self.u.into(),
            v_axis: self.v.into(),
            depth_axis: self.depth.into(),
            texels_per_unit: self.density() * tile_size as f32,
            ..Default::default()
        }
    }
}

/// Everything about an impostor but its texels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Impostor {
    pub reading: Reading,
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
}

impl Impostor {
    pub fn layout(&self) -> SheetLayout {
        SheetLayout { tile_size: self.tile_size, tile_count: self.tiles.len() as u32 }
    }

    /// For an impostor that is sized in pixels, the width of its bounding sphere on screen.
    pub fn marker_pixels(&self) -> Option<f32> {
        Some(self.reading.pixel_height()? * self.bounds.radius() / self.bounds.half_size().y)
    }

    /// The width of its bounding sphere on screen at which a texel is a pixel wide, on average over its tiles.
    pub fn texel_true_pixels(&self) -> f32 {
        let density = self.tiles.iter().map(TileFrame::density).sum::<f32>() / self.tiles.len() as f32;
        2.0 * self.bounds.radius() * density * self.tile_size as f32
    }
}
