// How far the wind has carried a pixel's surface since the last frame, for a host's motion vectors.
//
// A pixel keeps one word, its mover: the slot of its instance, and in the top byte how far its leaf has fluttered.

import super::assets::assets;
import super::frame::{frame, world_from_true};
import super::instance::{chunks, instance_store, wind_lean, SLOT_BITS};
import super::store::{store_texel, CHUNK_SIZE};

const NO_MOVER: u32 = 0xffffffff;
const FLUTTER_AXIS = vec3f(0.5, 0.8, 0.4);
// Along that axis, in metres a frame. The byte holds a square root, since most steps are a few millimetres.
const LARGEST_FLUTTER: f32 = 0.3;

fn mover_of(slot: u32, flutter: f32) -> u32 {
    return (slot & SLOT_BITS) | pack4x8snorm(vec4(vec3(0.0), sign(flutter) * sqrt(abs(flutter) / LARGEST_FLUTTER)));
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
    let offset = bitcast<vec3f>(textureLoad(instance_store, texel, 0).xyz);
    let asset = textureLoad(instance_store, texel + vec2(1u, 0u), 0).z >> 16u;
    let origin = chunks[(mover & SLOT_BITS) / CHUNK_SIZE].origin;
    let lean = lean_in(wind, origin.xz + offset.xz) - lean_in(frame.last_wind, origin.xz + offset.xz);
    let root = unpack4x8snorm(mover).w;
    return lean * (assets[asset].sway * (point.y - world_from_true(origin).y - offset.y)) + FLUTTER_AXIS * (root * abs(root) * LARGEST_FLUTTER);
}
