//! The orders in which a chunk's cards are drawn. Nearer ones go first, and the depth test spares what they hide.

use crate::scene::{CHUNK_SIZE, PackedInstance};
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::f32::consts::FRAC_1_SQRT_2 as DIAGONAL;

/// Horizontal directions, 45° apart. An order is read backwards for the opposite one.
const AXES: [Vec2; 4] = [Vec2::X, Vec2::new(DIAGONAL, DIAGONAL), Vec2::Y, Vec2::new(-DIAGONAL, DIAGONAL)];
const SLOTS: usize = CHUNK_SIZE as usize;

/// For each axis, the chunk's places from the least along it to the greatest.
pub type Orders = [[u8; SLOTS]; AXES.len()];

/// A counting sort, to within a 32nd of the chunk's width.
pub fn orders_of(slots: &[PackedInstance; SLOTS]) -> Orders {
    let extent = slots.iter().fold(1e-6, |max: f32, slot| max.max(slot.position.x.abs() + slot.position.z.abs()));
    AXES.map(|axis| {
        let (axis, middle) = (axis * (0.5 * SLOTS as f32 / extent), 0.5 * SLOTS as f32);
        let (mut buckets, mut starts, mut order) = ([0; SLOTS], [0_u8; SLOTS], [0; SLOTS]);
        for (bucket, slot) in buckets.iter_mut().zip(slots) {
            *bucket = ((slot.position.x * axis.x + slot.position.z * axis.y + middle) as usize).min(SLOTS - 1);
            starts[*bucket] += 1;
        }
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for (place, &bucket) in (0..).zip(&buckets) {
            order[usize::from(starts[bucket])] = place;
            starts[bucket] += 1;
        }
        order
    })
}

/// The axis that is nearest to a line of sight, plus 4 if it points the other way.
pub fn order_for(sight: Vec3) -> u32 {
    let along = glam::Vec4::from(AXES.map(|axis| sight.xz().dot(axis)));
    let axis = along.abs().max_position();
    axis as u32 + 4 * u32::from(along[axis] < 0.0)
}

/// The same for a chunk of a plot, as `place_in_grid` reads it.
pub fn grid_order_for(sight: Vec3) -> u32 {
    u32::from(sight.x < 0.0) + 2 * u32::from(sight.z < 0.0) + 4 * u32::from(sight.x.abs() > sight.z.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_any_side_every_slot_is_drawn_once_and_the_first_half_is_nearer() {
        let place = |at: usize| Vec3::new((at * 5 % 8) as f32 - 3.5, 0.0, (at / 8 * 3 % 8) as f32 - 3.5);
        let orders = orders_of(&std::array::from_fn(|at| PackedInstance { position: place(at), ..Default::default() }));
        for degrees in (0..360).step_by(7) {
            let sight = glam::Quat::from_rotation_y((degrees as f32).to_radians()) * Vec3::X;
            let choice = order_for(sight) as usize;
            let mut order = orders[choice % 4];
            if choice >= 4 {
                order.reverse();
            }
            let depth_of_first_half: f32 = order[..32].iter().map(|&at| place(at.into()).dot(sight) / 32.0).sum();
            // A perfect order gives about -2, and a random one 0.
            assert!(depth_of_first_half < -1.6, "{degrees}°: {depth_of_first_half}");
            order.sort_unstable();
            assert!(order.into_iter().eq(0..64));
        }
    }
}
