//! Rows and columns of views, which read like a contact sheet.

use super::{BakeOptions, Recipe, options::within};
use crate::{Error, Result, layouts::AzimuthElevation};

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    // 22 by 11 steps 16° both ways, and fits one page at 96 texels.
    let columns = options.views_within(22, 2..=64)?.max(3);
    let rows = within("rows", options.rows.unwrap_or(options.views.map_or(11, |views| views | 1)), 1..=65)?;
    if rows.is_multiple_of(2) {
        return Err(Error::argument("rows", "must be odd, so that one row is level"));
    }
    let layout = AzimuthElevation { columns, rows };
    let directions = (0..layout.tiles()).map(|tile| layout.direction(tile)).collect();
    options.capture(directions, 96, [columns as f32, rows as f32, 0.0, 0.0])
}
