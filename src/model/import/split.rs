//! Decides which thing each triangle belongs to.

use super::floors::Floor;
use super::neighbours::{self, Island};
use super::source::{Node, Surface, runs};
use super::{islands, names};
use crate::model::Bounds;
use glam::{Vec3, Vec3Swizzles};

/// The label of a triangle that is left out.
pub const NO_THING: u32 = u32::MAX;

pub struct Split {
    /// For each triangle, its thing. Things are numbered in the order of their first nodes.
    pub labels: Vec<u32>,
    pub count: usize,
}

impl Split {
    /// One thing, of the triangles of every node.
    pub fn whole(surfaces: &[Surface]) -> Self {
        Self::of_runs(surfaces, 1, &|_| 0)
    }

    fn of_runs(surfaces: &[Surface], count: usize, label: &dyn Fn(usize) -> u32) -> Self {
        let labels = runs(surfaces).flat_map(|(_, run)| std::iter::repeat_n(label(run.node), run.triangles.len()));
        Self { labels: labels.collect(), count }
    }

    /// A thing for each node below the exporter's wrappers.
    pub fn by_node(surfaces: &[Surface], nodes: &[Node]) -> Self {
        let mut draws = vec![false; nodes.len()];
        runs(surfaces).for_each(|(_, run)| draws[run.node] = true);
        // The children that lead to triangles. The scene itself comes last.
        let mut children = vec![Vec::new(); nodes.len() + 1];
        for (index, node) in nodes.iter().enumerate().rev() {
            if draws[index] || !children[index].is_empty() {
                children[node.parent.unwrap_or(nodes.len())].push(index);
            }
        }
        let is_wrapper = |index: usize| {
            let name = &*nodes[index].name;
            let holds_a_material = |&child: &usize| {
                let own = &*nodes[child].name;
                draws[child]
                    && (names::is_material_of(own, name) || own.starts_with("Object_") && !names::is_generic(name))
            };
            !draws[index] && !children[index].iter().all(holds_a_material)
        };
        let mut tops = &children[nodes.len()];
        while let [only] = tops[..]
            && is_wrapper(only)
        {
            tops = &children[only];
        }

        let mut labels = vec![NO_THING; nodes.len()];
        tops.iter().rev().zip(0..).for_each(|(&top, label)| labels[top] = label);
        for (index, node) in nodes.iter().enumerate() {
            labels[index] = labels[index].min(node.parent.map_or(NO_THING, |parent| labels[parent]));
        }
        Self::of_runs(surfaces, tops.len(), &|node| labels[node])
    }

    /// A thing for each group of triangles with a clear gap round it, seen from above.
    ///
    /// A floor ties nothing together. It goes to the thing that stands on it, or is left out if several do: the nodes
    /// of those floors are returned too.
    pub fn by_position(surfaces: &[Surface], nodes: &[Node], floors: &[Floor]) -> (Self, Vec<usize>) {
        let floor_of = |run: usize| floors.binary_search_by_key(&run, |floor| floor.run).ok();
        let standing = || {
            let runs = runs(surfaces).enumerate().filter(|(index, _)| floor_of(*index).is_none());
            runs.flat_map(|(_, (surface, run))| surface.corners(run).map(|it| (it.map(|it| it.position), run.node)))
        };
        let plan = |([a, b, c], _): ([Vec3; 3], _)| [a.min(b).min(c).xz(), a.max(b).max(c).xz()];
        let (mut labels, count) = islands::label(&standing().map(plan).collect::<Vec<_>>());
        let mut islands = vec![Island::EMPTY; count];
        standing().zip(&labels).for_each(|((corners, node), &label)| islands[label as usize].add(corners, node));
        let mut sets = neighbours::join(&islands, nodes);

        // Each set's first node, its place among those met, and its bounds.
        let mut things: Vec<(usize, usize, Bounds)> = Vec::new();
        let mut places = vec![NO_THING; count];
        for ((corners, node), label) in standing().zip(&mut labels) {
            let place = &mut places[sets.root(*label as usize)];
            let bounds = Bounds::around(corners).expect("a triangle has corners");
            if *place == NO_THING {
                *place = things.len() as u32;
                things.push((node, things.len(), bounds));
            }
            let thing = &mut things[*place as usize];
            (thing.0, thing.2, *label) = (thing.0.min(node), thing.2.union(bounds), *place);
        }
        things.sort_unstable_by_key(|&(node, place, _)| (node, place));
        things.iter().zip(0..).for_each(|(&(_, place, _), number)| places[place] = number);

        let bounds: Vec<_> = things.iter().map(|&(.., bounds)| bounds).collect();
        let owners: Vec<_> = floors.iter().map(|floor| owner(floor, &bounds, floors.len())).collect();
        let mut standing_labels = labels.into_iter().map(|place| places[place as usize]);
        let mut labels = Vec::new();
        for (index, (_, run)) in runs(surfaces).enumerate() {
            match floor_of(index) {
                Some(floor) => labels.extend(std::iter::repeat_n(owners[floor], run.triangles.len())),
                None => labels.extend(standing_labels.by_ref().take(run.triangles.len())),
            }
        }
        let shared = floors.iter().zip(&owners).filter(|(_, owner)| **owner == NO_THING);
        (Self { labels, count: things.len() }, shared.map(|(floor, _)| floor.node).collect())
    }
}

/// Blots under neighbours overlap, but each is centred on its own thing.
fn owner(floor: &Floor, things: &[Bounds], floors: usize) -> u32 {
    let distance = |thing: &Bounds| thing.center().xz().distance(floor.bounds.center().xz());
    let nearest = things.iter().zip(0..).min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)));
    let is_shared = things.iter().filter(|&&thing| floor.is_under(thing)).count() > 1;
    let is_own = |thing: &Bounds| !is_shared || floors > 1 && distance(thing) < thing.width() / 4.0;
    nearest.filter(|(thing, _)| is_own(thing)).map_or(NO_THING, |(_, number)| number)
}
