// Draws the instances that are near enough to be meshes, largest first.
//
// With one sample a pixel it leaves their surfaces unlit, for the resolve to light once. Some GPUs test depth only after a
// shader that discards, so every layer of leaves is shaded, and the fragment shader does as little as it can.
//
// Variants: ; MULTISAMPLED

import package::rules::instance::{recolored, style_color, style_has, style_tint, tinted};
import package::rules::wind::{flutter_wave, FLUTTER_AXIS};
import package::shared::dither::{hash, mesh_samples, sample_bits, unit_from_bits};
import package::shared::frame::{depth_from_buffer, frame, pixel_ray, raster_position, ray_point, SHADE_SLOTS};
import package::shared::instance::raster_mark;
import package::shared::lighting::{shade_surface, MESH_COLOR};
import package::shared::material::{material_has, material_samples, material_surface, vertex_tangent, MATERIAL_DOUBLE_SIDED, MATERIAL_NO_EMISSION, MATERIAL_WHITE_VERTICES, KNOWN_FLAGS};
import package::shared::raster_texel::{RasterTargets, surface_texel, TEXEL_SELECTED, TEXEL_SURFACE};
import package::shared::store::{INSTANCE_COLORED, INSTANCE_LEAVES_ONLY, INSTANCE_SELECTED};
import package::shared::surface::Surface;
import package::shared::sway::mover_of;
import package::shared::vertex::{PackedVertex, Vertex, unpack_tangent, unpack_vertex};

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
    // The style, the slot, and as half floats `signed_share` and the triangle's alpha threshold.
    @location(3) @interpolate(flat) instance: vec3u,
    // Since the last frame.
    @location(4) flutter: f32,
    // As half floats: the tangent, and with `styles_vertices` the instance's colour.
    @location(5) @interpolate(flat) tangent_color: vec4u,
}

// Whether the vertex shader unpacks the style, and folds half of the tint into the vertex colour. That pays where the
// colour is interpolated in any case.
fn styles_vertices() -> bool {
    return KNOWN_FLAGS >= 0 && (u32(max(KNOWN_FLAGS, 0)) & (MATERIAL_NO_EMISSION | MATERIAL_WHITE_VERTICES)) == MATERIAL_NO_EMISSION;
}

@vertex
fn mesh_vertex(packed: PackedVertex, instance: MeshInstance) -> MeshVaryings {
    let vertex = unpack_vertex(packed);
    let x = instance.row_x.xyz;
    let y = instance.row_y.xyz;
    let z = instance.row_z.xyz;
    let share = signed_share(instance);
    let mirroring = sign(share * frame.handedness);
    let normal = normalize(vertex.normal * mat3x3(cross(y, z), cross(z, x), cross(x, y))) * mirroring;
    let in_model = unpack_tangent(vertex);
    let tangent = vec4(normalize(in_model.xyz * mat3x3(x, y, z)), in_model.w * mirroring);
    let position = vec4(vertex.position, 1.0) * mat3x4(instance.row_x, instance.row_y, instance.row_z);
    let flutter = flutter_at(frame.seconds, vertex, instance);
    let style = instance.style_slot.x;
    let is_colored = style_has(style, INSTANCE_COLORED);
    let color = select(vec4(0.0), min(style_color(style, instance.style_slot.y), vec4(6e4)), is_colored);
    let tint = select(vec3(1.0), 0.5 * select(style_tint(style), vec3(1.0), is_colored), styles_vertices());
    return MeshVaryings(
        raster_position(position + FLUTTER_AXIS * flutter),
        vertex.uvs,
        vec4(normal, vertex.color.a),
        vec4(vertex.color.rgb * tint, vertex.openness),
        vec3(instance.style_slot, pack2x16float(vec2(share, unit_from_bits(hash(packed.index + instance.style_slot.y * 0x10001u))))),
        select(0.0, flutter - flutter_at(frame.last_wind.z, vertex, instance), MOTION),
        vec4(pack2x16float(tangent.xy), pack2x16float(tangent.zw), pack2x16float(color.rg), pack2x16float(color.ba)),
    );
}

fn is_front(in: MeshVaryings, anticlockwise: bool) -> bool {
    return anticlockwise == ((in.instance.z & 0x8000u) == 0u);
}

// The samples that a fragment keeps through its material, the cross-fade and back-face culling.
fn kept_samples(in: MeshVaryings, anticlockwise: bool) -> vec4<bool> {
    let shows = material_has(MATERIAL_DOUBLE_SIDED) || is_front(in, anticlockwise);
    let share_threshold = abs(unpack2x16float(in.instance.z));
    var kept = vec4(shows);
    if CUTOUT {
        kept &= material_samples(in.uvs, in.normal.w, share_threshold.y, in.clip.xy, frame.threshold_shift);
    }
    if share_threshold.x < 1.0 {
        kept &= mesh_samples(vec2u(in.clip.xy), share_threshold.x, frame.threshold_shift);
    }
    return kept;
}

fn fragment_position(in: MeshVaryings) -> vec3f {
    return ray_point(pixel_ray(in.clip.xy), depth_from_buffer(max(in.clip.z, 1e-20)));
}

fn mesh_surface(in: MeshVaryings, anticlockwise: bool) -> Surface {
    vertex_tangent = vec4(unpack2x16float(in.tangent_color.x), unpack2x16float(in.tangent_color.y));
    var surface = material_surface(fragment_position(in), in.normal.xyz, in.uvs, in.shade, is_front(in, anticlockwise));
    if styles_vertices() {
        let color = vec4(unpack2x16float(in.tangent_color.z), unpack2x16float(in.tangent_color.w));
        surface.albedo = saturate(recolored(2.0 * surface.albedo, surface.translucency, color, style_has(in.instance.x, INSTANCE_LEAVES_ONLY)));
    } else {
        surface = tinted(surface, in.instance.x, in.instance.y);
    }
    // A compiler may not assume that a tint times zero is zero.
    surface.emission = select(surface.emission, vec3(0.0), material_has(MATERIAL_NO_EMISSION));
    return surface;
}

@if(!MULTISAMPLED) @fragment
fn surface_fragment(in: MeshVaryings, @builtin(front_facing) anticlockwise: bool) -> RasterTargets {
    // Both textures are read before the test, so that their waits overlap.
    let is_kept = kept_samples(in, anticlockwise).x;
    let surface = mesh_surface(in, anticlockwise);
    if !is_kept {
        discard;
    }
    let kind = select(TEXEL_SURFACE, TEXEL_SELECTED, style_has(in.instance.x, INSTANCE_SELECTED));
    let texel = surface_texel(surface, kind, mover_of(in.instance.y, select(0.0, in.flutter, MOTION)));
    return RasterTargets(vec4(texel.xyz, select(texel.w, in.instance.y, frame.shading == SHADE_SLOTS)), 1.0);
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
