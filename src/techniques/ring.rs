//! Level views and one from above, which spends the texels where a walker looks.

use super::{BakeOptions, Recipe};
use crate::{Result, layouts::Ring};

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    let layout = Ring { count: options.views_within(24, 2..=360)?.max(3) };
    let directions = (0..=layout.count).map(|tile| layout.direction(tile)).collect();
    options.capture(directions, 256, [layout.count as f32, 0.0, 0.0, 0.0])
}
