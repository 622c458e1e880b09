// Makes the summaries of the chunks that `merge.wgsl` found to need them. `shared/summaries.wgsl` says what they are.
// One workgroup a chunk. They then last until that chunk is edited.

import package::rules::instance::{style_has, styled};
import package::shared::assets::assets;
import package::shared::frame::{frame, world_from_true};
import package::shared::instance::{Instance, chunks, load_instance};
import package::shared::lists::totals;
import package::shared::looks::{TileLook, zone_shares, unpack_zone};
import package::shared::store::{CHUNK_SIZE, INSTANCE_DRAWN};
import package::shared::summaries::{ChunkSummaries, Summary, COARSE_TILES, FINE_TILES};
import package::techniques::technique::technique_views;

@group(0) @binding(44) var<storage, read_write> summaries: array<ChunkSummaries>;
@group(0) @binding(45) var<storage> stale_chunks: array<u32>;
@group(0) @binding(47) var<storage> tile_looks: array<TileLook>;

// Instances are compared as seen from 37° up, about half-way between the views of a far forest.
const TYPICAL_EYE = vec3f(0.0, 0.6, 0.8);

struct Member {
    // In the chunk's box, from 0 to 1.
    center: vec3f,
    area: f32,
    // Without its tint, and with it.
    albedo: vec3f,
    shown: vec3f,
    // Its fine tile, and above that its coarse one.
    tiles: u32,
}

var<workgroup> members: array<Member, CHUNK_SIZE>;

fn member_of(chunk: u32, instance: Instance) -> Member {
    if !style_has(instance.style, INSTANCE_DRAWN) {
        return Member();
    }
    let tile = assets[instance.asset].first_tile + technique_views(instance.asset, TYPICAL_EYE, true).tiles.x;
    let look = tile_looks[tile];
    let albedo = mat3x4(unpack_zone(look.zones[0])[0], unpack_zone(look.zones[1])[0], unpack_zone(look.zones[2])[0]) * zone_shares(look);
    let translucency = dot(vec3(unpack_zone(look.zones[0])[2].w, unpack_zone(look.zones[1])[2].w, unpack_zone(look.zones[2])[2].w), zone_shares(look));
    let area = look.area * pow(abs(determinant(instance.world_from_object)), 2.0 / 3.0);

    let size = chunks[chunk].high - chunks[chunk].low;
    let within = instance.center - world_from_true(chunks[chunk].origin) - chunks[chunk].low;
    // The box is wider than the centres by about a radius all round.
    let margin = min(vec2(0.6 * chunks[chunk].largest_radius), 0.4 * size.xz);
    let cell = vec2u(clamp((within.xz - margin) / (size.xz - 2.0 * margin) * 4.0, vec2(0.0), vec2(3.0)));
    let coarse = FINE_TILES + cell.y / 2u * 2u + cell.x / 2u;
    return Member(within / size, area, albedo.rgb, styled(albedo.rgb, translucency, instance.style, instance.slot), (1u << (cell.y * 4u + cell.x)) | (1u << coarse));
}

fn summary_of(tile: u32) -> Summary {
    var center = vec4(0.0);
    var albedo = vec3(0.0);
    var largest = 0u;
    var largest_area = 0.0;
    for (var place = 0u; place < CHUNK_SIZE; place++) {
        let member = members[place];
        let area = select(0.0, member.area, ((member.tiles >> tile) & 1u) != 0u);
        center += vec4(member.center, 1.0) * area;
        albedo += member.shown * area;
        largest = select(largest, place, area > largest_area);
        largest_area = max(area, largest_area);
    }
    if largest_area == 0.0 {
        return Summary();
    }
    let color = min((albedo / center.w + 1e-4) / (members[largest].albedo + 1e-4), vec3(1000.0));
    return Summary(
        pack4x8unorm(vec4(center.xyz / center.w, 0.0)) | (largest << 24u),
        array(pack2x16float(color.rg), pack2x16float(vec2(color.b, center.w / largest_area))),
    );
}

@compute @workgroup_size(CHUNK_SIZE)
fn summarise_chunks(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    // Lavapipe would run the loop's barriers once for an idle workgroup.
    if group.x >= totals.stale_chunks {
        return;
    }
    for (var item = group.x; item < totals.stale_chunks; item += groups.x) {
        let chunk = stale_chunks[item];
        members[lane] = member_of(chunk, load_instance(chunk * CHUNK_SIZE + lane));
        workgroupBarrier();
        if lane < FINE_TILES + COARSE_TILES {
            summaries[chunk].tiles[lane] = summary_of(lane);
            summaries[chunk].stamp = frame.summary_stamp;
        }
        workgroupBarrier();
    }
}
