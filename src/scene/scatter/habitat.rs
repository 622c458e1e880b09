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

pub struct Site {
    pub point: DVec2,
    pub mask: f32,
    pub cell_in_block: IVec2,
    pub altitude_m: f32,
    pub gradient: Vec2,
    /// Random bits.
    pub random: u64,
}

pub struct Choice<'a> {
    /// The asset's index in the scatter's list.
    pub asset: usize,
    pub kind: &'a Kind,
    /// Below 1 near the top of its altitude range.
    pub size_factor: f32,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// From 0 in a clearing to 1 in the wood.
    woodland: f32,
    /// How far the limits of altitude move inwards here, in widths of their soft edge.
    inset: f32,
    color: [f32; 2],
}

pub struct Habitat {
    pub kinds: Kinds,
    density: f32,
    nodes: Vec<Node>,
    /// What each node multiplies each kind's weight by.
    stand_weight: Vec<f32>,
    /// The running sum of the kinds' weights at the last site.
    cumulative_weights: Vec<f32>,
}

impl Habitat {
    pub fn new(kinds: Kinds, density: f32) -> Self {
        Self {
            density,
            nodes: vec![Node::default(); NODES * NODES],
            stand_weight: vec![1.0; NODES * NODES * kinds.list.len()],
            cumulative_weights: vec![0.0; kinds.list.len()],
            kinds,
        }
    }

    /// Samples the noise over the block with this corner.
    pub fn prepare_block(&mut self, corner: DVec2, spacing_m: f64) {
        let Kinds { list: kinds, seed, clearing_level, noise_per_m, .. } = &self.kinds;
        let stand_weights = self.stand_weight.chunks_exact_mut(kinds.len());
        for (index, (node, stand_weights)) in self.nodes.iter_mut().zip(stand_weights).enumerate() {
            let cells = DVec2::new((index % NODES) as f64, (index / NODES) as f64) * f64::from(NODE_CELLS);
            let point = (corner + cells * spacing_m) * noise_per_m;
            let noise = |salt: u32, tenths, octaves| fractal_anywhere(seed ^ u64::from(salt), point, tenths, octaves);
            let clearing = noise(CLEARING_SALT, CLEARING_TENTHS, CLEARING_OCTAVES);
            *node = Node {
                woodland: smoothstep(WOOD_EDGE_START, WOOD_EDGE_END, clearing - clearing_level),
                inset: (TREE_LINE_INSET + noise(TREE_LINE_SALT, TREE_LINE_TENTHS, 1)).max(0.0),
                color: [noise(BRIGHTNESS_SALT, BRIGHTNESS_TENTHS, 1), noise(DRYNESS_SALT, DRYNESS_TENTHS, 1)],
            };
            for (weight, kind) in stand_weights.iter_mut().zip(kinds).filter(|(_, kind)| kind.rule.patchiness > 0.0) {
                let stand = fractal_anywhere(kind.stand_seed, point, STAND_TENTHS, STAND_OCTAVES);
                *weight = (STAND_CONTRAST * kind.rule.patchiness * stand).exp();
            }
        }
    }

    /// For a scatter without rules, which has one kind.
    pub fn choose_evenly(&self, random: u64) -> Choice<'_> {
        self.kinds.list[0].choose_asset(random, 1.0)
    }

    pub fn choose(&mut self, site: &Site) -> Result<Option<Choice<'_>>> {
        let [_, _, survival, pick] = fractions(site.random);
        let density = self.density * site.mask;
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
                kind.choose_asset(scramble(site.random), 1.0 - kind.rule.shrink * (1.0 - shelter))
            }))
    }

    /// The brightness and dryness that neighbours share, each about ±0.5.
    pub fn stand_color(&self, site: &Site) -> [f32; 2] {
        self.nodes[node_of(site)].color
    }
}

impl Kind {
    fn choose_asset(&self, random: u64, size_factor: f32) -> Choice<'_> {
        let asset = self.assets[(((random >> 32) * self.assets.len() as u64) >> 32) as usize];
        Choice { asset, kind: self, size_factor }
    }
}

fn node_of(site: &Site) -> usize {
    let dither = IVec2::new(site.random as i32, (site.random >> 16) as i32) & (NODE_CELLS - 1);
    let node = (site.cell_in_block + dither) / NODE_CELLS;
    node.y as usize * NODES + node.x as usize
}
