// What the two block encoders share: reading a block of 4 × 4 texels, fitting lines to it, and writing bits.
//
// A distant impostor shows only means, so means are what it keeps. A line is fitted by least squares, weighted
// by coverage, and its ends are rounded in the way that moves the mean least. A fit loses variance, which would
// shorten normals, so the line is stretched about the mean to give it back. Coverage is rounded with its error
// carried from texel to texel, so its sum is unbiased, and empty and full texels stay so.

import super::dither::{hash, unit_from_bits};

// Whole rows of blocks, in one mip of one plane.
struct Strip {
    // Its first texel in its own plane, and in the albedo plane.
    start: u32,
    coverage_start: u32,
    // What `start` would be in a sheet of every mip, so that a mip that is encoded alone gets the same noise.
    seed: u32,
    pitch: u32,
    block_count: u32,
    // Whether its fourth channel is coverage.
    holds_coverage: u32,
    mip: u32,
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
const MAX_STRETCH = 1.25;

// From 0 to 255.
var<private> texels: array<vec4f, 16>;
var<private> weights: array<f32, 16>;
var<private> total_weight: f32;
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

// The eight-bit value that a decoder makes of an end, which runs from 0 to `top`.
fn widened(end: vec4f, top: f32) -> vec4f {
    let narrow = vec4u(end);
    let bits = countOneBits(u32(top));
    // ASTC also has ends of three times a power of two, whose upper half mirrors the lower.
    @if(ASTC) if (u32(top) + 1u) % 3u == 0u {
        let lower = min(narrow, u32(top) - narrow);
        let coarse = lower / 3u;
        // The specification's table has a step of 22 in 512 for 48 values, and 5 for 192.
        let value = vec4f((lower % 3u * select(5u, 22u, bits == 5u) + (coarse << vec4(11u - bits)) + (coarse >> vec4(2u * bits - 10u))) >> vec4(2u));
        return select(255.0 - value, value, narrow == lower);
    }
    return vec4f((narrow << vec4(8u - bits)) | (narrow >> vec4(2u * bits - 8u)));
}

// How far along the line a decoder puts an index, which runs from 0 to `steps`.
fn index_share(index: f32, steps: f32) -> f32 {
    return round(64.0 * index / steps) / 64.0;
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

fn fit_line(channels: vec4f, axis: vec4f, top: f32, steps: f32) -> Fit {
    var span = vec2(0.0);
    for (var i = 0u; i < 16u; i++) {
        let along = dot(texels[i] - mean, axis);
        span = vec2(min(span.x, along), max(span.y, along));
    }
    // A flat block takes an inner index throughout, which reaches values that lie between those of the ends.
    let even = span.y - span.x < 127.0 / top;
    var indices = vec2(0u);
    for (var i = 0u; i < 16u; i++) {
        let along = (dot(texels[i] - mean, axis) - span.x) / max(span.y - span.x, 1e-3);
        indices = with_index(indices, i, select(round(along * steps), 1.0, even));
    }
    return fit_ends(channels, indices, top, steps);
}

// The best ends for indices that have been chosen.
fn fit_ends(channels: vec4f, indices: vec2u, top: f32, steps: f32) -> Fit {
    var fit = Fit(vec4(0.0), vec4(0.0), indices, 0.0);
    let even = all(indices == vec2((indices.x & 15u) * 0x11111111u));
    // The normal equations, for ends that are measured from the mean. Shares are of the low and the high end.
    var products = vec3(0.0);
    var pull_low = vec4(0.0);
    var pull_high = vec4(0.0);
    var variance = vec4(0.0);
    for (var i = 0u; i < 16u; i++) {
        let offset = texels[i] - mean;
        let share = index_share(f32(index_of(indices, i)), steps);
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
    let stretch = clamp(sqrt(dot(variance, channels) / max(explained, 1e-9)), 1.0, MAX_STRETCH);
    pull_low *= stretch;
    pull_high *= stretch;
    variance *= stretch * stretch;
    let ideal_low = round((mean + nearest_low * stretch) * (top / 255.0));
    let ideal_high = round((mean + nearest_high * stretch) * (top / 255.0));

    // Each channel tries its ends a step either way.
    let totals = products.xz + products.y;
    // Coarse ends reach only a third of their own step. Dithering keeps one flat colour from always erring one way.
    let aim = select(0.0, noise * 255.0 / (3.0 * top), top < 63.0);
    var least = vec4(1e30);
    for (var i = 4u; i < 13u; i++) {
        let low = clamp(ideal_low + f32(i % 3u) - 1.0, vec4(0.0), vec4(top));
        let high = clamp(ideal_high + f32(i / 3u % 3u) - 1.0, vec4(0.0), vec4(top));
        let a = widened(low, top) - mean;
        let b = widened(high, top) - mean;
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

fn fit_coverage(top: f32, steps: f32) -> Fit {
    var span = texels[0].ww;
    for (var i = 1u; i < 16u; i++) {
        span = vec2(min(span.x, texels[i].w), max(span.y, texels[i].w));
    }
    var ends = round(span * top / 255.0).xyxy;
    ends += select(vec4(0.0), vec4(-1.0, 1.0, 0.0, 0.0), (widened(ends, top) - span.xyxy) * vec4(1.0, -1.0, 0.0, 0.0) > vec4(0.0));
    let reach = widened(ends, top).xy;
    let stride = (reach.y - reach.x) / steps;
    var fit = Fit(ends.xxxx, ends.yyyy, vec2(0u), 0.0);
    var carried = noise * stride;
    for (var i = 0u; i < 16u; i++) {
        let wanted = texels[i].w;
        let nudge = select(carried, 0.0, wanted == reach.x || wanted == reach.y);
        let index = clamp(round((wanted + nudge - reach.x) / max(stride, 1e-3)), 0.0, steps);
        let missed = wanted - floor(mix(reach.x, reach.y, index_share(index, steps)) + 0.5);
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

// Where a block's result goes in `blocks`.
fn block_place(index: u32) -> u32 {
    return strip.start / 16u + index;
}

// Fills `texels`, `weights`, `total_weight` and `mean`, and gives the weighted scatter about that.
fn read_block(index: u32) -> mat4x4f {
    let across = strip.pitch / 4u;
    let corner = 4u * (index / across * strip.pitch + index % across);
    noise = unit_from_bits(hash(strip.seed + corner)) - 0.5;
    // A file's blocks have been rounded once already, and the same noise again would double the error in their sums.
    @if(ASTC) noise = -noise;
    for (var i = 0u; i < 16u; i++) {
        let at = corner + i / 4u * strip.pitch + i % 4u;
        texels[i] = round(unpack4x8unorm(source_sheet[strip.start + at]) * 255.0);
        let coverage = f32(coverage_sheet[strip.coverage_start + at] >> 24u) / 255.0;
        weights[i] = select(EMPTY_WEIGHT + coverage, UNUSED_WEIGHT, coverage == 0.0 && all(texels[i] == vec4(0.0)));
        mean += weights[i] * texels[i];
        total_weight += weights[i];
    }
    mean /= total_weight;
    var scatter = mat4x4f();
    for (var i = 0u; i < 16u; i++) {
        if weights[i] == UNUSED_WEIGHT {
            texels[i] = vec4(mean.xyz, select(mean.w, 0.0, strip.holds_coverage != 0u));
        }
        let offset = texels[i] - mean;
        scatter += mat4x4(offset * offset.x, offset * offset.y, offset * offset.z, offset * offset.w) * weights[i];
    }
    return scatter;
}

// The channel that has its own indices. It is coverage, where there is any.
fn chosen_rotation(scatter: mat4x4f) -> u32 {
    return select(best_rotation(scatter), 0u, strip.holds_coverage != 0u);
}

fn fit_lone(lone: vec4f, top: f32, steps: f32) -> Fit {
    if strip.holds_coverage != 0u {
        return fit_coverage(top, steps);
    }
    return fit_line(lone, lone, top, steps);
}

fn index_of(indices: vec2u, texel: u32) -> u32 {
    return (select(indices.x, indices.y, texel >= 8u) >> (texel % 8u * 4u)) & 15u;
}
