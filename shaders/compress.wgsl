// Encodes a sheet as BC7, one thread a block.
//
// It uses modes 4 and 5 only. They give one channel its own indices and put the other three on a line, which
// suits planes whose fourth channel has nothing to do with the rest. The partitioned modes would cost a search
// through 64 shapes, and mostly have no such channel.
//
// A distant impostor shows only means, so means are what it keeps. A line is fitted by least squares, weighted
// by coverage, and its ends are rounded in the way that moves the mean least. A fit loses variance, which would
// shorten normals, so the line is stretched about the mean to give it back. Coverage is rounded with its error
// carried from texel to texel, so its sum is unbiased, and empty and full texels stay so.

import package::shared::dither::{hash, unit_from_bits};

// Whole rows of blocks, in one level of one plane.
struct Strip {
    // Its first texel in its own plane, and in the albedo plane.
    start: u32,
    coverage_start: u32,
    pitch: u32,
    block_count: u32,
    // Whether its fourth channel is coverage.
    holds_coverage: u32,
}

@group(0) @binding(0) var<uniform> strip: Strip;
@group(0) @binding(1) var<storage> source_sheet: array<u32>;
@group(0) @binding(2) var<storage> coverage_sheet: array<u32>;
@group(0) @binding(3) var<storage, read_write> blocks: array<vec4u>;

// An empty texel still shows through bilinear reads of its neighbours.
const EMPTY_WEIGHT = 0.06;
// Texels past the last tile are never read, so they take the mean rather than stretch the line to zero.
const UNUSED_WEIGHT: f32 = 1e-6;
// What an error in the outline costs beside the same error in one channel of colour.
const COVERAGE_WEIGHT = 2.0;
// What an error in a block's mean costs, on top of the errors of its texels.
const MEAN_WEIGHT = 8.0;
// Past this, keeping the variance of a block that is nothing like a line would only add noise.
const MOST_STRETCH = 1.25;

// From 0 to 255.
var<private> texels: array<vec4f, 16>;
var<private> weights: array<f32, 16>;
var<private> mean: vec4f;
// From -0.5 to 0.5, and different in each block.
var<private> noise: f32;
var<private> block: vec4u;
var<private> bits_written: u32;

// Some channels of a block, as two rounded ends and each texel's step between them.
struct Fit {
    low: vec4f,
    high: vec4f,
    // Four bits a texel.
    indices: vec2u,
    error: f32,
}

// The eight-bit value that a decoder makes of an end.
fn widened(end: vec4f, bits: u32) -> vec4f {
    let narrow = vec4u(end);
    return vec4f((narrow << vec4(8u - bits)) | (narrow >> vec4(2u * bits - 8u)));
}

fn largest(bits: u32) -> f32 {
    return f32((1u << bits) - 1u);
}

// How far along the line a decoder puts an index.
fn index_share(index: f32, index_bits: u32) -> f32 {
    return round(64.0 * index / largest(index_bits)) / 64.0;
}

fn with_index(indices: vec2u, texel: u32, index: f32) -> vec2u {
    let placed = u32(index) << (texel % 8u * 4u);
    return indices | select(vec2(placed, 0u), vec2(0u, placed), texel >= 8u);
}

// The direction of most variance among some channels, by power iteration from the column of the widest.
fn principal_axis(scatter: mat4x4f, channels: vec4f) -> vec4f {
    let spread = vec4(scatter[0].x, scatter[1].y, scatter[2].z, scatter[3].w) * channels;
    var axis = select(vec4(0.0), vec4(1.0, 0.9, 0.8, 0.7), spread == vec4(max(max(spread.x, spread.y), max(spread.z, spread.w))));
    for (var i = 0; i < 4; i++) {
        axis = scatter * axis * channels;
        axis /= max(length(axis), 1e-9);
    }
    return axis;
}

