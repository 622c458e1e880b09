//! A vertex in the 32 bytes that `shaders/shared/vertex.wgsl` reads.

use crate::model::Vertex;
use glam::{Vec2, Vec3Swizzles};

pub type PackedVertex = [u32; 8];

pub const VERTEX_LAYOUT: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<PackedVertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Uint32x4, 1 => Uint32x4],
};

fn steps(unit: f32, most: f32) -> u32 {
    (unit * most + 0.5) as u32
}

/// Two signed 14-bit numbers and an exponent. Within a texture's own square, a step is 1/4096 at most.
fn shared_exponent(uv: Vec2) -> u32 {
    let exponent =
        (0..15).find(|&exponent| uv.abs().max_element() * 8192.0 <= 8191.0 * (1 << exponent) as f32).unwrap_or(15);
    let [u, v] = (uv * 8192.0 / (1 << exponent) as f32)
        .to_array()
        .map(|it| it.round().clamp(-8191.0, 8191.0) as i32 as u32 & 0x3fff);
    u | v << 14 | exponent << 28
}

/// The normal is octahedron-encoded, in steps of about a quarter of a degree that include the axes.
pub fn pack(vertex: &Vertex) -> PackedVertex {
    let on_octahedron = vertex.normal / vertex.normal.abs().element_sum().max(f32::MIN_POSITIVE);
    let flat = on_octahedron.xy();
    let folded = if on_octahedron.z < 0.0 { (1.0 - on_octahedron.yx().abs()).copysign(flat) } else { flat };
    let [across, up] = folded.to_array().map(|it| steps(0.5 + 0.5 * it, 1022.0));
    let [openness, flutter] = [vertex.openness, vertex.flutter].map(|byte| f32::from(byte) / 255.0);
    let [red, green, blue, alpha] = vertex.color.map(|channel| f32::from(channel) / 65535.0);
    let color = [red.sqrt(), green.sqrt(), blue.sqrt(), alpha].map(|channel| steps(channel, 255.0) as u8);
    let ([x, y, z], [u, v]) = (vertex.position.to_array().map(f32::to_bits), vertex.uv[0].map(f32::to_bits));
    let small = across | up << 10 | steps(openness, 127.0) << 20 | steps(flutter, 31.0) << 27;
    [x, y, z, small, u, v, shared_exponent(vertex.uv[1].into()), u32::from_le_bytes(color)]
}
