//! Walks the node tree and lists what is drawn where, from the JSON alone.

use super::report::{Warnings, damaged};
use super::schema::{Int, Mesh, Node, Primitive, Root};
use super::{limits, slots};
use crate::Result;
use crate::model::import::{self, ImportOptions};
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use gltf::json::mesh::{LINE_STRIP, LINES, POINTS, TRIANGLE_FAN, TRIANGLES};

/// One use of a mesh. Transforms are in double precision, because exporters often undo a huge offset further down.
#[derive(Clone)]
pub struct Placement {
    /// Absent for a mesh in a file that has no nodes.
    pub node: Option<Int>,
    /// Its place in [`Scene::nodes`].
    pub visit: usize,
    pub model_from_node: DAffine3,
}

#[derive(Default)]
pub struct Scene {
    /// One for each visit to a node, whether or not it is drawn.
    pub nodes: Vec<import::Node>,
    /// By mesh, for the meshes that have triangles.
    pub placements: Vec<(Int, Vec<Placement>)>,
    /// The materials in use, ascending.
    pub materials: Vec<Option<Int>>,
    /// For each of `materials`, its triangles as the accessors state them, instances included.
    pub triangles: Vec<usize>,
    pub accessors: Vec<Int>,
    pub draco_views: Vec<Int>,
    /// Every node's transform, if there are skins. A joint need not be in the scene.
    pub model_from_joint: Vec<DAffine3>,
}

impl Scene {
    pub fn list(root: &Root, options: &ImportOptions, warnings: &mut Warnings) -> Result<Self> {
        limits::NODES.check(root.nodes.len() as u64)?;
        let mut scene = Self::default();
        let parentless = parentless(root);
        let tops = match root.scene {
            _ if root.scenes.is_empty() => &parentless,
            index => &index.unwrap_or_default().of(&root.scenes, "scene")?.nodes,
        };
        if root.scenes.len() > 1 {
            warnings.add(format!("The file has {} scenes. Only the default one was loaded.", root.scenes.len()));
        }

        let placements = scene.select(root, tops, options, warnings)?;
        if !root.skins.is_empty() {
            scene.model_from_joint = vec![DAffine3::IDENTITY; root.nodes.len()];
            walk(root, &parentless, &mut |index, _, model_from_node| {
                scene.model_from_joint[index.get()] = model_from_node;
                Ok(())
            })?;
        }
        scene.count(root, placements, warnings)?;
        Ok(scene)
    }

    /// Lists the nodes, and returns for each mesh the placements that are to be drawn.
    fn select(
        &mut self,
        root: &Root,
        tops: &[Int],
        options: &ImportOptions,
        warnings: &mut Warnings,
    ) -> Result<Vec<Vec<Placement>>> {
        let mut is_alternate = vec![false; root.nodes.len()];
        for level in root.nodes.iter().flat_map(|node| &node.extensions.levels).flat_map(|levels| &levels.ids) {
            is_alternate.get_mut(level.get()).into_iter().for_each(|is_alternate| *is_alternate = true);
        }
        let meshes: Vec<_> = root.meshes.iter().map(|mesh| describe(root, mesh)).collect();
        let mut placements = vec![Vec::new(); meshes.len()];
        let (mut alternates, mut ancestors) = (Vec::new(), Vec::new());
        walk(root, tops, &mut |index, depth, model_from_node| {
            let (node, visit) = (&root.nodes[index.get()], self.nodes.len());
            let mut described = import::Node::default();
            if let Some(mesh) = node.mesh {
                described = mesh.of(&meshes, "mesh")?.clone();
                placements[mesh.get()].push(Placement { node: Some(index), visit, model_from_node });
            }
            ancestors.truncate(depth);
            self.nodes.push(import::Node {
                name: if node.name.0.is_empty() { described.name.clone() } else { node.name.0.clone() },
                parent: ancestors.last().copied(),
                position: model_from_node.translation.as_vec3(),
                hidden: node.extensions.visibility.as_ref().is_some_and(|it| it.visible == Some(false)),
                ..described
            });
            ancestors.push(visit);
            alternates.extend(is_alternate[index.get()].then_some(visit));
            Ok(())
        })?;
        if root.nodes.is_empty() {
            let alone = |visit| vec![Placement { node: None, visit, model_from_node: DAffine3::IDENTITY }];
            (placements, self.nodes) = ((0..meshes.len()).map(alone).collect(), meshes);
        }
        let is_drawn = import::select(&self.nodes, &alternates, options, warnings)?;
        placements.iter_mut().for_each(|placements| placements.retain(|placement| is_drawn[placement.visit]));
        Ok(placements)
    }

