// Copies the resolved frame into a canvas, a host's target or a layer, in that target's conventions.

import package::shared::dither::pixel_noise;
import package::shared::frame::{frame, pixel_ray, ray_point, SHADE_ALBEDO};
import package::shared::full_screen::full_screen_corner;
import package::shared::mesh_edges::edge_shift;
import package::shared::surface::srgb_from_linear;
import package::shared::sway::swayed;

@group(0) @binding(35) var resolved_depth: texture_2d_array<u32>;
@group(0) @binding(36) var shown_color: texture_2d<f32>;
@group(0) @binding(38) var resolved_material: texture_2d<u32>;
// The frame's bytes, in rows of a multiple of 64 pixels.
@group(0) @binding(43) var<storage, read_write> frame_bytes: array<u32>;

// The target is for display: expose, tone map and draw the selection's outline.
override DISPLAY: bool = true;
// The target holds sRGB values but does not encode them itself.
override ENCODE: bool = false;
override PREMULTIPLY: bool = true;
// `shown_color` is a mean of frames, and premultiplied.
override SUMMED: bool = false;
override BLUE_FIRST: bool = false;
// Pixels fainter than this write no depth, so that a host's later draws show through them.
override SOLID_PERCENT: f32 = 0.0;

const OUTLINE_COLOR = vec3f(1.0, 0.4, 0.02);
// Tone mapping leaves colours under this as they are.
const SHOULDER: f32 = 0.6;

@vertex
fn present_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return full_screen_corner(index);
}

// Bends the brightest channel towards 1, and whitens what is far too bright.
fn tone_mapped(color: vec3f) -> vec3f {
    let peak = max(max(color.r, color.g), max(color.b, SHOULDER));
    let excess = peak - SHOULDER;
    let mapped = SHOULDER + excess * (1.0 - SHOULDER) / (excess + 1.0 - SHOULDER);
    return mix(color * (mapped / peak), vec3(mapped), 1.0 - 1.0 / (1.0 + 0.15 * (peak - mapped)));
}

// Coverage, the selected share, and depth.
fn resolved_at(pixel: vec2i) -> vec3f {
    let packed = textureLoad(resolved_depth, clamp(pixel, vec2(0), vec2i(frame.size) - 1), 0, 0).xy;
    return vec3(unpack2x16float(packed.y), bitcast<f32>(packed.x));
}

// How much outline a pixel gets, and the depth of the selected instance beside it.
fn outline_at(pixel: vec2i) -> vec2f {
    var best = vec3(0.0);
    if frame.outline != 0u {
        for (var i = 0; i < 9; i++) {
            let other = resolved_at(pixel + 2 * (vec2(i % 3, i / 3) - 1));
            best = select(best, other, other.y > best.y);
        }
        best.y = saturate((best.y - resolved_at(pixel).y) * 2.0 - 0.4);
    }
    return best.yz;
}

fn frame_pixel(position: vec4f) -> vec2i {
    return vec2i(position.xy - frame.target_origin);
}

fn presented_color(pixel: vec2i) -> vec4f {
    var color = textureLoad(shown_color, pixel, 0);
    if SUMMED {
        color = vec4(color.rgb / max(color.a, 1e-6), color.a);
    }
    if DISPLAY && frame.shading != SHADE_ALBEDO {
        let exposed = color.rgb * frame.exposure;
        let shown = select(saturate(exposed), tone_mapped(exposed), frame.tone_mapping != 0u);
        let outline = outline_at(pixel).x;
        let alpha = mix(color.a, 1.0, outline);
        color = vec4(mix(shown, OUTLINE_COLOR, outline / max(alpha, 1e-6)), alpha);
    }
    if ENCODE {
        color = vec4(srgb_from_linear(color.rgb), color.a);
    }
    return vec4(color.rgb * select(1.0, color.a, PREMULTIPLY), color.a);
}

fn host_depth(depth: f32) -> f32 {
    let along = vec2(min(depth, 1e12), 1.0);
    return saturate(dot(frame.host_depth.xy, along) / dot(frame.host_depth.zw, along));
}

@fragment
fn color_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return presented_color(frame_pixel(position));
}

// For a target that takes copies, which needs no rasteriser at all.
@compute @workgroup_size(64, 4)
fn pack_pixels(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if id.y >= frame.size.y {
        return;
    }
    let color = presented_color(vec2i(min(id.xy, frame.size - 1u)));
    frame_bytes[id.y * groups.x * 64u + id.x] = pack4x8unorm(select(color, color.bgra, BLUE_FIRST));
}

struct ColorDepth {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn color_depth_fragment(@builtin(position) position: vec4f) -> ColorDepth {
    let pixel = frame_pixel(position);
    let color = presented_color(pixel);
    if color.a == 0.0 {
        discard;
    }
    let outline = outline_at(pixel);
    return ColorDepth(color, host_depth(select(resolved_at(pixel).z, outline.y, outline.x > 0.5)));
}

// A negative SOLID_PERCENT dithers instead, which keeps the mean darkness of a host's shadow map.
@fragment
fn depth_fragment(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    let pixel = frame_pixel(position);
    let resolved = resolved_at(pixel);
    if resolved.x <= select(0.01 * SOLID_PERCENT, pixel_noise(vec2u(pixel)), SOLID_PERCENT < 0.0) {
        discard;
    }
    return host_depth(resolved.z);
}

struct MaterialLayers {
    @location(0) material: vec4f,
    @location(1) emission: vec4f,
    @location(2) translucency: f32,
    @location(3) edge: vec2f,
    @location(4) sway: vec4f,
}

// A compute pass may write only four textures, so the rest of the surface layer travels as one.
@fragment
fn material_fragment(@builtin(position) position: vec4f) -> MaterialLayers {
    let pixel = frame_pixel(position);
    let packed = textureLoad(resolved_material, pixel, 0);
    let coverage = resolved_at(pixel).x;
    let emission = vec3(unpack2x16float(packed.z), unpack2x16float(packed.w).x);
    // The outline shows on the selected instance's own rim, since a host shades nothing outside its coverage.
    var rim = 0.0;
    if frame.outline != 0u {
        for (var i = 0; i < 9; i++) {
            rim = max(rim, resolved_at(pixel).y - resolved_at(pixel + 2 * (vec2(i % 3, i / 3) - 1)).y);
        }
    }
    var edge = vec2(0.0);
    if frame.finds_edges != 0u {
        edge = edge_shift(pixel);
    }
    var sway = vec3(0.0);
    if coverage > 0.0 {
        sway = swayed(packed.y, ray_point(pixel_ray(vec2f(pixel) + 0.5), resolved_at(pixel).z));
    }
    let material = unpack4x8unorm(packed.x);
    return MaterialLayers(
        vec4(material.xyz, coverage),
        vec4(emission + OUTLINE_COLOR * saturate(rim * 2.0 - 0.4), coverage),
        material.w,
        edge,
        vec4(sway, coverage),
    );
}
