//! Cuts a run of the pixel passes into bands of rows, which take turns with one set of scratch resources.

use super::Pass;
use crate::webgpu::{
    device::shaders::trace_view::{BAND_TEXTURE_WIDTH, TILE_PIXELS},
    render::Output,
};

/// The most pixels in a band. Each band costs about 0.1 ms, and these take 58 and 64 MB. A shadow map shares a surface's.
const COLOR_PIXELS: u32 = 1920 * 544;
const SURFACE_PIXELS: u32 = 1920 * 360;
/// Most of that cost grows with the scene, so a small scene's bands are this many times narrower.
const SMALL_SCENE_BANDS: u32 = 2;

impl Pass {
    /// How many pixels the scratch resources hold, in whole screen tiles.
    pub(super) fn band_capacity(&self) -> u32 {
        let [width, height] = self.max_size.map(|side| side.next_multiple_of(TILE_PIXELS));
        let pixels = if self.frame.output == Output::Color { COLOR_PIXELS } else { SURFACE_PIXELS };
        (width * height).min(if self.frame.scene.is_large() { pixels } else { pixels / SMALL_SCENE_BANDS })
    }

    pub(super) fn band_texture_size(&self) -> [u32; 2] {
        [BAND_TEXTURE_WIDTH, self.band_capacity().div_ceil(BAND_TEXTURE_WIDTH)]
    }

    /// The size of every band but the last.
    pub(super) fn band_size(&self) -> [u32; 2] {
        let [columns, rows] = self.size.map(|side| side.div_ceil(TILE_PIXELS));
        let count = rows.div_ceil(self.band_capacity() / (columns * TILE_PIXELS * TILE_PIXELS));
        [self.size[0], rows.div_ceil(count) * TILE_PIXELS]
    }

    /// The first row of each band, and one past its last.
    pub fn bands(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let (height, rows) = (self.size[1], self.band_size()[1]);
        (0..height).step_by(rows as usize).map(move |top| [top, height.min(top + rows)])
    }
}
