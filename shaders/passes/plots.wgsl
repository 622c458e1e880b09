// Chooses the plots of each cover that a camera needs, and allocates them in the store. One workgroup per cover.
//
// It walks down a quadtree, and splits a plot whose slots would lie too far apart on screen. Over a band of sizes both
// the plot and its quarters are drawn, with weights that add up to one. Splats add, so nothing pops, and levels meet
// without a seam. Rings around the camera would hold far more than a view shows, and would suit no telephoto or shadow.
//
// A plot stays in the store until its space is needed, so a frame derives only those that have come into view or that
// an edit overlaps. All windows of the far-field cache choose the same plots, over `frame.lod_rect`.
// Each keeps them all in the store, and derives only the missing ones that it draws.
//
// FXC refuses a barrier after a loop whose count differs between lanes (error X4026). So every loop over items runs from
// a uniform `base`, tests `item < count` inside, and has no `continue`.

import package::shared::covers::{
    Plot, cell_at, covers, plots, site_of_cell, viewer_of, world_from_site, FULL_REACH, PLOT_CELLS, RECENT_EDITS,
};
import package::shared::fields::field_at;
import package::shared::frame::{frame, box_in_rect, box_in_view, pixel_width_at, toward_eye};
import package::shared::occlusion::is_behind_ground;
import package::shared::planting::{area_edge_meets, is_in_area};
import package::shared::sky::clear_share;
import package::shared::split::{box_on_drawn_side, SPLIT_NEAR};
import package::shared::wide_noise::Split;

@group(0) @binding(53) var<storage, read_write> plot_lists: array<u32>;

const LANES: u32 = 256;
// A level starts to show when its slots are this many pixels apart. At 1080p from above, the plots then fit their room.
const MIN_SLOT_PIXELS: f32 = 1.6;
// It has taken over wholly at this many times that.
const FADE_BAND: f32 = 1.3;
// Coarse levels hold only means, so their slots may lie so many times as far apart in a shadow map, and up to so many
// in haze. Haze counts once less than `CLEAR_AIR` of a plot's light gets through it.
const SHADOW_SPARSENESS: f32 = 2.0;
const HAZE_SPARSENESS: f32 = 3.0;
const CLEAR_AIR: f32 = 0.8;
// Plots are evicted in three rounds: those that more than so many passes have not chosen. A frame has a few for each view.
const EVICTION_AGES = vec4u(24, 6, 0, 0);
// Each attempt that does not fit is followed by one that is up to twice as coarse.
const MAX_ATTEMPTS: u32 = 24;
// In a node's last word, above its weight: the plot lies where the cover's reach fades out.
const NODE_FADES: u32 = 0x100;
// The plot is chosen, but this pass does not draw it.
const NODE_HIDDEN: u32 = 0x200;

struct Node {
    coords: vec2i,
    level: u32,
    // In 255ths, with those flags: first of it and all below it, and then its own.
    weight: u32,
}

var<workgroup> queued: atomic<u32>;
var<workgroup> wanted: atomic<u32>;
var<workgroup> missing: atomic<u32>;
var<workgroup> vacant: atomic<u32>;
var<workgroup> shared_counts: vec2u;

fn node_at(cover: u32, item: u32) -> Node {
    let word = covers[cover].queue + 4u * item;
    return Node(vec2i(vec2(plot_lists[word], plot_lists[word + 1u])), plot_lists[word + 2u], plot_lists[word + 3u]);
}

fn set_node(cover: u32, item: u32, node: Node) {
    let words = vec4(vec2u(node.coords), node.level, node.weight);
    if item < covers[cover].queue_capacity {
        for (var i = 0u; i < 4u; i++) {
            plot_lists[covers[cover].queue + 4u * item + i] = words[i];
        }
    }
}

// A plot is 2^this cells wide.
fn plot_shift(level: u32) -> u32 {
    return firstTrailingBit(PLOT_CELLS) + level;
}

fn plot_width(cover: u32, level: u32) -> f32 {
    return f32(PLOT_CELLS << level) * covers[cover].spacing;
}

// How much of a plot's weight goes to its quarters. `center` is from the eye.
fn split_share(cover: u32, level: u32, center: vec3f, coarseness: f32) -> f32 {
    let width = plot_width(cover, level);
    let pixel = coarseness * pixel_width_at(max(dot(center, frame.forward), 0.5 * length(center)) - 0.7 * width);
    // At a low angle, slots pile up behind each other, so the far levels can spare some.
    let facing = saturate(abs(normalize(toward_eye(center)).y) + covers[cover].mean_slope);
    let squeeze = max(sqrt(facing), max(pow(0.8, f32(level) - 1.0), 0.5));
    let by_haze = clamp(sqrt(CLEAR_AIR / max(clear_share(center).g, 1e-3)), 1.0, HAZE_SPARSENESS);
    let sparseness = select(1.0, select(by_haze, SHADOW_SPARSENESS, frame.is_shadow_map != 0u), level > 1u);
    let by_slots = squeeze * width / (2.0 * f32(PLOT_CELLS) * MIN_SLOT_PIXELS * sparseness);
    // Only splats can be weighted, so the fade must end before an instance is large enough for a card.
    let by_instances = FADE_BAND * 2.0 * covers[cover].max_radius / max(frame.splat_pixels, 0.25);
    return smoothstep(1.0, FADE_BAND, max(by_slots, by_instances) / pixel);
}

