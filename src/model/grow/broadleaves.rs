//! The broadleaves' forms, leaves and bark. Colours are linear albedos.

use super::bark::{self, Cracked};
use super::canvas::Outline;
use super::cards::foliage;
use super::crown::Crown;
use super::leaves::{self, Leaf};
use super::math::{GOLDEN_ANGLE, heading, smoothstep};
use super::random::Random;
use super::skeleton::{BURIED, Node, Skeleton};
use super::wood::wood;
use super::{Maps, Piece};
use glam::{Vec3, vec3};

const GOLD: [Vec3; 2] = [vec3(0.27, 0.235, 0.025), vec3(0.48, 0.31, 0.025)];

/// English oak: a short, stout trunk and crooked limbs under a broad, billowing dome.
pub fn oak(random: &mut Random) -> Vec<Piece> {
    let crown = Crown {
        base: random.range(4.2, 5.6),
        top: random.range(13.0, 16.5),
        radius: random.range(4.0, 4.8),
        envelope: &[0.75, 0.97, 1.0, 0.95, 0.78, 0.45],
        leaders: 4,
        boughs: 29,
        clumps_per_bough: 5,
        bough_radius: 1.15,
        bough_depth: 0.65,
        steepness: 1.0,
        gnarl: 0.22,
        weep: 0.05,
        disorder: 0.75,
        spray_length: 1.15,
    };
    let colors = [vec3(0.042, 0.088, 0.016), vec3(0.08, 0.135, 0.024)];
    let leaf = Leaf { shape: leaves::LOBED, length: 0.125, width: 0.62, lobes: Leaf::SIMPLE, spacing: 0.05, colors };
    let colors = [vec3(0.13, 0.1, 0.07), vec3(0.21, 0.175, 0.13)];
    let bark =
        bark::cracked(&mut random.palette(), Cracked { cells: [12, 4], crack: 0.55, depth: 6.0, colors, lichen: 0.45 });
    let skeleton = trunk(random, crown.top * 0.7, 0.085);
    Broadleaf { skeleton, trunk_radius: crown.top * 0.026, crown, leaf, bark }.grow(random, darker_twigs)
}

/// European beech: a smooth grey column, whose steep limbs carry flat layers of leaves. Copper in autumn.
pub fn beech(random: &mut Random, autumn: bool) -> Vec<Piece> {
    let crown = Crown {
        base: random.range(4.5, 7.0),
        top: random.range(16.5, 20.5),
        radius: random.range(3.2, 3.9),
        envelope: &[0.7, 0.95, 1.0, 0.93, 0.76, 0.4],
        leaders: 3,
        boughs: 38,
        clumps_per_bough: 4,
        bough_radius: 1.15,
        bough_depth: 0.45,
        steepness: 1.9,
        gnarl: 0.11,
        weep: 0.28,
        disorder: 0.45,
        spray_length: 1.25,
    };
    let green = [vec3(0.055, 0.118, 0.016), vec3(0.1, 0.175, 0.026)];
    let colors = if autumn { [vec3(0.24, 0.085, 0.018), vec3(0.34, 0.2, 0.03)] } else { green };
    let leaf = Leaf { shape: leaves::OVAL, length: 0.092, width: 0.64, lobes: Leaf::SIMPLE, spacing: 0.033, colors };
    let bark = bark::smooth(&mut random.palette(), vec3(0.18, 0.172, 0.155));
    let skeleton = trunk(random, crown.top * 0.75, 0.04);
    Broadleaf { skeleton, trunk_radius: crown.top * 0.016, crown, leaf, bark }.grow(random, darker_twigs)
}

