// Draws the instances that are near enough to be meshes, largest first and in one pass.
//
// With one sample a pixel it leaves their surfaces unlit, so that leaves which are then covered cost little.
// A depth prepass would do the same, but would run the vertices and the alpha test twice.
//
// Variants: ; MULTISAMPLED

import package::rules::instance::{style_has, tinted};
import package::rules::wind::{flutter_wave, FLUTTER_AXIS};
import package::shared::dither::{mesh_samples, sample_bits};
import package::shared::frame::{depth_from_buffer, frame, pixel_ray, raster_position, ray_point, SHADE_SLOTS};
import package::shared::instance::raster_mark;
import package::shared::lighting::{shade_surface, MESH_COLOR};
import package::shared::material::{material_has, material_samples, material_surface, MATERIAL_DOUBLE_SIDED};
import package::shared::raster_texel::{surface_texel, TEXEL_SELECTED, TEXEL_SURFACE};
import package::shared::store::INSTANCE_SELECTED;
import package::shared::surface::Surface;
import package::shared::sway::mover_of;
import package::shared::vertex::{PackedVertex, Vertex, unpack_vertex};

// False for parts whose material covers every pixel.
override CUTOUT: bool = true;
// Whether a host wants to know how far leaves have fluttered.
override MOTION: bool = false;

// `lists::MeshEntry`.
struct MeshInstance {
    @location(5) row_x: vec4f,
    @location(6) row_y: vec4f,
    @location(7) row_z: vec4f,
    @location(8) style_slot: vec2u,
    @location(9) share_flutter: vec2f,
}

fn flutter_at(seconds: f32, vertex: Vertex, instance: MeshInstance) -> f32 {
    return instance.share_flutter.y * vertex.flutter * flutter_wave(seconds, vertex.position, instance.style_slot.y);
}

// A mirrored instance or view turns every triangle round.
fn mesh_winding(instance: MeshInstance) -> f32 {
    return frame.handedness * dot(instance.row_x.xyz, cross(instance.row_y.xyz, instance.row_z.xyz));
}

// The mesh's share of a cross-fade, negative where the winding is turned round.
fn signed_share(instance: MeshInstance) -> f32 {
    return instance.share_flutter.x * sign(mesh_winding(instance));
}

struct MeshVaryings {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    // With the vertex's alpha.
    @if(MULTISAMPLED) @location(1) @interpolate(perspective, centroid) normal: vec4f,
    @if(MULTISAMPLED) @location(2) @interpolate(perspective, centroid) shade: vec4f,
    @if(!MULTISAMPLED) @location(1) normal: vec4f,
    @if(!MULTISAMPLED) @location(2) shade: vec4f,
    // The style, the slot, the vertex, and the bits of `signed_share`.
    @location(3) @interpolate(flat) instance: vec4u,
    // Since the last frame.
    @location(4) flutter: f32,
}

@vertex
fn mesh_vertex(packed: PackedVertex, instance: MeshInstance) -> MeshVaryings {
    let vertex = unpack_vertex(packed);
    let x = instance.row_x.xyz;
    let y = instance.row_y.xyz;
    let z = instance.row_z.xyz;
    let share = signed_share(instance);
    let normal = normalize(vertex.normal * mat3x3(cross(y, z), cross(z, x), cross(x, y))) * sign(share * frame.handedness);
    let position = vec4(vertex.position, 1.0) * mat3x4(instance.row_x, instance.row_y, instance.row_z);
    let flutter = flutter_at(frame.seconds, vertex, instance);
    return MeshVaryings(
        raster_position(position + FLUTTER_AXIS * flutter),
        vertex.uvs,
        vec4(normal, vertex.color.a),
        vec4(vertex.color.rgb, vertex.openness),
        vec4(instance.style_slot, packed.index, bitcast<u32>(share)),
        select(0.0, flutter - flutter_at(frame.last_wind.z, vertex, instance), MOTION),
    );
}

fn is_front(in: MeshVaryings, anticlockwise: bool) -> bool {
    return anticlockwise == (bitcast<f32>(in.instance.w) > 0.0);
}

// The samples that a fragment keeps through its material, the cross-fade and back-face culling.
fn kept_samples(in: MeshVaryings, anticlockwise: bool) -> vec4<bool> {
    let shows = material_has(MATERIAL_DOUBLE_SIDED) || is_front(in, anticlockwise);
    var kept = mesh_samples(vec2u(in.clip.xy), select(0.0, abs(bitcast<f32>(in.instance.w)), shows), frame.threshold_shift);
    if CUTOUT {
        let triangle = in.instance.z + in.instance.y * 0x10001u;
        kept &= material_samples(in.uvs, in.normal.w, triangle, vec2u(in.clip.xy), frame.threshold_shift);
    }
    return kept;
}

fn fragment_position(in: MeshVaryings) -> vec3f {
    return ray_point(pixel_ray(in.clip.xy), depth_from_buffer(max(in.clip.z, 1e-20)));
}

fn mesh_surface(in: MeshVaryings, anticlockwise: bool) -> Surface {
    return tinted(material_surface(fragment_position(in), in.normal.xyz, in.uvs, in.shade, is_front(in, anticlockwise)), in.instance.x, in.instance.y);
}

@if(!MULTISAMPLED) @fragment
fn surface_fragment(in: MeshVaryings, @builtin(front_facing) anticlockwise: bool) -> @location(0) vec4u {
    if !kept_samples(in, anticlockwise).x {
        discard;
    }
    let kind = select(TEXEL_SURFACE, TEXEL_SELECTED, style_has(in.instance.x, INSTANCE_SELECTED));
    let texel = surface_texel(mesh_surface(in, anticlockwise), kind, mover_of(in.instance.y, select(0.0, in.flutter, MOTION)));
    return vec4(texel.xyz, select(texel.w, in.instance.y, frame.shading == SHADE_SLOTS));
}

struct SampledColor {
    @location(0) color: vec4f,
    @builtin(sample_mask) samples: u32,
}

@if(MULTISAMPLED) @fragment
fn multisampled_fragment(in: MeshVaryings, @builtin(front_facing) anticlockwise: bool) -> SampledColor {
    let samples = sample_bits(kept_samples(in, anticlockwise));
    let surface = mesh_surface(in, anticlockwise);
    var color = vec3(0.0);
    if samples != 0u {
        color = min(shade_surface(surface, fragment_position(in), MESH_COLOR), vec3(60000.0));
    }
    return SampledColor(vec4(color, raster_mark(in.instance.x)), samples);
}