// Queues its quarters if they show, and returns its own weight and flags.
fn visit(cover: u32, node: Node, coarseness: f32) -> u32 {
    let record = &covers[cover];
    let middle = site_of_cell(cover, (2 * node.coords + 1) * i32((PLOT_CELLS / 2u) << node.level));
    // An instance strays up to a cell from its own.
    let half_width = 0.5 * plot_width(cover, node.level) + (*record).spacing;
    let sampled = field_at((*record).ground, Split(middle.origin, middle.offset), 0.0).x;
    let height = clamp(sampled, (*record).heights.x, (*record).heights.y);
    let relief = 1.42 * half_width * (*record).max_slope;
    let heights = vec2(max(height - relief, (*record).heights.x), min(height + relief, (*record).heights.y));
    let center = vec3(middle.offset.x, (*record).lift + 0.5 * (heights.x + heights.y), middle.offset.y);
    let half_size = vec3(half_width, 0.5 * (heights.y - heights.x), half_width);
    let reach = select((*record).reach, 1e30, (*record).reach == 0.0);
    let away = abs(world_from_site(middle, center) - viewer_of(cover).position);
    let in_area = vec2f(middle.origin - (*record).area_center) + middle.offset;
    let from_eye = world_from_site(middle, center);
    let extent = half_size + (*record).max_extent;
    if any(in_area + half_width < (*record).area.xy) || any(in_area - half_width > (*record).area.zw)
        || length(max(away - half_size, vec3(0.0))) > reach
        || !box_in_rect(from_eye, extent, frame.lod_rect)
        || (frame.split_side == SPLIT_NEAR && !box_on_drawn_side(from_eye, extent, (*record).max_radius)) {
        return 0u;
    }
    // It lies wholly in a hole of the area, or outside its outline.
    if !area_edge_meets(cover, in_area, half_width) && !is_in_area(cover, Split(middle.origin, middle.offset)) {
        return 0u;
    }
    var passed_on = 0u;
    if node.level > 0u {
        let ground = world_from_site(middle, vec3(center.x, (*record).lift + height, center.z));
        passed_on = u32(round(f32(node.weight) * split_share(cover, node.level, ground, coarseness)));
    }
    if passed_on > 0u {
        let first = atomicAdd(&queued, 4u);
        for (var i = 0; i < 4; i++) {
            set_node(cover, first + u32(i), Node(2 * node.coords + vec2(i & 1, i >> 1u), node.level - 1u, passed_on));
        }
    }
    if passed_on == node.weight {
        return 0u;
    }
    atomicAdd(&wanted, 1u);
    let is_drawn = box_in_view(from_eye, extent) && box_on_drawn_side(from_eye, extent, (*record).max_radius)
        && !is_behind_ground(from_eye, extent);
    return (node.weight - passed_on) | select(0u, NODE_FADES, length(away + half_size) > FULL_REACH * reach) | select(NODE_HIDDEN, 0u, is_drawn);
}

// The nodes that are queued and wanted, once every lane has got here.
fn sync_counts(lane: u32) -> vec2u {
    storageBarrier();
    workgroupBarrier();
    if lane == 0u {
        shared_counts = vec2(atomicLoad(&queued), atomicLoad(&wanted));
    }
    return workgroupUniformLoad(&shared_counts);
}

fn walk(cover: u32, lane: u32, coarseness: f32) -> vec2u {
    let record = &covers[cover];
    if lane < 4u {
        var first_cell = (*record).first_cell;
        if (*record).reach > 0.0 {
            let within_reach = cell_at(cover, frame.eye_high.xz, frame.eye_low.xz + frame.focus.xz - (*record).reach);
            first_cell = max(first_cell, within_reach - 1);
        }
        let first = first_cell >> vec2(plot_shift((*record).top_level));
        set_node(cover, lane, Node(first + vec2i(vec2(lane & 1u, lane >> 1u)), (*record).top_level, 255u));
        atomicStore(&queued, 4u);
        atomicStore(&wanted, 0u);
    }
    var counts = sync_counts(lane);
    var start = 0u;
    while start < counts.x && counts.x <= (*record).queue_capacity {
        for (var base = start; base < counts.x; base += LANES) {
            let item = base + lane;
            if item < counts.x {
                plot_lists[(*record).queue + 4u * item + 3u] = visit(cover, node_at(cover, item), coarseness);
            }
        }
        start = counts.x;
        counts = sync_counts(lane);
    }
    return counts;
}

