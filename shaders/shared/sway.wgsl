// What a host needs of the instance at a pixel: its motion in the wind since the last frame, and its shadow offset.
//
// A pixel keeps one word, its mover: the slot of its instance, and in the top byte how far its leaf has fluttered.

import package::rules::instance::{stored_asset, stored_max_scale, stored_offset, SLOT_BITS};
import package::rules::shadow_offset::host_shadow_offset;
import package::rules::wind::{wind_lean, FLUTTER_AXIS};
import super::assets::assets;
import super::frame::{frame, pixel_width_at, world_from_true};
import super::instance::{chunks, instance_store};
import super::store::{store_texel, CHUNK_SIZE};

const NO_MOVER: u32 = 0xffffffff;
// Along `FLUTTER_AXIS`, in metres a frame. The byte holds a square root, since most steps are a few millimetres.
const MAX_FLUTTER_STEP: f32 = 0.3;

fn mover_of(slot: u32, flutter: f32) -> u32 {
    return (slot & SLOT_BITS) | pack4x8snorm(vec4(vec3(0.0), sign(flutter) * sqrt(abs(flutter) / MAX_FLUTTER_STEP)));
}

// `wind` ends with the clock.
fn lean_in(wind: vec3f, ground: vec2f) -> vec3f {
    return select(vec3(0.0), wind_lean(ground, wind.xy, wind.z), any(wind.xy != vec2(0.0)));
}

fn swayed(mover: u32, point: vec3f) -> vec3f {
    let wind = vec3(frame.wind, frame.seconds);
    if mover == NO_MOVER || all(wind == frame.last_wind) {
        return vec3(0.0);
    }
    let texel = store_texel(mover & SLOT_BITS);
    let offset = stored_offset(textureLoad(instance_store, texel, 0));
    let asset = stored_asset(textureLoad(instance_store, texel + vec2(1u, 0u), 0));
    let origin = chunks[(mover & SLOT_BITS) / CHUNK_SIZE].origin;
    let lean = lean_in(wind, origin.xz + offset.xz) - lean_in(frame.last_wind, origin.xz + offset.xz);
    let root = unpack4x8snorm(mover).w;
    return lean * (assets[asset].sway * (point.y - world_from_true(origin).y - offset.y)) + FLUTTER_AXIS * (root * abs(root) * MAX_FLUTTER_STEP);
}

// `host_shadow_offset`, in metres. A splat has no mover, and counts as a tree of about the largest size that becomes one.
fn mover_shadow_offset(mover: u32, depth: f32) -> f32 {
    if mover == NO_MOVER {
        return host_shadow_offset(0.4 * frame.splat_pixels * pixel_width_at(depth), 1.0);
    }
    let second = textureLoad(instance_store, store_texel(mover & SLOT_BITS) + vec2(1u, 0u), 0);
    let asset = &assets[stored_asset(second)];
    return host_shadow_offset((*asset).radius * stored_max_scale(second), (*asset).sway);
}
