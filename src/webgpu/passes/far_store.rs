//! Copies a resolved window into a layer of the far-field cache.

use super::Pass;
use crate::webgpu::{
    device::shaders::{far_store_color, far_store_surface},
    render::{
        Output,
        graph::{Graph, dispatch_over},
    },
};

pub fn add(graph: &mut Graph, pass: &Pass) {
    let is_color = pass.frame.output == Output::Color;
    let entry = if is_color { &far_store_color::STORE_TILES } else { &far_store_surface::STORE_TILES };
    graph.compute("far field", [dispatch_over(entry, pass.size, [far_store_color::TILE_PIXELS; 2])]);
}
