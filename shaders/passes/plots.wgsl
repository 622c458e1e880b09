// Chooses the plots of each cover that an eye needs, and finds them room in the store. One workgroup a cover.
//
// It walks down a quadtree, and splits a plot whose slots would lie too far apart on screen. Over a band of sizes both
// the plot and its quarters are drawn, with weights that add up to one. Splats add, so nothing pops, and levels meet
// without a seam. Rings about the eye would hold far more than a view shows, and would suit no telephoto or shadow.
//
// A plot stays in the store until its room is wanted, so a frame derives only those that have come into view.

import package::shared::covers::{Plot, covers, field_at, from_focus, plots, FULL_REACH, PLOT_CELLS};
import package::shared::frame::{frame, box_in_view, pixel_width_at, toward_eye, world_from_true};

@group(0) @binding(53) var<storage, read_write> plot_lists: array<u32>;

const LANES: u32 = 256;
// A level starts to show when its slots are this many pixels apart. At 1080p from above, the plots then fit their room.
const CLOSEST_SLOTS: f32 = 1.6;
// It has taken over wholly at this many times that.
const FADE_BAND: f32 = 1.3;
// A plot that so many passes have not drawn gives up its room first. A frame has at most six, for each view.
const OLD_PASSES: u32 = 24;
// Each attempt that does not fit is followed by one that is up to twice as coarse.
const MOST_ATTEMPTS: u32 = 24;
// In a node's last word, above its weight.
const NODE_DWINDLES: u32 = 0x100;

struct Node {
    place: vec2i,
    level: u32,
    // In 255ths, with that flag: first of it and all below it, and then its own.
    weight: u32,
}

var<workgroup> queued: atomic<u32>;
var<workgroup> wanted: atomic<u32>;
var<workgroup> missing: atomic<u32>;
var<workgroup> vacant: atomic<u32>;
var<workgroup> agreed: vec2u;

fn node_at(cover: u32, item: u32) -> Node {
    let word = covers[cover].queue + 4u * item;
    return Node(vec2i(vec2(plot_lists[word], plot_lists[word + 1u])), plot_lists[word + 2u], plot_lists[word + 3u]);
}

fn set_node(cover: u32, item: u32, node: Node) {
    let words = vec4(vec2u(node.place), node.level, node.weight);
    for (var i = 0u; i < 4u && item < covers[cover].queue_capacity; i++) {
        plot_lists[covers[cover].queue + 4u * item + i] = words[i];
    }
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
    let by_slots = squeeze * width / (2.0 * f32(PLOT_CELLS) * CLOSEST_SLOTS);
    // Only splats can be weighted, so the fade must end before an instance is large enough for a card.
    let by_instances = FADE_BAND * 2.0 * covers[cover].largest_radius / max(frame.splat_pixels, 0.25);
    return smoothstep(1.0, FADE_BAND, max(by_slots, by_instances) / pixel);
}

// Queues its quarters if they show, and returns its own weight and flag.
fn visit(cover: u32, node: Node, coarseness: f32) -> u32 {
    let record = &covers[cover];
    let width = plot_width(cover, node.level);
    let middle = (*record).corner.xz + (vec2f(node.place) + 0.5) * width;
    // An instance strays up to a cell from its own.
    let half_width = 0.5 * width + (*record).spacing;
    let height = clamp(field_at((*record).ground, middle, vec2(0.0), 0.0).x, (*record).heights.x, (*record).heights.y);
    // Where tiles meet, the ground can step by any amount.
    let relief = select(1.42 * half_width * (*record).steepest, 1e30, (*record).ground.levels > 0u);
    let heights = vec2(max(height - relief, (*record).heights.x), min(height + relief, (*record).heights.y));
    let center = vec3(middle.x, (*record).corner.y + 0.5 * (heights.x + heights.y), middle.y);
    let half_size = vec3(half_width, 0.5 * (heights.y - heights.x), half_width);
    let reach = select((*record).reach, 1e30, (*record).reach == 0.0);
    let away = abs(from_focus(center));
    if any(middle + half_width < (*record).area.xy) || any(middle - half_width > (*record).area.zw)
        || length(max(away - half_size, vec3(0.0))) > reach
        || !box_in_view(world_from_true(center), half_size + (*record).largest_extent) {
        return 0u;
    }
    var passed_on = 0u;
    if node.level > 0u {
        let ground = world_from_true(vec3(middle.x, (*record).corner.y + height, middle.y));
        passed_on = u32(round(f32(node.weight) * split_share(cover, node.level, ground, coarseness)));
    }
    if passed_on > 0u {
        let first = atomicAdd(&queued, 4u);
        for (var i = 0; i < 4; i++) {
            set_node(cover, first + u32(i), Node(2 * node.place + vec2(i & 1, i >> 1u), node.level - 1u, passed_on));
        }
    }
    if passed_on == node.weight {
        return 0u;
    }
    atomicAdd(&wanted, 1u);
    return (node.weight - passed_on) | select(0u, NODE_DWINDLES, length(away + half_size) > FULL_REACH * reach);
}

