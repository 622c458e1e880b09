//! Two or three upright cards in an X or a star, and a level one for the top.

use super::{BakeOptions, Reading, Recipe, Seen, options::within};
use crate::{Result, layouts::Ring};

pub(super) fn recipe(options: &BakeOptions) -> Result<Recipe> {
    let cards = within("cards", options.cards.unwrap_or(3), 2..=3)?;
    // Both sides of each card. The top is always captured, since it is the billboard from above.
    let layout = Ring { count: 2 * cards };
    let directions = (0..=layout.count).map(|tile| layout.direction(tile)).collect();
    options.capture(directions, 256, [cards as f32, options.top.unwrap_or(true).into(), 0.0, 0.0])
}

/// Puts the top card at the mean height of what it shows.
pub(super) fn calibrate(reading: &mut Reading, seen: &[Seen]) {
    reading.parameters[2] = seen.last().map_or(0.0, |top| top.offset);
}