/// Silver birch: a slender white trunk, dark at the foot, and a thin crown of hanging twigs. Yellow in autumn.
pub fn birch(random: &mut Random, autumn: bool) -> Vec<Piece> {
    let crown = Crown {
        base: random.range(5.0, 7.0),
        top: random.range(14.5, 19.0),
        radius: random.range(2.1, 2.8),
        envelope: &[0.75, 1.0, 0.98, 0.85, 0.6, 0.22],
        leaders: random.below(3),
        boughs: 29,
        clumps_per_bough: 4,
        bough_radius: 0.85,
        bough_depth: 1.1,
        steepness: 2.4,
        gnarl: 0.1,
        weep: random.range(0.9, 1.5),
        disorder: 0.7,
        spray_length: 1.0,
    };
    let colors = if autumn { GOLD } else { [vec3(0.075, 0.14, 0.022), vec3(0.13, 0.195, 0.035)] };
    let leaf = Leaf { shape: leaves::TOOTHED, length: 0.07, width: 0.78, lobes: Leaf::SIMPLE, spacing: 0.044, colors };
    let bark = bark::papery(&mut random.palette(), vec3(0.68, 0.66, 0.6), 0.8);
    let skeleton = trunk(random, crown.top * 0.9, 0.06);
    Broadleaf { skeleton, trunk_radius: crown.top * 0.0095, crown, leaf, bark }.grow(random, pale_trunk)
}

/// Maple: a full, round crown of large hand-shaped leaves. Orange in autumn, or scarlet.
pub fn maple(random: &mut Random, autumn: bool, scarlet: bool) -> Vec<Piece> {
    let crown = Crown {
        base: random.range(3.8, 5.2),
        top: random.range(13.0, 16.5),
        radius: random.range(3.1, 3.9),
        envelope: &[0.65, 0.93, 1.0, 0.95, 0.77, 0.42],
        leaders: 3,
        boughs: 36,
        clumps_per_bough: 4,
        bough_radius: 1.0,
        bough_depth: 0.75,
        steepness: 1.8,
        gnarl: 0.14,
        weep: 0.2,
        disorder: 0.6,
        spray_length: 1.1,
    };
    let colors = match (autumn, scarlet) {
        (false, _) => [vec3(0.05, 0.11, 0.02), vec3(0.09, 0.16, 0.028)],
        (true, false) => [vec3(0.4, 0.12, 0.016), vec3(0.42, 0.27, 0.028)],
        (true, true) => [vec3(0.26, 0.03, 0.016), vec3(0.42, 0.125, 0.022)],
    };
    let leaf = Leaf { shape: leaves::POINTED, length: 0.095, width: 0.5, lobes: Leaf::PALMATE, spacing: 0.085, colors };
    let colors = [vec3(0.14, 0.115, 0.09), vec3(0.21, 0.185, 0.15)];
    let bark =
        bark::cracked(&mut random.palette(), Cracked { cells: [18, 5], crack: 0.4, depth: 3.0, colors, lichen: 0.5 });
    let skeleton = trunk(random, crown.top * 0.68, 0.05);
    Broadleaf { skeleton, trunk_radius: crown.top * 0.018, crown, leaf, bark }.grow(random, darker_twigs)
}

/// Aspen: a straight, pale grey-green pole with a high, narrow crown of round leaves. Gold in autumn.
pub fn aspen(random: &mut Random, autumn: bool) -> Vec<Piece> {
    let top = random.range(15.0, 20.0);
    let crown = Crown {
        base: top * random.range(0.38, 0.5),
        top,
        radius: random.range(1.8, 2.3),
        envelope: &[0.65, 1.0, 1.0, 0.92, 0.72, 0.35],
        leaders: 0,
        boughs: 29,
        clumps_per_bough: 4,
        bough_radius: 0.8,
        bough_depth: 0.9,
        steepness: 1.3,
        gnarl: 0.17,
        weep: 0.0,
        disorder: 1.0,
        spray_length: 0.9,
    };
    let colors = if autumn { GOLD } else { [vec3(0.07, 0.13, 0.035), vec3(0.115, 0.18, 0.055)] };
    let leaf = Leaf { shape: leaves::ROUND, length: 0.075, width: 0.95, lobes: Leaf::SIMPLE, spacing: 0.045, colors };
    let bark = bark::papery(&mut random.palette(), vec3(0.44, 0.46, 0.36), 0.25);
    let skeleton = trunk(random, top * 0.92, 0.025);
    Broadleaf { skeleton, trunk_radius: top * 0.0095, crown, leaf, bark }.grow(random, pale_trunk)
}

