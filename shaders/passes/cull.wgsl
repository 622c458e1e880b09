// Sorts chunks into near and far, and the near chunks' instances into meshes and cards.
//
// A whole chunk becomes splats when its largest instance is small on screen. If the rest would
// overflow the card list, the threshold rises until they fit, so the smallest give way and none is lost.

import package::rules::instance::style_has;
import package::rules::lod::{chunk_lod_depth, chunk_margin};
import package::rules::wind::flutter_amplitude;
import package::shared::assets::assets;
import package::shared::card::CARD_SOLID;
import package::shared::card_setup::{PlacedCard, covered_pixels, place_card, place_view};
import package::shared::chunk_on_screen::splat_rect;
import package::shared::frame::{box_in_rect, frame, pixel_width_at, world_from_true, MESHES_ALWAYS, MESHES_NEVER};
import package::shared::instance::{Instance, chunks, instance_in_view, instance_pixels, is_always_mesh, is_sure_mesh, load_instance, mesh_share};
import package::shared::lists::{CardEntry, Counters, MeshEntry, ENTRY_UNUSUAL, SIZE_CLASSES};
import package::shared::mesh_order::{MeshPlace, mesh_place};
import package::shared::occlusion::{is_behind_ground, is_rect_hidden, open_share, pays_to_occlude};
import package::shared::screen_tiles::{screen_tile_counts, tile_mask_shift, tile_mask_word, SPLAT_PLANE, TILE_PIXELS};
import package::shared::screen_view::{ListedCard, cross_view, view_albedo, view_has, VIEW_ABSENT, VIEW_FOLLOWED};
import package::shared::split::{box_on_drawn_side, is_on_drawn_side, SPLIT_FAR};
import package::shared::store::{drawn_count, is_whole, CHUNK_SIZE, INSTANCE_LEAVES_ONLY};

@group(0) @binding(20) var<storage, read_write> counters: Counters;
// Near chunks from the front and far chunks from the back.
@group(0) @binding(22) var<storage, read_write> chunk_lists: array<u32>;
@group(0) @binding(23) var<storage, read_write> cards: array<ListedCard>;
@group(0) @binding(24) var<storage, read_write> card_entries: array<CardEntry>;
@group(0) @binding(25) var<storage, read_write> mesh_entries: array<MeshEntry>;
@group(0) @binding(71) var<storage, read_write> screen_tile_masks: array<atomic<u32>>;

const UNSEEN: u32 = 0xffffffffu;
// Marks a near chunk that is far too: only the instances that are meshes at any size are taken from it.
const ONLY_MESHES: u32 = 0x80000000u;
// Meshes of at least this many times their switch size are the occluders.
const OCCLUDER_SIZE: f32 = 1.6;
// Foliage has gaps, so it never hides a mesh wholly. Instead a mesh fades to its card where that card's error is this
// small: the share of it that shows, times how far its texels are magnified.
const HIDDEN_ERROR = vec2f(0.02, 0.04);
const VISIBILITY_SAMPLES: u32 = 89;

// 0 for a chunk of splats, then one class for each fifth of an octave of size.
// While weighing, a chunk counts on either side of the split, and anywhere in `frame.lod_rect`.
fn size_class(index: u32, is_weighing: bool) -> u32 {
    if (index >= frame.chunk_count && index < frame.first_derived) || index >= arrayLength(&chunks) || chunks[index].drawn == 0u {
        return UNSEEN;
    }
    let chunk = chunks[index];
    let radius = abs(chunk.largest_radius);
    let center = world_from_true(chunk.origin) + 0.5 * (chunk.low + chunk.high);
    let half_size = 0.5 * (chunk.high - chunk.low) + chunk_margin(radius, frame.wind);
    let rect = select(vec4(-1.0, 1.0, -1.0, 1.0), frame.lod_rect, is_weighing);
    if !(is_weighing || box_on_drawn_side(center, half_size, chunk.largest_radius)) || !box_in_rect(center, half_size, rect) {
        return UNSEEN;
    }
    if !is_weighing && chunk.largest_radius >= 0.0 && is_behind_ground(center, half_size) {
        return UNSEEN;
    }
    if !is_whole(chunk.drawn) {
        return 0u;
    }
    let pixels = 2.0 * radius / pixel_width_at(chunk_lod_depth(center, half_size, radius, frame.forward));
    let least = select(0.0, 1.0, chunk.largest_radius < 0.0 || (frame.meshes == MESHES_ALWAYS && frame.impostors == 0u));
    return u32(clamp(1.0 + 5.0 * log2(pixels / frame.splat_pixels), least, f32(SIZE_CLASSES - 1u)));
}

@compute @workgroup_size(64)
fn weigh_chunks(@builtin(global_invocation_id) id: vec3u) {
    let size = size_class(id.x, true);
    if size != UNSEEN && size > 0u {
        atomicAdd(&counters.size_classes[size], drawn_count(chunks[id.x].drawn));
    }
}

