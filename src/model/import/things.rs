//! Distributes a scene's triangles among its things (the plants or props of a pack), and names them.

use super::names::{self, Meaning};
use super::select::label;
use super::source::{Node, Run, Surface};
use super::split::{NO_THING, Split};
use crate::model::Part;
use std::collections::{HashMap, HashSet};

/// One thing's share of each surface that it uses, with that surface's place in the scene's list.
pub type Thing = Vec<(usize, Surface)>;

pub fn distribute(surfaces: Vec<Surface>, split: &Split) -> Vec<Thing> {
    let mut things = vec![Thing::new(); split.count];
    let mut rest = &split.labels[..];
    for (index, surface) in surfaces.into_iter().enumerate() {
        let labels = rest.split_off(..surface.part.indices.len() / 3).expect("every triangle has a label");
        if labels.iter().all(|&label| label == labels[0]) {
            if let Some(thing) = labels.first().and_then(|&label| things.get_mut(label as usize)) {
                thing.push((index, surface));
            }
            continue;
        }
        // For each vertex, the thing that last took it, and its number there.
        let mut taken = vec![(NO_THING, 0); surface.part.vertices.len()];
        for Run { node, triangles } in &surface.runs {
            for triangle in triangles.clone() {
                let label = labels[triangle];
                let Some(thing) = things.get_mut(label as usize) else { continue };
                if thing.last().is_none_or(|&(last, _)| last != index) {
                    let part = Part { material: surface.part.material.clone(), ..Part::default() };
                    let states_translucency = surface.states_translucency;
                    thing.push((
                        index,
                        Surface { name: surface.name.clone(), part, runs: Vec::new(), states_translucency },
                    ));
                }
                let (_, share) = thing.last_mut().expect("one was just pushed");
                for &corner in &surface.part.indices[3 * triangle..][..3] {
                    let taken = &mut taken[corner as usize];
                    if taken.0 != label {
                        *taken = (label, share.part.vertices.len() as u32);
                        share.part.vertices.push(surface.part.vertices[corner as usize]);
                    }
                    share.part.indices.push(taken.1);
                }
                match share.runs.last_mut() {
                    Some(run) if run.node == *node => run.triangles.end += 1,
                    _ => share.end_run(*node),
                }
            }
        }
    }
    things
}

/// For each thing, a name that no other has, and the names of its nodes. `file` names what the nodes do not.
pub fn name(things: &[Thing], nodes: &[Node], file: &str) -> Vec<(String, Vec<String>)> {
    const SHARED: u32 = NO_THING - 1;
    let runs_of = |thing| Thing::as_slice(thing).iter().flat_map(|(_, surface)| &surface.runs);
    let mut owners = vec![NO_THING; nodes.len()];
    let claim = |owner: &mut u32, thing| *owner = if [NO_THING, thing].contains(owner) { thing } else { SHARED };
    for (thing, number) in things.iter().zip(0..) {
        runs_of(thing).for_each(|run| claim(&mut owners[run.node], number));
    }
    let mut members: Vec<Vec<usize>> = things.iter().map(|it| runs_of(it).map(|run| run.node).collect()).collect();
    for (index, node) in nodes.iter().enumerate().rev() {
        let owner = owners[index];
        if let Some(members) = members.get_mut(owner as usize) {
            members.push(index);
        }
        if let Some(parent) = node.parent.filter(|_| owner != NO_THING) {
            claim(&mut owners[parent], owner);
        }
    }

    let mut named = Vec::new();
    for ((thing, mut members), number) in things.iter().zip(members).zip(0..) {
        let drawn = || runs_of(thing).map(|run| run.node);
        let ancestors = std::iter::successors(common_ancestor(nodes, drawn()), |&node| nodes[node].parent);
        let own = ancestors.take_while(|&node| owners[node] == number).map(|node| &*nodes[node].name);
        let own: Vec<_> = own.filter(|name| !names::is_generic(name)).collect();
        let is_plain = |at: &usize| {
            let is_material = own.get(at + 1).is_some_and(|parent| names::is_material_of(own[*at], parent));
            !is_material && !matches!(names::meaning(own[*at]), Meaning::Lod { .. })
        };
        let labels = || drawn().map(|node| label(nodes, &nodes[node])).filter(|name| !names::is_generic(name));
        let candidates = [
            (0..own.len()).find(is_plain).map(|at| own[at]).or(own.last().copied()),
            (things.len() == 1).then_some(file),
            shared_start(labels()),
            labels().next(),
            Some(file),
        ];
        let name = candidates.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or_default();

        members.sort_unstable();
        let mut seen = HashSet::new();
        let listed =
            members.iter().map(|&node| &*nodes[node].name).filter(|name| !name.is_empty() && seen.insert(*name));
        named.push((name.to_owned(), listed.map(str::to_owned).collect()));
    }
    number_repeats(&mut named);
    named
}

fn common_ancestor(nodes: &[Node], mut members: impl Iterator<Item = usize>) -> Option<usize> {
    let first = members.next()?;
    // Descendants follow their ancestor without a break, so the first member and the last decide.
    let (least, mut node) = members.fold((first, first), |(least, most), node| (least.min(node), most.max(node)));
    while node > least {
        node = nodes[node].parent?;
    }
    Some(node)
}

/// The whole words with which all the names start: "Oak" for "Oak_Trunk" and "Oak_Twigs".
fn shared_start<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const BREAKS: [char; 4] = ['_', '-', '.', ' '];
    let mut start = names.next()?;
    for name in names {
        while !name.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(BREAKS)) {
            start = &start[..start.rfind(BREAKS)?];
        }
    }
    Some(start)
}

fn number_repeats(named: &mut [(String, Vec<String>)]) {
    // How many things have each name, and the last number that was given to one.
    let mut uses: HashMap<String, (usize, usize)> = HashMap::new();
    named.iter().for_each(|(name, _)| uses.entry(name.clone()).or_default().0 += 1);
    for (name, _) in named {
        let (count, mut number) = uses[name];
        if count > 1 {
            let stem = std::mem::take(name);
            while name.is_empty() || uses.contains_key(name) {
                number += 1;
                *name = if stem.is_empty() { number.to_string() } else { format!("{stem}_{number}") };
            }
            uses.insert(stem, (count, number));
        }
    }
}
