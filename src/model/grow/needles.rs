//! Sprays of needles.

use super::Maps;
use super::canvas::{Canvas, Outline};
use super::leaves::{Forking, Shoot, twigs};
use super::math::{smoothstep, turned};
use super::random::Random;
use glam::{Vec2, Vec3};

/// Narrower than a broadleaf's spray, and widest near its stem.
pub const OUTLINE: Outline = Outline { columns: 2, rows: &[(0.0, 0.0), (0.28, 0.33), (0.72, 0.28), (1.0, 0.0)] };

/// How needles stand on a spray. Lengths are shares of the spray's.
pub struct Needles {
    pub forking: Forking,
    pub length: f32,
    /// The distance from one needle to the next along a shoot.
    pub spacing: f32,
    /// The least and greatest angle between a needle and its shoot, in radians.
    pub angles: [f32; 2],
    /// How far back from its tip a shoot keeps its needles.
    pub clothed: f32,
    /// The linear colours of old needles and of this year's.
    pub colors: [Vec3; 2],
}

pub fn sprays(random: &mut Random, needles: &Needles) -> Maps {
    Canvas::paint(OUTLINE, |canvas, _| {
        for shoot in twigs(canvas, random, &needles.forking).into_iter().rev() {
            clothe(canvas, random, needles, shoot);
        }
    })
}

fn clothe(canvas: &mut Canvas, random: &mut Random, needles: &Needles, shoot: Shoot) {
    let tint = random.tint(0.2, 0.1);
    let shoot_lean = Vec2::new(random.spread(0.3), random.spread(0.3));
    let clothed = needles.clothed.min(shoot.length * 0.94);
    for index in (0..(clothed / needles.spacing) as usize).rev() {
        let from_tip = index as f32 * needles.spacing;
        let from = shoot.at(1.0 - from_tip / shoot.length);
        // Needles close into a point at the bud.
        let opening = 0.3 + 0.7 * smoothstep(0.0, needles.length * 0.5, from_tip);
        let angle = random.range(needles.angles[0], needles.angles[1]) * opening * [1.0, -1.0][index % 2];
        let direction = turned(shoot.direction, angle);
        let color = needles.colors[0].lerp(needles.colors[1], smoothstep(0.13, 0.0, from_tip)) * tint;
        let tip = from + direction * needles.length * random.range(0.75, 1.1);
        // Leaning each needle away from its shoot makes the shoot look round.
        let lean = shoot_lean + (direction - shoot.direction * 0.6) * 0.45;
        canvas.stroke([from, tip], [0.0028, 0.0017], color * random.range(0.72, 1.28), lean);
    }
}
