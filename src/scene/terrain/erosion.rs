//! One round of river erosion, by the stream power law.
//!
//! Each sample drains to its steepest neighbour, and sinks towards it at a rate that grows with the square root of the
//! area it drains. Solved from the mouths upwards, that is stable at any rate (Braun and Willett, 2013).

use std::f32::consts::FRAC_1_SQRT_2;

pub fn erode(heights: &mut [f32], side: usize, strength: f32) {
    let receivers = receivers(heights, side);
    let mut donors = vec![0_u8; heights.len()];
    receivers.iter().for_each(|&receiver| donors[receiver as usize] += 1);

    // Follows each stream down to the first sample that still waits for another donor. An outlet is its own donor, so it stops there.
    let mut areas = vec![1.0_f32; heights.len()];
    let mut downstream_order = Vec::with_capacity(heights.len());
    for source in 0..heights.len() {
        let mut sample = source;
        while sample <= source && donors[sample] == 0 {
            let receiver = receivers[sample] as usize;
            downstream_order.push(sample as u32);
            areas[receiver] += areas[sample];
            donors[receiver] -= 1;
            sample = receiver;
        }
    }
    for sample in downstream_order.into_iter().rev().map(|sample| sample as usize) {
        let rate = strength * areas[sample].sqrt();
        heights[sample] = (heights[sample] + rate * heights[receivers[sample] as usize]) / (1.0 + rate);
    }
}

/// The steepest way down from each sample. A hollow drains to itself.
fn receivers(heights: &[f32], side: usize) -> Vec<u32> {
    let mut receivers = Vec::with_capacity(heights.len());
    for z in 0..side {
        let rows = [z.saturating_sub(1) * side, z * side, (z + 1).min(side - 1) * side];
        for x in 0..side {
            let (left, right, here) = (x.saturating_sub(1), (x + 1).min(side - 1), rows[1] + x);
            // A slope's bits, as a signed integer, sort like it wherever it is positive. With the neighbour in the low
            // half, the steepest is found without a branch that the processor would guess wrong.
            let way = |sample: usize, nearness: f32| {
                i64::from(((heights[here] - heights[sample]) * nearness).to_bits() as i32) << 32 | sample as i64
            };
            let straight = way(rows[0] + x, 1.0).max(way(rows[2] + x, 1.0));
            let column = |x: usize| {
                way(rows[1] + x, 1.0).max(way(rows[0] + x, FRAC_1_SQRT_2)).max(way(rows[2] + x, FRAC_1_SQRT_2))
            };
            let steepest = straight.max(column(left)).max(column(right));
            receivers.push(if steepest >> 32 > 0 { steepest as u32 } else { here as u32 });
        }
    }
    receivers
}
