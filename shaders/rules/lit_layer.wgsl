// How a host shows a lit layer, which has only colour and depth, with one triangle over its viewport.

// The mean cosine at which the sun meets the foliage that a camera sees.
const MEAN_SUN_COSINE: f32 = 0.4;

// The triangle's corners, in clip space.
fn layer_corner(vertex: u32) -> vec2f {
    return vec2(f32(vertex & 1u), f32(vertex >> 1u)) * 4.0 - 1.0;
}

fn layer_texel(corner: vec2f, size: vec2u) -> vec2u {
    return min(vec2u((corner * vec2(0.5, -0.5) + 0.5) * vec2f(size)), size - 1u);
}

// In the host's view space.
fn layer_point(view_from_layer: mat4x4f, corner: vec2f, depth: f32) -> vec4f {
    let point = view_from_layer * vec4(corner, max(depth, 1e-9), 1.0);
    return point / point.w;
}

// The normal of the depths, from the point's steps to the next pixels. It faces the eye.
fn layer_normal(point: vec3f, step_x: vec3f, step_y: vec3f) -> vec3f {
    let facet = cross(step_x, step_y);
    return normalize(faceForward(facet, point, facet) - 1e-12 * point);
}

// Where a point looks up its shadow. `light` is a position, or with w = 0 a direction.
fn layer_shadow_point(point: vec4f, light: vec4f, offset: f32) -> vec4f {
    return point + vec4(normalize(light.xyz - point.xyz * light.w) * offset, 0.0);
}

// A shadow takes away the sun's share of the light. `brightness` is the ambient light's and the sun's, and `lit` is the mean over the host's lights.
fn layer_shadowed(color: vec3f, brightness: vec2f, lit: f32, lights: f32) -> vec3f {
    let shade = select(0.0, saturate((1.0 - lit) * lights), lights > 0.0);
    return max(color * mix(1.0, brightness.x / (brightness.x + MEAN_SUN_COSINE * brightness.y + 1e-6), shade), vec3(0.0));
}

// What a shadow map's colour holds. `encoding` is the scale and the offset of the depth, and in w an exponential map's rate.
fn layer_shadow_metric(depth: f32, encoding: vec4f) -> vec4f {
    let metric = depth * encoding.x + encoding.y;
    return vec4(select(metric, saturate(exp(-min(87.0, encoding.w * metric))), encoding.w > 0.0), 1.0, 1.0, 1.0);
}

// In texture coordinates, since the last frame.
fn layer_motion(clip: vec4f, previous_clip: vec4f) -> vec2f {
    return 0.5 * (clip.xy / clip.w - previous_clip.xy / previous_clip.w);
}
