// What the resolve reads of the earlier passes, and what it writes, for each kind of output.

import super::frame::{frame, pixel_ray, pixel_width_at, FARTHEST};
import super::lists::totals;
import super::paint::{Paint, PAINT_WORDS};
import super::raster::{raster_color, RASTER};
import super::raster_texel::{texel_kind, unpack_light, TEXEL_LIT};
import super::sky::backdrop;
import super::splat_cells::{cell_word, coverage_of, decode_splat_depth, SPLAT_ONE};
import super::sunlight::pack_shadow;
import super::sway::NO_MOVER;

@group(0) @binding(28) var<storage> splat_sums: array<u32>;

// In the format of `pack_shadow`, with the selected share in place of the spread outside shadows.
@group(0) @binding(35) var resolved_depth: texture_storage_2d_array<rg32uint, write>;
// Straight alpha.
@if(!SHADOW) @group(0) @binding(36) var resolved_color: texture_storage_2d<rgba16float, write>;
@if(SURFACE) @group(0) @binding(37) var resolved_normal: texture_storage_2d<rgba16float, write>;
// Roughness, metalness, occlusion and translucency as bytes; the mover; emission as half floats.
@if(SURFACE) @group(0) @binding(38) var resolved_material: texture_storage_2d<rgba32uint, write>;

// Of the instance that shows most at this pixel, unless that is a splat.
var<private> mover: u32 = NO_MOVER;

// Paint, with how much of the pixel it covers and how far off it lies.
struct Coat {
    paint: Paint,
    alpha: f32,
    depth: f32,
}

fn splat_row(cell: vec2u, row: u32) -> vec4f {
    var sums = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        if row * 4u + i < PAINT_WORDS {
            sums[i] = f32(splat_sums[cell_word(cell, 3u + row * 4u + i)]);
        }
    }
    return sums;
}

@if(COLOR) fn splat_paint(cell: vec2u, weight: f32, depth: f32) -> Paint {
    return splat_row(cell, 0u) / weight;
}
@if(SURFACE) fn splat_paint(cell: vec2u, weight: f32, depth: f32) -> Paint {
    return mat4x4(splat_row(cell, 0u), splat_row(cell, 1u), splat_row(cell, 2u), vec4(0.0)) * (1.0 / weight);
}
// Splats keep no spread of depth. The stretch of level canopy that a texel's rays meet stands in for it.
@if(SHADOW) fn splat_paint(cell: vec2u, weight: f32, depth: f32) -> Paint {
    let spread = 0.5 * pixel_width_at(depth) / max(abs(frame.forward.y), 0.1);
    return vec4(depth, depth * depth + spread * spread, 0.0, 0.0);
}

// Its paint is not multiplied by its alpha.
fn splats_at(pixel: vec2u) -> Coat {
    let cell = pixel >> vec2(frame.splat_shift);
    if totals.far_chunks == 0u || splat_sums[cell_word(cell, 0u)] == 0u {
        return Coat();
    }
    let weight = f32(splat_sums[cell_word(cell, 1u)]);
    let depth = decode_splat_depth(f32(splat_sums[cell_word(cell, 2u)]), weight);
    return Coat(splat_paint(cell, weight, depth), coverage_of(f32(splat_sums[cell_word(cell, 0u)]) / SPLAT_ONE), depth);
}

// What the raster pass drew at a pixel.
struct Rastered {
    // What is lit already, times its share.
    paint: Paint,
    // The share and the depth of what is left for the resolve to shade: a mesh's texel, or with none the ground.
    unlit_share: f32,
    depth: f32,
    texel: vec4u,
}

// Meshes' alpha is that of `raster_mark`, and the ground leaves 0.
@if(MULTISAMPLED) fn rastered_at(pixel: vec2u, depths: vec4f, shares: vec4f) -> Rastered {
    var sum = Rastered(Paint(), 0.0, FARTHEST, vec4(0u));
    for (var i = 0u; i < 4u; i++) {
        let color = textureLoad(raster_color, pixel, i32(i));
        if color.a > 0.0 {
            sum.paint += vec4(color.rgb, color.a - 1.0) * shares[i];
        } else {
            sum.unlit_share += shares[i];
            sum.depth = min(sum.depth, depths[i]);
        }
    }
    return sum;
}
@if(!MULTISAMPLED) fn rastered_at(pixel: vec2u, depths: vec4f, shares: vec4f) -> Rastered {
    if !RASTER {
        return Rastered();
    }
    let texel = textureLoad(raster_color, pixel, 0);
    let lit = f32(texel_kind(texel) == TEXEL_LIT) * 4.0 * shares.x;
    return Rastered(lit_paint(texel) * lit, 4.0 * shares.x - lit, depths.x, texel);
}

@if(COLOR) fn lit_paint(texel: vec4u) -> Paint {
    return vec4(unpack_light(texel.w), f32(texel.y & 1u));
}
@if(!COLOR) fn lit_paint(texel: vec4u) -> Paint {
    return Paint();
}

@if(COLOR) fn store_pixel(pixel: vec2u, seen: Coat) {
    var color = seen.paint.rgb;
    var alpha = seen.alpha;
    if frame.show_sky != 0u && alpha < 1.0 {
        color += backdrop(normalize(pixel_ray(vec2f(pixel) + 0.5).direction)) * (1.0 - alpha);
        alpha = 1.0;
    }
    textureStore(resolved_color, pixel, vec4(min(color / max(alpha, 1e-6), vec3(60000.0)), alpha));
    textureStore(resolved_depth, pixel, 0, pack_shadow(seen.alpha, seen.depth, seen.paint.a));
}
@if(SURFACE) fn store_pixel(pixel: vec2u, seen: Coat) {
    let paint = seen.paint * (1.0 / max(seen.alpha, 1e-6));
    textureStore(resolved_color, pixel, vec4(paint[0].rgb, seen.alpha));
    textureStore(resolved_normal, pixel, vec4(paint[1].xyz * 2.0 - 1.0, seen.alpha));
    let metal = select(0.0, paint[1].w * 2.0 - 1.0, seen.alpha > 0.0);
    textureStore(resolved_material, pixel, vec4(
        pack4x8unorm(vec4(paint[0].w, metal, paint[2].w, -metal)), mover,
        pack2x16float(paint[2].rg), pack2x16float(vec2(paint[2].b, 0.0)),
    ));
    textureStore(resolved_depth, pixel, 0, pack_shadow(seen.alpha, seen.depth, seen.paint[3].x));
}
@if(SHADOW) fn store_pixel(pixel: vec2u, seen: Coat) {
    let moments = seen.paint / max(seen.alpha, 1e-6);
    // The blur of the casters' own texels both softens the edge and pushes it behind their surface.
    let spread = 1.5 * sqrt(max(moments.y - moments.x * moments.x, 0.0)) + moments.z;
    textureStore(resolved_depth, pixel, frame.cascade, pack_shadow(seen.alpha, moments.x + 1.5 * moments.z, spread));
}
