// The twin of `src/scene/noise.rs`, so that a cover has the instances of a scatter with the same seed.

import super::planting_constants::{FIRST_AMPLITUDE, OCTAVE_SEED_BITS, OCTAVE_SHIFT};

// The low and the high half of 64 bits.
alias Wide = vec2u;

// A point that is the sum of an exact whole part and a small one.
struct Split {
    whole: vec2i,
    part: vec2f,
}

fn wide_shifted(word: Wide, bits: u32) -> Wide {
    return Wide((word.x >> bits) | (word.y << (32u - bits)), word.y >> bits);
}

fn wide_product(a: Wide, b: Wide) -> Wide {
    let low = vec2(a.x, b.x) & vec2(0xffffu);
    let high = vec2(a.x, b.x) >> vec2(16u);
    let first = high.x * low.y + ((low.x * low.y) >> 16u);
    let second = low.x * high.y + (first & 0xffffu);
    return Wide(a.x * b.x, high.x * high.y + (first >> 16u) + (second >> 16u) + a.x * b.y + a.y * b.x);
}

fn scramble(word: Wide) -> Wide {
    let once = wide_product(word ^ wide_shifted(word, 30u), Wide(0x1ce4e5b9u, 0xbf58476du));
    let twice = wide_product(once ^ wide_shifted(once, 27u), Wide(0x133111ebu, 0x94d049bbu));
    return twice ^ wide_shifted(twice, 31u);
}

fn hash_cell(seed: Wide, cell: vec2i) -> Wide {
    return scramble(seed ^ vec2u(cell.yx));
}

fn fractions(word: Wide) -> vec4f {
    return (vec4f((word.xxyy >> vec4(0u, 16u, 0u, 16u)) & vec4(0xffffu)) + 0.5) / 65536.0;
}

fn gradient_noise(seed: Wide, point: Split) -> f32 {
    let within = point.part - floor(point.part);
    let fade = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    var sum = 0.0;
    for (var i = 0; i < 4; i++) {
        let corner = vec2(i & 1, i >> 1u);
        let slope = vec2i(vec2(hash_cell(seed, point.whole + vec2i(floor(point.part)) + corner).x) << vec2(16u, 0u)) >> vec2(16u);
        let weight = select(1.0 - fade, fade, corner == vec2(1));
        sum += weight.x * weight.y * dot(vec2f(slope), within - vec2f(corner));
    }
    return sum / 16384.0;
}

fn split_quotient(whole: vec2i, part: vec2f, divisor: i32) -> Split {
    let quotient = whole / divisor;
    return Split(quotient, (vec2f(whole - quotient * divisor) + part) / f32(divisor));
}

// The frequency is in tenths, and each octave turns by the angle of a 3-4-5 triangle, so whole parts stay exact.
fn fractal(first_seed: Wide, start: Split, tenths: i32, octaves: u32) -> f32 {
    var seed = first_seed;
    var point = split_quotient(start.whole * tenths, start.part * f32(tenths), 10);
    var sum = 0.0;
    var amplitude = FIRST_AMPLITUDE;
    for (var octave = 0u; octave < octaves; octave++) {
        let turned = vec2(4, 3) * point.whole.x + vec2(-3, 4) * point.whole.y;
        point = split_quotient(turned, mat2x2(4.0, 3.0, -3.0, 4.0) * point.part, 5);
        point.part += OCTAVE_SHIFT;
        sum += amplitude * gradient_noise(seed, point);
        seed = (seed << vec2(OCTAVE_SEED_BITS)) | (seed.yx >> vec2(32u - OCTAVE_SEED_BITS));
        point = Split(2 * point.whole, 2.0 * point.part);
        amplitude *= 0.5;
    }
    return sum;
}
