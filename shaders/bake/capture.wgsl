// Draws a model from every view of a batch at once, one instance per view. Tight framing keeps each inside its tile.

import package::shared::batch::{batch, captured_tiles};
import package::shared::dither::{hash, sample_bits, unit_from_bits};
import package::shared::material::{
    material_coverage, material_has, material_samples, material_surface,
    MATERIAL_BLEND, MATERIAL_GLASS, MATERIAL_MASK,
};
import package::shared::surface::{SurfaceTargets, surface_targets};
import package::shared::vertex::{PackedVertex, unpack_vertex};

// The depth of the layer before the one being peeled.
@group(0) @binding(2) var peeled_depth: texture_depth_multisampled_2d;

// The standard 4× MSAA sample positions, relative to the pixel's centre.
const SAMPLE_X = vec4f(-0.125, 0.375, -0.375, 0.125);
const SAMPLE_Y = vec4f(-0.375, -0.125, 0.125, 0.375);
// Surfaces nearer together than this share of a tile's depth are one layer. It is half of what eight bits resolve.
const THINNEST_LAYER: f32 = 0.002;

struct CaptureVaryings {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) position: vec3f,
    @location(2) @interpolate(perspective, centroid) normal: vec4f,
    @location(3) @interpolate(perspective, centroid) shade: vec4f,
    @location(4) @interpolate(flat) triangle: u32,
}

@vertex
fn capture_vertex(packed: PackedVertex, @builtin(instance_index) view: u32) -> CaptureVaryings {
    let vertex = unpack_vertex(packed);
    let tile = captured_tiles[batch.first_tile + view];
    let position = vertex.position - batch.center;
    let in_tile = vec4(position, 1.0) * mat3x4(tile.u_axis, tile.v_axis, tile.depth_axis);
    let uv = (vec2f(vec2(view % batch.grid.x, view / batch.grid.x)) + in_tile.xy) / vec2f(batch.grid);
    return CaptureVaryings(
        vec4((uv - 0.5) * vec2(2.0, -2.0), in_tile.z, 1.0),
        vertex.uvs,
        position,
        vec4(vertex.normal, vertex.color.a),
        vec4(vertex.color.rgb, vertex.openness),
        packed.index + (batch.first_tile + view) * 0x10001u,
    );
}

fn captured_surface(in: CaptureVaryings, front: bool) -> SurfaceTargets {
    var samples = 0xfu;
    if material_has(MATERIAL_MASK | MATERIAL_BLEND) {
        samples = sample_bits(material_samples(in.uvs, in.normal.w, unit_from_bits(hash(in.triangle)), in.clip.xy, 1.0));
    }
    if batch.cutoff > 0.0 && material_has(MATERIAL_BLEND) {
        samples = select(0u, 0xfu, material_coverage(in.uvs, in.normal.w) >= batch.cutoff);
    }
    var surface = material_surface(in.position, in.normal.xyz, in.uvs, in.shade, front);
    surface.emission /= batch.emission_scale;
    return surface_targets(surface, samples);
}

@fragment
fn capture_fragment(in: CaptureVaryings, @builtin(front_facing) front: bool) -> SurfaceTargets {
    return captured_surface(in, front);
}

// Keeps only the samples behind the layer before.
@fragment
fn peel_fragment(in: CaptureVaryings, @builtin(front_facing) front: bool) -> SurfaceTargets {
    var targets = captured_surface(in, front);
    let slope = vec2(dpdx(in.clip.z), dpdy(in.clip.z));
    // Glass is a solid to march into, and is told from a leaf by its translucency.
    let glass = material_has(MATERIAL_GLASS);
    targets.samples = select(targets.samples, 0xfu, glass);
    targets.material.w = select(min(targets.material.w, 0.7), 1.0, glass);
    if batch.layer > 0u {
        let pixel = vec2u(in.clip.xy);
        let before = vec4(
            textureLoad(peeled_depth, pixel, 0), textureLoad(peeled_depth, pixel, 1),
            textureLoad(peeled_depth, pixel, 2), textureLoad(peeled_depth, pixel, 3),
        );
        let own = in.clip.z + slope.x * SAMPLE_X + slope.y * SAMPLE_Y;
        targets.samples &= sample_bits(own > before + THINNEST_LAYER + 0.1 * length(slope));
    }
    return targets;
}
