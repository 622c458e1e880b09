// The sky: the backdrop, the light that it gives, and the haze that takes its colour.

import super::frame::frame;

const PI: f32 = 3.14159265;
// Far below the height of 0, haze thickens by no more than e to this power.
const DENSEST_HAZE: f32 = 4.0;

@group(0) @binding(10) var sky_texture: texture_2d<f32>;
@group(0) @binding(11) var sky_sampler: sampler;

// `blur` runs from 0, a mirror, to 1. `angles` are around from -z, and down from the zenith.
fn sky_at(angles: vec2f, blur: f32) -> vec3f {
    // A lobe of roughness r is about r² radians wide, and so many texels.
    let mip = log2(max(blur * blur / 5.0, 1e-9)) + frame.log2_sky_width;
    return textureSampleLevel(sky_texture, sky_sampler, angles / vec2(2.0 * PI, PI) + vec2(0.5, 0.0), max(mip, 0.0)).rgb;
}

fn sky_radiance(direction: vec3f, blur: f32) -> vec3f {
    return sky_at(vec2(atan2(direction.x, select(-direction.z, 1e-9, direction.z == 0.0)), acos(clamp(direction.y, -1.0, 1.0))), blur);
}

// `atan2` to within 0.6°, in a third of its instructions.
fn rough_atan2(y: f32, x: f32) -> f32 {
    let ratio = (abs(y) - abs(x)) / (abs(y) + abs(x) + 1e-20);
    let acute = PI / 4.0 + ratio * (0.9817 - 0.1963 * ratio * ratio);
    let angle = select(acute, PI - acute, x < 0.0);
    return select(angle, -angle, y < 0.0);
}

// What a white diffuse surface shows. A short normal is a mean of many, and gets their mean light.
fn sky_irradiance(n: vec3f) -> vec3f {
    let sum = frame.irradiance[0] + frame.irradiance[1] * n.y + frame.irradiance[2] * n.z + frame.irradiance[3] * n.x
        + frame.irradiance[4] * (n.x * n.y) + frame.irradiance[5] * (n.y * n.z)
        + frame.irradiance[6] * (3.0 * n.z * n.z - dot(n, n))
        + frame.irradiance[7] * (n.x * n.z) + frame.irradiance[8] * (n.x * n.x - n.y * n.y);
    return max(sum.rgb, vec3(0.0));
}

fn backdrop(direction: vec3f) -> vec3f {
    // The sun's disc, drawn 0.9° wide with a soft rim.
    let disc = smoothstep(0.999955, 0.999975, dot(direction, frame.sun_direction));
    return sky_radiance(direction, 0.0) + frame.sun_color * (disc * 12.0 * step(0.0, direction.y));
}

// The share of a point's light that reaches the eye, through air that thins with height.
fn clear_share(position: vec3f) -> vec3f {
    if frame.haze.x == 0.0 {
        return vec3(1.0);
    }
    // It is computed from the lower end, since from orbit the eye's own air is too thin for a float.
    let climb = max(abs(position.y) * frame.haze.y, 1e-3);
    let lower = (frame.eye_high.y + min(position.y, 0.0)) * frame.haze.y;
    let mean_density = exp(min(-lower, DENSEST_HAZE)) * (1.0 - exp(-climb)) / climb;
    // Air scatters blue first, so a little haze is bluer than the horizon that much of it becomes.
    return exp(-frame.haze.x * mean_density * length(position) * vec3(0.72, 0.95, 1.3));
}

// Fades a colour towards the sky behind it.
fn through_haze(color: vec3f, position: vec3f, clear: vec3f) -> vec3f {
    if frame.haze.x == 0.0 {
        return color;
    }
    let angles = vec2(rough_atan2(position.x, -position.z), rough_atan2(length(position.xz), max(position.y, 0.0)));
    return mix(sky_at(angles, 0.25), color, clear);
}