// The nodes that are queued and wanted, once every lane has got here.
fn agree(lane: u32) -> vec2u {
    storageBarrier();
    workgroupBarrier();
    if lane == 0u {
        agreed = vec2(atomicLoad(&queued), atomicLoad(&wanted));
    }
    return workgroupUniformLoad(&agreed);
}

fn walk(cover: u32, lane: u32, coarseness: f32) -> vec2u {
    let record = &covers[cover];
    if lane < 4u {
        var low = (*record).area.xy;
        if (*record).reach > 0.0 {
            low = max(low, -from_focus(vec3(0.0)).xz - (*record).reach);
        }
        let first = floor((low - (*record).corner.xz - (*record).spacing) / plot_width(cover, (*record).top_level));
        set_node(cover, lane, Node(vec2i(first) + vec2i(vec2(lane & 1u, lane >> 1u)), (*record).top_level, 255u));
        atomicStore(&queued, 4u);
        atomicStore(&wanted, 0u);
    }
    var counts = agree(lane);
    var start = 0u;
    while start < counts.x && counts.x <= (*record).queue_capacity {
        for (var item = start + lane; item < counts.x; item += LANES) {
            plot_lists[(*record).queue + 4u * item + 3u] = visit(cover, node_at(cover, item), coarseness);
        }
        start = counts.x;
        counts = agree(lane);
    }
    return counts;
}

// The word that may say where a plot is kept. Those of one view seldom share one, and then one is derived again.
fn index_word(cover: u32, node: Node) -> u32 {
    let side = covers[cover].index_side;
    let place = vec2u(node.place + i32(node.level / 4u * side / 2u)) % side;
    return covers[cover].index + (node.level % 4u * side + place.y) * side + place.x;
}

@compute @workgroup_size(LANES)
fn choose_plots(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let cover = group.x;
    let record = &covers[cover];
    let now = plot_lists[(*record).jobs] + 1u;

    // Where there is no room for them all, the coarseness follows the excess smoothly.
    var coarseness = 1.0;
    var count = 0u;
    for (var attempt = 0u; attempt < MOST_ATTEMPTS && count == 0u; attempt++) {
        let counts = walk(cover, lane, coarseness);
        let excess = select(f32(counts.y) / f32((*record).plot_count), 2.0, counts.x > (*record).queue_capacity);
        count = select(0u, counts.x, excess <= 1.0);
        coarseness *= min(excess + 0.01 * f32(attempt + 1u), 2.0);
    }

    for (var item = lane; item < count; item += LANES) {
        let node = node_at(cover, item);
        if node.weight > 0u {
            let plot = &plots[(*record).first_plot + plot_lists[index_word(cover, node)]];
            if node.weight < NODE_DWINDLES && (*plot).is_kept != 0u && (*plot).level == node.level && all((*plot).place == node.place) {
                (*plot).used = now;
                (*plot).weight = node.weight;
                plot_lists[(*record).queue + 4u * item + 3u] = 0u;
            } else {
                atomicAdd(&missing, 1u);
            }
        }
    }
    for (var turn = 0u; turn < 2u; turn++) {
        agree(lane);
        for (var i = lane; i < (*record).plot_count && atomicLoad(&vacant) < atomicLoad(&missing); i += LANES) {
            let plot = &plots[(*record).first_plot + i];
            let is_old = (*plot).is_kept == 0u || now - (*plot).used > OLD_PASSES;
            if (*plot).used != now && is_old == (turn == 0u) {
                plot_lists[(*record).jobs + 2u + atomicAdd(&vacant, 1u)] = i;
            }
        }
    }
    agree(lane);
    if lane == 0u {
        plot_lists[(*record).jobs] = now;
        plot_lists[(*record).jobs + 1u] = atomicExchange(&missing, 0u);
    }
    agree(lane);
    for (var item = lane; item < count; item += LANES) {
        let node = node_at(cover, item);
        if node.weight > 0u {
            let room = plot_lists[(*record).jobs + 2u + atomicAdd(&missing, 1u)];
            plot_lists[index_word(cover, node)] = room;
            plots[(*record).first_plot + room] =
                Plot(node.place, node.level, u32(node.weight < NODE_DWINDLES), now, node.weight & 255u, array<u32, 4>());
        }
    }
}
