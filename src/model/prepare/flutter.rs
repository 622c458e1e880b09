//! Wind weights for foliage that has none.
//!
//! Each connected piece is taken for a leaf or a card, hinged at its vertex nearest the foot of the plant.

use super::pieces;
use crate::model::{Bounds, Part};

pub(super) fn weigh(part: &mut Part, bounds: Bounds) {
    // Foliage too large to weld stays still.
    let Some(mut pieces) = pieces::find(part, &part.indices, bounds.center().with_y(bounds.min.y)) else { return };
    let mut lengths = vec![0.0_f32; part.vertices.len()];
    for (index, vertex) in part.vertices.iter().enumerate() {
        let hinge = pieces.root(index);
        lengths[hinge] = lengths[hinge].max(vertex.position.distance(part.vertices[hinge].position));
    }
    for index in 0..part.vertices.len() {
        let hinge = pieces.root(index);
        let share = part.vertices[index].position.distance(part.vertices[hinge].position) / lengths[hinge];
        // A piece of no length gives NaN, which casts to 0.
        part.vertices[index].flutter = (share * 255.0) as u8;
    }
}
