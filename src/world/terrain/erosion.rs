//! One round of river erosion, by the stream power law.
//!
//! Each sample drains to its steepest neighbour, and sinks towards it at a rate that grows with the square root of the
//! area it drains. Solved from the mouths upwards, that is stable at any rate (Braun and Willett, 2013).

use std::f32::consts::FRAC_1_SQRT_2;

pub fn erode(heights: &mut [f32], side: usize, strength: f32) {
    let receivers = receivers(heights, side);
    let mut donors = vec![0_u8; heights.len()];
    receivers.iter().for_each(|&receiver| donors[receiver as usize] += 1);

    // Follows each stream down until it meets one that has yet to arrive. An outlet is its own donor, so it never does.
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

/// The steepest way down from each sample. Hollows and the border drain to themselves.
fn receivers(heights: &[f32], side: usize) -> Vec<u32> {
    let mut receivers: Vec<u32> = (0..heights.len() as u32).collect();
    for z in 1..side - 1 {
        let block = &heights[(z - 1) * side..(z + 2) * side];
        for x in 1..side - 1 {
            let here = side + x;
            let (mut steepest, mut receiver) = (0.0, here);
            let straight = [here - 1, here + 1, x, here + side].map(|sample| (sample, 1.0));
            let diagonal = [x - 1, x + 1, here + side - 1, here + side + 1].map(|sample| (sample, FRAC_1_SQRT_2));
            for neighbours in [straight, diagonal] {
                for (sample, nearness) in neighbours {
                    let slope = (block[here] - block[sample]) * nearness;
                    (steepest, receiver) = if slope > steepest { (slope, sample) } else { (steepest, receiver) };
                }
            }
            receivers[z * side + x] = ((z - 1) * side + receiver) as u32;
        }
    }
    receivers
}
