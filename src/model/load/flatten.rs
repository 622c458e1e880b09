//! Copies every placed primitive into model space, into one part for each material.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::primitive::{Mesh, Reader};
use super::report::Warnings;
use super::scene::{self, Placement, Scene};
use super::schema::{Int, Node, Primitive};
use super::{limits, pose, slots};
use crate::Result;
use crate::model::import::Surface;
use crate::model::{Part, Vertex};
use glam::{DAffine3, DMat3, DVec3, Vec3};

/// Squared distances and areas must still fit in an `f32`, so a coordinate beyond this counts as not finite.
const MAX_COORDINATE: f32 = 1e9;

/// Returns a surface for each of the scene's materials, in their order, with the material still to be filled in.
pub fn flatten(
    buffers: &Buffers,
    scene: &Scene,
    warnings: &mut Warnings,
    progress: &mut dyn FnMut(f32),
) -> Result<Vec<Surface>> {
    let surfaces = vec![Surface::default(); scene.materials.len()];
    let mut flattener =
        Flattener { buffers, scene, warnings, surfaces, scratch: Vec::new(), triangles: 0, vertices: 0 };
    let stated_triangles = scene.triangles.iter().sum::<usize>() as f32;
    for (mesh, placements) in &scene.placements {
        let mesh = &buffers.root.meshes[mesh.get()];
        for primitive in &mesh.primitives {
            if scene::triangle_count(buffers.root, primitive)? > 0 {
                flattener.add(primitive, &mesh.weights, placements)?;
                progress((flattener.triangles as f32 / stated_triangles).min(1.0));
            }
        }
    }
    Ok(flattener.surfaces)
}

struct Flattener<'a> {
    buffers: &'a Buffers<'a>,
    scene: &'a Scene,
    warnings: &'a mut Warnings,
    surfaces: Vec<Surface>,
    scratch: Vec<u32>,
    triangles: u64,
    vertices: u64,
}

impl<'a> Flattener<'a> {
    fn add(&mut self, primitive: &'a Primitive, mesh_weights: &[f64], placements: &[Placement]) -> Result<()> {
        let root = self.buffers.root;
        let part = self.scene.materials.partition_point(|&material| material < primitive.material);
        let material = root.material(primitive.material)?;
        let mut uv_sets = slots::uv_sets(material);
        for (set, slot) in (0..).zip(&mut uv_sets).filter(|_| material.gains_textures) {
            *slot = slot.or(primitive.attributes.contains_key(&format!("TEXCOORD_{set}")).then_some(set));
        }
        let unposed = Node::default();
        let node_of = |placement: &Placement| placement.node.map_or(&unposed, |node| &root.nodes[node.get()]);
        let pose_of = |placement: &Placement| (node_of(placement).skin, &node_of(placement).weights);

        // Placements in the same pose share one reading of the primitive.
        for group in placements.chunk_by(|a, b| pose_of(a) == pose_of(b)) {
            let (skin, weights) = pose_of(&group[0]);
            self.buffers.spend_values(group.len().saturating_mul(weights.as_ref().map_or(0, Vec::len)))?;
            let mut reader = Reader::open(self.buffers, primitive, &mut self.scratch)?;
            let mut mesh = reader.read(uv_sets, self.warnings)?;
            pose::morph(&reader, &mut mesh, weights.as_deref().unwrap_or(mesh_weights), uv_sets)?;
            let is_skinned = match skin {
                Some(skin) => pose::skin(&reader, &mut mesh, &root.skins[skin.get()], &self.scene.model_from_joint)?,
                None => false,
            };
            drop(reader);
            mesh.complete(primitive.indices.is_some())?;

            let counts = group.iter().map(|placement| scene::instance_count(root, node_of(placement)));
            self.reserve(part, &mesh, counts.sum::<Result<usize>>()?)?;
            for placement in group {
                // Joints place a skinned mesh, and its own node does not.
                let model_from_node = if is_skinned { DAffine3::IDENTITY } else { placement.model_from_node };
                self.add_instances(part, &mesh, node_of(placement), model_from_node)?;
                self.surfaces[part].end_run(placement.visit);
            }
        }
        Ok(())
    }

