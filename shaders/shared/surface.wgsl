// What a mesh, an atlas and the ground all hand to the lighting. It holds no light but its own.

const LUMINANCE = vec3f(0.2126, 0.7152, 0.0722);

struct Surface {
    albedo: vec3f,
    // The mean of the normals under a pixel. It is shorter where they disagree.
    normal: vec3f,
    roughness: f32,
    metallic: f32,
    // The share of sky light that arrives.
    occlusion: f32,
    translucency: f32,
    // Scales all reflection. An unlit surface is a metal with none, and its colour as emission.
    specular: f32,
    emission: vec3f,
}

// A surface as four colour targets, for the bake.
struct SurfaceTargets {
    @location(0) albedo: vec4f,
    @location(1) normal: vec4f,
    @location(2) material: vec4f,
    @location(3) emission: vec4f,
    @builtin(sample_mask) samples: u32,
}

fn surface_targets(surface: Surface, samples: u32) -> SurfaceTargets {
    return SurfaceTargets(
        vec4(surface.albedo, 1.0),
        vec4(surface.normal * 0.5 + 0.5, surface.specular),
        vec4(surface.roughness, surface.metallic, surface.occlusion, surface.translucency),
        vec4(surface.emission, 1.0),
        samples,
    );
}

fn srgb_from_linear(color: vec3f) -> vec3f {
    return select(1.055 * pow(max(color, vec3(1e-6)), vec3(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3(0.0031308));
}
