// Wind. It shears each instance about its origin, so a mesh and its impostor lean exactly alike. Leaves flutter only on meshes.
//
// `wind` is the direction times the strength, along x and z. Every frequency is a multiple of 0.1, so the clock can wrap.

import super::lod::FADE_END;

// The shear at strength 1, in metres per metre of height.
const MAX_LEAN: f32 = 0.04;
const FLUTTER_AXIS = vec3f(0.5, 0.8, 0.4);

// Gusts roll downwind, and each plant nods at its own phase. The phase is continuous in `ground`, so a dragged plant
// does not jump. `wind` must not be zero.
fn wind_lean(ground: vec2f, wind: vec2f, seconds: f32) -> vec3f {
    let gust = 0.5 + 0.5 * sin(dot(ground, normalize(wind)) * 0.045 - seconds * 0.7);
    // Two waves a few metres long, in unrelated directions, put neighbours out of step.
    let turns = fract(ground * mat2x2(0.131, 0.077, -0.059, 0.113));
    let nod = seconds * vec2(1.4, 1.9) + turns * 6.2831853;
    let along = 0.6 + 0.25 * (sin(nod.x) + sin(nod.y));
    let lean = wind * gust * along + vec2(-wind.y, wind.x) * 0.1 * (cos(nod.x) - cos(nod.y));
    return vec3(lean.x, 0.0, lean.y) * MAX_LEAN;
}

fn sheared(basis: mat3x3f, lean: vec3f) -> mat3x3f {
    return basis + mat3x3(lean * basis[0].y, lean * basis[1].y, lean * basis[2].y);
}

// In metres. An impostor's leaves cannot flutter, so a mesh's come to rest before the cross-fade starts.
fn flutter_amplitude(past_switch: f32, wind: vec2f, sway: f32, radius: f32) -> f32 {
    return saturate(past_switch - FADE_END) * length(wind) * sway * min(0.05 * radius, 0.07);
}

// From -1 to 1, for a vertex in model space.
fn flutter_wave(seconds: f32, position: vec3f, slot: u32) -> f32 {
    return sin(seconds * 3.7 + dot(position, vec3(1.9, 2.3, 1.7)) + f32(slot & 63u));
}
