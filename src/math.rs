//! What several layers share. It gives the same bits on every platform.

/// Scrambles a word so that each bit of it affects every bit of the result (the finaliser of SplitMix64).
#[inline(always)]
pub fn scramble(word: u64) -> u64 {
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// Eases from 0 at `from` to 1 at `to`, which may be the lower of the two.
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Sorts as `f32::total_cmp` does. It sorts integers, and so shares its code with other sorts.
pub fn sort_floats(values: &mut [f32]) {
    let keys: &mut [u32] = bytemuck::cast_slice_mut(values);
    keys.iter_mut().for_each(|bits| *bits ^= if *bits >> 31 == 1 { u32::MAX } else { 1 << 31 });
    keys.sort_unstable();
    keys.iter_mut().for_each(|key| *key ^= if *key >> 31 == 0 { u32::MAX } else { 1 << 31 });
}
