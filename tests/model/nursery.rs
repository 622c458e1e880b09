//! Writes files of generated trees, for a test to export in its own odd way.

use crate::builder::*;
use birnam::Result;
use birnam::model::{File, ImportOptions, Loader, Model, SplitBy};
use glam::{Quat, Vec3, vec3};
use serde_json::{Value, json};
use std::f32::consts::TAU;

/// Those of [`Nursery::tree`].
pub const TREE_TRIANGLES: usize = 624;
pub const BARK: usize = 0;
pub const LEAVES: usize = 1;
pub const CROWN_CENTER: Vec3 = vec3(0.0, 5.4, 0.0);

/// Quads, four vertices each.
#[derive(Clone, Default)]
pub struct Shape {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub colors: Vec<[f32; 4]>,
}

impl Shape {
    pub fn of(quads: impl IntoIterator<Item = [Vec3; 4]>) -> Self {
        let mut shape = Self::default();
        for quad @ [a, b, c, _] in quads {
            shape.positions.extend(quad);
            shape.normals.extend([(b - a).cross(c - a).normalize(); 4]);
        }
        shape
    }

    pub fn trunk() -> Self {
        let at = |side: usize, y| Quat::from_rotation_y(side as f32 * TAU / 12.0) * vec3(0.25, y, 0.0);
        Self::of((0..12).map(|side| [at(side, 0.0), at(side + 1, 0.0), at(side + 1, 5.0), at(side, 5.0)]))
    }

    /// Cards that face every way, in a ball 5 m across.
    pub fn crown(cards: usize, half_side: f32) -> Self {
        let mut state = 1_u32;
        let mut random = move || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) as f32 / (1 << 23) as f32 - 1.0
        };
        let mut direction = move || vec3(random(), random(), random()).normalize();
        Self::of((0..cards).map(|card| {
            let center = CROWN_CENTER + direction() * 2.0 * ((card + 1) as f32 / cards as f32).cbrt();
            let (u, v) = direction().any_orthonormal_pair();
            [-u - v, u - v, u + v, v - u].map(|corner| center + corner * half_side)
        }))
    }

    pub fn leaves() -> Self {
        Self::crown(300, 0.4)
    }

    /// Twelve triangles, standing on the origin.
    pub fn cube(side: f32) -> Self {
        Self::of([Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z].map(|out| {
            let u = vec3(out.y, out.z, out.x);
            let v = out.cross(u);
            [-u - v, u - v, u + v, v - u].map(|corner| (out + corner + Vec3::Y) * side / 2.0)
        }))
    }

    pub fn sheet(side: f32) -> Self {
        Self::of(
            [[(-1., 1.), (1., 1.), (1., -1.), (-1., -1.)].map(|(x, z)| vec3(x * side / 2.0, 0.01, z * side / 2.0))],
        )
    }

    pub fn moved(mut self, change: impl Fn(Vec3) -> Vec3) -> Self {
        self.positions.iter_mut().for_each(|position| *position = change(*position));
        self
    }

    /// `color` is given each vertex's number and position.
    pub fn painted(mut self, color: impl Fn(usize, Vec3) -> [f32; 4]) -> Self {
        self.colors = self.positions.iter().enumerate().map(|(index, &at)| color(index, at)).collect();
        self
    }

    pub fn rounded(mut self) -> Self {
        self.normals = self.positions.iter().map(|&at| (at - CROWN_CENTER).normalize()).collect();
        self
    }

    /// The same quads, wound the other way and cut along their other diagonal.
    pub fn backs(mut self) -> Self {
        self.positions.reverse();
        self.normals.reverse();
        self
    }

    /// One mesh, with a copy at each place.
    pub fn copies(self, places: impl IntoIterator<Item = Vec3>) -> Self {
        places.into_iter().map(|place| self.clone().moved(|at| at + place)).fold(Self::default(), Self::and)
    }

    pub fn and(mut self, other: Self) -> Self {
        self.positions.extend(other.positions);
        self.normals.extend(other.normals);
        self
    }
}

/// A green disc on transparent black.
pub fn leaf_image(hole_alpha: u8) -> Vec<u8> {
    png(
        16,
        16,
        |x, y| if (x as f32 - 7.5).hypot(y as f32 - 7.5) < 6.0 { [70, 140, 50, 255] } else { [0, 0, 0, hole_alpha] },
    )
}

pub struct Nursery(pub Gltf);

