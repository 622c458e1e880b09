//! A binary tree of boxes with a chunk at each leaf.
//!
//! Batches of leaves are built into a subtree by median cuts and grafted on whole. A graft that leaves a branch too
//! deep rebuilds that branch, as in a scapegoat tree. So does one whose leaves mostly came one by one, since their
//! boxes then overlap. A grid would need a cell size, and scenes mix pebbles with mountains.

use glam::DVec3;

use super::partition::{Point, cut};
use super::region::Region;
use crate::Result;
use crate::scene::Aabb;
use crate::scene::memory::reserve;

const NONE: u32 = u32::MAX;
/// Median cuts through this many leaves take under a millisecond.
const SORTED_LEAVES: usize = 2048;
/// A branch is not rebuilt for this many single insertions or fewer.
const MIN_INSERTED_TO_REBUILD: u32 = 32;
/// Makes a chunk many times wider than those around it seem far away. Sharing instances with it would widen them too.
const WIDTH_PENALTY: f64 = 0.04;
/// Where very many boxes overlap, a search stops after this many nodes per chunk that it wants.
const MAX_VISITS_PER_RESULT: usize = 128;

#[derive(Clone, Copy)]
struct Node {
    bounds: Aabb,
    parent: u32,
    /// A leaf holds its chunk in the first.
    children: [u32; 2],
    leaves: u32,
    /// How many leaves have been attached below it one by one.
    inserted: u32,
}

#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    free: Vec<u32>,
    root: Option<u32>,
}

impl Tree {
    pub fn bounds(&self) -> Option<Aabb> {
        self.root.map(|root| self.bounds_of(root))
    }

    pub fn bounds_of(&self, node: u32) -> Aabb {
        self.node(node).bounds
    }

    /// Makes room for more leaves, and the nodes that join them.
    pub fn reserve(&mut self, leaves: usize) -> Result<()> {
        reserve(&mut self.nodes, (2 * leaves).saturating_sub(self.free.len()))
    }

    /// A leaf that is not in the tree until it is grafted or attached.
    pub fn new_leaf(&mut self, chunk: usize, bounds: Aabb) -> u32 {
        self.allocate(Node { bounds, parent: NONE, children: [chunk as u32, NONE], leaves: 1, inserted: 0 })
    }

    pub fn set_chunk(&mut self, leaf: u32, chunk: usize) {
        self.nodes[leaf as usize].children[0] = chunk as u32;
    }

    pub fn set_bounds(&mut self, leaf: u32, bounds: Aabb) {
        self.nodes[leaf as usize].bounds = bounds;
        self.refit(self.node(leaf).parent);
    }

    /// Widens a leaf to take in a point.
    pub fn grow(&mut self, leaf: u32, point: DVec3) {
        let mut index = leaf;
        while let Some(node) = self.nodes.get_mut(index as usize).filter(|node| !node.bounds.is_within(0.0, point)) {
            node.bounds = node.bounds.with(point);
            index = node.parent;
        }
    }

    /// Puts new leaves into the tree, beside the branch of their own size that grows least by it.
    pub fn graft(&mut self, leaves: &[u32]) {
        if leaves.is_empty() {
            return;
        }
        let branch = self.build(leaves);
        let Some(mut sibling) = self.root else {
            self.root = Some(branch);
            return;
        };
        let bounds = self.bounds_of(branch);
        while self.node(sibling).leaves > leaves.len() as u32 && self.bounds_of(sibling).extent() >= bounds.extent() {
            let [left, right] = self.node(sibling).children;
            let cost = |child| {
                let before = self.bounds_of(child);
                ((before.union(bounds).size() - before.size()).element_sum(), before.extent(), self.node(child).leaves)
            };
            sibling = if cost(left) <= cost(right) { left } else { right };
        }
        self.attach(branch, sibling);
    }

    /// Puts a new leaf or branch into the tree beside `sibling`.
    pub fn attach(&mut self, branch: u32, sibling: u32) {
        let parent = self.node(sibling).parent;
        let mut ancestor = self.join(sibling, branch);
        self.replace_child(parent, sibling, ancestor);
        let (mut height, mut unbalanced, is_leaf) = (1, None, self.node(branch).leaves == 1);
        while let Some(node) = self.nodes.get_mut(ancestor as usize) {
            node.inserted += u32::from(is_leaf);
            // Twice the height of a balanced branch.
            let is_deep = unbalanced.is_none() && height > 2 * node.leaves.ilog2() + 1;
            if is_deep || node.inserted > MIN_INSERTED_TO_REBUILD.max(node.leaves / 2) {
                unbalanced = Some(ancestor);
            }
            (ancestor, height) = (node.parent, height + 1);
        }
        unbalanced.into_iter().for_each(|branch| self.rebuild(branch));
    }

    pub fn remove(&mut self, leaf: u32) {
        let parent = self.node(leaf).parent;
        self.free.push(leaf);
        if parent == NONE {
            self.root = None;
            return;
        }
        let [left, right] = self.node(parent).children;
        self.free.push(parent);
        self.replace_child(self.node(parent).parent, parent, if left == leaf { right } else { left });
    }

    /// The chunks whose boxes pass a test that the box around any such box passes too.
    pub fn search(&self, test: impl Fn(Aabb) -> bool) -> impl Iterator<Item = usize> {
        let mut pending = Vec::with_capacity(32);
        pending.extend(self.root);
        std::iter::from_fn(move || {
            loop {
                let node = self.node(pending.pop()?);
                match node.leaves {
                    _ if !test(node.bounds) => {}
                    1 => return Some(node.children[0] as usize),
                    _ => pending.extend(node.children),
                }
            }
        })
    }

