//! The six-view atlas, read once a pixel.

pub(super) use super::six_view::recipe;

use super::{Reading, Seen};

/// Notes the mean depth of what each face shows: the positive faces, and then the negative ones.
pub(super) fn calibrate(reading: &mut Reading, seen: &[Seen]) {
    [reading.parameters, reading.details] =
        [0, 1].map(|side| [seen[side].offset, seen[2 + side].offset, seen[4 + side].offset, 0.0]);
}
