//! Which asset, if any, grows at a site: stands, clearings, altitude and slope.
//!
//! Noise is costly and smooth, so it is sampled on a lattice a few cells wide. A cell takes one of the four nodes
//! around it at random, the nearer the likelier, which frays every border as a forest's are. Assets with equal rules
//! form one kind, so a hundred variants cost no more than one.

use glam::{DVec2, IVec2, Vec2};

use super::{BLOCK, ScatterOptions, ScatterRule};
use crate::world::Terrain;
use crate::world::noise::{derive_seed, fractal, fractions, scramble, smoothstep};

const NODE_CELLS: i32 = 4;
const NODES: usize = (BLOCK / NODE_CELLS) as usize + 1;
/// Assets with this share of all the weight are enough to fill a place.
const FILLING_SHARE: f32 = 0.3;
/// The share of a range, at each end, over which a kind thins out.
const EDGE_SHARE: f32 = 0.2;

pub struct Site {
    pub cell_in_block: IVec2,
    pub altitude_m: f32,
    pub gradient: Vec2,
    /// Random bits.
    pub luck: u64,
}

pub struct Growth<'a> {
    /// The asset's place in the scatter's list.
    pub asset: usize,
    pub rule: &'a ScatterRule,
    pub scale: [f32; 2],
    /// What the site leaves of its size, up to 1.
    pub vigour: f32,
}

/// A range with soft ends.
#[derive(Clone, Copy)]
struct Band {
    low: f32,
    high: f32,
    per_edge: f32,
}

impl Band {
    const ALL: Self = Self { low: f32::NEG_INFINITY, high: f32::INFINITY, per_edge: 1.0 };

    /// An end at or beyond the values that occur is no limit at all.
    fn new([low, high]: [f32; 2], [least, most]: [f32; 2]) -> Self {
        let edge = EDGE_SHARE * (high.min(most) - low.max(least));
        let (low, high) =
            (if low <= least { Self::ALL.low } else { low }, if high >= most { Self::ALL.high } else { high });
        Self { low, high, per_edge: 1.0 / edge.max(1e-6) }
    }

    /// From 0 outside to 1 well inside. `retreat` moves the ends inwards, in edge widths.
    #[inline(always)]
    fn fit(self, value: f32, retreat: f32) -> f32 {
        let (above, below) = (value - self.low, self.high - value);
        ((if above < below { above } else { below }) * self.per_edge - retreat).clamp(0.0, 1.0)
    }
}

struct Kind {
    rule: ScatterRule,
    assets: Vec<usize>,
    /// Its share of all the weight.
    share: f32,
    scale: [f32; 2],
    altitude: Band,
    /// In rise per metre.
    slope: Band,
    stand_seed: u64,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// From 0 in a clearing to 1 in the wood.
    woodland: f32,
    /// How far the limits of altitude draw back here.
    retreat: f32,
    color: [f32; 2],
}

pub struct Habitat {
    /// Those that form stands come first.
    kinds: Vec<Kind>,
    /// The first of the kinds that keep their share whichever stand is favoured.
    first_even: usize,
    seed: u64,
    density: f32,
    /// The level of noise below which the land is open.
    clearing_level: f32,
    patch_size_m: f64,
    nodes: Vec<Node>,
    /// How much each node favours each kind.
    favour: Vec<f32>,
    /// The running sum of the kinds' odds at the last site.
    odds: Vec<f32>,
}

impl Habitat {
    pub fn new(asset_count: usize, options: &ScatterOptions, terrain: Option<&Terrain>) -> Self {
        let seed = derive_seed(options.seed.into(), 1);
        let altitudes = terrain.map_or([0.0; 2], Terrain::range).map(|height| height + options.center[1] as f32);
        let mut kinds: Vec<Kind> = Vec::new();
        for asset in 0..asset_count {
            let rule = options.rules.get(asset).copied().unwrap_or_default();
            let shares_stands = rule.stand.is_some() || rule.patchiness == 0.0;
            match kinds.iter_mut().find(|kind| shares_stands && kind.rule == rule) {
                Some(kind) => kind.assets.push(asset),
                None => kinds.push(Kind {
                    rule,
                    assets: vec![asset],
                    share: 0.0,
                    scale: rule.scale.unwrap_or(options.scale),
                    altitude: rule.altitude.map_or(Band::ALL, |range| Band::new(range, altitudes)),
                    slope: rule.slope.map_or(Band::ALL, slope_band),
                    stand_seed: derive_seed(!seed, rule.stand.map_or(!(asset as u64), u64::from)),
                }),
            }
        }
        let weight = |kind: &Kind| kind.rule.weight * kind.assets.len() as f32;
        let total: f32 = kinds.iter().map(weight).sum();
        kinds.iter_mut().for_each(|kind| kind.share = weight(kind) / total);
        let (mut kinds, even): (Vec<_>, Vec<_>) = kinds.into_iter().partition(|kind| kind.rule.patchiness > 0.0);
        // A lone stand has no other to gain ground from, so it takes it from the evenly mixed kinds.
        let has_rivals = kinds.iter().any(|kind| kind.stand_seed != kinds[0].stand_seed);
        let first_even = if has_rivals { kinds.len() } else { usize::MAX };
        kinds.extend(even);
        Self {
            first_even,
            seed,
            density: options.density,
            // The noise is distributed much like a logistic curve of this scale.
            clearing_level: 0.23 * (options.clearings / (1.0 - options.clearings)).max(1e-9).ln(),
            patch_size_m: options.patch_size.map_or(40.0 * options.spacing, f64::from),
            nodes: vec![Node::default(); NODES * NODES],
            favour: vec![1.0; NODES * NODES * kinds.len()],
            odds: vec![0.0; kinds.len()],
            kinds,
        }
    }