// The smallest class that still gets cards.
fn smallest_near_class() -> u32 {
    // Where every instance is a mesh or a plain card, the card list is no limit.
    if frame.impostors == 0u {
        return 1u;
    }
    var total = 0u;
    for (var size = SIZE_CLASSES - 1u; size > 0u; size--) {
        total += atomicLoad(&counters.size_classes[size]);
        if total > frame.card_capacity {
            return size + 1u;
        }
    }
    return 1u;
}

// Marks the screen tiles under a rectangle of cells. Merging reads whole blocks, so it adds a margin.
fn mark_splat_tiles(cells: vec4f) {
    let pixels = cells + vec4(-2.0, -2.0, 2.0, 2.0);
    let ends = vec4u(clamp(pixels / f32(TILE_PIXELS), vec4(0.0), vec4f(screen_tile_counts().xyxy - 1u)));
    for (var y = ends.y; y <= ends.w; y++) {
        for (var x = ends.x; x <= ends.z; x = (x | 15u) + 1u) {
            let bits = (0x55555555u << tile_mask_shift(vec2(x))) & (0x55555555u >> (30u - tile_mask_shift(vec2(min(ends.z, x | 15u)))));
            let word = &screen_tile_masks[tile_mask_word(vec2(x, y), SPLAT_PLANE)];
            // Most tiles are marked many times, and loads do not contend.
            if (atomicLoad(word) & bits) != bits {
                atomicOr(word, bits);
            }
        }
    }
}

var<workgroup> far_in_group: atomic<u32>;
var<workgroup> splats_in_group: atomic<u32>;
var<workgroup> far_start: u32;

@compute @workgroup_size(64)
fn list_chunks(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let size = size_class(id.x, false);
    var far_index = UNSEEN;
    if size != UNSEEN {
        if size > 0u && size >= smallest_near_class() {
            chunk_lists[atomicAdd(&counters.near_chunks, 1u)] = id.x;
        } else if frame.impostors != 0u {
            let has_meshes = frame.meshes == MESHES_ALWAYS || (frame.meshes != MESHES_NEVER && chunks[id.x].largest_radius < 0.0);
            if has_meshes && id.x < frame.first_derived {
                chunk_lists[atomicAdd(&counters.near_chunks, 1u)] = id.x | ONLY_MESHES;
            }
            far_index = atomicAdd(&far_in_group, 1u);
            let cells = splat_rect(id.x);
            mark_splat_tiles(cells);
            // A chunk that reaches into several strips of the far-field cache counts in one.
            let middle = 0.5 * (cells.x + cells.z);
            if frame.split_side != SPLIT_FAR || (middle >= 0.0 && middle < f32(frame.size.x)) {
                atomicAdd(&splats_in_group, drawn_count(chunks[id.x].drawn));
            }
        }
    }
    // Far chunks are many, so a workgroup claims room for all of its own at once.
    workgroupBarrier();
    if lane == 0u && atomicLoad(&far_in_group) > 0u {
        far_start = atomicAdd(&counters.far_chunks, atomicLoad(&far_in_group));
        atomicAdd(&counters.splats, atomicLoad(&splats_in_group));
    }
    workgroupBarrier();
    if far_index != UNSEEN {
        chunk_lists[arrayLength(&chunk_lists) - 1u - far_start - far_index] = id.x;
    }
}

// One of a near chunk's instances. Its radius is negative if it is not to be classified.
fn near_instance(item: u32, lane: u32) -> Instance {
    let listed = chunk_lists[item];
    var instance = load_instance((listed & ~ONLY_MESHES) * CHUNK_SIZE + lane);
    if !instance_in_view(instance) || !is_on_drawn_side(instance) || ((listed & ONLY_MESHES) != 0u && !is_sure_mesh(instance)) {
        instance.radius = -1.0;
    }
    return instance;
}

@compute @workgroup_size(CHUNK_SIZE)
fn weigh_meshes(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = atomicLoad(&counters.near_chunks);
    for (var item = id.x / CHUNK_SIZE; item < count; item += groups.x) {
        let instance = near_instance(item, id.x % CHUNK_SIZE);
        if instance.radius >= 0.0 && mesh_share(instance) > 0.0 {
            let place = mesh_place(instance);
            atomicAdd(&counters.mesh_lists[place.list].wanted[place.size], 1u);
        }
    }
}

fn count_larger(place: MeshPlace) -> u32 {
    var count = 0u;
    for (var larger = 0u; larger < place.size; larger++) {
        count += atomicLoad(&counters.mesh_lists[place.list].wanted[larger]);
    }
    return count;
}

fn past_switch(instance: Instance) -> f32 {
    return instance_pixels(instance) / (assets[instance.asset].switch_pixels * frame.mesh_switch);
}

// An occluder is sure of a place in its list.
fn is_occluder(instance: Instance) -> bool {
    if frame.has_occluders == 0u || mesh_share(instance) < 1.0 || !(is_always_mesh(instance) || past_switch(instance) >= OCCLUDER_SIZE) {
        return false;
    }
    let place = mesh_place(instance);
    return count_larger(place) + atomicLoad(&counters.mesh_lists[place.list].wanted[place.size]) <= assets[instance.asset].list_capacity;
}

