// Shows an asset's atlas through the very functions that draw it, so however it is stored.

import package::rules::views::hit_depth;
import package::shared::assets::assets;
import package::shared::atlas::{TileRay, hit_surface, tile_albedo, tile_hit, tile_place};
import package::shared::surface::srgb_from_linear;

struct Inspection {
    asset: u32,
    level: u32,
    // In the order of Rust's `Channel`.
    channel: u32,
    columns: u32,
    tile_count: u32,
}

@group(0) @binding(20) var<uniform> inspection: Inspection;
@group(0) @binding(21) var<storage, read_write> inspected: array<u32>;

// Writes 8-bit RGBA row by row, with coverage in alpha.
@compute @workgroup_size(8, 8)
fn copy_tiles(@builtin(global_invocation_id) id: vec3u) {
    let asset = inspection.asset;
    let level = inspection.level;
    let size = assets[asset].tile_size >> level;
    let index = id.y / size * inspection.columns + id.x / size;
    if id.x >= inspection.columns * size || index >= inspection.tile_count {
        return;
    }
    let tile = assets[asset].first_tile + index;
    let uv = (vec2f(id.xy % size) + 0.5) / f32(size);
    let place = tile_place(asset, tile);
    let albedo = tile_albedo(place, uv, level);
    let hit = tile_hit(place, TileRay(uv, vec2(0.0), vec2(0.0, 1.0)), uv, level, vec4(albedo.rgb, 1.0));
    let surface = hit_surface(asset, hit);
    var channels = array(
        srgb_from_linear(surface.albedo),
        vec3(1.0),
        surface.normal * 0.5 + 0.5,
        vec3(1.0 - hit_depth(hit)),
        vec3(surface.roughness),
        vec3(surface.metallic),
        vec3(surface.occlusion),
        vec3(surface.translucency),
        srgb_from_linear(surface.emission / assets[asset].emission_scale),
    );
    inspected[id.y * inspection.columns * size + id.x] = pack4x8unorm(vec4(channels[inspection.channel], albedo.a));
}
