// How the far-field cache stores a surface. Empty texels are zero, so a mean of samples is premultiplied by its coverage.
//
// | A window, with MSAA                                 | A layer                                            |
// | --------------------------------------------------- | -------------------------------------------------- |
// | The albedo's root, and the alpha for coverage       | `far_color`: the albedo's root, and the coverage   |
// | The normal from 0 to 1, and the occlusion           | `far_shape`: the same                              |
// | `material_channels`, and 1                          | `far_words`: the inverse depth and the material    |
// | The inverse depth, and the emission if there is any | `far_emission`, if there is any; and `far_tiles`   |

import package::shared::surface::Surface;

// The bits of 2^-24, the least inverse depth. A word keeps 5 bits of exponent and 13 of fraction.
const MIN_INVERSE_DEPTH_BITS: u32 = 0x33800000;
// Of the roughness, the specular scale, and the translucency less the metalness. No material has both of those.
const MATERIAL_STEPS = vec3f(15.0, 15.0, 62.0);

struct WindowTexel {
    @location(0) color: vec4f,
    @location(1) shape: vec4f,
    @location(2) material: vec4f,
    @location(3) depth_emission: vec4f,
}

fn material_channels(surface: Surface) -> vec3f {
    return vec3(surface.roughness, surface.specular, 0.5 + 0.5 * (surface.translucency - surface.metallic));
}

fn window_texel(surface: Surface, alpha: f32, inverse_depth: f32) -> WindowTexel {
    return WindowTexel(
        vec4(sqrt(max(surface.albedo, vec3(0.0))), alpha), vec4(0.5 * surface.normal + 0.5, surface.occlusion),
        vec4(material_channels(surface), 1.0), vec4(inverse_depth, min(surface.emission, vec3(1e4))),
    );
}

// It is never 0.
fn far_word(inverse_depth: f32, channels: vec3f) -> u32 {
    let depth = (bitcast<u32>(clamp(inverse_depth, 1e-7, 100.0)) - MIN_INVERSE_DEPTH_BITS) >> 10u;
    let steps = vec3u(saturate(channels) * MATERIAL_STEPS + 0.5);
    return (depth << 14u) | (steps.x << 10u) | (steps.y << 6u) | steps.z;
}

fn word_inverse_depth(word: u32) -> f32 {
    return bitcast<f32>(((word >> 14u) << 10u) + MIN_INVERSE_DEPTH_BITS);
}

// The roughness, metalness, translucency and specular scale.
fn word_material(word: u32) -> vec4f {
    let channels = vec3f(vec3(word >> 10u, word >> 6u, word) & vec3(15u, 15u, 63u)) / MATERIAL_STEPS;
    let difference = 2.0 * channels.z - 1.0;
    return vec4(channels.x, max(-difference, 0.0), max(difference, 0.0), channels.y);
}
