//! Imports an object of a host's scene graph, by the rules that a glTF file follows.
//!
//! The host's adapter only lists its nodes, materials, geometries and draws. Instances are expanded here.

use super::flatten::append;
use super::primitive::{Mesh, compact, pack_color};
use super::{limits, pose, report::Warnings};
use crate::model::import::{ImportOptions, Node, Source, Surface, select};
use crate::model::{Image, Material, MaterialOptions, Model, Part, Vertex};
use crate::{Error, Result};
use glam::{DAffine3, DMat3, DMat4, Mat4, U16Vec4, Vec3};
use serde::Deserialize;

/// Its indices into its own lists must hold.
#[derive(Deserialize)]
pub struct SceneGraph {
    nodes: Vec<GraphNode>,
    materials: Vec<GraphMaterial>,
    /// In the order of their nodes.
    draws: Vec<Draw>,
    warnings: Vec<String>,
}

/// As [`Node`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GraphNode {
    name: String,
    parent: Option<usize>,
    position: Vec3,
    triangles: usize,
    has_cut_outs: bool,
    hidden: bool,
}

#[derive(Deserialize)]
struct GraphMaterial {
    name: String,
    options: MaterialOptions,
}

/// A range of one geometry's corners, drawn with one material.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Draw {
    node: usize,
    geometry: usize,
    material: usize,
    start: usize,
    count: usize,
    model_from_node: DMat4,
    /// Its place in the list of [`InstanceList`]s. Without one, it is drawn once.
    instances: Option<usize>,
    flat_shading: bool,
    vertex_colors: bool,
    /// Whether only back faces show.
    inside_out: bool,
}

/// Posed vertices, in their node's space.
pub struct Geometry {
    pub vertices: Vec<Vertex>,
    pub indices: Option<Vec<u32>>,
}

pub struct InstanceList {
    /// Sixteen numbers each, by columns.
    pub matrices: Vec<f32>,
    /// Linear RGB for each, or empty.
    pub tints: Vec<f32>,
}

impl SceneGraph {
    pub fn import(
        self,
        geometries: &[Geometry],
        instance_lists: &[InstanceList],
        images: Vec<Image>,
        options: ImportOptions,
    ) -> Result<Model> {
        options.check()?;
        limits::MATERIALS.check(self.materials.len() as u64)?;
        images.iter().try_for_each(Image::check)?;
        options.check_material_names(&self.materials.iter().map(|it| it.name.as_str()).collect::<Vec<_>>())?;
        let mut warnings = Warnings::default();
        self.warnings.into_iter().for_each(|warning| warnings.add(warning));
        let nodes: Vec<_> = self.nodes.into_iter().map(Node::from).collect();
        let is_drawn = select(&nodes, &[], &options, &mut warnings)?;

        let once = InstanceList { matrices: Mat4::IDENTITY.to_cols_array().into(), tints: Vec::new() };
        let instances_of = |draw: &Draw| draw.instances.map_or(&once, |list| &instance_lists[list]);
        let draws = || self.draws.iter().filter(|draw| is_drawn[draw.node]);
        let copies = |draw: &Draw| instances_of(draw).matrices.len() as u64 / 16;
        limits::TRIANGLES.check(draws().map(|draw| draw.count as u64 / 3 * copies(draw)).sum())?;

        let mut surfaces: Vec<_> = self.materials.into_iter().map(Surface::from).collect();
        let (mut vertex_count, mut scratch) = (0, Vec::new());
        for draw in draws() {
            let mesh = draw.mesh(&geometries[draw.geometry], options.vertex_colors, &mut scratch)?;
            limits::VERTICES.spend(&mut vertex_count, mesh.vertices.len() as u64 * copies(draw))?;
            let surface = &mut surfaces[draw.material];
            if !instances_of(draw).place(&mesh, draw.model_from_node, &mut surface.part) {
                warnings.add("Triangles whose positions are NaN, infinite or beyond a billion units are ignored.");
            }
            surface.end_run(draw.node);
        }
        // Vertex colours were left out above if asked, so that the instances' tints stay.
        let options = ImportOptions { vertex_colors: true, ..options };
        let source = Source { name: String::new(), nodes, surfaces, images, warnings };
        Ok(source.import(options, None, &mut |_| ())?.remove(0))
    }
}

impl From<GraphNode> for Node {
    fn from(GraphNode { name, parent, position, triangles, has_cut_outs, hidden }: GraphNode) -> Self {
        Self { name: Self::name_from(&name), mesh_name: "".into(), parent, position, triangles, has_cut_outs, hidden }
    }
}

impl From<GraphMaterial> for Surface {
    fn from(GraphMaterial { name, options }: GraphMaterial) -> Self {
        let mut material = Material::default();
        options.apply(&mut material, 0);
        let part = Part { material, ..Part::default() };
        Self { name, part, runs: Vec::new(), states_translucency: options.translucency.is_some() }
    }
}

impl Draw {
    /// Its triangles, over only the vertices that they use.
    fn mesh(&self, geometry: &Geometry, keep_colors: bool, scratch: &mut Vec<u32>) -> Result<Mesh> {
        let corners = self.start..self.start + self.count / 3 * 3;
        let broken = || Error::argument("object", "has a mesh whose triangles name vertices that it lacks");
        let mut indices = match &geometry.indices {
            Some(indices) => indices.get(corners).ok_or_else(broken)?.to_vec(),
            None => corners.map(|corner| corner as u32).collect(),
        };
        let used = compact(&mut indices, geometry.vertices.len(), scratch).map_err(|_| broken())?;
        let mut vertices: Vec<_> = used.iter().map(|&index| geometry.vertices[index as usize]).collect();
        for vertex in &mut vertices {
            if self.flat_shading {
                vertex.normal = Vec3::ZERO;
            }
            if self.inside_out {
                vertex.normal = -vertex.normal;
            }
            if !(self.vertex_colors && keep_colors) {
                vertex.color = [u16::MAX; 4];
            }
        }
        if self.inside_out {
            indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        let mut mesh = Mesh { vertices, indices };
        mesh.complete(geometry.indices.is_some()).map(|()| mesh)
    }
}

impl InstanceList {
    /// Appends a copy of a mesh for each instance. Returns false if triangles had to be left out.
    fn place(&self, mesh: &Mesh, model_from_node: DMat4, part: &mut Part) -> bool {
        let mut is_whole = true;
        for (index, matrix) in self.matrices.as_chunks().0.iter().enumerate() {
            let model_from_mesh = DAffine3::from_mat4(model_from_node * Mat4::from_cols_array(matrix).as_dmat4());
            // Apps hide an instance by scaling it to nothing.
            if pose::normal_matrix(model_from_mesh.matrix3) == DMat3::ZERO {
                continue;
            }
            let first = part.vertices.len();
            is_whole &= append(part, mesh, model_from_mesh);
            let Some(&tint) = self.tints.as_chunks::<3>().0.get(index) else { continue };
            for vertex in &mut part.vertices[first..] {
                vertex.color =
                    pack_color(U16Vec4::from(vertex.color).as_vec4() / 65535.0 * Vec3::from(tint).extend(1.0));
            }
        }
        is_whole
    }
}
