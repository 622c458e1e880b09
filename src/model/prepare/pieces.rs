//! The connected pieces of a part: its leaves or cards.

use crate::model::{Part, Sets};
use glam::Vec3;
use meshoptimizer_rs::{Positions, Workspace, generate_position_remap};

/// Sets of vertices, whose root is the one nearest to `foot`. `None` for a part too large to weld.
///
/// Vertices in one place count as joined, so a card with seams, unshared corners or a twin is one piece.
pub(super) fn find(part: &Part, indices: &[u32], foot: Vec3) -> Option<Sets> {
    let positions: Vec<Vec3> = part.vertices.iter().map(|vertex| vertex.position).collect();
    let view = Positions::from_packed(bytemuck::cast_slice(&positions));
    let mut pieces = Sets::from_parents(generate_position_remap(view, &mut Workspace::default()).ok()?);
    for &[a, b, c] in indices.as_chunks::<3>().0 {
        for other in [b, c] {
            let (a, b) = (pieces.root(a as usize), pieces.root(other as usize));
            let a_is_nearer = positions[a].distance_squared(foot) <= positions[b].distance_squared(foot);
            if a_is_nearer { pieces.join(b, a) } else { pieces.join(a, b) }
        }
    }
    Some(pieces)
}
