//! Shades each pixel of the active tiles once. A shadow's pixels go straight into its map.

use super::{Pass, raster::RasterFormat};
use crate::webgpu::{
    device::shaders::{resolve_color, resolve_color_multisampled, resolve_shadow, resolve_surface, slot},
    render::{
        Output,
        graph::{Graph, dispatch},
    },
};
use wgpu::TextureFormat;

pub fn add(graph: &mut Graph, pass: &Pass) {
    let entry = match pass.frame.output {
        Output::Depth => &resolve_shadow::RESOLVE_PIXELS,
        Output::Color => {
            graph.texture(slot::RESOLVED_COLOR, pass.max_size, TextureFormat::Rgba16Float);
            let is_msaa = pass.frame.raster == Some(RasterFormat::Multisampled);
            if is_msaa { &resolve_color_multisampled::RESOLVE_PIXELS } else { &resolve_color::RESOLVE_PIXELS }
        }
        Output::Surface | Output::Gbuffer => {
            graph.texture(slot::RESOLVED_SURFACE, pass.max_size, TextureFormat::Rgba32Uint);
            &resolve_surface::RESOLVE_PIXELS
        }
    };
    if pass.frame.output != Output::Depth {
        graph.texture(slot::RESOLVED_DEPTH, pass.max_size, TextureFormat::Rg32Uint);
    }
    graph.compute("resolve", [dispatch(entry, pass.tile_groups())]);
}