/// A hazel-like shrub of several stems, in leaf down to the ground.
pub fn bush(random: &mut Random) -> Vec<Piece> {
    let top = random.range(1.5, 2.6);
    let crown = Crown {
        base: 0.35,
        top,
        radius: random.range(0.7, 1.05),
        envelope: &[0.95, 1.0, 0.88, 0.5],
        leaders: 0,
        boughs: 20,
        clumps_per_bough: 2,
        bough_radius: 0.35,
        bough_depth: 0.7,
        steepness: 1.2,
        gnarl: 0.15,
        weep: -0.1,
        disorder: 0.7,
        spray_length: 0.5,
    };
    let mut skeleton = Skeleton::default();
    for stem in 0..5 {
        let lean = heading(stem as f32 * GOLDEN_ANGLE) * stem as f32 * 0.13;
        skeleton.add(None, [-BURIED, 0.05, 0.3, top * 0.3, top * 0.5].map(|y| Vec3::Y * y + lean * (y.max(0.0) + 0.2)));
    }
    let colors = [vec3(0.045, 0.1, 0.02), vec3(0.095, 0.165, 0.03)];
    let leaf = Leaf { shape: leaves::OVAL, length: 0.115, width: 0.62, lobes: Leaf::SIMPLE, spacing: 0.065, colors };
    let bark = bark::smooth(&mut random.palette(), vec3(0.13, 0.1, 0.07));
    Broadleaf { skeleton, trunk_radius: 0.028, crown, leaf, bark }.grow(random, darker_twigs)
}

struct Broadleaf {
    /// Only the trunks, as yet.
    skeleton: Skeleton,
    trunk_radius: f32,
    crown: Crown,
    leaf: Leaf,
    bark: Maps,
}

impl Broadleaf {
    fn grow(mut self, random: &mut Random, bark_tint: fn(Node) -> Vec3) -> Vec<Piece> {
        let mut cards = self.crown.grow(random, &mut self.skeleton);
        if self.leaf.colors[0].x > self.leaf.colors[0].y {
            // Autumn starts at the top. Low boughs, and those already tinted cool, keep some green.
            for card in &mut cards {
                let height = (card.stem.y - self.crown.base) / (self.crown.top - self.crown.base);
                let ripeness = smoothstep(-0.3, 0.7, height + (card.tint.x / card.tint.z - 1.0) * 2.2);
                card.tint *= vec3(0.52, 1.05, 0.9).lerp(Vec3::ONE, ripeness);
            }
        }
        self.skeleton.thicken(self.trunk_radius * random.range(0.88, 1.12), 0.52);
        let palette = &mut random.palette();
        let tint = palette.tint(0.08, 0.12);
        let sprays = leaves::sprays(
            &mut random.palette(),
            &Leaf { colors: self.leaf.colors.map(|color| color * tint), ..self.leaf },
        );
        vec![wood(random, &self.skeleton, self.bark, bark_tint), foliage(random, &cards, Outline::SPRAY, sprays)]
    }
}

fn trunk(random: &mut Random, height: f32, crookedness: f32) -> Skeleton {
    let mut skeleton = Skeleton::default();
    skeleton.add_trunk(random, height, crookedness);
    skeleton
}

fn darker_twigs(node: Node) -> Vec3 {
    vec3(0.6, 0.55, 0.48).lerp(Vec3::ONE, smoothstep(0.01, 0.08, node.radius))
}

/// Bark turns pale only as a branch thickens, and roughens to black again at the foot.
fn pale_trunk(node: Node) -> Vec3 {
    let pale = smoothstep(0.015, 0.05, node.radius) * smoothstep(-0.1, 1.0, node.position.y);
    vec3(0.12, 0.1, 0.09).lerp(Vec3::ONE, pale)
}