    /// Up to `count` chunks of a point's region, with the nearest centre first.
    pub fn nearest(&self, point: DVec3, count: usize) -> Vec<usize> {
        let mut pending = Vec::with_capacity(32);
        pending.extend(self.root.map(|root| (0.0, root)));
        self.nearest_among(pending, point, count)
    }

    /// Likewise for the centre of a leaf. Of chunks that are equally near it gives those beside the leaf, so that
    /// searches in a pile at one point do not all find the same few.
    pub fn around(&self, leaf: u32, count: usize) -> Vec<usize> {
        let (point, mut pending, mut node) = (self.bounds_of(leaf).center(), vec![(0.0, leaf)], leaf);
        while let Some(parent) = self.nodes.get(self.node(node).parent as usize) {
            let sibling = parent.children[usize::from(parent.children[0] == node)];
            pending.push((self.bounds_of(sibling).nearest_squared(point), sibling));
            node = self.node(node).parent;
        }
        pending.reverse();
        self.nearest_among(pending, point, count)
    }

    /// Searches some branches, the last first. Each comes with the square of its least distance.
    fn nearest_among(&self, mut pending: Vec<(f64, u32)>, point: DVec3, count: usize) -> Vec<usize> {
        let mut best: Vec<(f64, usize)> = Vec::with_capacity(count + 1);
        let (region, mut visits) = (Region::of(point).bounds(), 0);
        while let Some((least, node)) = pending.pop() {
            let is_settled =
                best.len() == count && (least >= best[count - 1].0 || visits > MAX_VISITS_PER_RESULT * count);
            if is_settled || !self.bounds_of(node).overlaps(region) {
                continue;
            }
            visits += 1;
            let node = self.node(node);
            if node.leaves == 1 {
                let distance =
                    node.bounds.center().distance_squared(point) + WIDTH_PENALTY * node.bounds.size().length_squared();
                best.insert(best.partition_point(|other| other.0 <= distance), (distance, node.children[0] as usize));
                best.truncate(count);
            } else {
                let [a, b] = node.children.map(|child| (self.bounds_of(child).nearest_squared(point), child));
                pending.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
            }
        }
        best.into_iter().map(|(_, chunk)| chunk).collect()
    }

    fn node(&self, node: u32) -> &Node {
        &self.nodes[node as usize]
    }

    fn allocate(&mut self, node: Node) -> u32 {
        let Some(index) = self.free.pop() else {
            self.nodes.push(node);
            return self.nodes.len() as u32 - 1;
        };
        self.nodes[index as usize] = node;
        index
    }

    fn summary(&self, children: [u32; 2]) -> (Aabb, u32) {
        let [left, right] = children.map(|child| self.node(child));
        (left.bounds.union(right.bounds), left.leaves + right.leaves)
    }

    fn join(&mut self, left: u32, right: u32) -> u32 {
        let (bounds, leaves) = self.summary([left, right]);
        let parent = self.allocate(Node { bounds, parent: NONE, children: [left, right], leaves, inserted: 0 });
        self.nodes[left as usize].parent = parent;
        self.nodes[right as usize].parent = parent;
        parent
    }

    fn replace_child(&mut self, parent: u32, old: u32, new: u32) {
        self.nodes[new as usize].parent = parent;
        match self.nodes.get_mut(parent as usize) {
            Some(node) => node.children[usize::from(node.children[1] == old)] = new,
            None => self.root = Some(new),
        }
        self.refit(parent);
    }

    fn refit(&mut self, mut index: u32) {
        while index != NONE {
            let summary = self.summary(self.node(index).children);
            let node = &mut self.nodes[index as usize];
            if summary == (node.bounds, node.leaves) {
                return;
            }
            (node.bounds, node.leaves) = summary;
            index = node.parent;
        }
    }

    fn build(&mut self, leaves: &[u32]) -> u32 {
        // Batches come roughly in the order of a curve, so neighbours in a long list can pair off without being sorted.
        if leaves.len() > SORTED_LEAVES {
            let paired = self.pair_neighbours(leaves);
            if paired.len() < leaves.len() * 3 / 4 {
                return self.build(&paired);
            }
        }
        let origin = self.bounds_of(leaves[0]).center();
        let point = |&leaf: &u32| Point::new(self.bounds_of(leaf).center() - origin, leaf as usize);
        self.build_branch(&mut leaves.iter().map(point).collect::<Vec<_>>())
    }

    fn pair_neighbours(&mut self, branches: &[u32]) -> Vec<u32> {
        let (pairs, odd) = branches.as_chunks();
        let mut paired = Vec::with_capacity(branches.len());
        for &[left, right] in pairs {
            let (a, b) = (self.bounds_of(left), self.bounds_of(right));
            if a.union(b).extent() <= 1.25 * (a.extent() + b.extent()) {
                paired.push(self.join(left, right));
            } else {
                paired.extend([left, right]);
            }
        }
        paired.extend(odd);
        paired
    }

    fn build_branch(&mut self, leaves: &mut [Point]) -> u32 {
        if let [leaf] = leaves {
            return leaf.index;
        }
        let (left, right) = cut(leaves, leaves.len() / 2);
        let (left, right) = (self.build_branch(left), self.build_branch(right));
        self.join(left, right)
    }

    fn rebuild(&mut self, branch: u32) {
        let parent = self.node(branch).parent;
        let (mut leaves, mut pending) = (Vec::new(), vec![branch]);
        while let Some(node) = pending.pop() {
            if self.node(node).leaves == 1 {
                leaves.push(node);
            } else {
                pending.extend(self.node(node).children);
                self.free.push(node);
            }
        }
        let rebuilt = self.build(&leaves);
        self.replace_child(parent, branch, rebuilt);
    }
}
