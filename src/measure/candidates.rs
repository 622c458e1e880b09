//! What to try within a memory budget, and which result is best.
//!
//! An atlas spends its texels either on more views or on larger tiles, and which pays depends on the model.
//! So the candidates span that trade, each with the largest tiles that fit.

use super::{MeasureOptions, Measurement, survey::doubling_sizes};
use crate::{
    Error, Result,
    asset::{Encoding, SheetLayout, TILE_SIZES, Technique},
    webgpu::atlas::Placement,
    webgpu::techniques::BakeOptions,
};
use serde::Deserialize;
use tsify::Tsify;

/// Enough to rank them, at a quarter of the cost of a whole measurement.
const TRIAL_DIRECTIONS: u32 = 8;
/// Under this size, every atlas shows only its coarsest mips.
const SMALLEST_TRIAL_PIXELS: u32 = 16;

#[derive(Clone, Debug, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Budget {
    /// The most GPU memory that the atlas may take.
    pub max_bytes: u64,
    /// How the candidates are measured. The default is quick: a few directions, all above the horizon.
    pub trial: Option<MeasureOptions>,
}

impl Budget {
    pub fn of(max_bytes: u64) -> Self {
        Self { max_bytes, trial: None }
    }

    /// The one measurement that all the candidates get. It goes on until the sharpest is plainly magnified.
    pub fn trial_of(&self, candidates: &[Candidate]) -> MeasureOptions {
        let trial = self.trial.clone().unwrap_or(MeasureOptions { directions: TRIAL_DIRECTIONS, ..Default::default() });
        let sharpest = candidates.iter().map(|candidate| candidate.layout.tile_size).max().unwrap_or(0);
        let sizes = trial.sizes.or_else(|| Some(doubling_sizes(SMALLEST_TRIAL_PIXELS, 2.0 * sharpest as f32)));
        MeasureOptions { sizes, ..trial }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub options: BakeOptions,
    layout: SheetLayout,
    bytes: u64,
}

fn priced(options: BakeOptions, encoding: Encoding) -> Result<Candidate> {
    let recipe = options.recipe()?;
    let layout = SheetLayout { tile_size: recipe.tile_size, tile_count: recipe.directions.len() as u32 };
    layout.check()?;
    Ok(Candidate {
        options,
        layout,
        bytes: Placement::bytes_for(recipe.method.parameters.technique(), layout, encoding),
    })
}

/// The fewest views of each of a technique's candidates.
fn spread(technique: Technique) -> Vec<Option<u32>> {
    let views = match technique {
        Technique::HemiOctahedral => [6, 11, 18],
        Technique::Octahedral | Technique::AzimuthElevation => [8, 15, 24],
        Technique::Ring => [12, 24, 48],
        _ => return vec![None],
    };
    views.map(Some).into()
}

/// At least one, and none over the budget. Each has whatever `given` has.
pub fn within(budget: &Budget, given: &BakeOptions, encoding: Encoding) -> Result<Vec<Candidate>> {
    let price = |options| priced(options, encoding);
    let views = given.views.or(spread(given.technique.unwrap_or_default())[0]);
    let smallest = price(BakeOptions { views, tile_size: given.tile_size.or(Some(TILE_SIZES[0])), ..*given })?;
    let fitting = |options| price(options).ok().filter(|candidate| candidate.bytes <= budget.max_bytes);
    let fill = |technique, views: Option<u32>| {
        let sized = |size| BakeOptions { technique, views, tile_size: given.tile_size.or(Some(size)), ..*given };
        let largest = TILE_SIZES.into_iter().rev().find_map(|size| fitting(sized(size)))?;
        // Tile sizes go in large steps, so what is left over buys more views.
        let more = views.filter(|_| given.views.is_none()).into_iter().flat_map(|views| views + 1..2 * views);
        let fuller = more.filter_map(|views| fitting(BakeOptions { views: Some(views), ..largest.options }));
        Some({ fuller }.next_back().unwrap_or(largest))
    };

    // The rest either lose to these on nearly any model, or like true impostors cost far more to draw.
    let below = budget.trial.as_ref().is_some_and(|trial| trial.below);
    let usual = vec![if below { Technique::Octahedral } else { Technique::HemiOctahedral }, Technique::SixView];
    let mut found: Vec<Candidate> = Vec::new();
    for technique in given.technique.map_or(usual, |technique| vec![technique]) {
        let mut own: Vec<_> =
            spread(technique).into_iter().filter_map(|views| fill(Some(technique), given.views.or(views))).collect();
        own.dedup();
        found.extend(own);
    }
    let rule =
        || Error::argument("maxBytes", format_args!("is too small for these options. {} would do", smallest.bytes));
    (!found.is_empty()).then_some(found).ok_or_else(rule)
}

/// By passing size, and where those are equal, by visibility over all the sizes.
pub fn beats(one: &Measurement, other: &Measurement) -> bool {
    let rank = |of: &Measurement| (of.pass_pixels, -of.sizes.iter().map(|size| size.score.visibility).sum::<f64>());
    rank(one) > rank(other)
}
