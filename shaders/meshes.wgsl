// Draws the instances that are near enough to be meshes: depth first, then each visible sample once.

import package::shared::card::tinted;
import package::shared::dither::{mesh_samples, sample_bits};
import package::shared::frame::{frame, SHADE_SLOTS};
import package::shared::instance::style_has;
import package::shared::lighting::{shade_surface, MESH_COLOR};
import package::shared::material::{
    MeshVertex, material_has, material_samples, material_surface, MATERIAL_BLEND, MATERIAL_DOUBLE_SIDED, MATERIAL_MASK,
};
import package::shared::store::INSTANCE_SELECTED;
import package::shared::surface::{Surface, SurfaceTargets, surface_targets};

// `lists::MeshEntry`.
struct MeshInstance {
    @location(5) row_x: vec4f,
    @location(6) row_y: vec4f,
    @location(7) row_z: vec4f,
    @location(8) style_slot: vec2u,
    @location(9) share_flutter: vec2f,
}

fn mesh_position(vertex: MeshVertex, instance: MeshInstance) -> vec3f {
    let position = vec4(vertex.position, 1.0) * mat3x4(instance.row_x, instance.row_y, instance.row_z);
    let flutter = instance.share_flutter.y * vertex.openness_flutter.y;
    let phase = dot(vertex.position, vec3(1.9, 2.3, 1.7)) + f32(instance.style_slot.y & 63u);
    return position + vec3(0.5, 0.8, 0.4) * (flutter * sin(frame.seconds * 3.7 + phase));
}

// A mirrored instance or view turns every triangle round.
fn mesh_winding(instance: MeshInstance) -> f32 {
    return frame.handedness * dot(instance.row_x.xyz, cross(instance.row_y.xyz, instance.row_z.xyz));
}

struct DepthVaryings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) alpha: f32,
    // The mesh's share of a cross-fade, negative where the winding is turned round.
    @location(2) @interpolate(flat) share: f32,
    @location(3) @interpolate(flat) triangle: u32,
}

@vertex
fn depth_vertex(vertex: MeshVertex, instance: MeshInstance) -> DepthVaryings {
    return DepthVaryings(
        frame.clip_from_world * vec4(mesh_position(vertex, instance), 1.0),
        vertex.uvs,
        vertex.color.a,
        instance.share_flutter.x * sign(mesh_winding(instance)),
        vertex.index + instance.style_slot.y * 0x10001u,
    );
}

@fragment
fn depth_fragment(in: DepthVaryings, @builtin(front_facing) anticlockwise: bool) -> @builtin(sample_mask) u32 {
    let pixel = vec2u(in.clip.xy);
    var samples = mesh_samples(pixel, abs(in.share));
    if material_has(MATERIAL_MASK | MATERIAL_BLEND) {
        samples &= material_samples(in.uvs, in.alpha, in.triangle, pixel);
    }
    let shows = material_has(MATERIAL_DOUBLE_SIDED) || anticlockwise == (in.share > 0.0);
    return select(0u, sample_bits(samples), shows);
}

struct ShadeVaryings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) position: vec3f,
    @location(2) @interpolate(perspective, centroid) normal: vec3f,
    @location(3) @interpolate(perspective, centroid) shade: vec4f,
    // The slot's top bit says that the winding is turned round.
    @location(4) @interpolate(flat) style_slot: vec2u,
}

@vertex
fn shade_vertex(vertex: MeshVertex, instance: MeshInstance) -> ShadeVaryings {
    let position = mesh_position(vertex, instance);
    let x = instance.row_x.xyz;
    let y = instance.row_y.xyz;
    let z = instance.row_z.xyz;
    let winding = mesh_winding(instance);
    let normal = vertex.normal * mat3x3(cross(y, z), cross(z, x), cross(x, y));
    return ShadeVaryings(
        frame.clip_from_world * vec4(position, 1.0),
        vertex.uvs,
        position,
        normalize(normal) * sign(winding * frame.handedness),
        vec4(vertex.color.rgb, vertex.openness_flutter.x),
        instance.style_slot | vec2(0u, select(0u, 0x80000000u, winding < 0.0)),
    );
}

fn mesh_surface(in: ShadeVaryings, anticlockwise: bool) -> Surface {
    let front = anticlockwise == (in.style_slot.y < 0x80000000u);
    return tinted(material_surface(in.position, in.normal, in.uvs, in.shade, front), in.style_slot.x);
}

// Alpha marks a selected instance.
@fragment
fn color_fragment(in: ShadeVaryings, @builtin(front_facing) anticlockwise: bool) -> @location(0) vec4f {
    if frame.shading == SHADE_SLOTS {
        return vec4(vec3f((vec3(in.style_slot.y) >> vec3(0u, 8u, 16u)) & vec3(0xffu)), 1.0);
    }
    let color = shade_surface(mesh_surface(in, anticlockwise), in.position, MESH_COLOR);
    return vec4(min(color, vec3(60000.0)), f32(style_has(in.style_slot.x, INSTANCE_SELECTED)));
}

// Emission's alpha is 2 for a selected instance.
@fragment
fn surface_fragment(in: ShadeVaryings, @builtin(front_facing) anticlockwise: bool) -> SurfaceTargets {
    var targets = surface_targets(mesh_surface(in, anticlockwise), 0xfu);
    targets.emission.a += f32(style_has(in.style_slot.x, INSTANCE_SELECTED));
    return targets;
}