fn fit_line(channels: vec4f, axis: vec4f, bits: u32, index_bits: u32) -> Fit {
    var span = vec2(0.0);
    for (var i = 0u; i < 16u; i++) {
        let along = dot(texels[i] - mean, axis);
        span = vec2(min(span.x, along), max(span.y, along));
    }
    // A flat block takes an inner index throughout, which reaches values that lie between those of the ends.
    let even = span.y - span.x < 127.0 / largest(bits);
    var fit = Fit();
    // The normal equations, for ends that are measured from the mean. Shares are of the low and the high end.
    var products = vec3(0.0);
    var pull_low = vec4(0.0);
    var pull_high = vec4(0.0);
    var variance = vec4(0.0);
    for (var i = 0u; i < 16u; i++) {
        let offset = texels[i] - mean;
        let index = select(round((dot(offset, axis) - span.x) / max(span.y - span.x, 1e-3) * largest(index_bits)), 1.0, even);
        fit.indices = with_index(fit.indices, i, index);
        let share = index_share(index, index_bits);
        let shares = vec2(1.0 - share, share);
        products += weights[i] * shares.xxy * shares.xyy;
        pull_low += weights[i] * shares.x * offset;
        pull_high += weights[i] * shares.y * offset;
        variance += weights[i] * offset * offset;
    }
    let inverse = select(1.0 / max(products.x * products.z - products.y * products.y, 1e-9), 0.0, even);
    let nearest_low = (pull_low * products.z - pull_high * products.y) * inverse;
    let nearest_high = (pull_high * products.x - pull_low * products.y) * inverse;
    let explained = dot(nearest_low * pull_low + nearest_high * pull_high, channels);
    let stretch = clamp(sqrt(dot(variance, channels) / max(explained, 1e-9)), 1.0, MOST_STRETCH);
    pull_low *= stretch;
    pull_high *= stretch;
    variance *= stretch * stretch;
    let ideal_low = round((mean + nearest_low * stretch) * (largest(bits) / 255.0));
    let ideal_high = round((mean + nearest_high * stretch) * (largest(bits) / 255.0));

    // Each channel tries its ends a step either way.
    let totals = products.xz + products.y;
    // Five-bit ends reach only every third value or so. Dithering keeps one flat colour from always erring one way.
    let aim = select(0.0, 2.7 * noise, bits == 5u);
    var least = vec4(1e30);
    for (var i = 4u; i < 13u; i++) {
        let low = clamp(ideal_low + f32(i % 3u) - 1.0, vec4(0.0), vec4(largest(bits)));
        let high = clamp(ideal_high + f32(i / 3u % 3u) - 1.0, vec4(0.0), vec4(largest(bits)));
        let a = widened(low, bits) - mean;
        let b = widened(high, bits) - mean;
        let drift = (a - aim) * totals.x + (b - aim) * totals.y;
        let error = variance + a * (a * products.x + 2.0 * (b * products.y - pull_low)) + b * (b * products.z - 2.0 * pull_high)
            + MEAN_WEIGHT * drift * drift / (totals.x + totals.y);
        let better = error < least;
        fit.low = select(fit.low, low, better);
        fit.high = select(fit.high, high, better);
        least = min(least, error);
    }
    fit.error = dot(least, channels);
    return fit;
}

fn fit_coverage(bits: u32, index_bits: u32) -> Fit {
    var span = texels[0].ww;
    for (var i = 1u; i < 16u; i++) {
        span = vec2(min(span.x, texels[i].w), max(span.y, texels[i].w));
    }
    var ends = round(span * largest(bits) / 255.0).xyxy;
    ends += select(vec4(0.0), vec4(-1.0, 1.0, 0.0, 0.0), (widened(ends, bits) - span.xyxy) * vec4(1.0, -1.0, 0.0, 0.0) > vec4(0.0));
    let reach = widened(ends, bits).xy;
    let stride = (reach.y - reach.x) / largest(index_bits);
    var fit = Fit(ends.xxxx, ends.yyyy, vec2(0u), 0.0);
    var carried = noise * stride;
    for (var i = 0u; i < 16u; i++) {
        let wanted = texels[i].w;
        let nudge = select(carried, 0.0, wanted == reach.x || wanted == reach.y);
        let index = clamp(round((wanted + nudge - reach.x) / max(stride, 1e-3)), 0.0, largest(index_bits));
        let missed = wanted - floor(mix(reach.x, reach.y, index_share(index, index_bits)) + 0.5);
        carried += missed;
        fit.indices = with_index(fit.indices, i, index);
        fit.error += COVERAGE_WEIGHT * missed * missed;
    }
    return fit;
}

fn put(value: u32, bits: u32) {
    let word = bits_written / 32u;
    let shift = bits_written % 32u;
    let lanes = vec4(0u, 1u, 2u, 3u);
    // In two shifts, since one of 32 would wrap.
    let spilt = (value >> 1u) >> (31u - shift);
    block |= select(vec4(0u), vec4(value << shift), lanes == vec4(word)) | select(vec4(0u), vec4(spilt), lanes == vec4(word + 1u));
    bits_written += bits;
}