    /// Keeps the placements that draw something, notes the data that they read, and checks their size.
    fn count(&mut self, root: &Root, all: Vec<Vec<Placement>>, warnings: &mut Warnings) -> Result<()> {
        let mut total = 0;
        for (mesh, mut placements) in (0..).map(Int).zip(all).filter(|(_, placements)| !placements.is_empty()) {
            let mut copies = 0;
            let nodes = placements.iter().map(|placement| placement.node.map(|node| &root.nodes[node.get()]));
            let counts = nodes.map(|node| node.map_or(Ok(1), |node| self.note_node(root, node)));
            let mut counts = counts.collect::<Result<Vec<_>>>()?.into_iter().inspect(|&count| copies += count as u64);
            placements.retain(|_| counts.next() != Some(0));

            let mut is_drawn = false;
            for primitive in &root.meshes[mesh.get()].primitives {
                let triangles = (triangle_count(root, primitive)? as u64).saturating_mul(copies);
                match primitive.mode() {
                    POINTS => warnings.add("The model's points are ignored. Only triangles are drawn."),
                    LINES..=LINE_STRIP => warnings.add("The model's lines are ignored. Only triangles are drawn."),
                    _ if !primitive.attributes.contains_key("POSITION") => {
                        warnings.add("A primitive without positions is ignored.");
                    }
                    _ => {}
                }
                if triangles > 0 {
                    limits::TRIANGLES.spend(&mut total, triangles)?;
                    self.note_material(primitive.material, triangles as usize)?;
                    let attributes = primitive.targets.iter().chain([&primitive.attributes]);
                    self.accessors.extend(attributes.flat_map(|it| it.values().copied()).chain(primitive.indices));
                    self.draco_views.extend(primitive.extensions.draco.as_ref().map(|draco| draco.buffer_view));
                    is_drawn = true;
                }
            }
            if is_drawn {
                self.placements.push((mesh, placements));
            }
        }
        Ok(())
    }

    fn note_material(&mut self, material: Option<Int>, triangles: usize) -> Result<()> {
        let slot = self.materials.binary_search(&material).unwrap_or_else(|slot| {
            self.materials.insert(slot, material);
            self.triangles.insert(slot, 0);
            slot
        });
        self.triangles[slot] += triangles;
        limits::MATERIALS.check(self.materials.len() as u64)
    }

    /// Notes the accessors that a node reads, and returns how many copies of its mesh it draws.
    fn note_node(&mut self, root: &Root, node: &Node) -> Result<usize> {
        if let Some(skin) = node.skin {
            self.accessors.extend(skin.of(&root.skins, "skin")?.inverse_bind_matrices);
        }
        self.accessors.extend(instance_accessors(node).into_iter().flatten());
        instance_count(root, node)
    }
}

/// A node that draws just this mesh. Damage is reported later, if the mesh is drawn.
fn describe(root: &Root, mesh: &Mesh) -> import::Node {
    let counts = mesh.primitives.iter().map(|primitive| triangle_count(root, primitive).unwrap_or(1));
    let mut materials = mesh.primitives.iter().flat_map(|primitive| root.material(primitive.material));
    import::Node {
        name: mesh.name.0.clone(),
        mesh_name: mesh.name.0.clone(),
        triangles: counts.fold(0, usize::saturating_add),
        has_cut_outs: materials.any(|it| it.is_cut_out() && slots::textures(it).next().is_some()),
        ..Default::default()
    }
}

