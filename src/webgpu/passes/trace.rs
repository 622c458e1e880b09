//! Finds the cards that show at each pixel.

use super::{Pass, raster::RasterFormat};
use crate::webgpu::{
    device::shaders::{slot, trace_multisampled, trace_shadow, trace_view},
    render::{
        Output,
        graph::{Graph, dispatch},
    },
};
use wgpu::TextureFormat;

pub fn add(graph: &mut Graph, pass: &Pass) {
    let size = if pass.frame.impostors { pass.max_size } else { [1; 2] };
    graph.texture(slot::TRACED, size, TextureFormat::Rgba32Uint);
    graph.texture(slot::LIMITS, size, TextureFormat::R32Float);
    let entry = match (pass.frame.output, pass.frame.raster) {
        (Output::Depth, _) => &trace_shadow::TRACE_PIXELS,
        (_, Some(RasterFormat::Multisampled)) => &trace_multisampled::TRACE_PIXELS,
        _ => &trace_view::TRACE_PIXELS,
    };
    if pass.frame.impostors {
        graph.compute("trace", [dispatch(entry, pass.tile_groups())]);
    }
}
