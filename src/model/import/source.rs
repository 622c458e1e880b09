//! A scene as it comes from a file or a host, flattened but not yet judged.

use super::names;
use crate::model::{Bounds, Part, Vertex};
use glam::Vec3;
use std::{ops::Range, rc::Rc};

/// A node of the scene. In a list, each comes after its parent and before its parent's later children.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: Rc<str>,
    /// That of its mesh, which speaks for a node whose own name an exporter made up.
    pub mesh_name: Rc<str>,
    pub parent: Option<usize>,
    /// Its origin, in the scene's space.
    pub position: Vec3,
    /// Those that it draws itself.
    pub triangles: usize,
    /// Whether any of them has a texture with an alpha that counts, as leaves do and colliders do not.
    pub has_cut_outs: bool,
    /// Marked so by the file, which hides its descendants too.
    pub hidden: bool,
}

impl Node {
    pub(super) fn telling_name(&self) -> &str {
        if names::is_generic(&self.name) && !names::is_generic(&self.mesh_name) { &self.mesh_name } else { &self.name }
    }

    /// A name as nodes keep it: cut short, so that no file can make reading names slow.
    pub fn name_from(text: &str) -> Rc<str> {
        text[..text.floor_char_boundary(256)].into()
    }
}

/// Consecutive triangles of a [`Surface`] that one node draws.
#[derive(Clone, Debug)]
pub struct Run {
    pub node: usize,
    pub triangles: Range<usize>,
}

/// The triangles of one of the scene's materials.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// The material's.
    pub name: String,
    pub part: Part,
    /// In order, and covering every triangle.
    pub runs: Vec<Run>,
    /// Whether the scene says how translucent it is, so that this need not be guessed.
    pub states_translucency: bool,
}

impl Surface {
    /// Gives the triangles that no run covers yet to a node.
    pub fn end_run(&mut self, node: usize) {
        self.end_run_at(node, self.part.indices.len() / 3);
    }

    /// As [`end_run`](Self::end_run), for those before the triangle `end`.
    pub fn end_run_at(&mut self, node: usize, end: usize) {
        let triangles = self.runs.last().map_or(0, |run| run.triangles.end)..end;
        if !triangles.is_empty() {
            self.runs.push(Run { node, triangles });
        }
    }

    pub(super) fn corners(&self, run: &Run) -> impl Iterator<Item = [&Vertex; 3]> {
        self.part.corners(&self.part.indices[3 * run.triangles.start..3 * run.triangles.end])
    }

    pub(super) fn bounds(&self, run: &Run) -> Bounds {
        Bounds::around(self.corners(run).flatten().map(|corner| corner.position)).expect("no run is empty")
    }
}

/// Every run, with its surface. Triangles are numbered across surfaces in this order.
pub(super) fn runs(surfaces: &[Surface]) -> impl Iterator<Item = (&Surface, &Run)> {
    surfaces.iter().flat_map(|surface| surface.runs.iter().map(move |run| (surface, run)))
}
