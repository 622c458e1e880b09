//! Filters for square grids of samples, which are mirrored at their edges.

/// Moves each sample towards its neighbours along both axes. A `weight` of 0.25 is the binomial filter.
pub(super) fn blur(samples: &mut [f32], side: usize, weight: f32) {
    let mut across = vec![0.0; samples.len()];
    for (row, blurred) in samples.chunks_exact(side).zip(across.chunks_exact_mut(side)) {
        for (x, sample) in blurred.iter_mut().enumerate() {
            *sample = row[x] + weight * (row[x.abs_diff(1)] + row[mirror(x + 1, side)] - 2.0 * row[x]);
        }
    }
    let row = |z: usize| &across[mirror(z, side) * side..][..side];
    for (z, blurred) in samples.chunks_exact_mut(side).enumerate() {
        let (before, here, after) = (row(z.abs_diff(1)), row(z), row(z + 1));
        for (x, sample) in blurred.iter_mut().enumerate() {
            *sample = here[x] + weight * (before[x] + after[x] - 2.0 * here[x]);
        }
    }
}

/// Puts a sample between each two, on a cubic curve. The result has `2 * side - 1` a side.
pub(super) fn refine(samples: &[f32], side: usize) -> Vec<f32> {
    let fine_side = 2 * side - 1;
    let around = |i: usize| [i.abs_diff(1), i, i + 1, mirror(i + 2, side)];
    let halfway = |all: &[f32], [a, b, c, d]: [usize; 4], x: usize| {
        (9.0 * (all[b + x] + all[c + x]) - (all[a + x] + all[d + x])) / 16.0
    };
    let mut fine = vec![0.0; fine_side * fine_side];
    for (row, fine_row) in samples.chunks_exact(side).zip(fine.chunks_mut(2 * fine_side)) {
        for x in 0..side - 1 {
            fine_row[2 * x] = row[x];
            fine_row[2 * x + 1] = halfway(row, around(x), 0);
        }
        fine_row[fine_side - 1] = row[side - 1];
    }
    for z in 0..side - 1 {
        let starts = around(z).map(|z| 2 * z * fine_side);
        for x in 0..fine_side {
            fine[(2 * z + 1) * fine_side + x] = halfway(&fine, starts, x);
        }
    }
    fine
}

fn mirror(index: usize, side: usize) -> usize {
    index.min(2 * (side - 1) - index)
}
