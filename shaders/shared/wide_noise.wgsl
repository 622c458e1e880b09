// `src/scene/noise.rs`, line for line, so that a cover has the instances of a scatter with the same seed.

// The low and the high half of 64 bits.
alias Wide = vec2u;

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

fn gradient_noise(seed: Wide, point: vec2f) -> f32 {
    let within = point - floor(point);
    let fade = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    var sum = 0.0;
    for (var i = 0; i < 4; i++) {
        let corner = vec2(i & 1, i >> 1u);
        let slope = vec2i(vec2(hash_cell(seed, vec2i(floor(point)) + corner).x) << vec2(16u, 0u)) >> vec2(16u);
        let weight = select(1.0 - fade, fade, corner == vec2(1));
        sum += weight.x * weight.y * dot(vec2f(slope), within - vec2f(corner));
    }
    return sum / 16384.0;
}

fn fractal(first_seed: Wide, start: vec2f, octaves: u32) -> f32 {
    var seed = first_seed;
    var point = start;
    var sum = 0.0;
    var amplitude = 0.8;
    for (var octave = 0u; octave < octaves; octave++) {
        point = mat2x2(0.8, 0.6, -0.6, 0.8) * point + 0.37;
        sum += amplitude * gradient_noise(seed, point);
        seed = (seed << vec2(13u)) | (seed.yx >> vec2(19u));
        point *= 2.0;
        amplitude *= 0.5;
    }
    return sum;
}
