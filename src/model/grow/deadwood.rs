//! A tree that has snapped and fallen.

use super::Piece;
use super::bark::{self, Cracked};
use super::math::{heading, mix};
use super::random::Random;
use super::skeleton::{BURIED, Skeleton};
use super::wood::wood;
use glam::{Vec3, vec3};

/// Rings along the fallen trunk.
const RINGS: usize = 10;

/// The stump is at the origin. The trunk lies against it, sunk a little into the ground.
pub fn log(random: &mut Random) -> Piece {
    let (radius, length, snapped) = (random.range(0.2, 0.3), random.range(4.5, 6.5), random.range(0.45, 0.55));
    let mut skeleton = Skeleton::default();
    let splinter = heading(random.angle()) * radius * 0.8 + Vec3::Y * (snapped + 0.25);
    let stump = [-BURIED, 0.0, 0.15, 0.3, snapped].map(|y| Vec3::Y * y);
    let stump = skeleton.add(None, stump.into_iter().chain([splinter]));
    skeleton.branches[stump].nodes.iter_mut().for_each(|node| node.radius = radius);

    let bend = random.range(-0.5, 0.5);
    let along = |share: f32| {
        let height = radius * mix(0.8, 0.4, share);
        vec3(share * length, height, bend * share * share)
    };
    // Two rings close together leave a blunt end.
    let shares = (0..=RINGS).map(|ring| ring as f32 / RINGS as f32).chain([1.04]);
    let trunk = skeleton.add(Some((stump, 3)), shares.map(along));
    for (ring, node) in skeleton.branches[trunk].nodes.iter_mut().enumerate() {
        node.radius = radius * mix(1.0, 0.7, ring as f32 / RINGS as f32) * random.range(0.94, 1.06);
    }
    for ring in 4..RINGS {
        let from = skeleton.branches[trunk].nodes[ring].position;
        let out = vec3(0.5, random.range(0.2, 1.0), random.range(-1.0, 1.0)).normalize() * random.range(0.4, 1.1);
        let stub = skeleton.add(Some((trunk, ring)), [from, from + out * 0.8, from + out + random.direction() * 0.05]);
        skeleton.branches[stub].nodes.iter_mut().for_each(|node| node.radius = radius * 0.19);
    }

    let colors = [vec3(0.17, 0.125, 0.09), vec3(0.33, 0.27, 0.21)];
    let bark =
        bark::cracked(&mut random.palette(), Cracked { cells: [10, 3], crack: 0.4, depth: 4.0, colors, lichen: 0.6 });
    wood(random, &skeleton, bark, |_| Vec3::ONE)
}
