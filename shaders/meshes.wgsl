// Draws the instances that are near enough to be meshes. Cut-out parts write depth first, so that their
// many layers are shaded once; solid parts need only one pass.

import package::shared::card::tinted;
import package::shared::dither::{mesh_samples, sample_bits};
import package::shared::frame::{frame, raster_position, SHADE_SLOTS};
import package::shared::instance::raster_mark;
import package::shared::lighting::{shade_surface, MESH_COLOR};
import package::shared::material::{MeshVertex, material_has, material_samples, material_surface, MATERIAL_DOUBLE_SIDED};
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

// The mesh's share of a cross-fade, negative where the winding is turned round.
fn signed_share(instance: MeshInstance) -> f32 {
    return instance.share_flutter.x * sign(mesh_winding(instance));
}

// The samples that a fragment keeps through the cross-fade and back-face culling.
fn kept_samples(clip: vec4f, share: f32, anticlockwise: bool) -> vec4<bool> {
    let shows = material_has(MATERIAL_DOUBLE_SIDED) || anticlockwise == (share > 0.0);
    return mesh_samples(vec2u(clip.xy), select(0.0, abs(share), shows), frame.threshold_shift);
}

struct DepthVaryings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) alpha: f32,
    @location(2) @interpolate(flat) share: f32,
    @location(3) @interpolate(flat) triangle: u32,
}

@vertex
fn depth_vertex(vertex: MeshVertex, instance: MeshInstance) -> DepthVaryings {
    let triangle = vertex.index + instance.style_slot.y * 0x10001u;
    return DepthVaryings(raster_position(mesh_position(vertex, instance)), vertex.uvs, vertex.color.a, signed_share(instance), triangle);
}

fn cutout_samples(in: DepthVaryings, anticlockwise: bool) -> vec4<bool> {
    return material_samples(in.uvs, in.alpha, in.triangle, vec2u(in.clip.xy), frame.threshold_shift)
        & kept_samples(in.clip, in.share, anticlockwise);
}

@fragment
fn depth_multisampled(in: DepthVaryings, @builtin(front_facing) anticlockwise: bool) -> @builtin(sample_mask) u32 {
    return sample_bits(cutout_samples(in, anticlockwise));
}

@fragment
fn depth_fragment(in: DepthVaryings, @builtin(front_facing) anticlockwise: bool) {
    if !cutout_samples(in, anticlockwise).x {
        discard;
    }
}

struct ShadeVaryings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) position: vec3f,
    @location(2) @interpolate(perspective, centroid) normal: vec3f,
    @location(3) @interpolate(perspective, centroid) shade: vec4f,
    @location(4) @interpolate(flat) style_slot: vec2u,
    @location(5) @interpolate(flat) share: f32,
}

@vertex
fn shade_vertex(vertex: MeshVertex, instance: MeshInstance) -> ShadeVaryings {
    let position = mesh_position(vertex, instance);
    let x = instance.row_x.xyz;
    let y = instance.row_y.xyz;
    let z = instance.row_z.xyz;
    let share = signed_share(instance);
    return ShadeVaryings(
        raster_position(position),
        vertex.uvs,
        position,
        normalize(vertex.normal * mat3x3(cross(y, z), cross(z, x), cross(x, y))) * sign(share * frame.handedness),
        vec4(vertex.color.rgb, vertex.openness_flutter.x),
        instance.style_slot,
        share,
    );
}

fn mesh_surface(in: ShadeVaryings, anticlockwise: bool) -> Surface {
    return tinted(material_surface(in.position, in.normal, in.uvs, in.shade, anticlockwise == (in.share > 0.0)), in.style_slot.x);
}

fn mesh_color(in: ShadeVaryings, anticlockwise: bool) -> vec4f {
    if frame.shading == SHADE_SLOTS {
        return vec4(vec3f((vec3(in.style_slot.y) >> vec3(0u, 8u, 16u)) & vec3(0xffu)), 1.0);
    }
    let color = shade_surface(mesh_surface(in, anticlockwise), in.position, MESH_COLOR);
    return vec4(min(color, vec3(60000.0)), raster_mark(in.style_slot.x));
}

// For a cut-out, whose depth has already chosen the samples.
@fragment
fn color_fragment(in: ShadeVaryings, @builtin(front_facing) anticlockwise: bool) -> @location(0) vec4f {
    return mesh_color(in, anticlockwise);
}

@fragment
fn solid_fragment(in: ShadeVaryings, @builtin(front_facing) anticlockwise: bool) -> @location(0) vec4f {
    let color = mesh_color(in, anticlockwise);
    if !kept_samples(in.clip, in.share, anticlockwise).x {
        discard;
    }
    return color;
}

struct SampledColor {
    @location(0) color: vec4f,
    @builtin(sample_mask) samples: u32,
}

@fragment
fn solid_multisampled(in: ShadeVaryings, @builtin(front_facing) anticlockwise: bool) -> SampledColor {
    return SampledColor(mesh_color(in, anticlockwise), sample_bits(kept_samples(in.clip, in.share, anticlockwise)));
}

@fragment
fn surface_fragment(in: ShadeVaryings, @builtin(front_facing) anticlockwise: bool) -> SurfaceTargets {
    var targets = surface_targets(mesh_surface(in, anticlockwise), sample_bits(kept_samples(in.clip, in.share, anticlockwise)));
    targets.emission.a = raster_mark(in.style_slot.x);
    return targets;
}
