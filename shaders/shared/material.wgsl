// The one material function. Meshes on screen and meshes being baked both call it.

import super::dither::{covered_samples, NOISE_STEPS};
import super::surface::Surface;

// Bits 0 to 4 say which of the five textures are present.
const MATERIAL_MASK: u32 = 32;
const MATERIAL_BLEND: u32 = 64;
const MATERIAL_DOUBLE_SIDED: u32 = 128;
const MATERIAL_UNLIT: u32 = 256;
// Blended only because it transmits light.
const MATERIAL_GLASS: u32 = 512;
// A mask whose vertices have an alpha too, so that no one cutoff fits its texture. That keeps its plain alpha.
const MATERIAL_VERTEX_MASK: u32 = 1024;
// Back faces keep the vertices' normals.
const MATERIAL_ROUNDED_NORMALS: u32 = 2048;
// Alpha is read this many half mips sharper than usual, since blur past the edge of a leaf's card is
// coverage lost. A bake, which averages its samples, can afford more.
override ALPHA_SHARPNESS: f32 = 1.0;
// The material's flags in a pipeline that is specialised for them, and otherwise negative.
override KNOWN_FLAGS: i32 = -1;
// Only `KNOWN_FLAGS` has these: every texture uses the first UV set as it is, the material emits nothing, and every
// vertex is white or opaque. Small triangles are bound by the number of values that are interpolated across them.
const MATERIAL_PLAIN_UVS: u32 = 4096;
const MATERIAL_NO_EMISSION: u32 = 8192;
const MATERIAL_WHITE_VERTICES: u32 = 16384;
const MATERIAL_OPAQUE_VERTICES: u32 = 32768;
// Nor this: the normal map is not scaled, and the caller sets `vertex_tangent`.
// Finding that from derivatives would take a third of foliage's time.
const MATERIAL_VERTEX_TANGENTS: u32 = 65536;
// In such a pipeline, `material_surface` reuses the base colour that `material_coverage` has read.
var<private> coverage_texel: vec4f;
// Along u. The cross product of the normal and this, times w, points up the image.
var<private> vertex_tangent: vec4f;

struct MaterialRecord {
    base_color: vec4f,
    emission: vec3f,
    flags: u32,
    metallic: f32,
    roughness: f32,
    specular: f32,
    translucency: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    cutoff: f32,
    // For each texture, two rows that map both UV sets to u and to v.
    uv_rows: array<vec4f, 10>,
    // In a specialised pipeline, the first also has its texture's size in zw.
    uv_offsets: array<vec4f, 5>,
}

@group(1) @binding(0) var<uniform> material: MaterialRecord;
// Colour times alpha, where alpha matters. A masked texture's cutoff has been moved to one half.
@group(1) @binding(1) var base_color_texture: texture_2d<f32>;
@group(1) @binding(2) var base_color_sampler: sampler;
@group(1) @binding(3) var metal_rough_texture: texture_2d<f32>;
@group(1) @binding(4) var metal_rough_sampler: sampler;
@group(1) @binding(5) var normal_texture: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_texture: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emission_texture: texture_2d<f32>;
@group(1) @binding(10) var emission_sampler: sampler;

fn material_has(flag: u32) -> bool {
    if KNOWN_FLAGS >= 0 {
        return (u32(max(KNOWN_FLAGS, 0)) & flag) != 0u;
    }
    return (material.flags & flag) != 0u;
}

fn texture_uv(slot: u32, uvs: vec4f) -> vec2f {
    if material_has(MATERIAL_PLAIN_UVS) {
        return uvs.xy;
    }
    return vec2(dot(material.uv_rows[2u * slot], uvs), dot(material.uv_rows[2u * slot + 1u], uvs))
        + material.uv_offsets[slot].xy;
}

// The share of four points in the pixel at which the product of the alphas passes the cutoff. They read the
// largest mip, since a smaller one's mean alpha would fail the test all over a distant leaf.
fn vertex_mask_coverage(uv: vec2f, factor: f32) -> f32 {
    let steps = mat2x2(dpdx(uv), dpdy(uv));
    var offset = vec2(0.125, 0.375);
    var passed = 0.0;
    for (var i = 0u; i < 4u; i++) {
        let alpha = textureSampleLevel(base_color_texture, base_color_sampler, uv + steps * offset, 0.0).a;
        passed += f32(alpha * factor >= material.cutoff);
        offset = vec2(-offset.y, offset.x);
    }
    return 0.25 * passed;
}

// The share of the pixel that the material covers. A mask's small mips hold the share of texels that
// pass the cutoff, so they are read as they are; testing them again would make distant leaves vanish.
fn material_coverage(uvs: vec4f, vertex_alpha: f32) -> f32 {
    let factor = material.base_color.a * select(vertex_alpha, 1.0, material_has(MATERIAL_OPAQUE_VERTICES));
    if material_has(MATERIAL_VERTEX_MASK) {
        return vertex_mask_coverage(texture_uv(0u, uvs), factor);
    }
    var alpha = 1.0;
    if material_has(1u) {
        let uv = texture_uv(0u, uvs);
        coverage_texel = textureSampleBias(base_color_texture, base_color_sampler, uv, -0.5 * ALPHA_SHARPNESS);
        alpha = coverage_texel.a;
        if material_has(MATERIAL_MASK) {
            var texels = material.uv_offsets[0].zw;
            if KNOWN_FLAGS < 0 {
                texels = vec2f(textureDimensions(base_color_texture));
            }
            let steps = mat2x2(dpdx(uv) * texels, dpdy(uv) * texels);
            let pixels_per_texel = inverseSqrt(clamp(max(dot(steps[0], steps[0]), dot(steps[1], steps[1])), 1e-4, 1.0));
            alpha = saturate((alpha - 0.5) * pixels_per_texel + 0.5);
        }
    }
    return alpha * select(factor, f32(factor >= material.cutoff), material_has(MATERIAL_MASK));
}

