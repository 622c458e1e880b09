//! Lays out a spire: one leader, with a whorl of branches for each year's growth.
//!
//! Young branches at the top rise. Older ones are longer, sag under their weight and turn up again at the tip.

use super::cards::Card;
use super::math::{GOLDEN_ANGLE, heading, mix, profile};
use super::random::Random;
use super::skeleton::{Branch, Skeleton};
use glam::Vec3;
use std::f32::consts::TAU;

/// Lengths are in metres.
pub struct Whorls {
    pub base: f32,
    pub top: f32,
    pub radius: f32,
    /// Branch lengths from base to top, as shares of the greatest.
    pub envelope: &'static [f32],
    pub whorls: usize,
    /// The slope at which the lowest branches leave the trunk, then the highest.
    pub slopes: [f32; 2],
    /// How much steeper a branch is at its tip than at the trunk.
    pub upturn: f32,
    /// How strongly side sprays hang: 0 for flat plates, 1 for curtains.
    pub weep: f32,
    /// How much branches differ in length, from 0 to 1.
    pub raggedness: f32,
    pub spray_length: f32,
}

const BRANCHES_PER_WHORL: usize = 5;

impl Whorls {
    /// Grows from the first trunk of `skeleton`.
    pub fn grow(&self, random: &mut Random, skeleton: &mut Skeleton) -> Vec<Card> {
        let mut cards = Vec::new();
        let mut azimuth = random.angle();
        for whorl in 0..self.whorls {
            azimuth += GOLDEN_ANGLE;
            let vigour = 1.0 + random.spread(self.raggedness * 0.4);
            for index in 0..BRANCHES_PER_WHORL {
                // Whorls close up towards the top, where sprays are smaller.
                let share = (whorl as f32 + 0.3 + random.spread(0.3)) / self.whorls as f32;
                let share = share * (1.2 - 0.2 * share);
                let out = heading(azimuth + index as f32 / BRANCHES_PER_WHORL as f32 * TAU + random.spread(0.35));
                let length = self.radius * profile(self.envelope, share) * vigour;
                let length = length * (1.0 + random.spread(self.raggedness));
                let branch = self.branch(random, skeleton, share, out * length);
                self.clothe(random, &skeleton.branches[branch], length, &mut cards);
            }
        }
        // Crossed sprays clothe the leader.
        for turn in 0..3 {
            let stem = skeleton.branches[0].at_height(self.top - 0.7 - turn as f32 * 0.25).0;
            let facing = heading(azimuth + turn as f32 * GOLDEN_ANGLE);
            cards.push(Card { stem, direction: Vec3::Y, facing, length: 0.75, curl: 0.0, tint: Vec3::ONE });
        }
        dead_branches(random, skeleton, self.base);
        cards
    }

    fn branch(&self, random: &mut Random, skeleton: &mut Skeleton, share: f32, reach: Vec3) -> usize {
        let (from, node) = skeleton.branches[0].at_height(mix(self.base, self.top - 0.5, share));
        let slope = mix(self.slopes[0], self.slopes[1], share * share) + random.spread(0.1);
        let sweep = reach.cross(Vec3::Y) * random.spread(0.15);
        let length = reach.length();
        let steps = (length / 1.1) as usize + 1;
        let points = (0..=steps).map(|step| {
            let t = step as f32 / steps as f32;
            from + reach * t + sweep * t * t + Vec3::Y * length * t * (slope + self.upturn * t * t / 3.0)
        });
        skeleton.add(Some((0, node)), points)
    }

    /// One spray continues the tip, and pairs spread or hang from the branch behind it.
    fn clothe(&self, random: &mut Random, branch: &Branch, length: f32, cards: &mut Vec<Card>) {
        let tint = random.tint(0.16, 0.12);
        let size = self.spray_length * (0.4 + length * 0.3).min(1.0);
        let count = (length / size * 5.4) as usize + 1;
        for index in 0..count {
            let share = mix(1.0 - (size * 0.35 / length).min(0.8), 0.04, index as f32 / count as f32);
            let (stem, along) = branch.at(share);
            let side = along.cross(Vec3::Y).normalize_or_zero() * [1.0, -1.0][index % 2];
            let (direction, facing) = match index {
                0 => (along, Vec3::Y),
                // Every third hangs below the branch, and gives it depth when seen from the side.
                _ if index % 3 == 0 => (along * 0.6 - Vec3::Y * (0.2 + self.weep), side + along * 0.6),
                _ => (along + side * 0.8 - Vec3::Y * self.weep * random.range(0.2, 0.9), Vec3::Y + side * self.weep),
            };
            cards.push(Card {
                stem,
                direction: direction + random.direction() * 0.18,
                facing: facing + random.direction() * 0.4,
                length: size * random.range(0.8, 1.15),
                curl: random.range(0.1, 0.3 + self.weep * 0.25),
                // New growth is at the outside.
                tint: tint * mix(0.8, 1.12, share),
            });
        }
    }
}

/// The bare stubs that a conifer keeps on its first trunk, from head height up to its living crown at `top`.
pub fn dead_branches(random: &mut Random, skeleton: &mut Skeleton, top: f32) {
    let (mut height, mut azimuth) = (1.7, random.angle());
    while height < top {
        let (from, node) = skeleton.branches[0].at_height(height);
        let reach = (heading(azimuth) + Vec3::Y * random.range(-0.3, 0.1)) * random.range(0.45, 1.4);
        let tip = from + reach + (random.direction() - Vec3::Y) * reach.length() * 0.12;
        skeleton.add(Some((0, node)), [from, from + reach * 0.55, tip]);
        height += random.range(0.03, 0.07) * top;
        azimuth += GOLDEN_ANGLE;
    }
}
