// Fills the chunks of the plots that `plots.wgsl` found missing, one workgroup per chunk, and shows the chosen ones to
// the cull. From there on they are drawn as stored chunks are.
//
// A slot above level 0 looks at one cell in each quarter of its square, and holds one of their instances, with the mean
// area and colour of the four. At level 1 that is all of its cells.

import package::shared::assets::assets;
import package::shared::covers::{Site, cell_at, covers, plots, site_beside, site_of_cell, viewer_of, world_from_site, FULL_REACH, PLOT_CHUNKS};
import package::shared::dither::{hash, unit_from_bits};
import package::shared::fields::field_at;
import package::shared::frame::frame;
import package::shared::planting::{Habitat, Plant, has_cell, plant};
import package::shared::store::{Chunk, derived_word, store_texel, CHUNK_SIZE, INSTANCE_DRAWN, INSTANCE_SELECTED};
import package::shared::surface::LUMINANCE;
import package::shared::wide_noise::Split;

@group(0) @binding(3) var<storage, read_write> chunks: array<Chunk>;
@group(0) @binding(4) var store_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(53) var<storage> plot_lists: array<u32>;
@group(0) @binding(56) var derived_canopy_out: texture_storage_2d<rgba8unorm, write>;

// The smallest scale that the store holds.
const MIN_SCALE: f32 = 1.0 / 16384.0;
// An instance shrinks away over this share of the band in which a cover fades out.
const SHRINK_SHARE: f32 = 0.3;

struct Slot {
    // Its presence is the share of its cells that are filled.
    plant: Plant,
    // Of the largest instance that it stands for.
    radius: f32,
}

// What some slots add to their chunk.
struct Members {
    // The box around their bounding spheres.
    low: vec3f,
    count: u32,
    high: vec3f,
    // As in `Slot`: the sum of their presences, and the largest radius.
    filled: f32,
    max_radius: f32,
    squared_radii: f32,
}

const NO_MEMBERS = Members(vec3(1e30), 0u, vec3(-1e30), 0.0, 0.0, 0.0);
// They are summed in two steps of this many.
const SUM_WIDTH: u32 = 8;

var<workgroup> members: array<Members, CHUNK_SIZE>;

fn hash_coords(coords: vec2i, level: u32) -> u32 {
    return hash(hash(u32(coords.x) + (level << 24u)) + u32(coords.y));
}

// Along a Z curve, as `merge.wgsl` expects of a chunk's slots.
fn slot_coords(lane: u32) -> vec2i {
    let bits = vec2(lane, lane >> 1u);
    return vec2i((bits & vec2(1u)) | ((bits >> vec2(1u)) & vec2(2u)) | ((bits >> vec2(2u)) & vec2(4u)));
}

