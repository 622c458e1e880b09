// What the resolve reads of the earlier passes, and what it writes, for each kind of output.

import package::rules::gbuffer::{encode_shadow_offset, unpack_light};
import super::coverage::pack_pixel_word;
import super::frame::{frame, pixel_ray, pixel_width_at, FARTHEST};
import super::accumulator::{Accumulator, ACCUMULATOR_WORDS};
import super::raster::{raster_color, raster_texel_at};
import super::raster_texel::{surface_texel, texel_kind, TEXEL_LIT, TEXEL_SURFACE};
import super::splat_cells::{cell_word, coverage_of, decode_splat_depth, HAS_ROWS, ROWS_WORD, SKYLINE_SLOPES, SPLAT_ONE};
import super::sunlight::pack_shadow_texel;
import super::surface::Surface;
import super::sway::{mover_shadow_offset, NO_MOVER};

@group(0) @binding(28) var<storage> splat_sums: array<u32>;

// `near_field.wgsl` describes the first three.
@if(!SHADOW) @group(0) @binding(35) var resolved_depth: texture_storage_2d<rg32uint, write>;
@if(COLOR) @group(0) @binding(36) var resolved_color: texture_storage_2d<rgba16float, write>;
@if(SURFACE) @group(0) @binding(37) var resolved_surface: texture_storage_2d<rgba32uint, write>;
@if(SHADOW) @group(0) @binding(12) var shadow_maps: texture_storage_2d_array<rg32uint, write>;

// Of the instance that shows most at this pixel, unless that is a splat.
var<private> mover: u32 = NO_MOVER;

// A value, with how much of the pixel it covers and how far off it lies.
struct ShadedLayer {
    value: Accumulator,
    alpha: f32,
    depth: f32,
}

fn splat_row(cell: vec2u, row: u32) -> vec4f {
    var sums = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        if row * 4u + i < ACCUMULATOR_WORDS {
            sums[i] = f32(splat_sums[cell_word(cell, 3u + row * 4u + i)]);
        }
    }
    return sums;
}

@if(COLOR) fn splat_value(cell: vec2u, weight: f32, depth: f32) -> Accumulator {
    return splat_row(cell, 0u) / weight;
}
@if(SURFACE) fn splat_value(cell: vec2u, weight: f32, depth: f32) -> Accumulator {
    return mat4x4(splat_row(cell, 0u), splat_row(cell, 1u), splat_row(cell, 2u), vec4(0.0)) * (1.0 / weight);
}
// Splats keep no spread of depth. The stretch of level canopy that a texel's rays meet stands in for it.
@if(SHADOW) fn splat_value(cell: vec2u, weight: f32, depth: f32) -> Accumulator {
    let spread = 0.5 * pixel_width_at(depth) / max(abs(frame.forward.y), 0.1);
    return vec4(depth, depth * depth + spread * spread, 0.0, 0.0);
}

// Its value is not multiplied by its alpha.
fn splats_at(cell: vec2u) -> ShadedLayer {
    if splat_sums[cell_word(cell, 0u)] == 0u {
        return ShadedLayer();
    }
    let weight = f32(splat_sums[cell_word(cell, 1u)]);
    let depth = decode_splat_depth(f32(splat_sums[cell_word(cell, 2u)]), weight);
    var reached = 1.0;
    if HAS_ROWS {
        let slope = abs(normalize(pixel_ray(vec2f(cell) + 0.5).direction).y);
        reached = mix(f32(countOneBits(splat_sums[cell_word(cell, ROWS_WORD)])) / 16.0, 1.0, smoothstep(SKYLINE_SLOPES.x, SKYLINE_SLOPES.y, slope));
    }
    let coverage = reached * coverage_of(f32(splat_sums[cell_word(cell, 0u)]) / (SPLAT_ONE * max(reached, 1e-3)));
    return ShadedLayer(splat_value(cell, weight, depth), coverage, depth);
}

// What the raster pass drew at a pixel.
struct Rastered {
    // What is lit already, times its share.
    value: Accumulator,
    // The share and the depth of what is left for the resolve to shade: a mesh's texel, or with none the ground.
    unlit_share: f32,
    depth: f32,
    texel: vec4u,
}

// Meshes' alpha is that of `raster_mark`, and the ground leaves 0.
@if(MULTISAMPLED) fn rastered_at(pixel: vec2u, depths: vec4f, shares: vec4f) -> Rastered {
    var sum = Rastered(Accumulator(), 0.0, FARTHEST, vec4(0u));
    for (var i = 0u; i < 4u; i++) {
        let color = textureLoad(raster_color, pixel, i32(i));
        if color.a > 0.0 && frame.has_raster_color != 0u {
            sum.value += vec4(color.rgb, color.a - 1.0) * shares[i];
        } else {
            sum.unlit_share += shares[i];
            sum.depth = min(sum.depth, depths[i]);
        }
    }
    return sum;
}
@if(!MULTISAMPLED) fn rastered_at(pixel: vec2u, depths: vec4f, shares: vec4f) -> Rastered {
    let texel = raster_texel_at(pixel);
    let lit = f32(texel_kind(texel) == TEXEL_LIT) * 4.0 * shares.x;
    return Rastered(lit_value(texel) * lit, 4.0 * shares.x - lit, depths.x, texel);
}

@if(COLOR) fn lit_value(texel: vec4u) -> Accumulator {
    return vec4(unpack_light(texel.w), f32(texel.y & 1u));
}
@if(!COLOR) fn lit_value(texel: vec4u) -> Accumulator {
    return Accumulator();
}

@if(!SHADOW) fn store_depth(pixel: vec2u, seen: ShadedLayer, selected: f32) {
    var offset = 0u;
    if frame.finds_shadow_offsets != 0u && seen.alpha > 0.0 {
        offset = encode_shadow_offset(mover_shadow_offset(mover, seen.depth));
    }
    let depth = select(FARTHEST, seen.depth, seen.alpha > 0.0);
    textureStore(resolved_depth, pixel, vec4(bitcast<u32>(depth), pack_pixel_word(seen.alpha, selected, offset), 0u, 0u));
}

@if(COLOR) fn store_pixel(pixel: vec2u, seen: ShadedLayer) {
    textureStore(resolved_color, pixel, vec4(min(seen.value.rgb, vec3(60000.0)), seen.alpha));
    store_depth(pixel, seen, seen.value.a);
}
@if(SURFACE) fn store_pixel(pixel: vec2u, seen: ShadedLayer) {
    let value = seen.value * (1.0 / max(seen.alpha, 1e-6));
    let metal = value[1].w * 2.0 - 1.0;
    let surface = Surface(saturate(value[0].rgb), value[1].xyz * 2.0 - 1.0, value[0].w, metal, value[2].w, -metal, 1.0, value[2].rgb);
    textureStore(resolved_surface, pixel, surface_texel(surface, TEXEL_SURFACE, mover));
    store_depth(pixel, seen, seen.value[3].x);
}
@if(SHADOW) fn store_pixel(pixel: vec2u, seen: ShadedLayer) {
    let moments = seen.value / max(seen.alpha, 1e-6);
    // The blur of the casters' own texels both softens the edge and pushes it behind their surface.
    let spread = 1.5 * sqrt(max(moments.y - moments.x * moments.x, 0.0)) + moments.z;
    let depth = moments.x + 1.5 * moments.z + frame.depth_offset;
    let texel = (pixel + vec2u(frame.target_origin)) % textureDimensions(shadow_maps);
    textureStore(shadow_maps, texel, frame.cascade, pack_shadow_texel(depth, seen.alpha, spread, frame.pixel_width.x));
}
