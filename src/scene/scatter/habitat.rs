//! Which asset, if any, grows at a site: stands, clearings, altitude and slope.
//!
//! Noise is costly and smooth, so it is sampled on a lattice a few cells wide. A cell takes one of the four nodes
//! around it at random, the nearer the likelier, which frays every border as a forest's are.

use glam::{DVec2, IVec2, Vec2};

use super::BLOCK;
use super::kinds::{Kind, Kinds};
use crate::Result;
use crate::scene::field::Role;
use crate::scene::noise::{fractal, fractions, scramble, smoothstep};

const NODE_CELLS: i32 = 4;
const NODES: usize = (BLOCK / NODE_CELLS) as usize + 1;

pub struct Site {
    pub point: DVec2,
    pub mask: f32,
    pub cell_in_block: IVec2,
    pub altitude_m: f32,
    pub gradient: Vec2,
    /// Random bits.
    pub luck: u64,
}

pub struct Growth<'a> {
    /// The asset's place in the scatter's list.
    pub asset: usize,
    pub kind: &'a Kind,
    /// What the site leaves of its size, up to 1.
    pub vigour: f32,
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
    pub kinds: Kinds,
    density: f32,
    nodes: Vec<Node>,
    /// How much each node favours each kind.
    favour: Vec<f32>,
    /// The running sum of the kinds' odds at the last site.
    odds: Vec<f32>,
}

impl Habitat {
    pub fn new(kinds: Kinds, density: f32) -> Self {
        Self {
            density,
            nodes: vec![Node::default(); NODES * NODES],
            favour: vec![1.0; NODES * NODES * kinds.list.len()],
            odds: vec![0.0; kinds.list.len()],
            kinds,
        }
    }

    /// Samples the noise over the block with this corner.
    pub fn survey(&mut self, corner: DVec2, spacing_m: f64) {
        let Kinds { list: kinds, seed, clearing_level, noise_per_m, .. } = &self.kinds;
        let favours = self.favour.chunks_exact_mut(kinds.len());
        for (index, (node, favours)) in self.nodes.iter_mut().zip(favours).enumerate() {
            let cells = DVec2::new((index % NODES) as f64, (index / NODES) as f64) * f64::from(NODE_CELLS);
            let point = ((corner + cells * spacing_m) * noise_per_m).as_vec2();
            let noise = |purpose, frequency: f32, octaves| fractal(seed ^ purpose, point * frequency, octaves);
            *node = Node {
                woodland: smoothstep(-0.04, 0.24, noise(1, 1.0, 3) - clearing_level),
                retreat: (0.4 + noise(2, 2.5, 1)).max(0.0),
                color: [noise(3, 1.7, 1), noise(4, 1.1, 1)],
            };
            for (favour, kind) in favours.iter_mut().zip(kinds).filter(|(_, kind)| kind.rule.patchiness > 0.0) {
                *favour = (7.0 * kind.rule.patchiness * fractal(kind.stand_seed, point * 0.8, 2)).exp();
            }
        }
    }

    /// For a scatter without rules, which has one kind.
    pub fn choose_evenly(&self, luck: u64) -> Growth<'_> {
        self.kinds.list[0].grow(luck, 1.0)
    }

    pub fn choose(&mut self, site: &Site) -> Result<Option<Growth<'_>>> {
        let [_, _, survival, pick] = fractions(site.luck);
        let density = self.density * site.mask;
        if survival >= density {
            return Ok(None);
        }
        let (index, Kinds { list: kinds, first_even, filling_share, .. }) = (node_of(site), &self.kinds);
        let (node, slope) = (self.nodes[index], site.gradient.length());
        let favours = &self.favour[index * kinds.len()..][..kinds.len()];
        let (mut suited, mut total_odds, mut mean_favour, mut fullest_mask) = (0.0, 0.0, 1.0, 0.0_f32);
        for (place, kind) in kinds.iter().enumerate() {
            if place == *first_even && suited > 0.0 {
                mean_favour = total_odds / suited;
            }
            let fit = kind.altitude.fit(site.altitude_m, node.retreat) * kind.slope.fit(slope, 0.0);
            let cover = node.woodland * kind.rule.in_woods + (1.0 - node.woodland) * kind.rule.in_clearings;
            let mask = kind
                .fields
                .mask
                .as_ref()
                .map_or(Ok(1.0), |mask| mask.at(site.point, Role::RuleMask(kind.assets[0])))?;
            // Squared, the fit leaves a long fringe of stragglers.
            let share = kind.share * fit * fit * cover * mask;
            fullest_mask = fullest_mask.max(mask);
            suited += share;
            total_odds += share * favours[place] * mean_favour;
            self.odds[place] = total_odds;
        }
        if survival * filling_share >= density * suited || survival >= density * fullest_mask {
            return Ok(None);
        }
        Ok(kinds.get(self.odds.iter().filter(|&&odds| odds <= pick * total_odds).count()).map(|kind| {
            // Growth suffers over three times the height in which the kind thins out.
            let shelter = smoothstep(0.0, 3.0, (kind.altitude.high - site.altitude_m) * kind.altitude.per_edge);
            kind.grow(scramble(site.luck), 1.0 - kind.rule.shrink * (1.0 - shelter))
        }))
    }

    /// The brightness and dryness that neighbours share, each about ±0.5.
    pub fn stand_color(&self, site: &Site) -> [f32; 2] {
        self.nodes[node_of(site)].color
    }
}

impl Kind {
    fn grow(&self, luck: u64, vigour: f32) -> Growth<'_> {
        let asset = self.assets[(((luck >> 32) * self.assets.len() as u64) >> 32) as usize];
        Growth { asset, kind: self, vigour }
    }
}

fn node_of(site: &Site) -> usize {
    let dither = IVec2::new(site.luck as i32, (site.luck >> 16) as i32) & (NODE_CELLS - 1);
    let node = (site.cell_in_block + dither) / NODE_CELLS;
    node.y as usize * NODES + node.x as usize
}
