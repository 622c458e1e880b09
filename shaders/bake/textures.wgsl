// Prepares a material's texture and its smaller mips.

import package::shared::full_screen::full_screen_corner;

struct MaskCutoff {
    cutoff: f32,
}

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var source_sampler: sampler;
@group(0) @binding(2) var<uniform> mask: MaskCutoff;

struct TexelVaryings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn texel_vertex(@builtin(vertex_index) index: u32) -> TexelVaryings {
    let clip = full_screen_corner(index);
    return TexelVaryings(clip, clip.xy * vec2(0.5, -0.5) + 0.5);
}

// Four taps rather than one, so that a mip with an odd side loses none of its texels.
@fragment
fn halve(in: TexelVaryings) -> @location(0) vec4f {
    let quarter = 0.25 * vec2(dpdx(in.uv.x), dpdy(in.uv.y));
    var sum = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        sum += textureSampleLevel(source, source_sampler, in.uv + quarter * (vec2f(vec2(i & 1u, i >> 1u)) * 2.0 - 1.0), 0.0);
    }
    return 0.25 * sum;
}

// Premultiplying by alpha keeps the colour of transparent texels, often black, out of every filter.
@fragment
fn premultiply(in: TexelVaryings) -> @location(0) vec4f {
    let texel = textureLoad(source, vec2u(in.clip.xy), 0);
    return vec4(texel.rgb, 1.0) * texel.a;
}

// Moves the cutoff to one half and steepens alpha about it, keeping enough slope for smooth edges.
@fragment
fn center_cutoff(in: TexelVaryings) -> @location(0) vec4f {
    let texel = textureLoad(source, vec2u(in.clip.xy), 0);
    let steepness = max(3.0, 0.5 / min(mask.cutoff, 1.0 - mask.cutoff));
    return vec4(texel.rgb, 1.0) * saturate((texel.a - mask.cutoff) * steepness + 0.5);
}

// The second mip of a mask: the share of the first that passes the test.
@fragment
fn measure_mask(in: TexelVaryings) -> @location(0) vec4f {
    let step_uv = 0.25 * vec2(dpdx(in.uv.x), dpdy(in.uv.y));
    var sum = vec4(0.0);
    var passed = 0.0;
    for (var i = 0u; i < 16u; i++) {
        let texel = textureSampleLevel(source, source_sampler, in.uv + step_uv * (vec2f(vec2(i & 3u, i >> 2u)) - 1.5), 0.0);
        sum += texel;
        passed += f32(texel.a >= 0.5);
    }
    return sum * (passed / (16.0 * max(sum.a, 1e-6)));
}
