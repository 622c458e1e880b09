// The sky: the backdrop, the light that it gives, and the haze that takes its colour.

import super::frame::frame;

const PI: f32 = 3.14159265;
// Far below the height of 0, haze thickens by no more than e to this power.
const DENSEST_HAZE: f32 = 4.0;

@group(0) @binding(10) var sky_texture: texture_2d<f32>;
@group(0) @binding(11) var sky_sampler: sampler;

// `blur` runs from 0, a mirror, to 1.
fn sky_radiance(direction: vec3f, blur: f32) -> vec3f {
    let around = atan2(direction.x, select(-direction.z, 1e-9, direction.z == 0.0));
    let uv = vec2(0.5 + around / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
    // A lobe of roughness r is about r² radians wide, and so many texels.
    let texels = blur * blur * f32(textureDimensions(sky_texture).x) / 5.0;
    return textureSampleLevel(sky_texture, sky_sampler, uv, log2(max(texels, 1.0))).rgb;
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
    let direction = position / max(length(position), 1e-6);
    return mix(sky_radiance(vec3(direction.x, max(direction.y, 0.0), direction.z), 0.25), color, clear);
}
