// Encodes a sheet as BC7, one thread per block. `shared/block_fit.wgsl` has the fitting.
//
// It uses modes 4 and 5 only. They give one channel its own indices and put the other three on a line, which
// suits planes whose fourth channel has nothing to do with the rest. The partitioned modes would cost a search
// through 64 shapes, and mostly have no such channel.

import package::shared::block_fit::{
    Fit, block, block_place, blocks, chosen_rotation, fit_line, fit_lone, index_of, lone_channel, principal_axis, put,
    read_block, strip, total_weight,
};

// The first index is stored without its top bit, so the endpoints may have to be swapped.
fn anchored(fit: Fit, index_bits: u32) -> Fit {
    if ((fit.indices.x >> (index_bits - 1u)) & 1u) == 0u {
        return fit;
    }
    return Fit(fit.high, fit.low, fit.indices ^ vec2(0x11111111u * ((1u << index_bits) - 1u)), fit.error);
}

fn put_indices(indices: vec2u, index_bits: u32) {
    for (var i = 0u; i < 16u; i++) {
        put(index_of(indices, i), index_bits - u32(i == 0u));
    }
}

// A decoder swaps the separately indexed channel, which is stored last, back into its place.
fn swapped(value: vec4f, lone: vec4f) -> vec4u {
    return vec4u(vec4(mix(value.xyz, value.www, lone.xyz), dot(value, lone)));
}

// The bits of the colour endpoints, the scalar endpoints, and the indices of each: mode 5, and mode 4 both ways round.
fn variant_bits(variant: u32) -> vec4u {
    return select(vec4(5u, 6u, 1u + variant, 4u - variant), vec4(7u, 8u, 2u, 2u), variant == 0u);
}

fn put_block(variant: u32, rotation: u32, lone: vec4f, line_fit: Fit, lone_fit: Fit) {
    let bits = variant_bits(variant);
    if variant == 0u {
        put(32u | (rotation << 6u), 8u);
    } else {
        put(16u | (rotation << 5u) | ((variant - 1u) << 7u), 8u);
    }
    let three = anchored(line_fit, bits.z);
    let one = anchored(lone_fit, bits.w);
    let ends = swapped(mix(three.low, one.low, lone), lone) | (swapped(mix(three.high, one.high, lone), lone) << bits.xxxy);
    put(ends.x | (ends.y << (2u * bits.x)), 4u * bits.x);
    put(ends.z | (ends.w << (2u * bits.x)), 2u * (bits.x + bits.y));
    // The two-bit indices come first.
    put_indices(select(three.indices, one.indices, variant == 2u), 2u);
    put_indices(select(one.indices, three.indices, variant == 2u), max(bits.z, bits.w));
}

@compute @workgroup_size(64)
fn compress_blocks(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= strip.block_count {
        return;
    }
    let scatter = read_block(id.x);
    let rotation = chosen_rotation(scatter);
    let lone = lone_channel(rotation);
    let axis = principal_axis(scatter, 1.0 - lone);
    var best = 0u;
    var best_line = Fit(vec4(0.0), vec4(0.0), vec2(0u), 1e30);
    var best_lone = Fit();
    // A total error below one 8-bit step leaves nothing for another variant to gain.
    for (var variant = 0u; variant < 3u && best_line.error + best_lone.error > total_weight; variant++) {
        let tops = vec4f((vec4(1u) << variant_bits(variant)) - 1u);
        let line_fit = fit_line(1.0 - lone, axis, tops.x, tops.z);
        let lone_fit = fit_lone(lone, tops.y, tops.w);
        if line_fit.error + lone_fit.error < best_line.error + best_lone.error {
            best = variant;
            best_line = line_fit;
            best_lone = lone_fit;
        }
    }
    put_block(best, rotation, lone, best_line, best_lone);
    blocks[block_place(id.x)] = block;
}
