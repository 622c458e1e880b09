// Unpacks an instance, bends it in the wind, and says how much of it is mesh.

import super::assets::{assets, asset_reach};
import super::frame::{frame, clip_row, pixel_width_at, world_from_true, MESHES_NEAR, MESHES_NEVER};
import super::store::{Chunk, store_texel, CHUNK_SIZE, INSTANCE_COLORED, INSTANCE_DRAWN, INSTANCE_PINNED, INSTANCE_SELECTED};
import super::surface::LUMINANCE;

@group(0) @binding(3) var<storage> chunks: array<Chunk>;
@group(0) @binding(4) var instance_store: texture_2d<u32>;

// The furthest that a wind of strength 1 leans anything, in metres a metre of height.
const LARGEST_LEAN: f32 = 0.04;
// The mesh has taken over wholly at this many times the switch size.
const FADE_END: f32 = 1.2;

struct Instance {
    world_from_object: mat3x3f,
    center: vec3f,
    radius: f32,
    asset: u32,
    // Tint or colour in the low three bytes, flags in the top one.
    style: u32,
    // If it has a colour, the top byte is the square root of its asset's mean brightness.
    slot: u32,
}

const SLOT_BITS: u32 = 0xffffff;

fn style_has(style: u32, flag: u32) -> bool {
    return ((style >> 24u) & flag) != 0u;
}

// What an instance writes to the raster pass's alpha, where the ground leaves 0.
fn raster_mark(style: u32) -> f32 {
    return select(1.0, 2.0, style_has(style, INSTANCE_SELECTED));
}

const NO_TINT: u32 = 0x808080;

// A colour keeps the light and dark, and becomes the asset's mean. Like a tint it is linear, so all classes agree.
fn styled(albedo: vec3f, style: u32, slot: u32) -> vec3f {
    if style_has(style, INSTANCE_COLORED) {
        let color = vec4f((vec4(style) >> vec4(0u, 6u, 12u, 18u)) & vec4(63u)) / 63.0;
        let gain = color.rgb * (255.0 / f32(max(slot >> 24u, 1u)));
        return mix(albedo, gain * gain * dot(albedo, LUMINANCE), color.a);
    }
    return albedo * (unpack4x8unorm(style).rgb * (255.0 / 128.0));
}

fn rotation_matrix(q: vec4f) -> mat3x3f {
    let twice = q.xyz * (2.0 / dot(q, q));
    let w = twice * q.w;
    let square = twice * q.xyz;
    let mixed = twice * q.yzx;
    return mat3x3(
        vec3(1.0 - square.y - square.z, mixed.x + w.z, mixed.z - w.y),
        vec3(mixed.x - w.z, 1.0 - square.x - square.z, mixed.y + w.x),
        vec3(mixed.z + w.y, mixed.y - w.x, 1.0 - square.x - square.y),
    );
}

// Wind is a shear about the instance's origin. It is affine, so a mesh and its impostor lean exactly alike.
// Gusts roll downwind across the forest, and each plant nods at its own pace. That follows smoothly from where it stands,
// so one that is dragged does not jump. Every frequency is a whole number of tenths, so the clock can wrap.
fn wind_lean(ground: vec2f, wind: vec2f, seconds: f32) -> vec3f {
    let gust = 0.5 + 0.5 * sin(dot(ground, normalize(wind)) * 0.045 - seconds * 0.7);
    // Two waves a few metres long, in unrelated directions, so that neighbours are out of step.
    let turns = fract(ground * mat2x2(0.131, 0.077, -0.059, 0.113));
    let nod = seconds * vec2(1.4, 1.9) + turns * 6.2831853;
    let along = 0.6 + 0.25 * (sin(nod.x) + sin(nod.y));
    let lean = wind * gust * along + vec2(-wind.y, wind.x) * 0.1 * (cos(nod.x) - cos(nod.y));
    return vec3(lean.x, 0.0, lean.y) * LARGEST_LEAN;
}

fn load_instance(slot: u32) -> Instance {
    let texel = store_texel(slot);
    let first = textureLoad(instance_store, texel, 0);
    let second = textureLoad(instance_store, texel + vec2(1u, 0u), 0);
    let asset = second.z >> 16u;
    let scale = vec3(unpack2x16float(second.y), unpack2x16float(second.z & 0xffffu).x);
    let turn = rotation_matrix(vec4(unpack2x16snorm(first.w), unpack2x16snorm(second.x)));
    var basis = mat3x3(turn[0] * scale.x, turn[1] * scale.y, turn[2] * scale.z);

    let chunk_origin = chunks[slot / CHUNK_SIZE].origin;
    let offset = bitcast<vec3f>(first.xyz);
    if any(frame.wind != vec2(0.0)) {
        let lean = wind_lean(chunk_origin.xz + offset.xz, frame.wind, frame.seconds) * assets[asset].sway;
        basis += mat3x3(lean * basis[0].y, lean * basis[1].y, lean * basis[2].y);
    }
    let center = world_from_true(chunk_origin) + offset + basis * assets[asset].center;
    let radius = assets[asset].radius * max(max(abs(scale.x), abs(scale.y)), abs(scale.z));
    var marked = slot;
    if style_has(second.w, INSTANCE_COLORED) {
        marked |= u32(round(255.0 * sqrt(saturate(dot(assets[asset].mean_albedo, LUMINANCE))))) << 24u;
    }
    return Instance(basis, center, radius, asset, second.w, marked);
}

// How far the instance reaches from its centre along a world axis, times the axis's length.
fn instance_reach(instance: Instance, axis: vec3f) -> f32 {
    return asset_reach(instance.asset, axis * instance.world_from_object);
}

// Whether any of it can show. The margin, in pixels, leaves room for filtering.
fn instance_in_view(instance: Instance) -> bool {
    if !style_has(instance.style, INSTANCE_DRAWN) {
        return false;
    }
    let widened = clip_row(3u) * (1.0 + (8.0 + frame.marker_pixels) / f32(min(frame.size.x, frame.size.y)));
    for (var side = 0u; side < 4u; side++) {
        let plane = widened + clip_row(side / 2u) * select(1.0, -1.0, side % 2u == 0u);
        if dot(plane, vec4(instance.center, 1.0)) < -instance.radius * length(plane.xyz) {
            return false;
        }
    }
    let depth = dot(instance.center, frame.forward);
    let reach = instance_reach(instance, frame.forward);
    return depth + reach > frame.near && depth - reach < frame.far;
}

// By distance rather than depth, so that turning the head changes nothing.
fn instance_pixels(instance: Instance) -> f32 {
    return 2.0 * instance.radius / pixel_width_at(length(instance.center));
}

// Whether it is a mesh at any size.
fn is_always_mesh(instance: Instance) -> bool {
    return frame.meshes != MESHES_NEVER && assets[instance.asset].list_capacity > 0u
        && (frame.meshes != MESHES_NEAR || style_has(instance.style, INSTANCE_PINNED));
}

// Whether it is also certain of a place in its list, so that no splat need stand in for it.
fn is_sure_mesh(instance: Instance) -> bool {
    return frame.room_for_meshes != 0u && is_always_mesh(instance);
}

// 0 is all impostor and 1 is all mesh.
fn mesh_share(instance: Instance) -> f32 {
    if frame.meshes == MESHES_NEVER || assets[instance.asset].list_capacity == 0u {
        return 0.0;
    }
    if is_always_mesh(instance) {
        return 1.0;
    }
    let past_switch = instance_pixels(instance) / (assets[instance.asset].switch_pixels * frame.mesh_switch);
    return saturate((past_switch - 1.0) / (FADE_END - 1.0));
}