// The word of a direct-mapped index that may say where a plot is cached. After a collision, a plot is derived again.
fn index_word(cover: u32, node: Node) -> u32 {
    let side = covers[cover].index_side;
    let wrapped = vec2u(node.coords + i32(node.level / 4u * side / 2u)) % side;
    return covers[cover].index + (node.level % 4u * side + wrapped.y) * side + wrapped.x;
}

// Whether an edit since the plot was last drawn overlaps it.
fn is_edited(cover: u32, plot: Plot) -> bool {
    let behind = covers[cover].edit_count - plot.edit_count;
    var overlaps = behind > RECENT_EDITS;
    for (var i = 0u; i < min(behind, RECENT_EDITS); i++) {
        let edit = covers[cover].edits[i] >> vec4(plot_shift(plot.level));
        overlaps |= all(edit.xy <= plot.coords) && all(plot.coords <= edit.zw);
    }
    return overlaps;
}

fn stamp_of(cover: u32, node: Node) -> u32 {
    return select(1u, viewer_of(cover).stamp, (node.weight & NODE_FADES) != 0u);
}

// Marks a wanted node's plot as used if it is cached, and otherwise counts it as missing.
fn reuse_plot(cover: u32, item: u32, now: u32) {
    let node = node_at(cover, item);
    if node.weight > 0u {
        let plot = &plots[covers[cover].first_plot + plot_lists[index_word(cover, node)]];
        let is_same = (*plot).stamp == stamp_of(cover, node) && (*plot).level == node.level && all((*plot).coords == node.coords);
        let is_current = is_same && !is_edited(cover, *plot);
        if is_current {
            (*plot).used = now;
            (*plot).weight = node.weight & 255u;
            (*plot).edit_count = covers[cover].edit_count;
        }
        if is_current || node.weight >= NODE_HIDDEN {
            plot_lists[covers[cover].queue + 4u * item + 3u] = 0u;
        } else {
            atomicAdd(&missing, 1u);
        }
    }
}

// Gives a missing node one of the vacant plots.
fn allocate_plot(cover: u32, item: u32, now: u32) {
    let node = node_at(cover, item);
    if node.weight > 0u {
        let plot = plot_lists[covers[cover].jobs + 2u + atomicAdd(&missing, 1u)];
        plot_lists[index_word(cover, node)] = plot;
        plots[covers[cover].first_plot + plot] =
            Plot(node.coords, node.level, stamp_of(cover, node), now, node.weight & 255u, covers[cover].edit_count, array<u32, 4>());
    }
}

@compute @workgroup_size(LANES)
fn choose_plots(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let cover = group.x;
    let record = &covers[cover];
    let now = plot_lists[(*record).jobs] + 1u;

    // Where there is no room for them all, the coarseness follows the excess smoothly.
    var coarseness = 1.0;
    var count = 0u;
    for (var attempt = 0u; attempt < MAX_ATTEMPTS && count == 0u; attempt++) {
        let counts = walk(cover, lane, coarseness);
        let excess = select(f32(counts.y) / f32((*record).plot_count), 2.0, counts.x > (*record).queue_capacity);
        count = select(0u, counts.x, excess <= 1.0);
        coarseness *= min(excess + 0.01 * f32(attempt + 1u), 2.0);
    }

    for (var base = 0u; base < count; base += LANES) {
        if base + lane < count {
            reuse_plot(cover, base + lane, now);
        }
    }
    // Lists vacant plots, the least recently used first.
    var max_age = 0xffffffffu;
    for (var round = 0u; round < 3u; round++) {
        sync_counts(lane);
        for (var base = 0u; base < (*record).plot_count; base += LANES) {
            if base + lane < (*record).plot_count && atomicLoad(&vacant) < atomicLoad(&missing) {
                let plot = &plots[(*record).first_plot + base + lane];
                let age = select(now - (*plot).used, 0xffffffffu, (*plot).stamp == 0u);
                if age > EVICTION_AGES[round] && age <= max_age {
                    plot_lists[(*record).jobs + 2u + atomicAdd(&vacant, 1u)] = base + lane;
                }
            }
        }
        max_age = EVICTION_AGES[round];
    }
    sync_counts(lane);
    if lane == 0u {
        plot_lists[(*record).jobs] = now;
        plot_lists[(*record).jobs + 1u] = atomicExchange(&missing, 0u);
    }
    sync_counts(lane);
    for (var base = 0u; base < count; base += LANES) {
        if base + lane < count {
            allocate_plot(cover, base + lane, now);
        }
    }
}
