// The G-buffer that hosts' materials read: a surface layer in two textures of 16 and 8 bytes a pixel.
//
// | Word     | Bits, from the lowest                                                          |
// | first.x  | The depth, as a float in the camera's own convention                           |
// | first.y  | The square roots of the albedo, and the coverage, a byte each                  |
// | first.z  | The mean normal, 10 bits each; the direction of the edge's neighbour, 2 bits   |
// | first.w  | Roughness 8, occlusion 7, metalness 6, translucency 6, the neighbour's share 5 |
// | second.x | Emission: the square roots of three bytes, and a shared exponent               |
// | second.y | The signed square roots of the sway, and the shadow offset, a byte each        |

// The largest sway that a byte holds, in metres a frame.
const MAX_SWAY: f32 = 0.5;

// The exponent is in eighths of an octave.
fn pack_light(color: vec3f) -> u32 {
    let exponent = clamp(ceil(8.0 * log2(max(max(color.r, color.g), max(color.b, 1e-9)))), -128.0, 127.0);
    return pack4x8unorm(vec4(sqrt(max(color, vec3(0.0)) * exp2(-0.125 * exponent)), (exponent + 128.0) / 255.0));
}

fn unpack_light(word: u32) -> vec3f {
    let bytes = unpack4x8unorm(word);
    return bytes.rgb * bytes.rgb * exp2(bytes.a * (255.0 / 8.0) - 16.0);
}

// From a millimetre to 60 m, in sixteenths of an octave.
fn encode_shadow_offset(metres: f32) -> u32 {
    return u32(clamp(16.0 * log2(max(metres, 1e-6)) + 160.5, 0.0, 255.0));
}

fn decode_shadow_offset(byte: u32) -> f32 {
    return exp2((f32(byte) - 160.0) / 16.0);
}

// `material` is roughness, metalness, occlusion and translucency. `edge` is as `gbuffer_edge` gives it.
fn pack_gbuffer_first(depth: f32, albedo: vec4f, normal: vec3f, material: vec4f, edge: vec2f) -> vec4u {
    let direction = select(0u, 2u, edge.y != 0.0) + select(0u, 1u, edge.x + edge.y > 0.0);
    let axes = vec3u(saturate(normal * 0.5 + 0.5) * 1022.0 + 0.5) << vec3(0u, 10u, 20u);
    let fields = vec4u(saturate(material.xzyw) * vec4(255.0, 127.0, 63.0, 63.0) + 0.5) << vec4(0u, 8u, 15u, 21u);
    return vec4(
        bitcast<u32>(depth),
        pack4x8unorm(vec4(sqrt(saturate(albedo.rgb)), albedo.a)),
        axes.x | axes.y | axes.z | (direction << 30u),
        fields.x | fields.y | fields.z | fields.w | (u32(saturate(2.0 * length(edge)) * 31.0 + 0.5) << 27u),
    );
}

fn pack_gbuffer_second(emission: vec3f, sway: vec3f, shadow_offset: u32) -> vec2u {
    return vec2(pack_light(emission), pack4x8snorm(vec4(sign(sway) * sqrt(abs(sway) / MAX_SWAY), 0.0)) | (shadow_offset << 24u));
}

// It is the far value where nothing was drawn.
fn gbuffer_depth(first: vec4u) -> f32 {
    return bitcast<f32>(first.x);
}

// Linear, with straight alpha that is coverage.
fn gbuffer_albedo(first: vec4u) -> vec4f {
    let bytes = unpack4x8unorm(first.y);
    return vec4(bytes.rgb * bytes.rgb, bytes.a);
}

// In world space. It is shorter than 1 where the normals under the pixel disagree.
fn gbuffer_normal(first: vec4u) -> vec3f {
    return vec3f((first.zzz >> vec3(0u, 10u, 20u)) & vec3(1023u)) / 511.0 - 1.0;
}

// Roughness, metalness, occlusion and translucency.
fn gbuffer_material(first: vec4u) -> vec4f {
    return vec4f((first.wwww >> vec4(0u, 15u, 8u, 21u)) & vec4(255u, 63u, 127u, 63u)) / vec4(255.0, 63.0, 127.0, 63.0);
}

// On a mesh's edge, it points to the neighbour whose surface covers part of the pixel, and is as long as that part.
fn gbuffer_edge(first: vec4u) -> vec2f {
    let share = f32(first.w >> 27u) / 62.0 * select(-1.0, 1.0, (first.z & 0x40000000u) != 0u);
    return select(vec2(share, 0.0), vec2(0.0, share), first.z >= 0x80000000u);
}

fn gbuffer_emission(second: vec4u) -> vec3f {
    return unpack_light(second.x);
}

// How far the wind has carried the surface since the view's last frame, in world space.
fn gbuffer_sway(second: vec4u) -> vec3f {
    let roots = unpack4x8snorm(second.y).xyz;
    return roots * abs(roots) * MAX_SWAY;
}

// How far towards a light the surface should look up its shadow, in metres.
fn gbuffer_shadow_offset(second: vec4u) -> f32 {
    return decode_shadow_offset(second.y >> 24u);
}
