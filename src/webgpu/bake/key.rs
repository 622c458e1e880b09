//! The cache key of a bake.

use crate::{
    asset::Encoding,
    model::Model,
    webgpu::device::shaders::{capture, compress, compress_astc, filter, pack_layers, textures},
    webgpu::techniques::BakeOptions,
};
use xxhash_rust::xxh3::xxh3_128;

/// Raise this with any change to what a bake gives that is neither in a shader nor in a new release.
const REVISION: u32 = 1;

/// A hash of the model's content, the options and the baker's version, as 32 hexadecimal digits.
pub fn key(model: &Model, options: &BakeOptions, encoding: Encoding) -> String {
    let shaders = [
        &textures::PROGRAM,
        &capture::PROGRAM,
        &filter::PROGRAM,
        &pack_layers::PROGRAM,
        &compress::PROGRAM,
        &compress_astc::PROGRAM,
    ]
    .map(|it| it.source(false));
    let content = xxh3_128(&model.to_bytes()).to_le_bytes();
    let all = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), REVISION, shaders, options, encoding, content));
    format!("{:032x}", xxh3_128(&all.expect("options have only names and numbers")))
}
