//! The conifers' forms, needles and bark. Colours are linear albedos.

use super::Piece;
use super::bark::{self, Cracked};
use super::cards::{Card, foliage};
use super::crown::Crown;
use super::leaves::Forking;
use super::math::ramp;
use super::needles::{self, Needles};
use super::random::Random;
use super::skeleton::Skeleton;
use super::whorls::{Whorls, dead_branches};
use super::wood::wood;
use glam::{Vec3, vec3};

/// Norway spruce: a dark, narrow spire, whose sagging branches hang curtains of shoots.
pub fn spruce(random: &mut Random) -> Vec<Piece> {
    let top = random.range(16.0, 21.8);
    let form = Whorls {
        base: random.range(2.2, 4.5),
        top,
        radius: random.range(2.6, 3.3),
        envelope: &[0.85, 1.0, 0.86, 0.68, 0.5, 0.3, 0.07],
        whorls: 28,
        slopes: [random.range(-0.6, -0.4), 0.45],
        upturn: 0.75,
        weep: random.range(0.65, 1.0),
        raggedness: 0.22,
        spray_length: 1.15,
    };
    let needles = Needles {
        forking: Forking { spacings: [0.062, 0.06], angle: 0.72, clearance: 0.025 },
        length: 0.026,
        spacing: 0.004,
        angles: [0.4, 1.0],
        clothed: 1.0,
        colors: [vec3(0.028, 0.062, 0.022), vec3(0.058, 0.112, 0.03)],
    };
    let colors = [vec3(0.13, 0.085, 0.06), vec3(0.2, 0.165, 0.135)];
    spire(random, form, needles, Cracked { cells: [15, 22], crack: 0.22, depth: 1.8, colors, lichen: 0.4 })
}

/// Silver fir: blue-green, in level tiers, with a blunter top.
pub fn fir(random: &mut Random) -> Vec<Piece> {
    let form = Whorls {
        base: random.range(2.0, 4.0),
        top: random.range(14.0, 20.0),
        radius: random.range(2.6, 3.2),
        envelope: &[0.9, 1.0, 0.88, 0.74, 0.58, 0.4, 0.1],
        whorls: 23,
        slopes: [-0.25, 0.35],
        upturn: 0.3,
        weep: 0.22,
        raggedness: 0.16,
        spray_length: 1.15,
    };
    let needles = Needles {
        forking: Forking { spacings: [0.066, 0.066], angle: 0.88, clearance: 0.025 },
        length: 0.025,
        spacing: 0.004,
        angles: [0.9, 1.3],
        clothed: 1.0,
        colors: [vec3(0.024, 0.064, 0.034), vec3(0.05, 0.115, 0.05)],
    };
    let colors = [vec3(0.16, 0.145, 0.125), vec3(0.25, 0.235, 0.21)];
    spire(random, form, needles, Cracked { cells: [11, 11], crack: 0.14, depth: 1.5, colors, lichen: 0.6 })
}

/// European larch: open, ragged and light green, or gold in autumn.
pub fn larch(random: &mut Random, autumn: bool) -> Vec<Piece> {
    let form = Whorls {
        base: random.range(3.5, 6.0),
        top: random.range(16.0, 21.0),
        radius: random.range(2.6, 3.2),
        envelope: &[0.8, 1.0, 0.88, 0.74, 0.56, 0.36, 0.1],
        whorls: 21,
        slopes: [-0.35, 0.35],
        upturn: 0.8,
        weep: 0.7,
        raggedness: 0.38,
        spray_length: 1.1,
    };
    let green = [vec3(0.075, 0.135, 0.03), vec3(0.115, 0.185, 0.04)];
    let gold = [vec3(0.3, 0.185, 0.025), vec3(0.4, 0.28, 0.04)];
    let needles = Needles {
        forking: Forking { spacings: [0.085, 0.09], angle: 0.65, clearance: 0.03 },
        length: 0.028,
        spacing: 0.005,
        angles: [0.3, 2.4],
        clothed: 1.0,
        colors: if autumn { gold } else { green },
    };
    let colors = [vec3(0.16, 0.095, 0.065), vec3(0.23, 0.18, 0.145)];
    spire(random, form, needles, Cracked { cells: [9, 6], crack: 0.35, depth: 4.0, colors, lichen: 0.3 })
}

/// Scots pine: a long bare trunk that turns from grey to orange, under a few flat clouds of foliage.
pub fn pine(random: &mut Random) -> Vec<Piece> {
    let top = random.range(16.0, 21.0);
    let crown = Crown {
        base: top * random.range(0.52, 0.66),
        top,
        radius: random.range(2.5, 3.3),
        envelope: &[0.8, 1.0, 0.95, 0.75, 0.35],
        boughs: 15 + random.below(4),
        clumps_per_bough: 7,
        bough_radius: 1.0,
        bough_depth: 0.3,
        steepness: 0.35,
        gnarl: 0.24,
        weep: -0.25,
        disorder: 0.75,
        spray_length: 0.8,
    };
    let mut skeleton = Skeleton::default();
    skeleton.add_trunk(random, top - 1.0, 0.055);
    let cards = crown.grow(random, &mut skeleton);
    dead_branches(random, &mut skeleton, crown.base);
    skeleton.thicken(top * 0.0125, 0.47);
    let needles = Needles {
        forking: Forking { spacings: [0.11, 0.13], angle: 0.7, clearance: 0.07 },
        length: 0.078,
        spacing: 0.0042,
        angles: [0.2, 1.05],
        clothed: 0.17,
        colors: [vec3(0.036, 0.075, 0.036), vec3(0.066, 0.118, 0.048)],
    };
    let colors = [vec3(0.4, 0.24, 0.15), vec3(0.5, 0.37, 0.28)];
    let bark = bark::cracked(random, Cracked { cells: [8, 6], crack: 0.22, depth: 3.5, colors, lichen: 0.0 });
    let wood = wood(random, &skeleton, bark, |node| {
        let trunk = vec3(0.38, 0.43, 0.48).lerp(vec3(1.0, 0.68, 0.42), ramp(0.15, 0.5, node.position.y / top));
        trunk.lerp(Vec3::splat(0.3), ramp(0.045, 0.015, node.radius))
    });
    vec![wood, needled(random, &cards, needles)]
}

fn spire(random: &mut Random, form: Whorls, needles: Needles, bark: Cracked) -> Vec<Piece> {
    let mut skeleton = Skeleton::default();
    skeleton.add_trunk(random, form.top - 0.1, 0.012);
    let cards = form.grow(random, &mut skeleton);
    skeleton.thicken(form.top * random.range(0.0105, 0.013), 0.56);
    let bark = bark::cracked(random, bark);
    let wood = wood(random, &skeleton, bark, |node| Vec3::splat(0.6 + 0.4 * ramp(0.02, 0.1, node.radius)));
    vec![wood, needled(random, &cards, needles)]
}

fn needled(random: &mut Random, cards: &[Card], needles: Needles) -> Piece {
    let tint = random.tint(0.08, 0.12);
    let maps = needles::sprays(random, &Needles { colors: needles.colors.map(|color| color * tint), ..needles });
    foliage(random, cards, needles::OUTLINE, maps)
}
