// Copies a resolved window into a layer of the far-field cache, one workgroup a screen tile.
// `shared/far_field.wgsl` describes the textures. The cache has no TAA, so the ground's skyline is antialiased here.
//
// Variants: COLOR; SURFACE

import package::rules::reprojection::far_tile;
import package::shared::coverage::pack_pixel_word;
import package::shared::frame::frame;
import package::shared::lists::totals;
import package::shared::mesh_edges::edge_shift;
import package::shared::near_field::{NearDepth, clamped_pixel, near_color_at, near_depth_at, near_state, resolved_surface};
import package::shared::raster_texel::texel_surface;
import package::shared::screen_tiles::{STATE_RASTERISED, TILE_PIXELS};

@group(0) @binding(72) var far_color: texture_storage_2d_array<rgba16float, write>;
@group(0) @binding(73) var far_depth: texture_storage_2d_array<r32uint, write>;
@group(0) @binding(74) var far_tiles: texture_storage_2d_array<rgba16float, write>;
@if(SURFACE) @group(0) @binding(75) var far_surface: texture_storage_2d_array<rgba8snorm, write>;
// Meshes, cards and splats: of the near field, and of each layer.
@group(0) @binding(77) var<storage, read_write> drawn_counts: array<vec4u, 3>;

// The values of `frame.far_counting`. With 0, the window only redraws what was counted before.
const COUNTS_ADDED: u32 = 1;
const COUNTS_REPLACED: u32 = 2;

// The bits of positive floats sort as the floats do.
var<workgroup> nearest: atomic<u32>;
// Coverage is in 1024ths. Inverse depths are in 256ths, and weighted by it.
var<workgroup> coverage_sum: atomic<u32>;
var<workgroup> inverse_depth_sum: atomic<u32>;

// Returns the coverage that it stored.
@if(COLOR) fn store_texel_values(pixel: vec2u, texel: vec2u, near: NearDepth) -> f32 {
    var color = near_color_at(pixel);
    if near_state(pixel) == STATE_RASTERISED {
        let edge = edge_shift(vec2i(pixel));
        color = mix(color, near_color_at(clamped_pixel(vec2i(pixel) + vec2i(sign(edge)))), length(edge));
    }
    textureStore(far_color, texel, frame.far_layer, color);
    return color.a;
}
@if(SURFACE) fn store_texel_values(pixel: vec2u, texel: vec2u, near: NearDepth) -> f32 {
    let surface = texel_surface(select(vec4(0u), textureLoad(resolved_surface, pixel, 0), near.coverage > 0.0));
    let material = vec4(surface.roughness, surface.metallic, surface.translucency, surface.specular);
    textureStore(far_color, texel, frame.far_layer, vec4(surface.albedo, 1.0) * near.coverage);
    textureStore(far_surface, texel, frame.far_layer, vec4(surface.normal, surface.occlusion) * near.coverage);
    textureStore(far_surface, texel, frame.far_layer + 2u, material * near.coverage);
    if textureNumLayers(far_color) > 2u {
        textureStore(far_color, texel, frame.far_layer + 2u, vec4(surface.emission, 1.0) * near.coverage);
    }
    return near.coverage;
}

@compute @workgroup_size(TILE_PIXELS, TILE_PIXELS)
fn store_tiles(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let texel = id.xy + vec2u(frame.target_origin);
    let near = near_depth_at(id.xy);
    let coverage = store_texel_values(id.xy, texel, near);
    let inverse_depth = select(0.0, clamp(frame.split_radius / near.depth, 1e-4, 100.0), near.coverage > 0.0);
    textureStore(far_depth, texel, frame.far_layer, vec4(pack_pixel_word(inverse_depth, 0.0, 0u) | (near.word & 0xffff0000u)));
    if coverage > 0.0 {
        atomicMax(&nearest, bitcast<u32>(inverse_depth));
        atomicAdd(&coverage_sum, u32(coverage * 1024.0));
        atomicAdd(&inverse_depth_sum, u32(floor(coverage * 1024.0) * inverse_depth * 256.0));
    }
    workgroupBarrier();
    if lane == 0u {
        let weight = f32(atomicLoad(&coverage_sum));
        let most = bitcast<f32>(atomicLoad(&nearest));
        let mean = clamp(f32(atomicLoad(&inverse_depth_sum)) / (256.0 * max(weight, 1.0)), min(most, 1e-4), most);
        textureStore(far_tiles, texel / TILE_PIXELS, frame.far_layer, far_tile(mean, most, weight / 65536.0));
    }
    if all(id.xy == vec2(0u)) && frame.far_counting >= COUNTS_ADDED {
        let before = select(vec4(0u), drawn_counts[1u + frame.far_layer], frame.far_counting != COUNTS_REPLACED);
        drawn_counts[1u + frame.far_layer] = before + vec4(0u, totals.cards, totals.splats, 0u);
    }
}
