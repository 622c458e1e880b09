//! A view along each axis, both ways, read on three planes.

use super::{BakeOptions, Recipe};
use crate::{Result, layouts::SIX_VIEWS};

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    options.capture(SIX_VIEWS.into(), 512, [0.0; 4])
}
