//! A vertex in the 32 bytes that `shaders/shared/vertex.wgsl` reads.

use crate::model::{Part, Vertex};
use glam::{Vec2, Vec3, Vec3Swizzles};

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

fn to_octahedron(direction: Vec3) -> Vec2 {
    let point = direction / direction.abs().element_sum().max(f32::MIN_POSITIVE);
    if point.z < 0.0 { (1.0 - point.yx().abs()).copysign(point.xy()) } else { point.xy() }
}

/// Puts the part's tangents in place of its vertices' second UVs, as `unpack_tangent` reads it.
pub fn add_tangents(part: &Part, vertices: &mut [Vertex]) {
    let mut sums = vec![[Vec3::ZERO; 2]; part.vertices.len()];
    for triangle in (0..=part.simplified.len()).flat_map(|level| part.level(level).as_chunks::<3>().0) {
        let [a, b, c] = triangle.map(|index| &part.vertices[index as usize]);
        let [(p, s), (q, t)] = [b, c].map(|it| (it.position - a.position, Vec2::from(it.uv[0]) - Vec2::from(a.uv[0])));
        let axes = [p * t.y - q * s.y, q * s.x - p * t.x].map(|axis| axis.normalize_or_zero() * s.perp_dot(t).signum());
        for &index in triangle {
            sums[index as usize] = [0, 1].map(|axis| sums[index as usize][axis] + axes[axis]);
        }
    }
    for (vertex, [along_u, along_v]) in vertices.iter_mut().zip(sums) {
        let tangent = along_u.reject_from_normalized(vertex.normal).normalize_or(Vec3::X);
        let side = -vertex.normal.cross(tangent).dot(along_v).signum();
        vertex.uv[1] = (to_octahedron(tangent) + Vec2::X * 2.0 * side).into();
    }
}

/// The normal is octahedron-encoded, in steps of about a quarter of a degree that include the axes.
pub fn pack(vertex: &Vertex) -> PackedVertex {
    let [across, up] = to_octahedron(vertex.normal).to_array().map(|it| steps(0.5 + 0.5 * it, 1022.0));
    let [openness, flutter] = [vertex.openness, vertex.flutter].map(|byte| f32::from(byte) / 255.0);
    let [red, green, blue, alpha] = vertex.color.map(|channel| f32::from(channel) / 65535.0);
    let color = [red.sqrt(), green.sqrt(), blue.sqrt(), alpha].map(|channel| steps(channel, 255.0) as u8);
    let ([x, y, z], [u, v]) = (vertex.position.to_array().map(f32::to_bits), vertex.uv[0].map(f32::to_bits));
    let small = across | up << 10 | steps(openness, 127.0) << 20 | steps(flutter, 31.0) << 27;
    [x, y, z, small, u, v, shared_exponent(vertex.uv[1].into()), u32::from_le_bytes(color)]
}
