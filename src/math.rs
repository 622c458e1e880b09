//! What several layers share. It gives the same bits on every platform.

use std::cmp::Ordering;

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

/// For lists that are short or seldom sorted. Their types then share one copy of the sort, which is 2 KB to download.
pub fn sorted_by<T>(items: &[T], compare: impl Fn(&T, &T) -> Ordering) -> impl Iterator<Item = &T> {
    fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
        let mut places: Vec<_> = (0..count).collect();
        places.sort_unstable_by(|&a, &b| compare(a, b));
        places
    }
    order(items.len(), &|a, b| compare(&items[a], &items[b])).into_iter().map(|place| &items[place])
}