impl Nursery {
    /// An empty scene, with the materials [`BARK`] and [`LEAVES`].
    pub fn new() -> Self {
        let json = json!({ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [] }], "buffers": [{}] });
        let mut gltf = Gltf { json, bin: Vec::new() };
        let leaf = gltf.texture(&leaf_image(0));
        gltf.json["materials"] = json!([
            { "name": "bark", "pbrMetallicRoughness": { "baseColorFactor": [0.15, 0.08, 0.04, 1], "metallicFactor": 0 } },
            {
                "name": "leaves", "alphaMode": "MASK", "doubleSided": true,
                "pbrMetallicRoughness": { "baseColorTexture": leaf, "metallicFactor": 0 },
            },
        ]);
        Self(gltf)
    }

    /// A scene of one node, "Tree".
    pub fn with(bark: Shape, leaves: Shape) -> Self {
        let mut it = Self::new();
        it.add("Tree", None, &[(bark, BARK), (leaves, LEAVES)]);
        it
    }

    pub fn control() -> Self {
        Self::with(Shape::trunk(), Shape::leaves())
    }

    /// A node, which is a group if it has no shapes. Each shape comes with its material.
    pub fn add(&mut self, name: &str, parent: Option<usize>, shapes: &[(Shape, usize)]) -> usize {
        let gltf = &mut self.0;
        let mut primitives = Vec::new();
        for (shape, material) in shapes {
            let count = shape.positions.len();
            let indices: Vec<u32> = (0..count as u32).step_by(4).flat_map(|first| INDICES.map(|i| first + i)).collect();
            let mut attributes = json!({
                "POSITION": gltf.accessor(&shape.positions, F32, "VEC3"),
                "NORMAL": gltf.accessor(&shape.normals, F32, "VEC3"),
                "TEXCOORD_0": gltf.accessor(&CORNERS.map(|[x, y, _]| [x, y]).repeat(count / 4), F32, "VEC2"),
            });
            if !shape.colors.is_empty() {
                attributes["COLOR_0"] = json!(gltf.accessor(&shape.colors, F32, "VEC4"));
            }
            let indices = gltf.accessor(&indices, U32, "SCALAR");
            primitives.push(json!({ "attributes": attributes, "indices": indices, "material": material }));
        }
        let mut node = json!({ "name": name, "children": [] });
        if !shapes.is_empty() {
            node["mesh"] = json!(gltf.push("meshes", json!({ "primitives": primitives })));
        }
        let index = gltf.push("nodes", node);
        let siblings = match parent {
            Some(parent) => &mut gltf.json["nodes"][parent]["children"],
            None => &mut gltf.json["scenes"][0]["nodes"],
        };
        siblings.as_array_mut().unwrap().push(json!(index));
        index
    }

    pub fn tree(&mut self, name: &str, parent: Option<usize>) -> usize {
        self.add(name, parent, &[(Shape::trunk(), BARK), (Shape::leaves(), LEAVES)])
    }

    pub fn tree_at(&mut self, name: &str, place: [f32; 3]) -> usize {
        let node = self.tree(name, None);
        self.node(node)["translation"] = json!(place);
        node
    }

    pub fn cube(&mut self, name: &str, parent: Option<usize>) -> usize {
        self.add(name, parent, &[(Shape::cube(5.0), BARK)])
    }

    pub fn node(&mut self, index: usize) -> &mut Value {
        &mut self.0.json["nodes"][index]
    }

    pub fn material(&mut self, index: usize) -> &mut Value {
        &mut self.0.json["materials"][index]
    }

    pub fn open(&self, options: Value) -> Result<Loader> {
        let options: ImportOptions = serde_json::from_value(options).unwrap();
        Loader::open_with(vec![File::new("downloads/plants.glb", self.0.glb())], options)
    }

    pub fn try_load(&self, options: Value) -> Result<Model> {
        self.open(options)?.finish(&mut |_| ())
    }

    pub fn load_with(&self, options: Value) -> Model {
        self.try_load(options).unwrap()
    }

    pub fn load(&self) -> Model {
        self.load_with(json!({}))
    }

    pub fn split_with(&self, by: SplitBy, options: Value) -> Vec<Model> {
        self.open(options).unwrap().split(by, &mut |_| ()).unwrap()
    }

    pub fn split(&self) -> Vec<Model> {
        self.split_with(SplitBy::Position, json!({}))
    }
}

#[track_caller]
pub fn assert_quiet(model: &Model) {
    assert_eq!(model.warnings, [""; 0]);
}

/// There is one warning, and it has each of these in it.
#[track_caller]
pub fn assert_warns_once(model: &Model, naming: &[&str]) {
    let is_right = matches!(&model.warnings[..], [only] if naming.iter().all(|text| only.contains(text)));
    assert!(is_right, "expected one warning naming {naming:?}: {:#?}", model.warnings);
}

/// It is the clean tree, of the same size and in the same place.
#[track_caller]
pub fn assert_is_the_tree(model: &Model) {
    let bounds = Nursery::control().load().bounds();
    assert_eq!(model.triangles(), TREE_TRIANGLES);
    assert_bounds(model, bounds.min.into(), bounds.max.into());
}
