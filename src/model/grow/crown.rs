//! Lays out a spreading crown: broadleaves, bushes and old pines.
//!
//! Boughs are spaced through an envelope, and clumps of twigs around each bough. Each is then reached from the node
//! of the wood so far that is cheapest, where a sharp fork costs more than a gentle one. Branches thus share their
//! way and fill the envelope, while the boughs keep the gaps between them. Recursive forking with fixed ratios does
//! neither without much tuning.

use super::cards::Card;
use super::math::{GOLDEN_ANGLE, heading, mix, profile};
use super::random::Random;
use super::skeleton::{Joint, Skeleton};
use glam::Vec3;
use std::f32::consts::TAU;

/// Lengths are in metres.
pub struct Crown {
    pub base: f32,
    pub top: f32,
    pub radius: f32,
    /// Radii from base to top, as shares of the greatest.
    pub envelope: &'static [f32],
    /// Great limbs that fork from the foot of the crown and rival the trunk.
    pub leaders: usize,
    pub boughs: usize,
    pub clumps_per_bough: usize,
    /// How far clumps lie from their bough's end, sideways.
    pub bough_radius: f32,
    /// A bough's height, as a share of its width.
    pub bough_depth: f32,
    /// The cost of a sharp fork. At 0.5 limbs leave nearly horizontally; at 3 they sweep steeply up.
    pub steepness: f32,
    /// How far branches kink, for each metre.
    pub gnarl: f32,
    /// How strongly twigs and sprays hang. Below zero, they reach up.
    pub weep: f32,
    /// How far sprays turn at random from facing the light, from 0 to about 1.
    pub disorder: f32,
    pub spray_length: f32,
}

const TWIGS_PER_CLUMP: usize = 3;
const SPRAYS_PER_TWIG: usize = 3;

impl Crown {
    /// Grows from the trunks that `skeleton` already has.
    pub fn grow(&self, random: &mut Random, skeleton: &mut Skeleton) -> Vec<Card> {
        let mut cards = Vec::new();
        let ends = self.bough_ends(random, skeleton);
        let limbs: Vec<usize> = ends
            .iter()
            .enumerate()
            .map(|(index, &end)| {
                let joint = if (1..=self.leaders).contains(&index) {
                    (0, skeleton.branches[0].at_height(self.base * random.range(0.85, 1.3)).1)
                } else {
                    self.cheapest_joint(skeleton, end)
                };
                self.reach(random, skeleton, joint, end)
            })
            .collect();
        for (end, limb) in ends.into_iter().zip(limbs) {
            let bough_tint = random.tint(0.13, 0.14);
            let size = self.bough_radius * random.range(0.75, 1.2);
            let mut azimuth = random.angle();
            self.clump(random, skeleton, limb, bough_tint, &mut cards);
            for _ in 1..self.clumps_per_bough {
                azimuth += GOLDEN_ANGLE;
                let rise = random.range(-0.8, 0.7);
                let offset = heading(azimuth) * (1.0 - rise * rise).sqrt() + Vec3::Y * rise * self.bough_depth;
                let target = end + offset * size * random.range(0.65, 1.1);
                let branch = self.reach(random, skeleton, self.cheapest_joint(skeleton, target), target);
                self.clump(random, skeleton, branch, bough_tint, &mut cards);
            }
        }
        cards
    }

    /// The top, the leaders' ends around it, then points near the envelope, each the most isolated of a few candidates.
    fn bough_ends(&self, random: &mut Random, skeleton: &Skeleton) -> Vec<Vec3> {
        let axis = |height: f32| skeleton.branches[0].at_height(height).0.with_y(height);
        // The foliage of a bough reaches this far above its end.
        let top = self.top - self.spray_length * 0.7;
        let lopsided = heading(random.angle()) * 0.16;
        let mut ends = vec![axis(top)];
        let azimuth = random.angle();
        ends.extend((0..self.leaders).map(|leader| {
            let share = random.range(0.72, 0.95);
            let out = heading(azimuth + leader as f32 / self.leaders as f32 * TAU + random.spread(0.4));
            axis(mix(self.base, top, share)) + out * self.radius * profile(self.envelope, share) * 0.85
        }));
        while ends.len() < self.boughs {
            let candidates = (0..7).map(|_| {
                // Boughs crowd towards the top, where the light is.
                let (share, out) = (profile(&[0.0, 0.6, 1.0], random.unit()), heading(random.angle()));
                let radius = self.radius * profile(self.envelope, share) * (1.0 + out.dot(lopsided));
                let point = axis(mix(self.base, top, share)) + out * radius * random.range(0.5, 1.0);
                (ends.iter().map(|end| end.distance_squared(point)).fold(f32::MAX, f32::min), point)
            });
            let loneliest = candidates.max_by(|a, b| a.0.total_cmp(&b.0));
            ends.extend(loneliest.map(|(_, point)| point));
        }
        ends
    }

