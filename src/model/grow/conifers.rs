//! The conifers' forms, needles and bark. Colours are linear albedos.

use super::Piece;
use super::bark::{self, Cracked};
use super::cards::{Card, foliage};
use super::crown::Crown;
use super::leaves::Forking;
use super::math::smoothstep;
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
        base: random.range(2.4, 5.0),
        top,
        radius: random.range(2.7, 3.7),
        envelope: &[0.88, 1.0, 0.87, 0.7, 0.52, 0.32, 0.06],
        whorls: 30,
        slopes: [random.range(-0.6, -0.4), 0.45],
        upturn: 0.75,
        weep: random.range(0.65, 1.0),
        raggedness: 0.22,
        spray_length: 1.3,
    };
    let needles = Needles {
        forking: Forking { spacings: [0.064, 0.07], angle: 0.66, clearance: 0.02 },
        length: 0.028,
        spacing: 0.0042,
        angles: [0.5, 1.0],
        clothed: 1.0,
        colors: [vec3(0.03, 0.06, 0.02), vec3(0.064, 0.11, 0.028)],
    };
    let colors = [vec3(0.1, 0.065, 0.045), vec3(0.16, 0.13, 0.1)];
    spire(random, form, needles, Cracked { cells: [20, 26], crack: 0.3, depth: 1.3, colors, lichen: 0.4 })
}

/// Silver fir: blue-green, in horizontal tiers, with a blunter top.
pub fn fir(random: &mut Random) -> Vec<Piece> {
    let form = Whorls {
        base: random.range(2.0, 4.0),
        top: random.range(14.0, 20.0),
        radius: random.range(2.8, 3.4),
        envelope: &[0.9, 1.0, 0.88, 0.74, 0.58, 0.4, 0.1],
        whorls: 27,
        slopes: [-0.25, 0.35],
        upturn: 0.3,
        weep: 0.3,
        raggedness: 0.16,
        spray_length: 1.3,
    };
    let needles = Needles {
        forking: Forking { spacings: [0.066, 0.066], angle: 0.88, clearance: 0.025 },
        length: 0.027,
        spacing: 0.0042,
        angles: [0.9, 1.3],
        clothed: 1.0,
        colors: [vec3(0.027, 0.062, 0.03), vec3(0.056, 0.112, 0.044)],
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
        whorls: 25,
        slopes: [-0.35, 0.35],
        upturn: 0.8,
        weep: 0.7,
        raggedness: 0.32,
        spray_length: 1.25,
    };
    let green = [vec3(0.075, 0.135, 0.03), vec3(0.115, 0.185, 0.04)];
    let gold = [vec3(0.3, 0.185, 0.025), vec3(0.4, 0.28, 0.04)];
    let needles = Needles {
        forking: Forking { spacings: [0.085, 0.09], angle: 0.65, clearance: 0.03 },
        length: 0.028,
        spacing: 0.004,
        angles: [0.3, 2.4],
        clothed: 1.0,
        colors: if autumn { gold } else { green },
    };
    let colors = [vec3(0.16, 0.095, 0.065), vec3(0.23, 0.18, 0.145)];
    spire(random, form, needles, Cracked { cells: [9, 6], crack: 0.35, depth: 4.0, colors, lichen: 0.3 })
}

/// Scots pine: a long bare trunk that turns from grey to orange, under a few flat clouds of foliage.
pub fn pine(random: &mut Random) -> Vec<Piece> {
    let top = random.range(16.0, 20.6);
    let crown = Crown {
        base: top * random.range(0.5, 0.68),
        top,
        radius: random.range(2.7, 3.4),
        envelope: &[0.75, 1.0, 1.0, 0.85, 0.5],
        leaders: random.below(3),
        boughs: 13 + random.below(5),
        clumps_per_bough: 7,
        bough_radius: 1.0,
        bough_depth: 0.25,
        steepness: 0.35,
        gnarl: 0.24,
        weep: -0.12,
        disorder: 0.6,
        spray_length: 0.88,
    };
    let mut skeleton = Skeleton::default();
    skeleton.add_trunk(random, top - 1.0, 0.055);
    let cards = crown.grow(random, &mut skeleton);
    dead_branches(random, &mut skeleton, crown.base);
    skeleton.thicken(top * 0.0135, 0.51);
    let needles = Needles {
        forking: Forking { spacings: [0.085, 0.11], angle: 0.66, clearance: 0.055 },
        length: 0.078,
        spacing: 0.0036,
        angles: [0.2, 1.05],
        clothed: 0.19,
        colors: [vec3(0.04, 0.075, 0.032), vec3(0.072, 0.12, 0.044)],
    };
    let colors = [vec3(0.4, 0.24, 0.15), vec3(0.5, 0.37, 0.28)];
    let bark =
        bark::cracked(&mut random.palette(), Cracked { cells: [8, 6], crack: 0.3, depth: 4.5, colors, lichen: 0.0 });
    let wood = wood(random, &skeleton, bark, |node| {
        let trunk = vec3(0.3, 0.35, 0.38).lerp(vec3(0.92, 0.62, 0.4), smoothstep(0.15, 0.5, node.position.y / top));
        trunk.lerp(Vec3::splat(0.3), smoothstep(0.045, 0.015, node.radius))
    });
    vec![wood, needled(random, &cards, needles)]
}

fn spire(random: &mut Random, form: Whorls, needles: Needles, bark: Cracked) -> Vec<Piece> {
    let mut skeleton = Skeleton::default();
    skeleton.add_trunk(random, form.top - 0.1, 0.012);
    let cards = form.grow(random, &mut skeleton);
    skeleton.thicken(form.top * random.range(0.0105, 0.013), 0.56);
    let bark = bark::cracked(&mut random.palette(), bark);
    let wood = wood(random, &skeleton, bark, |node| Vec3::splat(0.6 + 0.4 * smoothstep(0.02, 0.1, node.radius)));
    vec![wood, needled(random, &cards, needles)]
}

fn needled(random: &mut Random, cards: &[Card], needles: Needles) -> Piece {
    let palette = &mut random.palette();
    let tint = palette.tint(0.08, 0.12);
    let maps = needles::sprays(
        &mut random.palette(),
        &Needles { colors: needles.colors.map(|color| color * tint), ..needles },
    );
    foliage(random, cards, needles::OUTLINE, maps)
}