// The samples that a triangle covers. A leaf keeps one `threshold` all over, which is steady in motion;
// a blended sheet is dithered, or its triangles would show. So is anything whose samples will be
// averaged afterwards, which a `shift` other than zero says.
fn material_samples(uvs: vec4f, vertex_alpha: f32, threshold: f32, pixel: vec2f, shift: f32) -> vec4<bool> {
    let dither = select(0.0, dot(pixel.yx, NOISE_STEPS) + shift, shift != 0.0 || material_has(MATERIAL_BLEND));
    return covered_samples(material_coverage(uvs, vertex_alpha), threshold + dither);
}

// As `vertex_tangent`, from how the UVs run across the screen. Where they do not change, it is zero.
fn screen_tangent(normal: vec3f, position: vec3f, uv: vec2f) -> vec4f {
    let uv_x = dpdx(uv);
    let uv_y = dpdy(uv);
    let along_u = dpdx(position) * uv_y.y - dpdy(position) * uv_x.y;
    let along_v = dpdy(position) * uv_x.x - dpdx(position) * uv_y.x;
    let flat_u = along_u - normal * dot(normal, along_u);
    let orientation = select(-1.0, 1.0, uv_x.x * uv_y.y > uv_x.y * uv_y.x);
    let tangent = flat_u * (orientation * inverseSqrt(max(dot(flat_u, flat_u), 1e-36)));
    return vec4(tangent, select(1.0, -1.0, dot(cross(normal, flat_u), along_v) > 0.0));
}

fn mapped_normal(normal: vec3f, position: vec3f, uv: vec2f) -> vec3f {
    let texel = textureSample(normal_texture, normal_sampler, uv).xyz * 2.0 - 1.0;
    var tangent = vertex_tangent;
    if KNOWN_FLAGS < 0 || !material_has(MATERIAL_VERTEX_TANGENTS) {
        tangent = screen_tangent(normal, position, uv);
    }
    let slopes = texel.xy * material.normal_scale;
    let bent = tangent.xyz * slopes.x + cross(normal, tangent.xyz) * (slopes.y * tangent.w) + normal * texel.z;
    if material_has(MATERIAL_VERTEX_TANGENTS) {
        return bent;
    }
    return bent * sqrt(min(dot(texel, texel), 1.0) / max(dot(bent, bent), 1e-12));
}

// The normal is in the space of `position`. `shade` is the vertex colour, with its openness in w.
fn material_surface(position: vec3f, vertex_normal: vec3f, uvs: vec4f, shade: vec4f, front: bool) -> Surface {
    var surface = Surface(
        material.base_color.rgb * select(saturate(shade.rgb), vec3(1.0), material_has(MATERIAL_WHITE_VERTICES)),
        vertex_normal * select(inverseSqrt(max(dot(vertex_normal, vertex_normal), 1e-30)), 1.0, material_has(MATERIAL_VERTEX_TANGENTS)),
        material.roughness, material.metallic, saturate(shade.w), material.translucency, 1.0,
        select(material.emission, vec3(0.0), material_has(MATERIAL_NO_EMISSION)),
    );
    if material_has(1u) {
        var texel = coverage_texel;
        if KNOWN_FLAGS < 0 || material_has(MATERIAL_VERTEX_MASK) {
            texel = textureSample(base_color_texture, base_color_sampler, texture_uv(0u, uvs));
        }
        let alpha = select(1.0, max(texel.a, 1.0 / 255.0), material_has(MATERIAL_MASK | MATERIAL_BLEND));
        surface.albedo *= saturate(texel.rgb / alpha);
    }
    if material_has(2u) {
        let texel = textureSample(metal_rough_texture, metal_rough_sampler, texture_uv(1u, uvs));
        surface.roughness *= texel.g;
        surface.metallic *= texel.b;
    }
    if material_has(4u) {
        surface.normal = mapped_normal(surface.normal, position, texture_uv(2u, uvs));
    }
    if material_has(8u) {
        let texel = textureSample(occlusion_texture, occlusion_sampler, texture_uv(3u, uvs));
        surface.occlusion *= mix(1.0, texel.r, material.occlusion_strength);
    }
    if material_has(16u) {
        surface.emission *= textureSample(emission_texture, emission_sampler, texture_uv(4u, uvs)).rgb;
    }
    surface.normal *= select(-1.0, 1.0, front || material_has(MATERIAL_ROUNDED_NORMALS));
    surface.specular = mix(material.specular, 1.0, surface.metallic);
    if material_has(MATERIAL_UNLIT) {
        surface.emission = surface.albedo;
        surface.metallic = 1.0;
        surface.specular = 0.0;
    }
    return surface;
}
