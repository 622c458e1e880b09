// How much of the sun reaches a point: past the hills, and through the shadow cascades.
//
// A cascade's texel does not hold one depth. It holds how much of the sun is blocked, and the mean
// and spread of the depths at which that happens. Leaves then shade softly, and a texel that spans many
// trees acts as a canopy that darkens downwards, which carries the forest's shading to the horizon.

import super::frame::{frame, on_ground, CASCADES};

// The bits of the mean depth. Then, as half floats, the coverage and how much of it sets in per metre. Texels wrap round.
@group(0) @binding(12) var shadow_maps: texture_2d_array<u32>;
// The normal's x and z, the height below which hills hide the sun, and the canopy's cover.
@group(0) @binding(13) var ground_map: texture_2d<f32>;
@group(0) @binding(14) var ground_sampler: sampler;

// As `caches/shadow_map.rs` has it.
const CASCADE_SIDE: u32 = 1024;
const GROUND_MAP_SIDE: u32 = 1025;
// In half texels.
const LEAF_CLEARANCE: f32 = 0.2;

fn ground_at(position: vec3f) -> vec4f {
    let side = f32(GROUND_MAP_SIDE);
    let along = on_ground(position.xz + frame.ground_eye.xy);
    let texel = textureSampleLevel(ground_map, ground_sampler, (along.xy * (side - 1.0) + 0.5) / side, 0.0);
    return vec4(texel.xy * along.zw, texel.zw);
}

// `spread` and `texel_width` are in metres.
fn pack_shadow_texel(depth: f32, coverage: f32, spread: f32, texel_width: f32) -> vec4u {
    return vec4(bitcast<u32>(depth), pack2x16float(vec2(coverage, min(0.6 / (spread + 0.5 * texel_width), 60000.0))), 0u, 0u);
}

// The share of the sun that a texel blocks at a depth.
fn shadow_texel(texel: vec2i, cascade: u32, depth: f32) -> f32 {
    let packed = textureLoad(shadow_maps, vec2u(texel) & vec2(CASCADE_SIDE - 1u), cascade, 0).xy;
    let blocked = unpack2x16float(packed.y);
    return blocked.x * saturate(0.5 + blocked.y * (depth - bitcast<f32>(packed.x)));
}

fn cascade_light(cascade: u32, in_light: vec3f, solid: bool) -> f32 {
    let bounds = frame.cascades[cascade];
    let side = f32(CASCADE_SIDE);
    let local = in_light - bounds.xyz;
    let at = (local.xy / bounds.w * vec2(0.5, -0.5) + 0.5) * side - 0.5;
    let first = floor(at);
    let corner = vec2i(first + frame.cascade_offsets[cascade].xy);
    // A solid surface must clear its own depth in the texels around it. Leaves do lie among their own
    // shadows, and clearing them would make a forest brighter the coarser its cascade.
    let slack = bounds.w / side;
    let depth = local.z + frame.cascade_offsets[cascade].z - slack * select(LEAF_CLEARANCE, 4.0, solid);
    let upper = vec2(shadow_texel(corner, cascade, depth), shadow_texel(corner + vec2(1, 0), cascade, depth));
    let lower = vec2(shadow_texel(corner + vec2(0, 1), cascade, depth), shadow_texel(corner + vec2(1, 1), cascade, depth));
    let column = mix(upper, lower, at.y - first.y);
    return 1.0 - mix(column.x, column.y, at.x - first.x);
}

// The share of the sun that gets past the instances. It passes over cascades whose texels are narrower than `finest`, but
// for the last.
fn unshadowed_share(position: vec3f, solid: bool, finest: f32) -> f32 {
    let in_light = vec3(dot(position, frame.sun_right), dot(position, frame.sun_up), -dot(position, frame.sun_direction));
    // Finding the first cascade beforehand keeps the threads of a tile in step.
    var first = CASCADES;
    for (var i = 0u; i < CASCADES; i++) {
        let bounds = frame.cascades[CASCADES - 1u - i];
        let offset = in_light - bounds.xyz;
        let suits = (finest == 0.0) | (i == 0u) | (2.0 * bounds.w >= finest * f32(CASCADE_SIDE));
        first = select(first, CASCADES - 1u - i, suits & (dot(offset, offset) < bounds.w * bounds.w));
    }
    var light = 0.0;
    var left = 1.0;
    for (var cascade = first; cascade < CASCADES; cascade++) {
        // A cascade serves a ball, and hands over to the next across the outer fifth of it.
        let bounds = frame.cascades[cascade];
        let share = left * saturate((0.99 - distance(in_light, bounds.xyz) / max(bounds.w, 1e-20)) * 5.0);
        if share > 0.0 {
            light += share * cascade_light(cascade, in_light, solid);
            left -= share;
        }
        if left <= 0.0 {
            break;
        }
    }
    return light + left;
}

// From that share: the share of the sun that arrives directly, and the share that a canopy overhead has caught and scatters.
fn sunlight_at(position: vec3f, unshadowed: f32) -> vec2f {
    if frame.ground_size.x == 0.0 {
        return vec2(unshadowed, 0.0);
    }
    let ground = ground_at(position);
    return vec2(unshadowed, (1.0 - unshadowed) * ground.w) * smoothstep(-8.0, 2.0, position.y + frame.eye_high.y - ground.z);
}
