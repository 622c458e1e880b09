//! The parts of glTF's JSON that Birnam reads. Nothing here is validated: every index is checked where it is used.
//!
//! The `gltf` crate's document types lack half of these extensions and refuse integers written as `1.0`, which the
//! specification allows, so only its enumerations are used.

mod material;

pub use material::{Layer, Material, SpecularGlossiness, TextureInfo, unit};

use super::report::damaged;
use crate::{Result, model::import};
use gltf::json::{accessor::Type, validation::Checked};
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use std::{collections::BTreeMap, rc::Rc};

/// An index, count or offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Int(pub u32);

impl Int {
    pub fn get(self) -> usize {
        self.0 as usize
    }

    /// The item with this index, in the list of things that are called `what`.
    pub fn of<'a, T>(self, list: &'a [T], what: &str) -> Result<&'a T> {
        list.get(self.get()).ok_or_else(|| damaged(format_args!("it refers to {what} {}, which it lacks", self.0)))
    }
}

impl<'de> Deserialize<'de> for Int {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        if number < 0.0 || number.fract() != 0.0 {
            return Err(D::Error::custom("expected a whole number that is not negative"));
        }
        // Larger numbers saturate, and so still exceed every limit and list.
        Ok(Self(number as u32))
    }
}

/// Empty where the file gives none, or something other than text.
#[derive(Default)]
pub struct Name(pub Rc<str>);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        Ok(Self(import::Node::name_from(value.as_str().unwrap_or_default())))
    }
}

/// Accessors by the name of the attribute that they hold.
pub type Attributes = BTreeMap<String, Int>;

#[derive(Deserialize)]
pub struct Header {
    pub asset: Option<Asset>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    pub version: String,
    pub min_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Root {
    pub accessors: Vec<Accessor>,
    pub animations: Vec<IgnoredAny>,
    pub buffers: Vec<Buffer>,
    pub buffer_views: Vec<View>,
    pub extensions_required: Vec<String>,
    pub extensions_used: Vec<String>,
    pub images: Vec<Image>,
    pub materials: Vec<Material>,
    pub meshes: Vec<Mesh>,
    pub nodes: Vec<Node>,
    pub samplers: Vec<material::Sampler>,
    pub scene: Option<Int>,
    pub scenes: Vec<Scene>,
    pub skins: Vec<Skin>,
    pub textures: Vec<material::Texture>,
    #[serde(skip)]
    default_material: Material,
}

impl Root {
    pub fn material(&self, index: Option<Int>) -> Result<&Material> {
        index.map_or(Ok(&self.default_material), |index| index.of(&self.materials, "material"))
    }
}

#[derive(Deserialize)]
pub struct Buffer {
    pub uri: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct View {
    pub buffer: Int,
    pub byte_offset: Int,
    pub byte_length: Int,
    pub byte_stride: Int,
    pub extensions: ViewExtensions,
}

#[derive(Default, Deserialize)]
pub struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub meshopt: Option<Meshopt>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meshopt {
    pub buffer: Int,
    pub byte_offset: Int,
    pub byte_length: Int,
    pub byte_stride: Int,
    pub count: Int,
    pub mode: String,
    pub filter: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Int>,
    #[serde(default)]
    pub byte_offset: Int,
    pub component_type: Int,
    #[serde(default)]
    pub normalized: bool,
    pub count: Int,
    #[serde(rename = "type")]
    pub shape: Checked<Type>,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: Int,
    pub indices: SparseList,
    pub values: SparseList,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SparseList {
    pub buffer_view: Int,
    pub byte_offset: Int,
    pub component_type: Int,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub uri: Option<String>,
    pub buffer_view: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub nodes: Vec<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Name,
    pub children: Vec<Int>,
    pub matrix: Option<Vec<f64>>,
    pub translation: Option<Vec<f64>>,
    pub rotation: Option<Vec<f64>>,
    pub scale: Option<Vec<f64>>,
    pub mesh: Option<Int>,
    pub skin: Option<Int>,
    pub weights: Option<Vec<f64>>,
    pub extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Option<Visibility>,
    #[serde(rename = "MSFT_lod")]
    pub levels: Option<Levels>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Levels {
    /// The nodes that are ever coarser levels of this one.
    pub ids: Vec<Int>,
}

#[derive(Deserialize)]
pub struct Instancing {
    pub attributes: Attributes,
}

#[derive(Deserialize)]
pub struct Visibility {
    pub visible: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub joints: Vec<Int>,
    pub inverse_bind_matrices: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: Name,
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<Int>,
    pub material: Option<Int>,
    pub mode: Option<Int>,
    pub targets: Vec<Attributes>,
    pub extensions: PrimitiveExtensions,
}

impl Primitive {
    pub fn mode(&self) -> u32 {
        self.mode.map_or(gltf::json::mesh::TRIANGLES, |mode| mode.0)
    }
}

#[derive(Default, Deserialize)]
pub struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub draco: Option<Draco>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: Int,
    /// Draco's own ids, not accessors.
    #[cfg(feature = "codecs")]
    pub attributes: Attributes,
}
