// Builds the depth pyramid that `shared/occlusion.wgsl` describes, all levels at once. One thread per screen tile.

import package::shared::frame::frame;
import package::shared::lists::totals;
import package::shared::occlusion::{pays_to_occlude, pyramid_texel, OPEN_COUNT_BITS, PYRAMID_LEVELS, PYRAMID_TILES};
import package::shared::raster::{raster_depth, raster_mask};
import package::shared::screen_tiles::{screen_tile_counts, TILE_PIXELS};

@group(0) @binding(33) var depth_pyramid: texture_storage_2d<rg32uint, write>;
@group(0) @binding(76) var clamp_sampler: sampler;

// False while only the ground has been drawn.
override OCCLUDERS: bool = false;

var<workgroup> farthest_depths: array<f32, PYRAMID_TILES * PYRAMID_TILES>;

fn depth_at(pixel: vec2u) -> f32 {
    return textureLoad(raster_depth, min(pixel, frame.size - 1u), 0);
}

// Returns its farthest depth.
fn store_tile(tile: vec2u) -> f32 {
    var farthest = vec4(1.0);
    var farthest_mesh = vec4(1.0);
    var meshes = vec4(0.0);
    let to_uv = 1.0 / vec2f(textureDimensions(raster_mask));
    for (var i = 0u; i < TILE_PIXELS * TILE_PIXELS / 4u; i++) {
        let corner = tile * TILE_PIXELS + 2u * vec2(i % (TILE_PIXELS / 2u), i / (TILE_PIXELS / 2u));
        // In the order of a gather.
        let depths = vec4(depth_at(corner + vec2(0u, 1u)), depth_at(corner + 1u), depth_at(corner + vec2(1u, 0u)), depth_at(corner));
        farthest = min(farthest, depths);
        if OCCLUDERS {
            let mask = textureGather(0, raster_mask, clamp_sampler, vec2f(corner + 1u) * to_uv);
            farthest_mesh = min(farthest_mesh, depths + (1.0 - mask));
            meshes += mask;
        }
    }
    let pairs = min(vec4(farthest.xy, farthest_mesh.xy), vec4(farthest.zw, farthest_mesh.zw));
    let words = bitcast<vec2u>(min(pairs.xz, pairs.yw));
    let open = TILE_PIXELS * TILE_PIXELS - u32(dot(meshes, vec4(1.0)));
    textureStore(depth_pyramid, tile, vec4(words.x, (words.y & ~OPEN_COUNT_BITS) | open, 0u, 0u));
    return bitcast<f32>(words.x);
}

@compute @workgroup_size(PYRAMID_TILES, PYRAMID_TILES)
fn build_pyramid(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if OCCLUDERS && !pays_to_occlude(totals.occluders, totals.occludee_triangles) {
        return;
    }
    var farthest = 1.0;
    if all(id.xy < screen_tile_counts()) {
        farthest = store_tile(id.xy);
    }
    for (var level = 1u; level < PYRAMID_LEVELS; level++) {
        farthest_depths[lane] = farthest;
        workgroupBarrier();
        let step = 1u << (level - 1u);
        if all(id.xy % (2u * step) == vec2(0u)) {
            let below = lane + step * PYRAMID_TILES;
            farthest = min(min(farthest, farthest_depths[lane + step]), min(farthest_depths[below], farthest_depths[below + step]));
            textureStore(depth_pyramid, pyramid_texel(id.xy >> vec2(level), level), vec4(bitcast<u32>(farthest)));
        }
        workgroupBarrier();
    }
}