/// The translations, rotations and scales of a node's instances.
pub fn instance_accessors(node: &Node) -> [Option<Int>; 3] {
    let instancing = node.extensions.instancing.as_ref();
    ["TRANSLATION", "ROTATION", "SCALE"].map(|name| instancing?.attributes.get(name).copied())
}

pub fn instance_count(root: &Root, node: &Node) -> Result<usize> {
    match instance_accessors(node).into_iter().flatten().next() {
        Some(accessor) => Ok(accessor.of(&root.accessors, "accessor")?.count.get()),
        None => Ok(1),
    }
}

/// How many triangles a primitive says that it has.
pub fn triangle_count(root: &Root, primitive: &Primitive) -> Result<usize> {
    let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(0) };
    let corners = primitive.indices.unwrap_or(positions).of(&root.accessors, "accessor")?.count.get();
    match primitive.mode() {
        ..=LINE_STRIP => Ok(0),
        TRIANGLES => Ok(corners / 3),
        mode if mode <= TRIANGLE_FAN => Ok(corners.saturating_sub(2)),
        mode => Err(damaged(format_args!("a primitive has the unknown mode {mode}"))),
    }
}

fn parentless(root: &Root) -> Vec<Int> {
    let mut has_parent = vec![false; root.nodes.len()];
    for child in root.nodes.iter().flat_map(|node| &node.children) {
        if let Some(has_parent) = has_parent.get_mut(child.get()) {
            *has_parent = true;
        }
    }
    (0..root.nodes.len() as u32).map(Int).filter(|node| !has_parent[node.get()]).collect()
}

/// Visits nodes from the top down, each with the number of its ancestors. It keeps its own stack, since
/// WebAssembly's is small. A node with two parents is visited under each, as viewers do.
fn walk(root: &Root, tops: &[Int], visit: &mut dyn FnMut(Int, usize, DAffine3) -> Result<()>) -> Result<()> {
    let mut is_ancestor = vec![false; root.nodes.len()];
    let mut stack = vec![(None::<Int>, DAffine3::IDENTITY, tops.iter())];
    let mut visits = 0;
    while let Some((parent, model_from_parent, children)) = stack.last_mut() {
        let Some(&index) = children.next() else {
            if let Some(parent) = parent {
                is_ancestor[parent.get()] = false;
            }
            stack.pop();
            continue;
        };
        let node = index.of(&root.nodes, "node")?;
        if is_ancestor[index.get()] {
            return Err(damaged(format_args!("node {} is its own ancestor, which makes a cycle", index.0)));
        }
        let model_from_node = *model_from_parent * parent_from_node(node)?;
        limits::NODES.spend(&mut visits, 1)?;
        limits::NODE_DEPTH.check(stack.len() as u64)?;
        visit(index, stack.len() - 1, model_from_node)?;
        is_ancestor[index.get()] = true;
        stack.push((Some(index), model_from_node, node.children.iter()));
    }
    Ok(())
}

fn parent_from_node(node: &Node) -> Result<DAffine3> {
    fn array<const N: usize>(numbers: &Option<Vec<f64>>) -> Result<Option<[f64; N]>> {
        let array = numbers.as_deref().map(<[f64; N]>::try_from).transpose();
        array.map_err(|_| damaged("a node's transform has the wrong number of values"))
    }
    if let Some(matrix) = array(&node.matrix)? {
        return Ok(DAffine3::from_mat4(DMat4::from_cols_array(&matrix)));
    }
    Ok(compose(
        array(&node.translation)?.map(DVec3::from),
        array(&node.rotation)?.map(DVec4::from),
        array(&node.scale)?.map(DVec3::from),
    ))
}

/// Rotations are normalised, because files round and quantise them.
pub fn compose(translation: Option<DVec3>, rotation: Option<DVec4>, scale: Option<DVec3>) -> DAffine3 {
    let rotation = rotation.and_then(DVec4::try_normalize).map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(scale.unwrap_or(DVec3::ONE), rotation, translation.unwrap_or_default())
}
