//! Views from every direction above the horizon: the default, and the one for vegetation.

use super::{BakeOptions, Recipe};
use crate::{Result, layouts::HemiOctahedral};

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    // 16 views of 96 texels fill one page exactly.
    let layout = HemiOctahedral { side: options.views_within(16, 2..=48)? };
    let directions = (0..layout.side * layout.side).map(|tile| layout.direction(tile)).collect();
    options.capture(directions, 96, [layout.side as f32, 0.0, 0.0, 0.0])
}
