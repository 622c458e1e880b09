//! Sprays of broad leaves, and the twigs that they share with sprays of needles.

use super::Maps;
use super::canvas::{Blade, Canvas, Outline};
use super::math::{mix, turned};
use super::random::Random;
use glam::{Vec2, Vec3, vec3};

pub const TWIG_COLOR: Vec3 = vec3(0.06, 0.042, 0.026);

// Widths from stalk to tip.
pub const OVAL: &[f32] = &[0.0, 0.55, 0.84, 0.98, 1.0, 0.92, 0.72, 0.4, 0.0];
pub const ROUND: &[f32] = &[0.0, 0.7, 0.9, 1.0, 0.98, 0.94, 0.76, 0.55, 0.0];
pub const TOOTHED: &[f32] = &[0.0, 0.6, 0.92, 1.0, 0.85, 0.88, 0.66, 0.66, 0.42, 0.4, 0.18, 0.12, 0.0];
pub const LOBED: &[f32] = &[0.05, 0.3, 0.45, 0.25, 0.62, 0.74, 0.36, 0.88, 1.0, 0.45, 0.9, 0.88, 0.4, 0.55, 0.42, 0.0];
pub const POINTED: &[f32] = &[0.3, 0.6, 0.8, 0.92, 0.9, 1.0, 0.5, 0.3, 0.0];

/// A kind of leaf. Lengths are shares of a spray's.
pub struct Leaf {
    pub shape: &'static [f32],
    pub length: f32,
    /// As a share of its length.
    pub width: f32,
    /// The angle and relative length of each blade, last drawn on top. A simple leaf has one.
    pub lobes: &'static [(f32, f32)],
    /// The distance from one leaf to the next on a twig.
    pub spacing: f32,
    /// The linear colours between which leaves vary.
    pub colors: [Vec3; 2],
}

impl Leaf {
    pub const SIMPLE: &[(f32, f32)] = &[(0.0, 1.0)];
    pub const PALMATE: &[(f32, f32)] = &[(-1.55, 0.6), (1.55, 0.6), (-0.75, 0.88), (0.75, 0.88), (0.0, 1.0)];
}

/// A straight length of twig in a spray.
#[derive(Clone, Copy)]
pub struct Shoot {
    pub from: Vec2,
    pub direction: Vec2,
    pub length: f32,
}

impl Shoot {
    pub fn at(&self, share: f32) -> Vec2 {
        self.from + self.direction * self.length * share
    }
}

/// How twigs fork in a spray.
pub struct Forking {
    /// The distance between side shoots on the stem, then on each of those.
    pub spacings: [f32; 2],
    /// In radians.
    pub angle: f32,
    /// Room left at each tip for what grows there.
    pub clearance: f32,
}

/// Draws a stem with two orders of alternate side shoots that fill the outline unevenly. The stem comes first.
pub fn twigs(canvas: &mut Canvas, random: &mut Random, forking: &Forking) -> Vec<Shoot> {
    let direction = turned(Vec2::Y, random.spread(0.05));
    let mut shoots = vec![Shoot { from: Vec2::ZERO, direction, length: 0.97 - forking.clearance }];
    let mut parents = 0..1;
    for (order, spacing) in forking.spacings.into_iter().enumerate() {
        for index in parents.clone() {
            let parent = shoots[index];
            let mut side = if random.chance(0.5) { 1.0 } else { -1.0 };
            let mut distance = spacing * random.range(0.2, 0.6) + 0.03;
            while distance < parent.length - forking.clearance * 0.5 {
                let from = parent.from + parent.direction * distance;
                let direction = turned(parent.direction, side * (forking.angle + random.spread(0.16)));
                let room = canvas.outline.room(from, direction) - forking.clearance;
                let longest = if order == 0 { room } else { room.min((parent.length - distance) * 0.45 + 0.03) };
                if longest > 0.02 {
                    shoots.push(Shoot { from, direction, length: longest * random.range(0.8, 1.0) });
                }
                side = -side;
                distance += spacing * random.range(0.7, 1.3);
            }
        }
        parents = parents.end..shoots.len();
    }
    for shoot in &shoots {
        canvas.stroke([shoot.from, shoot.at(1.0)], [0.0025 + shoot.length * 0.005, 0.002], TWIG_COLOR, Vec2::ZERO);
    }
    shoots
}

pub fn sprays(random: &mut Random, leaf: &Leaf) -> Maps {
    let forking = Forking { spacings: [0.11, 0.15], angle: 0.72, clearance: leaf.length * 0.75 };
    Canvas::paint(Outline::SPRAY, |canvas, _| {
        for shoot in twigs(canvas, random, &forking).into_iter().rev() {
            let ripeness = random.unit();
            let count = (shoot.length * 0.85 / leaf.spacing) as usize + 2;
            for index in 0..count {
                let along = mix(0.15, 1.0, (index + 1) as f32 / count as f32);
                // Leaves alternate, and the last continues its twig.
                let side = if index + 1 == count { 0.0 } else { [0.9, -0.9][index % 2] };
                let direction = turned(shoot.direction, side + random.spread(0.4));
                let color = leaf.colors[0].lerp(leaf.colors[1], (ripeness + random.unit()) * 0.5);
                let color = color * random.tint(0.22, 0.1) * mix(0.85, 1.1, along);
                paint(canvas, random, leaf, shoot.at(along), direction, color);
            }
        }
    })
}

fn paint(canvas: &mut Canvas, random: &mut Random, leaf: &Leaf, node: Vec2, direction: Vec2, color: Vec3) {
    let length = leaf.length * random.range(0.72, 1.15);
    let base = node + direction * length * if leaf.lobes.len() > 1 { 0.45 } else { 0.14 };
    if !canvas.outline.contains(base + direction * length) {
        return;
    }
    // A leaf that rolls out of the card's plane looks narrower, and catches different light.
    let roll = random.spread(0.6);
    let lean = direction.perp() * roll + direction * random.range(-0.2, 0.45);
    canvas.stroke([node, base], [0.002; 2], color, lean);
    for &(angle, size) in leaf.lobes {
        let half_width = length * size * leaf.width * 0.5 * (1.0 - roll * roll * 0.7);
        let tip = base + turned(direction, angle) * length * size;
        canvas.blade(Blade { base, tip, half_width, shape: leaf.shape, color, lean });
    }
}
