//! Re-encodes a BC7 atlas as ASTC 4 × 4, which takes the same memory, for phones and tablets that have no BC7.
//!
//! It writes two of the block modes of `shaders/bake/compress_astc.wgsl`, with a quicker fit: one partition with direct RGBA
//! endpoints, and either a second plane of weights for alpha or finer weights for all four channels.
//! The bits are those of the Khronos Data Format Specification.

use crate::{
    Result,
    asset::{Encoding, PAGE_SIZE, Plane, Texels},
};
use glam::{Vec4, Vec4Swizzles};
use std::rc::Rc;

/// A block mode's largest endpoint value and largest weight.
const DUAL_PLANE: [u32; 2] = [47, 3];
const SINGLE_PLANE: [u32; 2] = [191, 7];
const DIRECT_RGBA: u32 = 12;

/// The texels as a context with this compression takes them. Uncompressed ones stay so.
pub fn for_device(texels: &Rc<Texels>, compression: Encoding) -> Result<Rc<Texels>> {
    Ok(match (texels.encoding, compression) {
        (own, _) if own == compression || own == Encoding::Rgba8 => texels.clone(),
        (_, Encoding::Astc) => Rc::new(transcode(texels)?),
        _ => Rc::new(texels.decoded()?),
    })
}

fn transcode(texels: &Texels) -> Result<Texels> {
    let mut planes = Vec::new();
    for plane in Plane::ALL {
        let mut blocks = Vec::new();
        for mip in plane.mips_in(&texels.mips) {
            let width = (PAGE_SIZE >> mip) as usize;
            for rows in texels.rgba8(plane, mip)?.as_chunks().0.chunks(4 * width) {
                for x in (0..width).step_by(4) {
                    let block = std::array::from_fn(|i| rows[i / 4 * width + x + i % 4]);
                    blocks.extend(encode(block, plane == Plane::Albedo).to_le_bytes());
                }
            }
        }
        planes.push(blocks);
    }
    Texels::new(texels.layout, Encoding::Astc, texels.mips.clone(), planes)
}

/// Quantised endpoints, and each texel's weight between them.
struct Fit {
    ends: [Vec4; 2],
    weights: [u32; 16],
    error: f32,
}

/// Fits a line to the channels that are 1 in `mask`. Its ends are the block's extremes, so empty texels stay empty.
fn fit(texels: &[Vec4; 16], mask: Vec4, [max_end, max_weight]: [u32; 2]) -> Fit {
    let texels = texels.map(|texel| texel * mask);
    let mean = texels.iter().sum::<Vec4>() / 16.0;
    let offsets = texels.map(|texel| texel - mean);
    let farthest =
        offsets.into_iter().fold(Vec4::ZERO, |a, b| if b.length_squared() > a.length_squared() { b } else { a });
    // One step of power iteration towards the principal axis.
    let axis = offsets.iter().map(|offset| offset * offset.dot(farthest)).sum::<Vec4>().normalize_or_zero();
    let (low, high) =
        offsets.iter().map(|offset| offset.dot(axis)).fold((0.0, 0.0), |(low, high), at| (at.min(low), at.max(high)));
    let step = 255.0 / max_end as f32;
    let ends = [low, high].map(|at| ((mean + axis * at).clamp(Vec4::ZERO, Vec4::splat(255.0)) / step).round());
    let (start, stride) = (ends[0] * step, (ends[1] - ends[0]) * step / max_weight as f32);
    let (per_stride, mut error) = (stride / stride.length_squared().max(1e-6), 0.0);
    let weights = texels.map(|texel| {
        let weight = (((texel - start).dot(per_stride) + 0.5) as u32).min(max_weight);
        error += texel.distance_squared(start + stride * weight as f32);
        weight
    });
    Fit { ends, weights, error }
}

fn encode(block: [[u8; 4]; 16], holds_coverage: bool) -> u128 {
    let texels = block.map(|texel| Vec4::from(texel.map(f32::from)));
    let single = fit(&texels, Vec4::ONE, SINGLE_PLANE);
    // An outline needs weights of its own, or the empty texels beside it would not stay empty.
    let has_outline =
        holds_coverage && block.iter().any(|texel| texel[3] == 0) && block.iter().any(|texel| texel[3] > 0);
    // An error of two levels a texel leaves nothing to gain.
    if has_outline || single.error > 64.0 {
        let [color, alpha] = [Vec4::ONE - Vec4::W, Vec4::W].map(|mask| fit(&texels, mask, DUAL_PLANE));
        if has_outline || color.error + alpha.error < single.error {
            return pack(
                [0, 1].map(|end| color.ends[end] + alpha.ends[end]),
                &[color.weights, alpha.weights],
                DUAL_PLANE,
            );
        }
    }
    pack(single.ends, &[single.weights], SINGLE_PLANE)
}

#[derive(Default)]
struct Bits {
    value: u128,
    count: u32,
}

impl Bits {
    fn put(&mut self, value: u32, count: u32) {
        self.value |= u128::from(value & ((1 << count) - 1)) << self.count;
        self.count += count;
    }
}

fn pack(mut ends: [Vec4; 2], planes: &[[u32; 16]], [max_end, max_weight]: [u32; 2]) -> u128 {
    // A darker second endpoint would ask the decoder for blue contraction, so such a block is reversed.
    let decoded = |end: Vec4| (end.xyz() * (255.0 / max_end as f32)).round().element_sum();
    let reversed = decoded(ends[1]) < decoded(ends[0]);
    if reversed {
        ends.reverse();
    }
    // The weights run down from the top bit. Below them is the number of the second plane's channel.
    let (mut weights, dual) = (Bits::default(), planes.len() as u32 - 1);
    for weight in (0..16).flat_map(|texel| planes.iter().map(move |plane| plane[texel])) {
        weights.put(if reversed { max_weight - weight } else { weight }, (max_weight + 1).ilog2());
    }
    weights.put(3 * dual, 2);

    // The mode: the weights' range, a grid of 4 × 4, and the planes.
    let (mut bits, range) = (Bits::default(), (max_weight + 1).min(7));
    bits.put(range >> 1 | (range & 1) << 4 | 2 << 5 | dual << 10 | DIRECT_RGBA << 13, 17);
    // Each endpoint value is a trit and some low bits, the last of which says whether it is mirrored. Five values share their trits.
    let low_bits = (max_end + 1).trailing_zeros();
    let values: [u32; 8] = std::array::from_fn(|i| ends[i % 2][i / 2] as u32);
    let folded = |value: u32| value.min(max_end - value);
    for group in values.chunks(5) {
        let mut trits = packed_trits(std::array::from_fn(|i| group.get(i).map_or(0, |&value| folded(value) % 3)));
        for (&value, share) in group.iter().zip([2, 2, 1, 2, 1]) {
            bits.put((folded(value) / 3) << 1 | u32::from(folded(value) != value), low_bits);
            bits.put(trits, share);
            trits >>= share;
        }
    }
    bits.value | weights.value.reverse_bits()
}

/// Five digits of base three in eight bits.
fn packed_trits([a, b, c, d, e]: [u32; 5]) -> u32 {
    let low = match (b, c) {
        (2, 2) => 12 | a,
        (_, 2) => b << 4 | a << 2 | 3,
        _ => c << 4 | b << 2 | a,
    };
    match (d, e) {
        (2, 2) => (low >> 2) << 5 | 28 | low & 3,
        (_, 2) => d << 7 | 96 | low,
        _ => e << 7 | d << 5 | low,
    }
}
