// What the raster pass leaves at a pixel with one sample: a mesh's surface in 16 bytes, for the resolve to light.

import package::rules::gbuffer::{pack_light, unpack_light};
import super::surface::Surface;
import super::sway::NO_MOVER;

// Clearing the texels would take as long as drawing a pine forest, so a mask says which of them this frame has written.
struct RasterTargets {
    @location(0) texel: vec4u,
    @location(1) mask: f32,
}

// The ground reads as a texel of zeros. These are in the first word's top two bits.
const TEXEL_SURFACE: u32 = 1;
const TEXEL_SELECTED: u32 = 2;
// The plain pipeline's cards are lit already, and keep their colour as emission.
const TEXEL_LIT: u32 = 3;
// In the second word. Without it, the last word is not emission but the mover of `sway.wgsl`.
const TEXEL_EMITS: u32 = 0x40000000;

const BYTES = vec4u(0, 8, 16, 24);

fn texel_kind(texel: vec4u) -> u32 {
    return texel.x >> 30u;
}

fn texel_mover(texel: vec4u) -> u32 {
    return select(NO_MOVER, texel.w, texel_kind(texel) != 0u && texel.y < TEXEL_EMITS);
}

// Rounds values from 0 to 1 to so many steps, and packs them at these bits. The sum leaves each in a float's low bits, which
// is several times faster than a conversion.
fn pack_unorms(values: vec4f, steps: vec4f, shifts: vec4u) -> u32 {
    let fields = (bitcast<vec4u>(saturate(values) * steps + 8388608.0) & vec4(0xffffu)) << shifts;
    return fields.x | fields.y | fields.z | fields.w;
}

fn unpack_unorms(word: u32, steps: vec4u, shifts: vec4u) -> vec4f {
    return (bitcast<vec4f>(((vec4(word) >> shifts) & steps) | vec4(0x4b000000u)) - 8388608.0) / vec4f(steps);
}

fn surface_texel(surface: Surface, kind: u32, mover: u32) -> vec4u {
    var last = vec2(0u, mover);
    if any(surface.emission > vec3(0.0)) {
        last = vec2(TEXEL_EMITS, pack_light(surface.emission));
    }
    return vec4(
        pack_unorms(vec4(sqrt(surface.albedo), surface.specular), vec4(255.0, 255.0, 255.0, 63.0), BYTES) | (kind << 30u),
        pack_unorms(vec4(surface.normal * 0.5 + 0.5, 0.0), vec4(1023.0), vec4u(0, 10, 20, 0)) | last.x,
        pack_unorms(vec4(surface.roughness, surface.metallic, surface.occlusion, surface.translucency), vec4(255.0), BYTES),
        last.y,
    );
}

// The second word is 1 for a selected instance.
fn lit_texel(color: vec3f, selected: bool) -> vec4u {
    return vec4(TEXEL_LIT << 30u, u32(selected), 0u, pack_light(color));
}

fn texel_surface(texel: vec4u) -> Surface {
    let root = unpack_unorms(texel.x, vec4(255u, 255u, 255u, 63u), BYTES);
    let normal = unpack_unorms(texel.y, vec4(1023u), vec4(0u, 10u, 20u, 0u)).xyz * 2.0 - 1.0;
    let material = unpack_unorms(texel.z, vec4(255u), BYTES);
    var emission = vec3(0.0);
    if texel.y >= TEXEL_EMITS {
        emission = unpack_light(texel.w);
    }
    return Surface(root.rgb * root.rgb, normal, material.x, material.y, material.z, material.w, root.a, emission);
}
