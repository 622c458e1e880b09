//! A scatter's rules, prepared for choosing an asset. Assets with equal rules form one kind, so a hundred variants cost no
//! more than one.

use super::{ScatterOptions, ScatterRule};
use crate::scene::RuleFields;
use crate::scene::noise::derive_seed;

/// Assets with this share of all the weight are enough for full density.
const FILLING_SHARE: f32 = 0.3;
/// The share of a range, at each end, over which a kind thins out.
const EDGE_SHARE: f32 = 0.2;

/// A range with soft ends.
#[derive(Clone, Copy)]
pub struct Band {
    pub low: f32,
    pub high: f32,
    pub per_edge: f32,
}

impl Band {
    const ALL: Self = Self { low: f32::NEG_INFINITY, high: f32::INFINITY, per_edge: 1.0 };

    /// An end at or beyond the values that occur is no limit at all.
    fn new([low, high]: [f32; 2], [min, max]: [f32; 2]) -> Self {
        let edge = EDGE_SHARE * (high.min(max) - low.max(min));
        let (low, high) =
            (if low <= min { Self::ALL.low } else { low }, if high >= max { Self::ALL.high } else { high });
        Self { low, high, per_edge: 1.0 / edge.max(1e-6) }
    }

    /// From 0 outside to 1 well inside. `inset` moves the ends inwards, in edge widths.
    #[inline(always)]
    pub fn fit(self, value: f32, inset: f32) -> f32 {
        let (above, below) = (value - self.low, self.high - value);
        ((if above < below { above } else { below }) * self.per_edge - inset).clamp(0.0, 1.0)
    }
}

fn slope_band(degrees: [f32; 2]) -> Band {
    let [low, high] = degrees.map(|angle| angle.min(89.9).to_radians().tan());
    let band = Band::new([low, high], [0.0, 89.9_f32.to_radians().tan()]);
    // The tangent grows without bound towards the vertical, so the soft edge is limited to about six degrees.
    Band { per_edge: band.per_edge.max(8.0), ..band }
}

pub struct Kind {
    pub rule: ScatterRule,
    pub fields: RuleFields,
    /// Their indices in the scatter's list.
    pub assets: Vec<usize>,
    /// Its share of all the weight.
    pub share: f32,
    pub scale: [f32; 2],
    pub altitude: Band,
    /// In rise per metre.
    pub slope: Band,
    pub stand_seed: u64,
}

pub struct Kinds {
    /// Those that form stands come first.
    pub list: Vec<Kind>,
    /// The first of the kinds that keep their share in every stand.
    pub first_even: usize,
    /// The share of all the weight that is enough for full density.
    pub filling_share: f32,
    pub seed: u64,
    /// The level of noise below which the land is open.
    pub clearing_level: f32,
    /// A patch is one hump of the noise, which is about two thirds of a unit across.
    pub noise_per_m: f64,
}

impl Kinds {
    /// Call [`Self::fit_altitudes`] next.
    pub fn new(asset_count: usize, options: &ScatterOptions) -> Self {
        let seed = derive_seed(options.seed.into(), 1);
        let mut kinds: Vec<Kind> = Vec::new();
        for asset in 0..asset_count {
            let rule = options.rules.get(asset).copied().unwrap_or_default();
            let fields = options.fields.rules.get(asset).cloned().unwrap_or_default();
            let shares_stands = rule.stand.is_some() || rule.patchiness == 0.0;
            match kinds.iter_mut().find(|kind| shares_stands && kind.rule == rule && kind.fields == fields) {
                Some(kind) => kind.assets.push(asset),
                None => kinds.push(Kind {
                    rule,
                    fields,
                    assets: vec![asset],
                    share: 0.0,
                    scale: rule.scale.unwrap_or(options.scale),
                    altitude: Band::ALL,
                    slope: rule.slope.map_or(Band::ALL, slope_band),
                    stand_seed: derive_seed(!seed, rule.stand.map_or(!(asset as u64), u64::from)),
                }),
            }
        }
        let weight = |kind: &Kind| kind.rule.weight * kind.assets.len() as f32;
        let total: f32 = kinds.iter().map(weight).sum();
        kinds.iter_mut().for_each(|kind| kind.share = weight(kind) / total);
        let (mut kinds, even): (Vec<_>, Vec<_>) = kinds.into_iter().partition(|kind| kind.rule.patchiness > 0.0);
        // Stands compete with each other. If there is only one, it competes with the evenly mixed kinds.
        let has_rivals = kinds.iter().any(|kind| kind.stand_seed != kinds[0].stand_seed);
        let first_even = if has_rivals { kinds.len() } else { usize::MAX };
        kinds.extend(even);
        // One masked asset alone can fill its part of the land, whether or not it shares a kind with others.
        let masked = kinds.iter().filter(|kind| kind.fields.mask.is_some() && kind.share > 0.0);
        Self {
            filling_share: masked
                .map(|kind| kind.rule.weight / total)
                .reduce(f32::max)
                .unwrap_or(1.0)
                .min(FILLING_SHARE),
            list: kinds,
            first_even,
            seed,
            // The noise is distributed much like a logistic curve of this scale.
            clearing_level: 0.23 * (options.clearings / (1.0 - options.clearings)).max(1e-9).ln(),
            noise_per_m: 0.67 / options.patch_size.map_or(40.0 * options.spacing, f64::from),
        }
    }

    /// Fits the soft edges of the rules' altitude ranges to the lowest and the highest altitude of the ground.
    pub fn fit_altitudes(&mut self, altitudes: [f32; 2]) {
        for kind in &mut self.list {
            kind.altitude = kind.rule.altitude.map_or(Band::ALL, |range| Band::new(range, altitudes));
        }
    }
}