// The first index is stored without its top bit, so a line may have to be turned round.
fn anchored(fit: Fit, index_bits: u32) -> Fit {
    if ((fit.indices.x >> (index_bits - 1u)) & 1u) == 0u {
        return fit;
    }
    return Fit(fit.high, fit.low, fit.indices ^ vec2(0x11111111u * ((1u << index_bits) - 1u)), fit.error);
}

fn put_indices(indices: vec2u, index_bits: u32) {
    for (var i = 0u; i < 16u; i++) {
        put((select(indices.x, indices.y, i >= 8u) >> (i % 8u * 4u)) & 15u, index_bits - u32(i == 0u));
    }
}

// A decoder swaps the lone channel, which is stored last, back into its place.
fn swapped(value: vec4f, lone: vec4f) -> vec4u {
    return vec4u(vec4(mix(value.xyz, value.www, lone.xyz), dot(value, lone)));
}

// The bits of a line's ends, a lone channel's ends, and the indices of each: mode 5, and mode 4 both ways round.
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

fn lone_channel(rotation: u32) -> vec4f {
    return vec4f(vec4(1u, 2u, 3u, 0u) == vec4(rotation));
}

// The channel whose removal leaves the other three nearest to a line.
fn best_rotation(scatter: mat4x4f) -> u32 {
    var best = 0u;
    var least = 1e30;
    for (var rotation = 0u; rotation < 4u; rotation++) {
        let channels = 1.0 - lone_channel(rotation);
        let axis = principal_axis(scatter, channels);
        let off_line = dot(vec4(scatter[0].x, scatter[1].y, scatter[2].z, scatter[3].w), channels) - dot(axis, scatter * axis);
        best = select(best, rotation, off_line < least);
        least = min(least, off_line);
    }
    return best;
}

@compute @workgroup_size(64)
fn compress_blocks(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= strip.block_count {
        return;
    }
    let across = strip.pitch / 4u;
    let corner = 4u * (id.x / across * strip.pitch + id.x % across);
    noise = unit_from_bits(hash(strip.start + corner)) - 0.5;
    var total = 0.0;
    for (var i = 0u; i < 16u; i++) {
        let at = corner + i / 4u * strip.pitch + i % 4u;
        texels[i] = round(unpack4x8unorm(source_sheet[strip.start + at]) * 255.0);
        let coverage = f32(coverage_sheet[strip.coverage_start + at] >> 24u) / 255.0;
        weights[i] = select(EMPTY_WEIGHT + coverage, UNUSED_WEIGHT, coverage == 0.0 && all(texels[i] == vec4(0.0)));
        mean += weights[i] * texels[i];
        total += weights[i];
    }
    mean /= total;
    var scatter = mat4x4f();
    for (var i = 0u; i < 16u; i++) {
        if weights[i] == UNUSED_WEIGHT {
            texels[i] = vec4(mean.xyz, select(mean.w, 0.0, strip.holds_coverage != 0u));
        }
        let offset = texels[i] - mean;
        scatter += mat4x4(offset * offset.x, offset * offset.y, offset * offset.z, offset * offset.w) * weights[i];
    }

    let rotation = select(best_rotation(scatter), 0u, strip.holds_coverage != 0u);
    let lone = lone_channel(rotation);
    let axis = principal_axis(scatter, 1.0 - lone);
    var best = 0u;
    var best_line = Fit(vec4(0.0), vec4(0.0), vec2(0u), 1e30);
    var best_lone = Fit();
    // An error below one level in all leaves nothing for another variant to gain.
    for (var variant = 0u; variant < 3u && best_line.error + best_lone.error > total; variant++) {
        let bits = variant_bits(variant);
        let line_fit = fit_line(1.0 - lone, axis, bits.x, bits.z);
        var lone_fit = Fit();
        if strip.holds_coverage != 0u {
            lone_fit = fit_coverage(bits.y, bits.w);
        } else {
            lone_fit = fit_line(lone, lone, bits.y, bits.w);
        }
        if line_fit.error + lone_fit.error < best_line.error + best_lone.error {
            best = variant;
            best_line = line_fit;
            best_lone = lone_fit;
        }
    }
    put_block(best, rotation, lone, best_line, best_lone);
    blocks[strip.start / 16u + id.x] = block;
}
