// Coordinates that are as exact 20,000 km from the origin as at it. An f32 alone has steps of 2 m there.
//
// Sums of two floats would not survive a compiler's relaxed maths, so the large part is an integer.

import super::wide_noise::{Split, Wide, wide_product};

// `point * scale + offset` along x and z, from one grid to another: cells, metres, samples or tiles.
struct GridMap {
    // The scale is the sum of these three. The fraction is in units of 2^-32, and the rest is less than one of those.
    scale_whole: vec2u,
    scale_fraction: vec2u,
    scale_rest: vec2f,
    offset_whole: vec2i,
    offset_part: vec2f,
}

const FRACTION_UNIT: f32 = 1.0 / 4294967296.0;

fn map_scale(map: GridMap) -> vec2f {
    return vec2f(map.scale_whole) + vec2f(map.scale_fraction) * FRACTION_UNIT + map.scale_rest;
}

// The result's `part` is from 0 to 1.
fn map_point(map: GridMap, point: Split) -> Split {
    let signs = vec2u(point.whole >> vec2(31u));
    let x = wide_product(Wide(u32(point.whole.x), signs.x), Wide(map.scale_fraction.x, map.scale_whole.x));
    let z = wide_product(Wide(u32(point.whole.y), signs.y), Wide(map.scale_fraction.y, map.scale_whole.y));
    let rest = vec2f(point.whole) * map.scale_rest + point.part * map_scale(map);
    let part = vec2f(vec2(x.x, z.x)) * FRACTION_UNIT + map.offset_part + rest;
    return Split(vec2i(vec2(x.y, z.y)) + map.offset_whole + vec2i(floor(part)), part - floor(part));
}