    /// Samples the noise over the block with this corner.
    pub fn survey(&mut self, corner: DVec2, spacing_m: f64) {
        let favours = self.favour.chunks_exact_mut(self.kinds.len());
        for (index, (node, favours)) in self.nodes.iter_mut().zip(favours).enumerate() {
            let cells = DVec2::new((index % NODES) as f64, (index / NODES) as f64) * f64::from(NODE_CELLS);
            // A patch is one hump of the noise, which is about two thirds of a unit across.
            let point = ((corner + cells * spacing_m) * (0.67 / self.patch_size_m)).as_vec2();
            let noise = |purpose, frequency: f32, octaves| fractal(self.seed ^ purpose, point * frequency, octaves);
            *node = Node {
                woodland: smoothstep(-0.04, 0.24, noise(1, 1.0, 3) - self.clearing_level),
                retreat: (0.4 + noise(2, 2.5, 1)).max(0.0),
                color: [noise(3, 1.7, 1), noise(4, 1.1, 1)],
            };
            for (favour, kind) in favours.iter_mut().zip(&self.kinds).filter(|(_, kind)| kind.rule.patchiness > 0.0) {
                *favour = (7.0 * kind.rule.patchiness * fractal(kind.stand_seed, point * 0.8, 2)).exp();
            }
        }
    }

    /// For a scatter without rules, which has one kind.
    pub fn choose_evenly(&self, luck: u64) -> Growth<'_> {
        self.kinds[0].grow(luck, 1.0)
    }

    pub fn choose(&mut self, site: &Site) -> Option<Growth<'_>> {
        let [_, _, survival, pick] = fractions(site.luck);
        if survival >= self.density {
            return None;
        }
        let index = node_of(site);
        let (node, slope) = (self.nodes[index], site.gradient.length());
        let favours = &self.favour[index * self.kinds.len()..][..self.kinds.len()];
        let (mut suited, mut total_odds, mut mean_favour) = (0.0, 0.0, 1.0);
        for (place, kind) in self.kinds.iter().enumerate() {
            if place == self.first_even && suited > 0.0 {
                mean_favour = total_odds / suited;
            }
            let fit = kind.altitude.fit(site.altitude_m, node.retreat) * kind.slope.fit(slope, 0.0);
            let cover = node.woodland + (1.0 - node.woodland) * kind.rule.in_clearings;
            // Squared, the fit leaves a long fringe of stragglers.
            let share = kind.share * fit * fit * cover;
            suited += share;
            total_odds += share * favours[place] * mean_favour;
            self.odds[place] = total_odds;
        }
        if survival * FILLING_SHARE >= self.density * suited {
            return None;
        }
        let kind = self.kinds.get(self.odds.iter().filter(|&&odds| odds <= pick * total_odds).count())?;
        // Growth suffers over three times the height in which the kind thins out.
        let shelter = smoothstep(0.0, 3.0, (kind.altitude.high - site.altitude_m) * kind.altitude.per_edge);
        Some(kind.grow(scramble(site.luck), 1.0 - kind.rule.shrink * (1.0 - shelter)))
    }

    /// The brightness and dryness that neighbours share, each about ±0.5.
    pub fn stand_color(&self, site: &Site) -> [f32; 2] {
        self.nodes[node_of(site)].color
    }
}

impl Kind {
    fn grow(&self, luck: u64, vigour: f32) -> Growth<'_> {
        let asset = self.assets[(((luck >> 32) * self.assets.len() as u64) >> 32) as usize];
        Growth { asset, rule: &self.rule, scale: self.scale, vigour }
    }
}

fn slope_band(degrees: [f32; 2]) -> Band {
    let [low, high] = degrees.map(|angle| angle.min(89.9).to_radians().tan());
    let band = Band::new([low, high], [0.0, 89.9_f32.to_radians().tan()]);
    // Tangents soar towards the vertical, so the soft edge is held to about six degrees.
    Band { per_edge: band.per_edge.max(8.0), ..band }
}

fn node_of(site: &Site) -> usize {
    let dither = IVec2::new(site.luck as i32, (site.luck >> 16) as i32) & (NODE_CELLS - 1);
    let node = (site.cell_in_block + dither) / NODE_CELLS;
    node.y as usize * NODES + node.x as usize
}
