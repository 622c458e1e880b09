// What the trace leaves at a pixel for the resolve, in 16 bytes.

struct Traced {
    // How much of the pixel its cards hide, and their mean depth.
    alpha: f32,
    depth: f32,
    // The two that show most, and their shares of that.
    cards: vec2u,
    own: vec2f,
    // How far the second speaks for all of them.
    second: f32,
    // The mean albedo of all of them, which is needed only for the share that those two leave.
    albedo: vec3f,
}

const CARD_BITS: u32 = 18;
const ALPHA_STEPS: f32 = 4095.0;

fn alpha_bits(alpha: f32) -> u32 {
    return u32(saturate(alpha) * ALPHA_STEPS + 0.5);
}

fn traced_alpha(words: vec4u) -> f32 {
    return f32(words.z & u32(ALPHA_STEPS)) / ALPHA_STEPS;
}

fn pack_traced(traced: Traced) -> vec4u {
    let shares = vec3u(saturate(vec3(traced.own, 2.0 * traced.second)) * vec3(16383.0, 127.0, 127.0) + 0.5);
    let albedo = vec3u(sqrt(saturate(traced.albedo)) * vec3(127.0, 127.0, 63.0) + 0.5) << vec3(12u, 19u, 26u);
    return vec4(
        traced.cards | (vec2(shares.x, shares.y | (shares.z << 7u)) << vec2(CARD_BITS)),
        alpha_bits(traced.alpha) | albedo.x | albedo.y | albedo.z,
        bitcast<u32>(traced.depth),
    );
}

fn unpack_traced(words: vec4u) -> Traced {
    let shares = vec3f((words.xyy >> vec3(CARD_BITS, CARD_BITS, CARD_BITS + 7u)) & vec3(16383u, 127u, 127u)) / vec3(16383.0, 127.0, 254.0);
    let root = vec3f((words.zzz >> vec3(12u, 19u, 26u)) & vec3(127u, 127u, 63u)) / vec3(127.0, 127.0, 63.0);
    return Traced(traced_alpha(words), bitcast<f32>(words.w), words.xy & vec2((1u << CARD_BITS) - 1u), shares.xy, shares.z, root * root);
}

// A shadow needs no surface. Its first two words are the variance of the depth, and the width of the casters' texels.
fn pack_caster(alpha: f32, depth: f32, variance: f32, blur: f32) -> vec4u {
    return vec4(bitcast<vec2u>(vec2(variance, blur)), alpha_bits(alpha), bitcast<u32>(depth));
}
