// Draws a model from every view of a batch at once, one instance a view. Tight framing keeps each inside its tile.

import package::shared::batch::{batch, captured_tiles};
import package::shared::dither::sample_bits;
import package::shared::material::{
    MeshVertex, material_has, material_samples, material_surface, MATERIAL_BLEND, MATERIAL_MASK,
};
import package::shared::surface::{SurfaceTargets, surface_targets};

struct CaptureVaryings {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) position: vec3f,
    @location(2) @interpolate(perspective, centroid) normal: vec4f,
    @location(3) @interpolate(perspective, centroid) shade: vec4f,
    @location(4) @interpolate(flat) triangle: u32,
}

@vertex
fn capture_vertex(vertex: MeshVertex, @builtin(instance_index) view: u32) -> CaptureVaryings {
    let tile = captured_tiles[batch.first_tile + view];
    let position = vertex.position - batch.center;
    let in_tile = vec4(position, 1.0) * mat3x4(tile.u_axis, tile.v_axis, tile.depth_axis);
    let uv = (vec2f(vec2(view % batch.grid.x, view / batch.grid.x)) + in_tile.xy) / vec2f(batch.grid);
    return CaptureVaryings(
        vec4((uv - 0.5) * vec2(2.0, -2.0), in_tile.z, 1.0),
        vertex.uvs,
        position,
        vec4(vertex.normal, vertex.color.a),
        vec4(vertex.color.rgb, vertex.openness_flutter.x),
        vertex.index + (batch.first_tile + view) * 0x10001u,
    );
}

@fragment
fn capture_fragment(in: CaptureVaryings, @builtin(front_facing) front: bool) -> SurfaceTargets {
    var samples = 0xfu;
    if material_has(MATERIAL_MASK | MATERIAL_BLEND) {
        // A picture that never moves can dither every pixel, which gives finer steps of coverage.
        let pixel = vec2u(in.clip.xy);
        samples = sample_bits(material_samples(in.uvs, in.normal.w, in.triangle + pixel.x * 0x9e37u + pixel.y * 0x79b90000u, pixel));
    }
    var surface = material_surface(in.position, in.normal.xyz, in.uvs, in.shade, front);
    surface.emission /= batch.emission_scale;
    return surface_targets(surface, samples);
}
