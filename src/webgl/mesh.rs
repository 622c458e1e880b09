//! A model's parts as a host's own meshes want them.

use crate::model::{Image, Part, Srgb};

/// Sixteen floats each: position, normal, two UVs, colour, openness and flutter.
pub fn flat_vertices(part: &Part) -> Vec<f32> {
    let mut floats = Vec::with_capacity(16 * part.vertices.len());
    for vertex in &part.vertices {
        floats.extend([vertex.position, vertex.normal].map(<[f32; 3]>::from).as_flattened());
        floats.extend(vertex.uv.as_flattened());
        floats.extend(vertex.color.map(|channel| f32::from(channel) / 65535.0));
        floats.extend([vertex.openness, vertex.flutter].map(|share| f32::from(share) / 255.0));
    }
    floats
}

/// An image as `center_cutoff` in `shaders/bake/textures.wgsl` leaves it: alpha crosses one half steeply at the cutoff, and
/// multiplies the colour. Its smaller levels then hold the share that passes, and the colour of that alone.
pub fn masked_texels(image: &Image, cutoff: f32) -> Vec<u8> {
    let steepness = f32::max(3.0, 0.5 / cutoff.min(1.0 - cutoff).max(1e-3));
    let srgb = Srgb::new();
    let masked = |&texel| {
        let linear = srgb.decode(texel);
        srgb.encode(linear.with_w(1.0) * ((linear.w - cutoff) * steepness + 0.5).clamp(0.0, 1.0))
    };
    image.rgba.as_chunks().0.iter().flat_map(masked).collect()
}
