// Unpacks and colours a stored instance. `first` and `second` are its two texels, as `scene::PackedInstance` writes them.
//
// A `style` word has the tint or the colour in its low three bytes, and the flags in the top one.

import package::shared::store::{INSTANCE_COLORED, INSTANCE_LEAVES_ONLY};
import package::shared::surface::{Surface, LUMINANCE};

// The bits of a slot word that hold the slot. The top byte is `brightness_bits`.
const SLOT_BITS: u32 = 0xffffff;
const NO_TINT: u32 = 0x808080;
// Wood has no translucency, and a leaf has at least this by default. A filtered texel in between is part leaf.
const LEAF_TRANSLUCENCY: f32 = 0.35;
// Of a selected instance.
const OUTLINE_COLOR = vec3f(1.0, 0.4, 0.02);

// From its chunk's origin.
fn stored_offset(first: vec4u) -> vec3f {
    return bitcast<vec3f>(first.xyz);
}

fn stored_asset(second: vec4u) -> u32 {
    return second.z >> 16u;
}

fn stored_style(second: vec4u) -> u32 {
    return second.w;
}

fn stored_scale(second: vec4u) -> vec3f {
    return vec3(unpack2x16float(second.y), unpack2x16float(second.z & 0xffffu).x);
}

fn stored_max_scale(second: vec4u) -> f32 {
    let size = abs(stored_scale(second));
    return max(max(size.x, size.y), size.z);
}

// Rotation times scale.
fn stored_basis(first: vec4u, second: vec4u) -> mat3x3f {
    let scale = stored_scale(second);
    let rotation = rotation_matrix(vec4(unpack2x16snorm(first.w), unpack2x16snorm(second.x)));
    return mat3x3(rotation[0] * scale.x, rotation[1] * scale.y, rotation[2] * scale.z);
}

// The quaternion need not have unit length.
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

// The inverse transpose: `v * inverse_rows(m)` undoes `m * v`, and `inverse_rows(m) * n` transforms a normal.
fn inverse_rows(m: mat3x3f) -> mat3x3f {
    let cofactors = mat3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return cofactors * (1.0 / dot(m[0], cofactors[0]));
}

fn style_has(style: u32, flag: u32) -> bool {
    return ((style >> 24u) & flag) != 0u;
}

// For a coloured instance's slot word: the square root of its asset's mean luminance, in the top byte.
fn brightness_bits(mean_albedo: vec3f) -> u32 {
    return u32(round(255.0 * sqrt(saturate(dot(mean_albedo, LUMINANCE))))) << 24u;
}

// It means nothing for a coloured instance.
fn style_tint(style: u32) -> vec3f {
    return unpack4x8unorm(style).rgb * (255.0 / 128.0);
}

// Of a coloured instance: what a luminance of 1 becomes, and how much of the albedo that replaces.
fn style_color(style: u32, slot: u32) -> vec4f {
    let color = vec4f((vec4(style) >> vec4(0u, 6u, 12u, 18u)) & vec4(63u)) / 63.0;
    let gain = color.rgb * (255.0 / f32(max(slot >> 24u, 1u)));
    return vec4(gain * gain, color.a);
}

fn recolored(albedo: vec3f, translucency: f32, color: vec4f, leaves_only: bool) -> vec3f {
    let share = select(1.0, saturate(translucency / LEAF_TRANSLUCENCY), leaves_only);
    return mix(albedo, color.rgb * dot(albedo, LUMINANCE), color.a * share);
}

// Applies a tint, or a colour, which keeps the asset's light and dark and becomes its mean.
// Both are linear, so meshes, cards and splats agree.
fn styled(albedo: vec3f, translucency: f32, style: u32, slot: u32) -> vec3f {
    if style_has(style, INSTANCE_COLORED) {
        return recolored(albedo, translucency, style_color(style, slot), style_has(style, INSTANCE_LEAVES_ONLY));
    }
    return albedo * style_tint(style);
}

fn tinted(surface: Surface, style: u32, slot: u32) -> Surface {
    var result = surface;
    result.albedo = min(styled(surface.albedo, surface.translucency, style, slot), vec3(1.0));
    // An unlit surface emits its albedo, so its emission is clamped too.
    let emission = styled(surface.emission, surface.translucency, style, slot);
    result.emission = select(emission, min(emission, vec3(1.0)), surface.specular == 0.0 && surface.metallic > 0.99);
    return result;
}
