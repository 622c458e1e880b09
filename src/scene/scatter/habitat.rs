//! Which asset, if any, grows at a site: stands, clearings, altitude and slope.
//!
//! Noise is costly and smooth, so it is sampled on a lattice a few cells wide. A cell takes one of the four nodes
//! around it at random, the nearer the likelier, which makes borders ragged, like a real forest's.

use glam::{DVec2, IVec2, Vec2};

use super::BLOCK;
use super::kinds::{Kind, Kinds};
use crate::Result;
use crate::scene::field::Role;
use crate::scene::noise::{fractal_anywhere, fractions, scramble, smoothstep};
use crate::scene::*;

const NODES: usize = (BLOCK / NODE_CELLS) as usize + 1;
/// The noise never falls this low.
const NO_CLEARINGS: f32 = -4.0;

pub struct Site {
    pub point: DVec2,
    pub mask: f32,
    pub cell_in_block: IVec2,
    pub altitude_m: f32,
    pub gradient: Vec2,
    /// Random bits.
    pub random: u64,
    /// 1, or less for a site that stands for several cells. It divides the chance that something grows.
    pub share: f32,
}

pub struct Choice<'a> {
    /// The asset's index in the scatter's list.
    pub asset: usize,
    pub kind: &'a Kind,
    /// Below 1 near the top of its altitude range.
    pub size_factor: f32,
    /// That something grows in one such cell.
    pub chance: f32,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The block that it was last sampled for.
    block: u64,
    /// From 0 in a clearing to 1 in the wood.
    woodland: f32,
    /// How far the limits of altitude move inwards here, in widths of their soft edge.
    inset: f32,
    color: [f32; 2],
}

pub struct Habitat {
    pub kinds: Kinds,
    density: f32,
    has_tint: bool,
    /// Counts the blocks that have been started. Then the last one's corner, and the spacing.
    block: (u64, DVec2, f64),
    nodes: Vec<Node>,
    /// What each node multiplies each kind's weight by.
    stand_weight: Vec<f32>,
    /// The running sum of the kinds' weights at the last site.
    cumulative_weights: Vec<f32>,
}

impl Habitat {
    pub fn new(kinds: Kinds, density: f32, has_tint: bool) -> Self {
        Self {
            density,
            has_tint,
            block: Default::default(),
            nodes: vec![Node::default(); NODES * NODES],
            stand_weight: vec![1.0; NODES * NODES * kinds.list.len()],
            cumulative_weights: vec![0.0; kinds.list.len()],
            kinds,
        }
    }

    pub fn start_block(&mut self, corner: DVec2, spacing_m: f64) {
        self.block = (self.block.0 + 1, corner, spacing_m);
    }

    /// Samples the noise for a site of the current block, unless an earlier site had the same node.
    #[inline(always)]
    pub fn prepare_site(&mut self, site: &Site) {
        let index = node_of(site);
        if self.nodes[index].block != self.block.0 {
            self.sample_node(index);
        }
    }

    /// It leaves out the layers of noise that can have no effect.
    fn sample_node(&mut self, index: usize) {
        let (Kinds { list: kinds, seed, clearing_level, noise_per_m, .. }, (block, corner, spacing_m)) =
            (&self.kinds, self.block);
        let cells = DVec2::new((index % NODES) as f64, (index / NODES) as f64) * f64::from(NODE_CELLS);
        let point = (corner + cells * spacing_m) * noise_per_m;
        let noise = |is_needed: bool, salt: u32, tenths, octaves| {
            if is_needed { fractal_anywhere(seed ^ u64::from(salt), point, tenths, octaves) } else { 0.0 }
        };
        let clearing = noise(*clearing_level > NO_CLEARINGS, CLEARING_SALT, CLEARING_TENTHS, CLEARING_OCTAVES);
        let has_tree_line = kinds.iter().any(|kind| kind.rule.altitude.is_some());
        self.nodes[index] = Node {
            block,
            woodland: smoothstep(WOOD_EDGE_START, WOOD_EDGE_END, clearing - clearing_level),
            inset: (TREE_LINE_INSET + noise(has_tree_line, TREE_LINE_SALT, TREE_LINE_TENTHS, 1)).max(0.0),
            color: [
                noise(self.has_tint, BRIGHTNESS_SALT, BRIGHTNESS_TENTHS, 1),
                noise(self.has_tint, DRYNESS_SALT, DRYNESS_TENTHS, 1),
            ],
        };
        let stand_weights = &mut self.stand_weight[index * kinds.len()..];
        for (weight, kind) in stand_weights.iter_mut().zip(kinds).filter(|(_, kind)| kind.rule.patchiness > 0.0) {
            let stand = fractal_anywhere(kind.stand_seed, point, STAND_TENTHS, STAND_OCTAVES);
            *weight = (STAND_CONTRAST * kind.rule.patchiness * stand).exp();
        }
    }

