// Hashes, and the sample masks that stand in for partial coverage in raster passes.

// The plain pipeline's frames with this many different `dither_phase`s average to the true blend of all layers.
const DITHER_PHASES: u32 = 16;

fn hash(value: u32) -> u32 {
    var x = (value + 0x6a09e667u) * 0x9e3779b1u;
    x = (x ^ (x >> 15u)) * 0x85ebca77u;
    x = (x ^ (x >> 13u)) * 0xc2b2ae3du;
    return x ^ (x >> 16u);
}

// From 0 up to but excluding 1.
fn unit_from_bits(bits: u32) -> f32 {
    return f32(bits >> 8u) / 16777216.0;
}

// The reciprocals of the plastic number and its square. With these steps, neighbouring pixels get values far apart.
const NOISE_STEPS = vec2f(0.7548777, 0.5698403);

// The same steps, in 32-bit fixed point.
fn pixel_noise(pixel: vec2u) -> f32 {
    return unit_from_bits(pixel.x * 0xc13fa9a9u + pixel.y * 0x91e10da5u);
}

// One bit a sample.
fn sample_bits(on: vec4<bool>) -> u32 {
    return dot(select(vec4(0u), vec4(1u, 2u, 4u, 8u), on), vec4(1u));
}

// The samples of a pixel that belong to the mesh during a cross-fade. The impostor takes the others.
fn mesh_samples(pixel: vec2u, mesh_share: f32, shift: f32) -> vec4<bool> {
    return fract(pixel_noise(pixel) + shift + vec4(0.0, 0.5, 0.25, 0.75)) < vec4(mesh_share);
}

// Covers the given share of samples on average. Surfaces with random offsets choose independently.
fn covered_samples(coverage: f32, offset: f32) -> vec4<bool> {
    return fract(offset + vec4(0.0, 0.25, 0.5, 0.75)) < vec4(coverage);
}