// What stands for the square of this level with the site at its corner.
fn derive_slot(cover: u32, site: Site, level: u32) -> Slot {
    let side = max((1 << level) / 2, 1);
    var slot = Slot();
    var area = 0.0;
    var color = vec3(0.0);
    var center = vec3(0.0);
    var filled = 0.0;
    var habitat: Habitat;
    // The first cell's habitat serves all four, so each quarter must be as likely to come first.
    let first = i32(hash_coords(site.cell, level + 1u) & 3u) * i32(level > 0u);
    for (var i = 0; i < select(4, 1, level == 0u); i++) {
        let quarter = vec2((i ^ first) & 1, (i ^ first) >> 1u) * side;
        let bits = hash_coords(site.cell + quarter, level);
        let one = plant(cover, site_beside(cover, site, quarter + (vec2i(vec2(bits, hash(bits))) & vec2(side - 1))), level > 1u, &habitat);
        let asset = &assets[one.asset];
        if level == 0u {
            return Slot(one, (*asset).radius * one.scale);
        }
        let own_area = one.presence * (*asset).mean_area * one.scale * one.scale;
        if own_area > 0.0 {
            let own_color = own_area * ((*asset).mean_albedo + 1e-3) * one.tint;
            // Evenly spaced slots add up to an even sheet.
            let at = select(one.position.xz, site.offset + (vec2f(quarter) + 0.5 * f32(side)) * covers[cover].spacing, level > 1u);
            area += own_area;
            color += own_color;
            center += own_area * vec3(at.x, (*asset).center.y * one.scale, at.y);
            filled += 0.25 * one.presence;
            slot.radius = max(slot.radius, (*asset).radius * one.scale);
            // A tint can darken by any amount but only double, so the brighter are likelier to be chosen.
            if unit_from_bits(hash(~bits)) * dot(color, LUMINANCE) <= dot(own_color, LUMINANCE) {
                slot.plant = one;
            }
        }
    }
    if area > 0.0 {
        let asset = &assets[slot.plant.asset];
        center /= area;
        slot.plant.presence = filled;
        slot.plant.scale = sqrt(0.25 * area / (*asset).mean_area);
        slot.plant.tint = color / (area * ((*asset).mean_albedo + 1e-3));
        let ground = field_at(covers[cover].ground, Split(site.origin, center.xz), 0.0);
        // The mean position can fall in a gap of the ground, where the chosen instance's does not.
        center.y += select(slot.plant.position.y, ground.x + covers[cover].lift, ground.w > 0.0);
        slot.plant.position = center - vec3(0.0, (*asset).center.y * slot.plant.scale, 0.0);
    }
    return slot;
}

// What a cover's reach leaves of an instance's size. Each has a distance of its own, so no edge shows.
fn size_within_reach(cover: u32, site: Site, position: vec3f) -> f32 {
    if covers[cover].reach == 0.0 {
        return 1.0;
    }
    let away = length(world_from_site(site, position) - viewer_of(cover).position) / covers[cover].reach;
    let into_band = (away - FULL_REACH) / (1.0 - FULL_REACH);
    return saturate(1.0 - (into_band - unit_from_bits(hash_coords(site.cell, 0u)) * (1.0 - SHRINK_SHARE)) / SHRINK_SHARE);
}

fn store_slot(slot: u32, one: Plant, scale: vec3f, is_drawn: bool, is_selected: bool) {
    let flags = INSTANCE_DRAWN | select(0u, INSTANCE_SELECTED, is_selected);
    let style = pack4x8unorm(vec4(one.tint * (128.0 / 255.0), 0.0)) | (flags << 24u);
    let second = vec4(pack2x16snorm(one.rotation.zw), pack2x16float(scale.xy), pack2x16float(vec2(scale.z, 0.0)) | (one.asset << 16u), style);
    textureStore(store_out, store_texel(slot), vec4(bitcast<vec3u>(one.position), pack2x16snorm(one.rotation.xy)));
    textureStore(store_out, store_texel(slot) + vec2(1u, 0u), select(vec4(0u), second, is_drawn));
}

fn sum_members(first: u32, stride: u32) -> Members {
    var sum = NO_MEMBERS;
    for (var i = 0u; i < SUM_WIDTH; i++) {
        let more = members[first + i * stride];
        sum = Members(
            min(sum.low, more.low), sum.count + more.count, max(sum.high, more.high), sum.filled + more.filled,
            max(sum.max_radius, more.max_radius), sum.squared_radii + more.squared_radii,
        );
    }
    return sum;
}

// Its crowding is what stored chunks of the same instances would have, whose boxes are wider than their cells.
fn chunk_of(cover: u32, origin: vec2f, sum: Members) -> Chunk {
    let side = 8.0 * covers[cover].spacing + 2.0 * sum.max_radius * sqrt(sum.filled / f32(CHUNK_SIZE));
    return Chunk(vec3(origin.x, 0.0, origin.y), sum.count, sum.low, sum.max_radius, sum.high, 3.14159265 * sum.squared_radii / (side * side));
}

