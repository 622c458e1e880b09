// Encodes a sheet as ASTC, one thread per block of 4 × 4, which takes the 16 bytes that BC7's does.
// `shared/block_fit.wgsl` has the fitting. The bits are those of the Khronos Data Format Specification.
//
// Every block has one partition with direct RGBA endpoints. The endpoints get whatever bits the indices leave, so a variant
// trades one for the other. Two give a channel its own indices, as BC7's modes 4 and 5 do, and one is for smooth blocks.
//
// Two planes leave coverage only four steps. That is too few where a whole tree is a few blocks, so there the one line may
// follow coverage instead, with colour fitted to its indices.
//
// Variants: ASTC

import package::shared::block_fit::{
    Fit, bits_written, block, block_place, blocks, chosen_rotation, fit_ends, fit_line, fit_lone, index_of, lone_channel,
    principal_axis, put, read_block, strip, texels, total_weight, widened,
};

// In this variant all four channels lie on one line.
const ONE_LINE: u32 = 2;
// From this mip on, a tile is at most six blocks wide by default. Before it, colour needs its own indices for detail.
const FIRST_COARSE_MIP: u32 = 2;
const DIRECT_RGBA: u32 = 12;

// The largest endpoint and the largest index. The first follows from the second, as the finest that fits.
fn variant_tops(variant: u32) -> vec2u {
    return vec2(vec3(47u, 127u, 191u)[variant], vec3(3u, 2u, 7u)[variant]);
}

// The values of the sequence that is being written.
var<private> values: array<u32, 35>;

// Five trits (base-3 digits) in eight bits.
fn packed_trits(first: vec3u, last: vec2u) -> u32 {
    var low = (first.z << 4u) | (first.y << 2u) | first.x;
    if first.z == 2u {
        low = select((first.y << 4u) | (first.x << 2u) | 3u, 12u | first.x, first.y == 2u);
    }
    if last.y < 2u {
        return (last.y << 7u) | (last.x << 5u) | low;
    }
    return select((last.x << 7u) | 96u | low, ((low >> 2u) << 5u) | 28u | (low & 3u), last.x == 2u);
}

// Writes `values`, which run from 0 to `top`. Where they are three times a power of two, each five share their top digits.
fn put_sequence(count: u32, top: u32) {
    let bits = countTrailingZeros(top + 1u);
    let has_trits = (top >> bits) != 0u;
    var shared_bits = 0u;
    for (var i = 0u; i < count; i++) {
        let turn = i % 5u;
        if turn == 0u {
            let first = select(vec3(0u), vec3(values[i], values[i + 1u], values[i + 2u]), i + vec3(0u, 1u, 2u) < vec3(count));
            let last = select(vec2(0u), vec2(values[i + 3u], values[i + 4u]), i + vec2(3u, 4u) < vec2(count));
            shared_bits = packed_trits(first >> vec3(bits), last >> vec2(bits));
        }
        let share = select(0u, select(2u, 1u, turn == 2u || turn == 4u), has_trits);
        put(extractBits(values[i], 0u, bits) | (extractBits(shared_bits, 0u, share) << bits), bits + share);
        shared_bits >>= share;
    }
}

// An endpoint with a trit is stored as that trit, its coarse bits, and whether it is of the upper half.
fn stored_end(end: u32, top: u32) -> u32 {
    let lower = min(end, top - end);
    let with_trit = ((lower % 3u) << countTrailingZeros(top + 1u)) | ((lower / 3u) << 1u) | u32(lower != end);
    return select(end, with_trit, (top + 1u) % 3u == 0u);
}

fn put_block(variant: u32, rotation: u32, line_fit: Fit, lone_fit: Fit) {
    let tops = variant_tops(variant);
    let two_planes = u32(variant != ONE_LINE);
    let lone = lone_channel(rotation);
    let low = mix(line_fit.low, lone_fit.low, lone);
    let high = mix(line_fit.high, lone_fit.high, lone);
    // A darker second endpoint would trigger the decoder's blue contraction, so the endpoints are swapped.
    let turned = dot(widened(high, f32(tops.x)) - widened(low, f32(tops.x)), vec4(1.0, 1.0, 1.0, 0.0)) < 0.0;

    // The indices run down from the top bit, and the second plane's channel number lies below them.
    for (var i = 0u; i < 16u << two_planes; i++) {
        let index = index_of(select(line_fit.indices, lone_fit.indices, (i & two_planes) != 0u), i >> two_planes);
        values[i] = select(index, tops.y - index, turned);
    }
    put_sequence(16u << two_planes, tops.y);
    put(two_planes * (reverseBits((rotation + 3u) % 4u) >> 30u), 2u);
    block = reverseBits(block.wzyx);
    bits_written = 0u;

    // The block's mode: the indices' range, a grid of 4 × 4, and the planes.
    let range = min(tops.y + 1u, 7u);
    put((range >> 1u) | ((range & 1u) << 4u) | (2u << 5u) | (two_planes << 10u) | (DIRECT_RGBA << 13u), 17u);
    for (var i = 0u; i < 8u; i++) {
        values[i] = stored_end(u32(select(low, high, (i % 2u == 1u) != turned)[i / 2u]), tops.x);
    }
    put_sequence(8u, tops.x);
}

// It must then choose its own indices, or empty texels would not stay so.
fn coverage_varies() -> bool {
    var varies = false;
    for (var i = 1u; i < 16u; i++) {
        varies |= texels[i].w != texels[0].w;
    }
    return varies && strip.holds_coverage != 0u;
}

@compute @workgroup_size(64)
fn compress_blocks(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= strip.block_count {
        return;
    }
    let scatter = read_block(id.x);
    let rotation = chosen_rotation(scatter);
    let lone = lone_channel(rotation);
    let varies = coverage_varies();
    let variants = ONE_LINE + u32(!varies || strip.mip >= FIRST_COARSE_MIP);
    var best = 0u;
    var best_line = Fit(vec4(0.0), vec4(0.0), vec2(0u), 1e30);
    var best_lone = Fit();
    // A total error below one 8-bit step leaves nothing for another variant to gain.
    for (var variant = 0u; variant < variants && best_line.error + best_lone.error > total_weight; variant++) {
        let tops = vec2f(variant_tops(variant));
        let channels = select(1.0 - lone, vec4(1.0), variant == ONE_LINE);
        var line_fit = fit_line(channels, principal_axis(scatter, channels), tops.x, tops.y);
        var lone_fit = Fit(line_fit.low, line_fit.high, line_fit.indices, 0.0);
        if variant != ONE_LINE || varies {
            lone_fit = fit_lone(lone, tops.x, tops.y);
        }
        if variant == ONE_LINE && varies {
            line_fit = fit_ends(1.0 - lone, lone_fit.indices, tops.x, tops.y);
        }
        if line_fit.error + lone_fit.error < best_line.error + best_lone.error {
            best = variant;
            best_line = line_fit;
            best_lone = lone_fit;
        }
    }
    put_block(best, rotation, best_line, best_lone);
    blocks[block_place(id.x)] = block;
}
