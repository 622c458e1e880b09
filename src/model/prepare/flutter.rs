//! Wind weights for foliage that has none.
//!
//! Each connected piece is taken for a leaf or a card, hinged at its vertex nearest the foot of the plant. Vertices
//! in one place count as joined, so a piece with seams or unshared corners does not tear in the wind.

use crate::model::{Bounds, Part};
use glam::Vec3;
use meshoptimizer_rs::{Positions, Workspace, generate_position_remap};

pub(super) fn weigh(part: &mut Part, bounds: Bounds) {
    let positions: Vec<Vec3> = part.vertices.iter().map(|vertex| vertex.position).collect();
    let view = Positions::from_packed(bytemuck::cast_slice(&positions));
    // Foliage too large to weld stays still.
    let Ok(mut hinges) = generate_position_remap(view, &mut Workspace::default()) else { return };

    // A union-find forest, in which the root of each piece is its hinge.
    let foot = bounds.center().with_y(bounds.min.y);
    for &[a, b, c] in part.indices.as_chunks::<3>().0 {
        for other in [b, c] {
            let (a, b) = (root(&mut hinges, a), root(&mut hinges, other));
            let a_is_nearer = positions[a].distance_squared(foot) <= positions[b].distance_squared(foot);
            if a_is_nearer { hinges[b] = a as u32 } else { hinges[a] = b as u32 }
        }
    }

    let mut lengths = vec![0.0_f32; positions.len()];
    for (index, position) in positions.iter().enumerate() {
        let hinge = root(&mut hinges, index as u32);
        hinges[index] = hinge as u32;
        lengths[hinge] = lengths[hinge].max(position.distance(positions[hinge]));
    }
    for (vertex, &hinge) in part.vertices.iter_mut().zip(&hinges) {
        let share = vertex.position.distance(positions[hinge as usize]) / lengths[hinge as usize];
        // A piece of no length gives NaN, which casts to 0.
        vertex.flutter = (share * 255.0) as u8;
    }
}

/// Halves the path as it goes, which keeps later searches short.
fn root(parents: &mut [u32], index: u32) -> usize {
    let mut index = index as usize;
    while parents[index] as usize != index {
        parents[index] = parents[parents[index] as usize];
        index = parents[index] as usize;
    }
    index
}
