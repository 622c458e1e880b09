//! Chooses the nodes to draw, from their names alone, so that what is left out is never fetched or decoded.
//!
//! A LOD is left out only where a finer LOD of the same thing is drawn: one with the same stem, under
//! the same parent or at the same origin. So a file whose only LOD is `_LOD2` is whole, and so is a bush that has
//! only `_LOD1` beside a tree that has `_LOD0`.

use super::names::{self, BILLBOARD, Meaning};
use super::options::ImportOptions;
use super::source::Node;
use crate::model::report::{Warnings, listed, quoted};
use crate::{Error, Result};
use std::collections::HashMap;

/// A mesh called "Billboard" with more triangles may be a crown of billboard leaves, unless numbered LODs say not.
const MAX_BILLBOARD_TRIANGLES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Selection {
    Drawn,
    NotAsked,
    Hidden,
    Helper,
    Coarser,
}

/// For each node, whether it is drawn. `alternates` are nodes that the file itself calls coarser LODs.
pub fn select(
    nodes: &[Node],
    alternates: &[usize],
    options: &ImportOptions,
    warnings: &mut Warnings,
) -> Result<Vec<bool>> {
    let is_named = named(nodes, &options.node)?;
    let mut selections: Vec<Selection> = Vec::with_capacity(nodes.len());
    let outermost = if options.node.is_empty() { Selection::Drawn } else { Selection::NotAsked };
    for (node, &is_named) in nodes.iter().zip(&is_named) {
        selections.push(match node.parent.map_or(outermost, |parent| selections[parent]) {
            _ if is_named => Selection::Drawn,
            Selection::Drawn if node.hidden => Selection::Hidden,
            inherited => inherited,
        });
    }
    if !options.everything {
        let meanings: Vec<_> = nodes.iter().map(|node| names::meaning(node.meaningful_name())).collect();
        // Whoever asks for a collider or a LOD by name wants all of it.
        let mut is_spared = vec![false; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let is_marked =
                !matches!(meanings[index], Meaning::Nothing { .. }) || alternates.binary_search(&index).is_ok();
            is_spared[index] = is_named[index] && is_marked || node.parent.is_some_and(|parent| is_spared[parent]);
        }
        let mut judged = selections.clone();
        let mut condemn = |verdicts: Vec<bool>, selection| {
            for (index, condemned) in verdicts.into_iter().enumerate() {
                if condemned && !is_spared[index] && judged[index] == Selection::Drawn {
                    judged[index] = selection;
                }
            }
            judged.clone()
        };
        let so_far = condemn(helpers(nodes, &meanings), Selection::Helper);
        condemn(coarser_lods(nodes, &meanings, &so_far, alternates), Selection::Coarser);
        // A file that holds nothing but a collider is a model of that collider.
        if nodes.iter().zip(&judged).any(|(node, &selection)| selection == Selection::Drawn && node.triangles > 0) {
            selections = judged;
        }
    }

    let keep = "Pass `everything: true` to keep them";
    for (selection, what, remedy) in [
        (Selection::Helper, "Colliders and helpers", keep),
        (Selection::Coarser, "Coarser levels of detail", keep),
        (Selection::Hidden, "Hidden nodes", "Name one in `node` to load it"),
    ] {
        let met = nodes.iter().zip(&selections).filter(|(node, met)| **met == selection && node.triangles > 0);
        let met: Vec<_> = met
            .map(
                |(node, _)| {
                    if node.meaningful_name() == &*node.name { label(nodes, node) } else { node.meaningful_name() }
                },
            )
            .collect();
        if !met.is_empty() {
            let names = listed(met.into_iter(), 8).unwrap_or("ones with no name".into());
            warnings.add(format!("{what} were left out: {names}. {remedy}."));
        }
    }
    Ok(selections.into_iter().map(|selection| selection == Selection::Drawn).collect())
}

/// The name by which a person knows a node: its parent's, if an exporter made it to hold that parent's mesh.
pub(super) fn label<'a>(nodes: &'a [Node], node: &'a Node) -> &'a str {
    match node.parent.map(|parent| &*nodes[parent].name) {
        Some(parent) if names::is_material_of(&node.name, parent) => parent,
        Some(parent) if names::is_generic(&node.name) && !names::is_generic(parent) => parent,
        _ => &node.name,
    }
}

fn named(nodes: &[Node], names: &[String]) -> Result<Vec<bool>> {
    let mut found: HashMap<&str, bool> = names.iter().map(|name| (name.as_str(), false)).collect();
    let is_named = nodes.iter().map(|node| found.get_mut(&*node.name).map(|it| *it = true).is_some()).collect();
    let Some(unknown) = names.iter().find(|name| !found[name.as_str()]) else { return Ok(is_named) };
    let known = listed(nodes.iter().map(|node| &*node.name), 100);
    let known = known.map_or("None of its nodes has a name".into(), |names| format!("It has {names}"));
    Err(Error::argument("node", format_args!("names {}, which the model lacks. {known}", quoted(unknown))))
}

