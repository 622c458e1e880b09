//! Views from every direction, for things that are seen from below.

use super::{BakeOptions, Recipe};
use crate::{Result, layouts::Octahedral};

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    // The largest odd grid of 96 texels that fits one page. With two a side, every view would be from below.
    let layout = Octahedral { side: options.views_within(15, 2..=48)?.max(3) };
    let directions = (0..layout.side * layout.side).map(|tile| layout.direction(tile)).collect();
    options.capture(directions, 96, [layout.side as f32, 0.0, 0.0, 0.0])
}
