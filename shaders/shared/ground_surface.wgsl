// What the ground is made of. The raster pass draws only its depth; the resolve shades what no tree hides.

import super::frame::{frame, Ray, on_ground, pixel_step, ray_point};
import super::sunlight::ground_at;
import super::surface::Surface;

// The detail texture repeats a whole number of times in this many metres, at every scale it is read at.
const DETAIL_PERIOD: f32 = 4096.0;

// Tiling noise: broad blotches in red, grain in green, and the grain's slopes in blue and alpha.
@group(0) @binding(18) var ground_detail: texture_2d<f32>;
@group(0) @binding(19) var detail_sampler: sampler;
@group(0) @binding(57) var ground_color: texture_2d<f32>;

// The columns of `footprint` are a pixel's two sides on the ground.
fn detail_at(at: vec2f, footprint: mat2x2f, scale: mat2x2f) -> vec4f {
    return textureSampleGrad(ground_detail, detail_sampler, scale * at, scale * footprint[0], scale * footprint[1]);
}

// How much deeper a plane lies for a step across the ray.
fn deeper_on_plane(ray: Ray, normal: vec3f, sideways: vec3f) -> f32 {
    return dot(sideways, normal) / max(abs(dot(ray.direction, normal)), 0.02);
}

// How far the point on a plane moves, along x and z, from one pixel to the next along an axis of the screen.
fn step_on_plane(ray: Ray, depth: f32, normal: vec3f, axis: vec2f) -> vec2f {
    let sideways = pixel_step(axis, depth);
    return (sideways + ray.direction * deeper_on_plane(ray, normal, sideways)).xz;
}

fn slope_of(map: vec4f) -> vec3f {
    return vec3(map.x, sqrt(max(1.0 - dot(map.xy, map.xy), 0.0)), map.y);
}

// The ground's depth at the pixel's centre, from that of a jittered sample. Nothing smooths the ground over time, so
// its texture and its shadows would otherwise tremble.
fn steady_depth(ray: Ray, depth: f32) -> f32 {
    let shift = frame.jitter * vec2f(frame.size) * vec2(0.5, -0.5);
    return depth + deeper_on_plane(ray, slope_of(ground_at(ray_point(ray, depth))), pixel_step(shift, depth));
}

// The sampler repeats, so the rim is kept half a footprint away.
fn own_color(position: vec3f, footprint: mat2x2f) -> vec3f {
    let steps = mat2x2(footprint[0] / frame.ground_size, footprint[1] / frame.ground_size);
    let rim = min(0.5 * max(1.0 / vec2f(textureDimensions(ground_color)), abs(steps[0]) + abs(steps[1])), vec2(0.5));
    let uv = clamp(on_ground(position.xz + frame.ground_eye.xy).xy, rim, 1.0 - rim);
    return textureSampleGrad(ground_color, detail_sampler, uv, steps[0], steps[1]).rgb;
}

fn ground_surface(ray: Ray, depth: f32) -> Surface {
    let position = ray_point(ray, depth);
    let map = ground_at(position);
    let slope = slope_of(map);
    let upright = slope.y;
    let footprint = mat2x2(step_on_plane(ray, depth, slope, vec2(1.0, 0.0)), step_on_plane(ray, depth, slope, vec2(0.0, 1.0)));
    let at = position.xz + frame.eye_low.xz + max(frame.eye_high.xz - floor(frame.eye_high.xz / DETAIL_PERIOD) * DETAIL_PERIOD, vec2(-1e30));
    let broad = detail_at(at, footprint, mat2x2(1.0, 0.0, 0.0, 1.0) * (1.0 / 512.0));
    let middle = detail_at(at, footprint, mat2x2(1.0, -1.0, 1.0, 1.0) * (1.0 / 128.0));
    let fine = detail_at(at, footprint, mat2x2(0.5, 0.0, 0.0, 0.5));
    let blotch = 0.5 * (broad.r + middle.r);

    let altitude = (position.y + frame.eye_high.y - frame.ground_range.x) / max(frame.ground_range.y - frame.ground_range.x, 100.0);
    let meadow = mix(vec3(0.05, 0.095, 0.02), vec3(0.12, 0.14, 0.035), smoothstep(0.35, 0.7, blotch));
    let heath = mix(vec3(0.065, 0.085, 0.028), vec3(0.115, 0.11, 0.045), smoothstep(0.38, 0.62, blotch));
    // As the canopy closes, moss gives way to dead leaves and needles, and those darken.
    let closed = smoothstep(0.4, 0.8, map.w);
    let dead = mix(vec3(0.085, 0.068, 0.034), vec3(0.062, 0.042, 0.023), closed);
    let litter = mix(dead, vec3(0.06, 0.095, 0.024), smoothstep(0.4, 0.55, middle.r + 0.5 * (fine.r - 0.5) - 0.2 * closed));
    let rock = mix(vec3(0.075, 0.07, 0.062), vec3(0.19, 0.18, 0.16), smoothstep(0.3, 0.7, 0.6 * broad.g + 0.4 * middle.g));

    // Where no single plant can be made out, woodland is the colour of its undergrowth. That also carries
    // the forest on past its last tree, where the terrain is mirrored.
    let afar = smoothstep(0.1, 0.8, length(footprint[0]));
    let woodland = mix(litter, vec3(0.034, 0.062, 0.018) * (0.3 + 1.4 * broad.r), afar);
    let wooded = smoothstep(0.25, 0.6, map.w + 0.4 * (middle.r - 0.5));
    // Rock breaks through in ragged crags, where the land is steep or high.
    let exposure = 1.0 - upright + 0.5 * (blotch - 0.5) + 0.45 * (broad.g - 0.5) + 0.2 * (middle.g - 0.5) + 0.4 * max(altitude - 0.7, 0.0);
    let bare = smoothstep(0.27, 0.31, exposure) * smoothstep(0.02, 0.1, 1.0 - upright) * (1.0 - wooded);
    let plants = mix(mix(meadow, heath, smoothstep(0.35, 0.7, altitude + 0.3 * (blotch - 0.5))), woodland, wooded);
    var albedo = mix(plants, rock, bare) * (0.35 + 1.3 * fine.g) * (0.6 + 0.8 * middle.g);

    if frame.ground_colored != 0u {
        albedo = min(own_color(position, footprint) * (0.7 + 0.6 * fine.g), vec3(1.0));
    }

    let bumps = (fine.ba - 0.5) * 1.2 + (middle.ba - 0.5) * (0.25 + bare) + (broad.ba - 0.5) * (0.1 + 1.5 * bare);
    let normal = normalize(slope + vec3(bumps.x, 0.0, bumps.y));
    return Surface(albedo, normal * 0.9, 1.0, 0.0, 1.0 - 0.3 * map.w, 0.0, 0.1, vec3(0.0));
}