    /// Adds a branch that curves from `joint` to `target`.
    fn reach(&self, random: &mut Random, skeleton: &mut Skeleton, joint: Joint, target: Vec3) -> usize {
        let parent = &skeleton.branches[joint.0];
        let from = parent.nodes[joint.1].position;
        let length = from.distance(target);
        // It leaves along its parent, and arches if it weeps.
        let leaving = (parent.direction(joint.1) * 0.55 + (target - from).normalize_or_zero()).normalize_or(Vec3::Y);
        let control = from + (leaving * 0.45 + Vec3::Y * self.weep * 0.12) * length;
        let steps = ((length / self.spray_length * 0.95).round() as usize).max(2);
        let points = (0..=steps).map(|step| {
            let t = step as f32 / steps as f32;
            let kink = if step == 0 { 0.0 } else { self.gnarl * length / steps as f32 };
            from.lerp(control, t).lerp(control.lerp(target, t), t) + random.direction() * kink
        });
        skeleton.add(Some(joint), points)
    }

    fn cheapest_joint(&self, skeleton: &Skeleton, target: Vec3) -> Joint {
        let mut best = (f32::MAX, (0, 0));
        // Twigs, with their two nodes, bear nothing further.
        for (index, branch) in skeleton.branches.iter().enumerate().filter(|(_, branch)| branch.nodes.len() > 2) {
            for node in 1..branch.nodes.len() - 1 {
                let position = branch.nodes[node].position;
                let (way, distance) = (target - position, target.distance(position));
                if distance < best.0 && position.y > self.base * 0.7 {
                    let fork = self.steepness * (distance - way.dot(branch.direction(node)));
                    // Wood is slow to grow downwards.
                    let cost = distance + fork + (-way.y).max(0.0);
                    if cost < best.0 {
                        best = (cost, (index, node));
                    }
                }
            }
        }
        best.1
    }

    /// Twigs spiral around the end of a branch, and sprays fan from each twig.
    fn clump(&self, random: &mut Random, skeleton: &mut Skeleton, branch: usize, tint: Vec3, cards: &mut Vec<Card>) {
        let tint = tint * random.tint(0.1, 0.08);
        let last = skeleton.branches[branch].nodes.len() - 1;
        let mut azimuth = random.angle();
        for twig in 0..TWIGS_PER_CLUMP {
            azimuth += GOLDEN_ANGLE;
            let (from, along) = skeleton.branches[branch].at(1.0 - twig as f32 * 0.4 / last as f32);
            let outward = from.with_y(0.0).normalize_or_zero();
            let direction = along * 0.7 + heading(azimuth) + outward * 0.3 + Vec3::Y * (0.15 - self.weep * 0.6);
            let direction = direction.normalize_or(along);
            let end = from + direction * self.spray_length * random.range(0.35, 0.7);
            skeleton.add(Some((branch, last - 1)), [from, end]);
            for spray in 0..SPRAYS_PER_TWIG {
                let fan = direction.cross(Vec3::Y) * [0.0, 0.9, -0.9][spray];
                let scatter = random.direction() * self.disorder * 0.7;
                cards.push(Card {
                    stem: end.lerp(from, [0.1, 0.5, 0.9][spray]),
                    direction: direction + fan + scatter - Vec3::Y * self.weep * random.range(0.3, 1.3),
                    facing: Vec3::Y + outward * (0.7 + self.weep.max(0.0)) + random.direction() * self.disorder * 1.3,
                    length: self.spray_length * random.range(0.75, 1.2),
                    curl: random.range(0.12, 0.45),
                    tint: tint * random.range(0.92, 1.08),
                });
            }
        }
    }
}
