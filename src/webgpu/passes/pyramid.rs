//! Builds the depth pyramid for occlusion culling.

use super::Pass;
use crate::webgpu::{
    device::{
        PipelineSpec,
        shaders::{
            pyramid::{BUILD_PYRAMID, PYRAMID_TILES, TILE_PIXELS},
            slot,
        },
    },
    render::graph::{Graph, dispatch_over},
};

const GROUP_PIXELS: u32 = PYRAMID_TILES * TILE_PIXELS;

/// Culling binds the pyramid whether or not it is built.
pub fn declare(graph: &mut Graph, pass: &Pass) {
    let [width, height] = pass.max_size.map(|side| side.div_ceil(GROUP_PIXELS) * PYRAMID_TILES);
    graph.texture(slot::DEPTH_PYRAMID, [width * 3 / 2, height], wgpu::TextureFormat::Rg32Uint);
}

/// Without `occluders`, only the ground has been drawn.
pub fn add(graph: &mut Graph, pass: &Pass, occluders: bool) {
    let spec = PipelineSpec::from(&BUILD_PYRAMID).with(&[("OCCLUDERS", occluders.into())]);
    graph.compute("occlusion", [dispatch_over(spec, pass.size, [GROUP_PIXELS; 2])]);
}
