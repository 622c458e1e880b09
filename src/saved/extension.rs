//! The JSON of the glTF extension. Files keep it for ever: a change that older readers would misread raises
//! [`VERSION`], and every earlier version must still open.

use crate::{
    asset::{Encoding, Impostor, SheetLayout},
    model::Material,
};
use serde::{Deserialize, Serialize};

pub const EXTENSION: &str = "BIRNAM_impostor";
pub const VERSION: u64 = 2;

/// An index into the file's `bufferViews`.
pub type View = usize;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Extension {
    pub version: u64,
    /// Of the JSON chunk. The earliest files of version 1 have none.
    pub checksum: Option<String>,
    /// Version 1: of the whole binary chunk.
    #[serde(skip_serializing)]
    pub crc32: Option<u32>,
    /// Version 2: the binary chunk, from its first byte to its last. The coarse mips come first, then each finer mip,
    /// and then the standard scene.
    #[serde(default)]
    pub sections: Vec<Section>,
    pub impostor: Impostor,
    pub atlas: Atlas,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<Mesh>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bake_key: Option<String>,
}

/// What can be fetched and checked alone.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Section {
    pub byte_length: u32,
    pub crc32: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Atlas {
    pub encoding: Encoding,
    pub layout: SheetLayout,
    /// Version 1: in the order of [`Plane::listed`](crate::asset::Plane::listed).
    #[serde(default, skip_serializing)]
    pub planes: Vec<View>,
}

/// The model, in the same views as the file's standard mesh. Loading that mesh instead would lose its
/// LODs, occlusion and wind weights, and take far longer to work them out again.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mesh {
    pub parts: Vec<Part>,
    /// PNG files, or from version 2 JPEG files too.
    pub images: Vec<View>,
    /// Version 2: about how much GPU memory it takes, so that it can be budgeted before it is fetched.
    #[serde(default)]
    pub gpu_bytes: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub vertices: View,
    pub indices: View,
    /// The indices and the error of each LOD.
    pub simplified: Vec<(View, f32)>,
    pub material: Material,
}

/// Of the standard `bufferViews`, what Birnam reads.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub extensions: Option<ViewExtensions>,
}

#[derive(Deserialize)]
pub struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression")]
    pub meshopt: Option<Meshopt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meshopt {
    pub byte_offset: usize,
    pub byte_length: usize,
    pub count: usize,
}