fn helpers(nodes: &[Node], meanings: &[Meaning]) -> Vec<bool> {
    // A group's name applies to its members, unless it holds leaves. A collider's own mesh says nothing of its children.
    let mut in_group = vec![false; nodes.len()];
    let mut holds_leaves: Vec<_> = nodes.iter().map(|node| node.has_cut_outs).collect();
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            holds_leaves[parent] |= holds_leaves[index];
        }
    }
    let verdict = |(index, (node, meaning)): (usize, (&Node, &Meaning))| {
        let is_suspect = matches!(meaning, Meaning::Helper | Meaning::LikelyHelper)
            || node.parent.is_some_and(|parent| in_group[parent]);
        in_group[index] = is_suspect && node.triangles == 0 && !holds_leaves[index] && !holds_a_file(node);
        *meaning == Meaning::Helper || is_suspect && !node.has_cut_outs
    };
    nodes.iter().zip(meanings).enumerate().map(verdict).collect()
}

/// A wrapper that is named after the uploaded file, such as "oak_collision.fbx", describes all that it holds.
fn holds_a_file(node: &Node) -> bool {
    names::is_generic(&node.name) && node.name.contains('.')
}

/// Where to look for a finer LOD.
#[derive(PartialEq, Eq, Hash)]
enum Family<'a> {
    /// By parent and stem.
    Siblings(Option<usize>, &'a str),
    /// Every numbered child of a parent, whatever its stem.
    Group(Option<usize>),
    /// By the bits of an origin, and stem.
    Place([u32; 3], &'a str),
}

fn coarser_lods(nodes: &[Node], meanings: &[Meaning], selections: &[Selection], alternates: &[usize]) -> Vec<bool> {
    let read = |index: usize| match &meanings[index] {
        Meaning::Lod { stem, number } => (stem.as_str(), Some(*number)),
        Meaning::Nothing { stem } => (stem.as_str(), None),
        _ => ("", None),
    };
    let place = |node: &Node| (node.position + 0.0).to_array().map(f32::to_bits);

    // The LOD that each node belongs to, and its triangles with those of its descendants at that LOD.
    let mut lods: Vec<Option<u32>> = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        lods.push(read(index).1.or(node.parent.and_then(|parent| lods[parent])));
    }
    let own = nodes
        .iter()
        .zip(selections)
        .map(|(node, &selection)| if selection == Selection::Drawn { node.triangles } else { 0 });
    let mut triangles: Vec<usize> = own.collect();
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent.filter(|&parent| lods[parent] == lods[index]) {
            triangles[parent] = triangles[parent].saturating_add(triangles[index]);
        }
    }

    // For each family, its finest number, where `None` is a member with no number, and whether any has a number.
    let mut finest: HashMap<Family, (Option<u32>, bool)> = HashMap::new();
    for (index, node) in nodes.iter().enumerate().filter(|&(index, _)| triangles[index] > 0) {
        let (stem, number) = read(index);
        let families = match number {
            Some(_) => [
                Some(Family::Siblings(node.parent, stem)),
                Some(Family::Group(node.parent)),
                (!stem.is_empty()).then(|| Family::Place(place(node), stem)),
                // "Oak_LOD1" and "Oak_Billboard" stand for all of "Oak_Trunk_LOD0" and "Oak_Leaves_LOD0".
                names::whole_of(stem).map(|whole| Family::Siblings(node.parent, whole)),
            ],
            None if stem.is_empty() => continue,
            None => {
                let as_parent = (node.triangles > 0).then_some(Family::Siblings(Some(index), stem));
                [Some(Family::Siblings(node.parent, stem)), as_parent, None, None]
            }
        };
        for family in families.into_iter().flatten() {
            let (least, is_numbered) = finest.entry(family).or_insert((number, false));
            *least = number.min(*least);
            *is_numbered |= number.is_some_and(|number| number != BILLBOARD);
        }
    }

    let mut verdicts = vec![false; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        let is_outdone = |stem: &str, number| {
            // "Oak/Oak_LOD1" stands for all of "Oak/Trunk_LOD0" and "Oak/Crown_LOD0", and so does "Oak/Billboard".
            let is_whole = stem.is_empty() || node.parent.is_some_and(|parent| read(parent).0 == stem);
            let families = [Family::Siblings(node.parent, stem), Family::Place(place(node), stem)];
            let families = families.into_iter().chain(is_whole.then_some(Family::Group(node.parent)));
            // Within a numbered LOD, "Billboard" describes its leaves.
            let is_within = number == BILLBOARD && node.parent.is_some_and(|parent| lods[parent].is_some());
            !is_within
                && families.filter_map(|family| finest.get(&family)).any(|&(least, is_numbered)| {
                    least.unwrap_or(0) < number
                        && (number != BILLBOARD || is_numbered || triangles[index] <= MAX_BILLBOARD_TRIANGLES)
                })
        };
        let follows_parent = node.parent.is_some_and(|parent| verdicts[parent] && lods[parent] <= lods[index]);
        verdicts[index] = follows_parent
            || alternates.binary_search(&index).is_ok()
            || matches!(read(index), (stem, Some(number)) if is_outdone(stem, number));
    }
    verdicts
}