@compute @workgroup_size(CHUNK_SIZE)
fn derive_chunks(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    let cover = group.y;
    let count = plot_lists[covers[cover].jobs + 1u] * PLOT_CHUNKS;
    // Lavapipe would run the loop's barriers once for an idle workgroup.
    if group.x >= count {
        return;
    }
    for (var item = group.x; item < count; item += groups.x) {
        let plot = covers[cover].first_plot + plot_lists[covers[cover].jobs + 2u + item / PLOT_CHUNKS];
        let quarter = item % PLOT_CHUNKS;
        let index = frame.first_derived + plot * PLOT_CHUNKS + quarter;
        let level = plots[plot].level;
        let corner = site_of_cell(cover, (2 * plots[plot].coords + slot_coords(quarter)) << vec2(level + 3u));
        let site = site_beside(cover, corner, slot_coords(lane) << vec2(level));
        let slot = derive_slot(cover, site, level);
        var one = slot.plant;
        one.scale *= size_within_reach(cover, site, one.position);
        let is_drawn = one.scale >= MIN_SCALE;
        let scale = vec3(covers[cover].handedness, 1.0, 1.0) * one.scale;
        store_slot(index * CHUNK_SIZE + lane, one, scale, is_drawn, level == 0u && has_cell(covers[cover].selected, site.cell));

        let center = assets[one.asset].center * scale;
        let twist = 2.0 * cross(one.rotation.xyz, center);
        let turned = center + one.rotation.w * twist + cross(one.rotation.xyz, twist);
        let radius = assets[one.asset].radius * one.scale;
        members[lane] = NO_MEMBERS;
        if is_drawn {
            let middle = one.position + turned;
            members[lane] = Members(middle - 1.002 * radius, 1u, middle + 1.002 * radius, one.presence, slot.radius, radius * radius);
        }
        workgroupBarrier();
        if lane < SUM_WIDTH {
            members[lane] = sum_members(lane, SUM_WIDTH);
        }
        workgroupBarrier();
        if lane == 0u {
            let chunk = chunk_of(cover, vec2f(corner.origin), sum_members(0u, 1u));
            chunks[index] = chunk;
            plots[plot].drawn[quarter] = chunk.drawn;
        }
        workgroupBarrier();
    }
}

@compute @workgroup_size(64)
fn show_chunks(@builtin(global_invocation_id) id: vec3u) {
    let cover = id.y;
    if id.x >= covers[cover].plot_count * PLOT_CHUNKS {
        return;
    }
    let chunk = covers[cover].first_plot * PLOT_CHUNKS + id.x;
    let plot = &plots[chunk / PLOT_CHUNKS];
    let drawn = select(0u, (*plot).drawn[chunk % PLOT_CHUNKS], (*plot).used == plot_lists[covers[cover].jobs]);
    let seed = hash_coords((*plot).coords, (*plot).level * PLOT_CHUNKS + chunk % PLOT_CHUNKS);
    chunks[frame.first_derived + chunk].drawn = select(0u, derived_word(drawn, (*plot).level, (*plot).weight, seed), drawn > 0u);
}

// How much of the terrain lies under covers, as `Canopy` has it for stored instances. Those with a reach are left out.
@compute @workgroup_size(8, 8)
fn map_canopy(@builtin(global_invocation_id) id: vec3u) {
    let last = textureDimensions(derived_canopy_out) - 1u;
    if any(id.xy > last) {
        return;
    }
    let from_center = (vec2f(id.xy) / vec2f(last) - 0.5) * frame.ground_size;
    var layers = 0.0;
    for (var cover = 0u; cover < arrayLength(&covers); cover++) {
        if covers[cover].reach == 0.0 {
            let cell = cell_at(cover, frame.ground_center, from_center) - 2;
            let one = derive_slot(cover, site_of_cell(cover, cell), 2u).plant;
            let radius = assets[one.asset].radius * one.scale / covers[cover].spacing;
            layers += 0.5 * 3.14159265 * radius * radius;
        }
    }
    textureStore(derived_canopy_out, id.xy, vec4(1.0 - exp(-layers)));
}
