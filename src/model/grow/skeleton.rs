//! The branches of a tree as lines, and how thick they must be.

use super::math::{heading, mix};
use super::random::Random;
use glam::Vec3;

/// How far a trunk goes on below the ground, in metres.
pub const BURIED: f32 = 0.5;
const TWIG_RADIUS: f32 = 0.006;

#[derive(Clone, Copy)]
pub struct Node {
    pub position: Vec3,
    pub radius: f32,
}

/// A branch, and a node along it.
pub type Joint = (usize, usize);

pub struct Branch {
    /// `None` for a trunk.
    pub parent: Option<Joint>,
    /// At least two.
    pub nodes: Vec<Node>,
}

impl Branch {
    /// The unit direction of growth at a node.
    pub fn direction(&self, node: usize) -> Vec3 {
        let [before, after] = [node.saturating_sub(1), (node + 1).min(self.nodes.len() - 1)];
        (self.nodes[after].position - self.nodes[before].position).normalize_or(Vec3::Y)
    }

    /// The position and direction at a share of the way through the nodes.
    pub fn at(&self, share: f32) -> (Vec3, Vec3) {
        let at = share * (self.nodes.len() - 1) as f32;
        let node = (at as usize).min(self.nodes.len() - 2);
        let [from, to] = [node, node + 1].map(|node| self.nodes[node].position);
        (from.lerp(to, at - node as f32), (to - from).normalize_or(Vec3::Y))
    }

    /// Where an upright branch passes a height, and the node below that.
    pub fn at_height(&self, height: f32) -> (Vec3, usize) {
        let node = self.nodes.partition_point(|node| node.position.y <= height).clamp(1, self.nodes.len() - 1) - 1;
        let [from, to] = [node, node + 1].map(|node| self.nodes[node].position);
        (from.lerp(to, ((height - from.y) / (to.y - from.y)).min(1.0)), node)
    }
}

/// Parents come before their children.
#[derive(Default)]
pub struct Skeleton {
    pub branches: Vec<Branch>,
}

impl Skeleton {
    pub fn add(&mut self, parent: Option<Joint>, points: impl IntoIterator<Item = Vec3>) -> usize {
        let nodes = points.into_iter().map(|position| Node { position, radius: TWIG_RADIUS }).collect();
        self.branches.push(Branch { parent, nodes });
        self.branches.len() - 1
    }

    /// Adds a trunk at the origin that leans and wanders by about `crookedness` metres in each metre.
    pub fn add_trunk(&mut self, random: &mut Random, height: f32, crookedness: f32) -> usize {
        // Rings crowd at the foot, where the roots flare.
        let mut points: Vec<Vec3> = [-BURIED, 0.0, 0.15, 0.4, 0.85].map(|y| Vec3::Y * y).into();
        let lean = heading(random.angle()) * crookedness * 0.4;
        let (mut point, mut drift) = (Vec3::Y * 0.85, Vec3::ZERO);
        let steps = (height / 0.95) as usize;
        for _ in 0..steps {
            drift = drift * 0.55 + heading(random.angle()) * crookedness;
            point += (Vec3::Y + lean + drift) * (height - 0.85) / steps as f32;
            points.push(point);
        }
        self.add(None, points)
    }

    /// Sets radii by the pipe model: a branch is as thick as the length of wood that it carries demands.
    ///
    /// The most laden node gets `trunk_radius`. An `exponent` of 0.5 keeps the cross-section through a fork, and more
    /// makes limbs thinner.
    pub fn thicken(&mut self, trunk_radius: f32, exponent: f32) {
        let mut loads: Vec<Vec<f32>> = self.branches.iter().map(|branch| vec![0.0; branch.nodes.len()]).collect();
        for (index, branch) in self.branches.iter().enumerate().rev() {
            for node in (1..branch.nodes.len()).rev() {
                let length = branch.nodes[node].position.distance(branch.nodes[node - 1].position);
                loads[index][node - 1] += loads[index][node] + length;
            }
            if let Some((parent, node)) = branch.parent {
                loads[parent][node] += loads[index][0];
            }
        }
        let heaviest = loads.iter().map(|loads| loads[0]).fold(0.0, f32::max);
        for (branch, loads) in self.branches.iter_mut().zip(loads) {
            for (node, load) in branch.nodes.iter_mut().zip(loads) {
                // Even a bare trunk narrows as it rises.
                let taper = 1.0 / (1.0 + node.position.y.max(0.0) * 0.018);
                node.radius = mix(TWIG_RADIUS, trunk_radius * taper, libm::powf(load / heaviest, exponent));
            }
        }
    }
}