    /// For a scatter without rules, which has one kind.
    pub fn choose_evenly(&self, random: u64) -> Choice<'_> {
        self.kinds.list[0].choose_asset(random, 1.0, 1.0)
    }

    pub fn choose(&mut self, site: &Site) -> Result<Option<Choice<'_>>> {
        let [_, _, survival, pick] = fractions(site.random);
        let (survival, density) = (survival * site.share, self.density * site.mask);
        if survival >= density {
            return Ok(None);
        }
        let (index, Kinds { list: kinds, first_even, filling_share, .. }) = (node_of(site), &self.kinds);
        let (node, slope) = (self.nodes[index], site.gradient.length());
        let stand_weights = &self.stand_weight[index * kinds.len()..][..kinds.len()];
        let (mut suitable_share, mut total_weight, mut mean_stand_weight, mut max_mask) = (0.0, 0.0, 1.0, 0.0_f32);
        for (place, kind) in kinds.iter().enumerate() {
            if place == *first_even && suitable_share > 0.0 {
                mean_stand_weight = total_weight / suitable_share;
            }
            let fit = kind.altitude.fit(site.altitude_m, node.inset) * kind.slope.fit(slope, 0.0);
            let cover = node.woodland * kind.rule.in_woods + (1.0 - node.woodland) * kind.rule.in_clearings;
            let mask = kind
                .fields
                .mask
                .as_ref()
                .map_or(Ok(1.0), |mask| mask.at(site.point, Role::RuleMask(kind.assets[0])))?
                .max(0.0);
            // Squaring the fit leaves a wide fringe of scattered trees.
            let share = kind.share * fit * fit * cover * mask;
            max_mask = max_mask.max(mask);
            suitable_share += share;
            total_weight += share * stand_weights[place] * mean_stand_weight;
            self.cumulative_weights[place] = total_weight;
        }
        if survival * filling_share >= density * suitable_share || survival >= density * max_mask {
            return Ok(None);
        }
        let chance = density * (suitable_share / filling_share).min(max_mask).min(1.0);
        Ok(kinds
            .get(
                self.cumulative_weights
                    .iter()
                    .filter(|&&cumulative_weights| cumulative_weights <= pick * total_weight)
                    .count(),
            )
            .map(|kind| {
                let shelter =
                    smoothstep(0.0, SHRINK_EDGES, (kind.altitude.high - site.altitude_m) * kind.altitude.per_edge);
                kind.choose_asset(scramble(site.random), 1.0 - kind.rule.shrink * (1.0 - shelter), chance)
            }))
    }

    /// The brightness and dryness that neighbours share, each about ±0.5.
    pub fn stand_color(&self, site: &Site) -> [f32; 2] {
        self.nodes[node_of(site)].color
    }
}

impl Kind {
    fn choose_asset(&self, random: u64, size_factor: f32, chance: f32) -> Choice<'_> {
        let asset = self.assets[(((random >> 32) * self.assets.len() as u64) >> 32) as usize];
        Choice { asset, kind: self, size_factor, chance }
    }
}

fn node_of(site: &Site) -> usize {
    let dither = IVec2::new(site.random as i32, (site.random >> 16) as i32) & (NODE_CELLS - 1);
    let node = (site.cell_in_block + dither) / NODE_CELLS;
    node.y as usize * NODES + node.x as usize
}
