//! The JSON of the glTF extension. Files keep it for ever: a change that older readers would misread raises
//! [`VERSION`], and every earlier version must still open.

use crate::{
    asset::{Encoding, Impostor, SheetLayout},
    model::Material,
};
use serde::{Deserialize, Serialize};

pub const EXTENSION: &str = "BIRNAM_impostor";
pub const VERSION: u64 = 1;

/// An index into the file's `bufferViews`.
pub type View = usize;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Extension {
    pub version: u64,
    /// Of the JSON chunk. The earliest files have none.
    pub checksum: Option<String>,
    /// Of the whole binary chunk.
    pub crc32: u32,
    pub impostor: Impostor,
    pub atlas: Atlas,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<Mesh>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bake_key: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Atlas {
    pub encoding: Encoding,
    pub layout: SheetLayout,
    /// In the order of [`Plane::listed`](crate::asset::Plane::listed).
    pub planes: Vec<View>,
}

/// The model exactly, in the same views as the file's standard mesh. Loading that mesh instead would lose its
/// LODs, occlusion and wind weights, and take far longer to work them out again.
#[derive(Serialize, Deserialize)]
pub struct Mesh {
    pub parts: Vec<Part>,
    /// PNG files.
    pub images: Vec<View>,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub vertices: View,
    pub indices: View,
    /// The indices and the error of each LOD.
    pub simplified: Vec<(View, f32)>,
    pub material: Material,
}
