// Sums each tile up for the far field, once for each new asset. `shared/looks.wgsl` describes the result.
// One thread a tile, and one row of workgroups an asset.

import package::shared::assets::{AssetRecord, assets, tiles};
import package::shared::atlas::{TileRay, tile_albedo, tile_hit, tile_place};
import package::shared::looks::{Zone, TileLook, zone_shares, pack_zone, unpack_zone, LOOK_SIDE, MIN_BRIGHTNESS};
import package::shared::surface::LUMINANCE;

@group(0) @binding(47) var<storage, read_write> tile_looks: array<TileLook>;
@group(0) @binding(58) var<storage, read_write> asset_records: array<AssetRecord>;

// The tip is what lies this many standard deviations above the mean height: about an eighth of a crown.
const TIP: f32 = 1.2;

struct Texel {
    zone: Zone,
    coverage: f32,
    specular: f32,
}

fn look_texel(asset: u32, tile: u32, mip: u32, index: u32) -> Texel {
    let place = tile_place(asset, tile);
    let side = place.size >> mip;
    let uv = (vec2f(vec2(index % side, index / side)) + 0.5) / f32(side);
    let albedo = tile_albedo(place, uv, mip);
    // This ray's depth is the tile's own.
    let hit = tile_hit(place, TileRay(uv, vec2(0.0), vec2(0.0, 1.0)), uv, mip, vec4(albedo.rgb, 1.0));
    let axes = mat3x3(tiles[tile].u_axis.xyz, tiles[tile].v_axis.xyz, tiles[tile].depth_axis.xyz);
    let offsets = vec3(uv, hit.normal.w) - vec3(tiles[tile].u_axis.w, tiles[tile].v_axis.w, tiles[tile].depth_axis.w);
    let center = axes * (offsets / vec3(dot(axes[0], axes[0]), dot(axes[1], axes[1]), dot(axes[2], axes[2]))) / assets[asset].radius;
    let zone = Zone(
        vec4(albedo.rgb, hit.material.x), vec4(hit.normal.xyz, hit.material.z), vec4(center, hit.material.w), vec4(hit.emission.rgb, hit.material.y),
    );
    return Texel(zone, albedo.a, hit.emission.a);
}

// As in the atlas's own mips, what scales the albedo is weighted by brightness as well as by coverage.
fn zone_weights(coverage: f32, bright: f32) -> Zone {
    let mixed = vec4(vec3(coverage), bright);
    return Zone(mixed, vec4(bright), mixed, mixed);
}

fn scaled_zone(zone: Zone, by: Zone) -> Zone {
    return Zone(zone[0] * by[0], zone[1] * by[1], zone[2] * by[2], zone[3] * by[3]);
}

@compute @workgroup_size(64)
fn look_at_tiles(@builtin(global_invocation_id) id: vec3u) {
    let asset = id.y;
    if id.x >= assets[asset].tile_count || assets[asset].mean_area > 0.0 {
        return;
    }
    let tile = assets[asset].first_tile + id.x;
    let mip = u32(max(ceil(log2(f32(assets[asset].tile_size) / f32(LOOK_SIDE)) - 0.01), 0.0));
    let side = assets[asset].tile_size >> mip;

    // Times coverage: 1, the height, its square, and the specular scale.
    var moments = vec4(1e-12, 0.0, 0.0, 0.0);
    for (var index = 0u; index < side * side; index++) {
        let texel = look_texel(asset, tile, mip, index);
        moments += vec4(1.0, texel.zone[2].y, texel.zone[2].y * texel.zone[2].y, texel.specular) * texel.coverage;
    }
    let mean = moments / moments.x;
    let floors = mean.y + vec2(TIP * sqrt(max(mean.z - mean.y * mean.y, 0.0)), 0.0);

    var sums = array<Zone, 3>();
    var totals = array<vec2f, 3>();
    for (var index = 0u; index < side * side; index++) {
        let texel = look_texel(asset, tile, mip, index);
        let zone = u32(texel.zone[2].y < floors.x) + u32(texel.zone[2].y < floors.y);
        let weights = texel.coverage * vec2(1.0, dot(texel.zone[0].rgb, LUMINANCE) + MIN_BRIGHTNESS);
        sums[zone] += scaled_zone(texel.zone, zone_weights(weights.x, weights.y));
        totals[zone] += weights;
    }
    for (var zone = 0u; zone < 3u; zone++) {
        let per = 1.0 / max(totals[zone], vec2(1e-20));
        tile_looks[tile].zones[zone] = pack_zone(scaled_zone(sums[zone], zone_weights(per.x, per.y)));
    }
    tile_looks[tile].area = moments.x / (f32(side * side) * length(cross(tiles[tile].u_axis.xyz, tiles[tile].v_axis.xyz)));
    tile_looks[tile].shares = pack2x16unorm(vec2(totals[0].x, totals[1].x) / moments.x);
    tile_looks[tile].axis_specular = pack4x8snorm(vec4(normalize(tiles[tile].depth_axis.xyz), mean.w));
}

// Then the mean of each asset's looks goes into its record. One thread an asset.
@compute @workgroup_size(1)
fn average_looks(@builtin(global_invocation_id) id: vec3u) {
    let record = &asset_records[id.x];
    if (*record).mean_area > 0.0 {
        return;
    }
    var sum = vec4(0.0, 0.0, 0.0, 1e-20);
    for (var tile = 0u; tile < (*record).tile_count; tile++) {
        let look = tile_looks[(*record).first_tile + tile];
        let albedo = mat3x4(unpack_zone(look.zones[0])[0], unpack_zone(look.zones[1])[0], unpack_zone(look.zones[2])[0]) * zone_shares(look);
        sum += vec4(albedo.rgb, 1.0) * look.area;
    }
    (*record).mean_albedo = sum.rgb / sum.a;
    (*record).mean_area = sum.a / f32(max((*record).tile_count, 1u));
}
