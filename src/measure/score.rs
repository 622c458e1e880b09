//! From sums to scores, and the rule for when an impostor passes for its mesh. `docs/reference/fidelity.md` explains both.

use crate::webgpu::device::shaders::Tally;
use serde::Serialize;
use tsify::Tsify;

/// How far coverage and brightness may stray from the mesh's.
const RATIO_LIMIT: f64 = 0.1;
/// About one just noticeable difference in Oklab.
const PERCEPTUAL_LIMIT: f64 = 0.02;
/// The same error is allowed for a mesh's LODs.
const OUTLINE_LIMIT_PIXELS: f64 = 0.5;
/// Added to both sides of a ratio, so that nothing compares as equal to nothing.
const TRACE: f64 = 1e-6;

/// How like its mesh an impostor is, from one direction or over several.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Score {
    /// Σ min / Σ max of the two coverages.
    pub overlap: f64,
    /// The impostor's over the mesh's. 1 is right, and 0 means that it has vanished.
    pub coverage: f64,
    /// Likewise, of mean lit luminance.
    pub brightness: f64,
    /// Likewise, of fine detail: the RMS of each pixel's lightness less the mean of its 3 × 3. Under 1 is blurred.
    pub detail: f64,
    /// The mean Oklab distance over the pixels where either shows. About 0.02 can just be seen.
    pub perceptual_error: f64,
    /// How far the outline lies from the mesh's on average, in pixels.
    pub outline_error: f64,
    /// The largest of the errors, each over its limit. Up to 1, the impostor passes for the mesh.
    pub visibility: f64,
}

impl Score {
    /// Overlap is the mean over the directions. The rest are of totals, so a view that shows little counts for little.
    pub(super) fn of(tallies: &[Tally]) -> Self {
        let total = |term: fn(&Tally) -> f32| tallies.iter().map(|tally| f64::from(term(tally))).sum::<f64>();
        let ratio = |over: f64, under: f64| (over + TRACE) / (under + TRACE);
        let covered = [total(|tally| tally.coverage[0]), total(|tally| tally.coverage[1])];
        let light = [total(|tally| tally.light[0]), total(|tally| tally.light[1])];
        let overlaps = tallies.iter().map(|tally| ratio(tally.bounds[0].into(), tally.bounds[1].into()));

        let coverage = ratio(covered[1], covered[0]);
        let brightness = ratio(light[1] / covered[1].max(TRACE), light[0] / covered[0].max(TRACE));
        let detail = ratio(total(|tally| tally.detail[1]).sqrt(), total(|tally| tally.detail[0]).sqrt());
        let perceptual_error = total(|tally| tally.difference[0]) / total(|tally| tally.difference[1]).max(1.0);
        let outline_error = total(|tally| tally.bounds[1] - tally.bounds[0]) / total(|tally| tally.outline).max(1.0);
        let errors = [
            (coverage - 1.0).abs() / RATIO_LIMIT,
            (brightness - 1.0).abs() / RATIO_LIMIT,
            perceptual_error / PERCEPTUAL_LIMIT,
            outline_error / OUTLINE_LIMIT_PIXELS,
        ];
        let (overlap, visibility) =
            (overlaps.sum::<f64>() / tallies.len() as f64, errors.into_iter().fold(0.0, f64::max));
        Self { overlap, coverage, brightness, detail, perceptual_error, outline_error, visibility }
    }
}

/// Takes rising sizes with their visibility. Between the largest that passes and the next, it finds where
/// visibility reaches 1, with size on a logarithmic scale. It is 0 if none passes.
pub(super) fn pass_pixels(sizes: &[(u32, f64)]) -> f64 {
    let Some(last) = sizes.iter().rposition(|&(_, visibility)| visibility <= 1.0) else { return 0.0 };
    let (pixels, below) = (f64::from(sizes[last].0), sizes[last].1);
    let toward = |&(next, above): &(u32, f64)| (f64::from(next) / pixels).powf((1.0 - below) / (above - below));
    pixels * sizes.get(last + 1).map_or(1.0, toward)
}

/// The smallest size from which all pass, up to the largest that does. It is 0 if none passes.
pub(super) fn pass_from_pixels(sizes: &[(u32, f64)]) -> u32 {
    let passes = |&&(_, visibility): &&(u32, f64)| visibility <= 1.0;
    sizes.iter().rev().skip_while(|size| !passes(size)).take_while(passes).last().map_or(0, |&(pixels, _)| pixels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_passing_size_lies_where_visibility_last_reaches_one() {
        assert_eq!(pass_pixels(&[(2, 1.2), (16, 0.5), (64, 1.5), (128, 3.0)]), 32.0);
        assert_eq!(pass_pixels(&[(16, 0.5), (64, 0.9)]), 64.0);
        assert_eq!(pass_pixels(&[(16, 1.1), (64, 2.0)]), 0.0);
    }

    #[test]
    fn the_passing_range_starts_above_the_sizes_that_fail() {
        assert_eq!(pass_from_pixels(&[(2, 3.7), (4, 3.7), (8, 0.9), (16, 0.8), (32, 1.4)]), 8);
        assert_eq!(pass_from_pixels(&[(2, 0.5), (4, 1.2), (8, 0.9)]), 8);
        assert_eq!(pass_from_pixels(&[(16, 1.1), (64, 2.0)]), 0);
    }

    #[test]
    fn two_empty_pictures_are_alike_and_a_vanished_impostor_is_not() {
        let empty = Score::of(&[Tally::default()]);
        assert_eq!((empty.overlap, empty.coverage, empty.brightness, empty.visibility), (1.0, 1.0, 1.0, 0.0));
        let gone = Score::of(&[Tally { coverage: [4.0, 0.0], bounds: [0.0, 4.0], ..Default::default() }]);
        assert!(gone.overlap < 1e-5 && gone.coverage < 1e-5 && gone.visibility > 1.0, "{gone:?}");
    }
}