    /// Checks the real counts, which compressed data need not have stated truly, and makes room for them.
    fn reserve(&mut self, part: usize, mesh: &Mesh, copies: usize) -> Result<()> {
        limits::TRIANGLES.spend(&mut self.triangles, (mesh.indices.len() / 3) as u64 * copies as u64)?;
        limits::VERTICES.spend(&mut self.vertices, mesh.vertices.len() as u64 * copies as u64)?;
        let Part { vertices, indices, .. } = &mut self.surfaces[part].part;
        vertices.reserve(mesh.vertices.len() * copies);
        indices.reserve((3 * self.scene.triangles[part]).saturating_sub(indices.len()));
        Ok(())
    }

    fn add_instances(&mut self, part: usize, mesh: &Mesh, node: &Node, model_from_node: DAffine3) -> Result<()> {
        let count = scene::instance_count(self.buffers.root, node)?;
        let open = |index: Option<Int>, width| {
            index
                .map(|index| Accessor::open(self.buffers, index)?.holding("a list of instances", count, width))
                .transpose()
        };
        let [translations, rotations, scales] = scene::instance_accessors(node);
        let (translations, rotations, scales) = (open(translations, 3)?, open(rotations, 4)?, open(scales, 3)?);
        for instance in 0..count {
            let node_from_mesh = scene::compose(
                translations.as_ref().map(|it| it.vec3(instance).as_dvec3()),
                rotations.as_ref().map(|it| it.vec4(instance).as_dvec4()),
                scales.as_ref().map(|it| it.vec3(instance).as_dvec3()),
            );
            let model_from_mesh = model_from_node * node_from_mesh;
            if pose::normal_matrix(model_from_mesh.matrix3) == DMat3::ZERO {
                // That is how animated files hide an object.
                self.warnings.add("Meshes that are scaled to nothing were left out.");
            } else if !append(&mut self.surfaces[part].part, mesh, model_from_mesh) {
                self.warnings.add("Triangles whose positions are NaN, infinite or beyond a billion units are ignored.");
            }
        }
        Ok(())
    }
}

/// Returns false if triangles had to be left out.
pub fn append(part: &mut Part, mesh: &Mesh, model_from_mesh: DAffine3) -> bool {
    let normal_matrix = pose::normal_matrix(model_from_mesh.matrix3);
    let first = part.vertices.len();
    part.vertices.extend(mesh.vertices.iter().map(|vertex| Vertex {
        position: model_from_mesh.transform_point3(vertex.position.as_dvec3()).as_vec3(),
        normal: (normal_matrix * vertex.normal.as_dvec3()).normalize_or(DVec3::Y).as_vec3(),
        ..*vertex
    }));
    let placed = &mut part.vertices[first..];
    let is_usable = |vertex: &Vertex| vertex.position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
    let all_usable = placed.iter().all(is_usable);
    let is_mirrored = model_from_mesh.matrix3.determinant() < 0.0;
    for &[a, b, c] in mesh.indices.as_chunks::<3>().0 {
        if all_usable || [a, b, c].iter().all(|&index| is_usable(&placed[index as usize])) {
            part.indices.extend(if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|index| first as u32 + index));
        }
    }
    if !all_usable {
        // No triangle uses these now. Moving them onto a good vertex keeps the part finite and its extent true.
        let stand_in = placed.iter().find(|vertex| is_usable(vertex)).map_or(Vec3::ZERO, |vertex| vertex.position);
        placed.iter_mut().filter(|vertex| !is_usable(vertex)).for_each(|vertex| vertex.position = stand_in);
    }
    all_usable
}
