//! Finds the cards that show at each pixel.

use super::{Pass, raster::RasterFormat};
use crate::webgpu::{
    device::{
        PipelineSpec,
        shaders::{
            slot, trace_multisampled, trace_shadow,
            trace_view::{self, UNUSUAL_TILES, USUAL_TILES},
        },
    },
    render::{
        Output,
        graph::{Graph, dispatch},
    },
};
use wgpu::TextureFormat;

pub fn add(graph: &mut Graph, pass: &Pass) {
    let size = if pass.frame.impostors { pass.band_texture_size() } else { [1; 2] };
    graph.texture(slot::TRACED, size, TextureFormat::Rgba32Uint);
    graph.texture(slot::LIMITS, size, TextureFormat::R32Float);
    let entry = match (pass.frame.output, pass.frame.raster) {
        (Output::Depth, _) => &trace_shadow::TRACE_PIXELS,
        (_, Some(RasterFormat::Multisampled)) => &trace_multisampled::TRACE_PIXELS,
        _ => &trace_view::TRACE_PIXELS,
    };
    // Shadows and snapshots are too rare to be worth a second pipeline.
    let classes: &[_] =
        if *entry == trace_view::TRACE_PIXELS { &[USUAL_TILES, UNUSUAL_TILES] } else { &[USUAL_TILES | UNUSUAL_TILES] };
    if pass.frame.impostors {
        let spec = |&tiles: &u32| PipelineSpec::from(entry).with(&[("TRACED_TILES", tiles as i32)]);
        graph.compute("trace", classes.iter().map(|tiles| dispatch(spec(tiles), pass.tile_groups())));
    }
}