// False when its list is full of larger ones. The occluders have been drawn before the rest take their places.
fn list_mesh(instance: Instance, share: f32, as_occluder: bool) -> bool {
    let asset = assets[instance.asset];
    let place = mesh_place(instance);
    let rank = count_larger(place) + atomicAdd(&counters.mesh_lists[place.list].listed[place.size], 1u);
    if rank >= asset.list_capacity {
        return false;
    }
    let arrival = atomicAdd(&counters.mesh_lists[place.list].drawn[select(1, 0, as_occluder)], 1u);
    // Culling leaves gaps among the ranks of the rest.
    let index = select(arrival, rank, as_occluder || (frame.has_occluders == 0u && frame.has_ground_pyramid == 0u));

    let basis = instance.world_from_object;
    let rows = transpose(mat4x3(basis[0], basis[1], basis[2], instance.center - basis * asset.center));
    let flutter = flutter_amplitude(past_switch(instance), frame.wind, asset.sway, instance.radius);
    mesh_entries[asset.list_start + place.level * asset.list_capacity + index] =
        MeshEntry(rows, instance.style, instance.slot, share, flutter);
    atomicAdd(&counters.meshes, 1u);
    return true;
}

@compute @workgroup_size(CHUNK_SIZE)
fn list_occluders(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = atomicLoad(&counters.near_chunks);
    for (var item = id.x / CHUNK_SIZE; item < count; item += groups.x) {
        let instance = near_instance(item, id.x % CHUNK_SIZE);
        if instance.radius >= 0.0 && is_occluder(instance) {
            atomicAdd(&counters.occluders, u32(list_mesh(instance, 1.0, true)));
        } else if instance.radius >= 0.0 && mesh_share(instance) > 0.0 {
            atomicAdd(&counters.occludee_triangles, assets[instance.asset].switch_triangles);
        }
    }
}

// The share of a card's silhouette that the occluders leave open. Squaring closes the small gaps between their leaves.
fn visible_share(placed: PlacedCard, depth: f32) -> f32 {
    let view = place_view(placed.card, 0u);
    if view_has(view, VIEW_ABSENT) {
        return 1.0;
    }
    let rect = clamp(placed.rect, vec4(0.0), vec4f(frame.size.xyxy - 1u));
    var sums = vec2(1e-3);
    for (var i = 0u; i < VISIBILITY_SAMPLES; i++) {
        // A lattice at a slant, so that no trunk falls between two columns.
        let pixel = mix(rect.xy, rect.zw, vec2(fract(f32(i) * 0.618034), (f32(i) + 0.5) / f32(VISIBILITY_SAMPLES)));
        let open = open_share(pixel, depth);
        sums += view_albedo(view, cross_view(view, pixel).middle.xy).a * vec2(open * open, 1.0);
    }
    return sums.x / sums.y;
}

fn classify(instance: Instance) {
    if is_occluder(instance) {
        return;
    }
    var share = mesh_share(instance);
    var placed = place_card(instance, 0.0, false, 1.0);
    let front = placed.card.depth - 1.1 * placed.card.radius;
    let has_occluders = pays_to_occlude(atomicLoad(&counters.occluders), atomicLoad(&counters.occludee_triangles));
    if (has_occluders || frame.has_ground_pyramid != 0u) && is_rect_hidden(placed.rect, front) {
        return;
    }
    if share > 0.0 && has_occluders && !is_always_mesh(instance) {
        share *= smoothstep(HIDDEN_ERROR.x, HIDDEN_ERROR.y, visible_share(placed, front) * (past_switch(instance) - 1.0));
    }
    if share > 0.0 && !list_mesh(instance, share, false) {
        share = 0.0;
    }
    if share == 1.0 || frame.impostors == 0u {
        return;
    }

    placed.card.mesh_share = share;
    let pixels = covered_pixels(placed.rect);
    if any(pixels.xy >= pixels.zw) {
        return;
    }
    let index = atomicAdd(&counters.cards, 1u);
    if index < frame.card_capacity {
        cards[index].card = placed.card;
        var is_unusual = style_has(instance.style, INSTANCE_LEAVES_ONLY);
        var followed = true;
        for (var i = 0u; followed; i++) {
            let view = place_view(placed.card, i);
            cards[index].views[i] = view;
            is_unusual |= view_has(view, CARD_SOLID | VIEW_ABSENT);
            followed = view_has(view, VIEW_FOLLOWED);
        }
        card_entries[index] = CardEntry(pixels.xz | (pixels.yw << vec2(16u)), placed.nearest, index | select(0u, ENTRY_UNUSUAL, is_unusual));
    }
}

@compute @workgroup_size(CHUNK_SIZE)
fn classify_instances(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = atomicLoad(&counters.near_chunks);
    for (var item = id.x / CHUNK_SIZE; item < count; item += groups.x) {
        let instance = near_instance(item, id.x % CHUNK_SIZE);
        if instance.radius >= 0.0 {
            classify(instance);
        }
    }
}
