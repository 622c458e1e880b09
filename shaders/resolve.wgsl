// Finishes each pixel once: traces its cards from front to back until it is opaque, and blends them
// with its splats, its meshes and the sky.
//
// Coverage stays a fraction throughout. The usual alternative, rasterising an id with a few alpha
// samples, rounds thin foliage to noise that only a temporal filter can calm, and a depth for each
// pixel turns off the early rejection that makes it fast.

import package::shared::atlas::hit_depth;
import package::shared::card::{Card, card_level, card_surface, lit_position, object_ray};
import package::shared::card_batches::{
    batch_cards, cards, load_batch, lowest_bit, next_span, open_span, sort_scale, span_cards, span_count,
    without_lowest_bit, LANES,
};
import package::shared::dither::mesh_samples;
import package::shared::frame::{frame, Ray, pixel_ray, pixel_width_at, ray_point, FARTHEST};
import package::shared::ground_surface::ground_surface;
import package::shared::instance::style_has;
import package::shared::layers::{Layer, Layers, flatten_layers, insert_layer, no_layers, opaque_depth};
import package::shared::lighting::{CARD_COLOR, GROUND_COLOR};
import package::shared::lists::totals;
import package::shared::paint::{Paint, paint_of, PAINT_WORDS};
import package::shared::raster::{raster_depths, LAST_SAMPLE};
import package::shared::sky::backdrop;
import package::shared::splat_cells::{cell_word, coverage_of, decode_splat_depth, SPLAT_ONE};
import package::shared::store::INSTANCE_SELECTED;
import package::shared::sunlight::pack_shadow;
import package::shared::surface::surface_from_targets;
import package::techniques::technique::{technique_fade, technique_trace};

@group(0) @binding(28) var<storage> splat_sums: array<u32>;

@if(COLOR && MULTISAMPLED) @group(0) @binding(31) var raster_color: texture_multisampled_2d<f32>;
@if(COLOR && !MULTISAMPLED) @group(0) @binding(31) var raster_color: texture_2d<f32>;
@if(SURFACE) @group(0) @binding(31) var raster_albedo: texture_2d<f32>;
@if(SURFACE) @group(0) @binding(32) var raster_normal: texture_2d<f32>;
@if(SURFACE) @group(0) @binding(33) var raster_material: texture_2d<f32>;
@if(SURFACE) @group(0) @binding(34) var raster_emission: texture_2d<f32>;

// In the format of `pack_shadow`, with the selected share in place of the spread outside shadows.
@group(0) @binding(35) var resolved_depth: texture_storage_2d_array<rg32uint, write>;
// Straight alpha.
@if(!SHADOW) @group(0) @binding(36) var resolved_color: texture_storage_2d<rgba16float, write>;
@if(SURFACE) @group(0) @binding(37) var resolved_normal: texture_storage_2d<rgba16float, write>;
// Roughness and metalness, occlusion and nothing, and emission, as pairs of half floats.
@if(SURFACE) @group(0) @binding(38) var resolved_material: texture_storage_2d<rgba32uint, write>;

// False when the scene has no ground.
override GROUND: bool = true;

// A pixel that lets less than this through is finished.
const OPAQUE: f32 = 0.01;

struct Gathered {
    layers: Layers,
    // What still gets through to each raster sample.
    open: vec4f,
}

fn gather_layer(gathered: Gathered, paint: Paint, alpha: f32, depth: f32, samples: vec4<bool>) -> Gathered {
    let hidden = select(vec4(0.0), vec4(alpha), samples);
    let share = dot(hidden, vec4(0.25));
    return Gathered(insert_layer(gathered.layers, Layer(paint * share, share, depth)), gathered.open * (1.0 - hidden));
}

fn farthest_of(depths: vec4f) -> f32 {
    return max(max(depths.x, depths.y), max(depths.z, depths.w));
}

fn gather_card(gathered: Gathered, card: Card, pixel: vec2u, ray: Ray, behind: vec4f, limit: f32) -> Gathered {
    let hit = technique_trace(card, object_ray(card, ray));
    let depth = hit_depth(hit);
    // With one sample, the complement of a fading mesh would be a dither that shows wherever the mesh has a gap.
    // The card then fades smoothly instead, by just enough to fill what the mesh leaves.
    let smooth_share = select(0.0, card.mesh_share, LAST_SAMPLE == 0u);
    let samples = (vec4(depth) < behind) & !mesh_samples(pixel, card.mesh_share - smooth_share, 0.0);
    if (hit.albedo.a == 0.0) | (depth >= limit) | (depth < frame.near) | !any(samples) {
        return gathered;
    }
    let selected = style_has(card.style, INSTANCE_SELECTED);
    let blur = card.texel_width / f32(1u << card_level(card));
    let paint = paint_of(card_surface(card, hit), lit_position(card, ray_point(ray, depth)), depth, blur, selected, CARD_COLOR);
    var alpha = min(hit.albedo.a, 1.0) * technique_fade(card, ray, farthest_of(behind) - depth);
    if smooth_share > 0.0 {
        alpha *= (1.0 - smooth_share) / (1.0 - alpha * smooth_share);
    }
    return gather_layer(gathered, paint, alpha, depth, samples);
}

// The last batch after which any pixel of the square still had use for cards.
var<workgroup> wants_more: u32;

// Every thread of the square must call it.
fn gather_cards(square: vec2u, first_span: u32, lane: u32, pixel: vec2u, ray: Ray, behind: vec4f) -> Gathered {
    var gathered = Gathered(no_layers(), vec4(1.0));
    // Nothing shows beyond this depth.
    var limit = min(farthest_of(behind), frame.far);
    let scale = sort_scale(ray);
    let place = pixel - square * 8u;
    let own_bit = vec2u(vec2(place.y / 4u) == vec2(0u, 1u)) << vec2(place.y % 4u * 8u + place.x);
    var batches = 0u;
    for (var span = first_span; span < span_count(); span = next_span(square, span + 1u)) {
        let word = open_span(square, span, lane);
        let total = span_cards(lane);
        for (var first = 0u; first < total; first += LANES) {
            let count = min(total - first, LANES);
            let present = load_batch(square, word, first, count, lane);
            // All pixels take the same card at once, so its records are read once for them all.
            for (var left = present; any(left != vec2(0u)); left = without_lowest_bit(left)) {
                let next = batch_cards[lowest_bit(left)];
                if next.nearest > limit * scale {
                    break;
                }
                if any((next.pixels & own_bit) != vec2(0u)) {
                    gathered = gather_card(gathered, cards[next.card], pixel, ray, behind, limit);
                    limit = min(limit, opaque_depth(gathered.layers, OPAQUE));
                }
            }
            batches++;
            if batch_cards[count - 1u].nearest <= limit * scale {
                wants_more = batches;
            }
            if workgroupUniformLoad(&wants_more) != batches {
                return gathered;
            }
        }
    }
    return gathered;
}

fn splat_row(cell: vec2u, row: u32) -> vec4f {
    var sums = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        if row * 4u + i < PAINT_WORDS {
            sums[i] = f32(splat_sums[cell_word(cell, 3u + row * 4u + i)]);
        }
    }
    return sums;
}

@if(COLOR) fn splat_paint(cell: vec2u, weight: f32, depth: f32) -> Paint {
    return splat_row(cell, 0u) / weight;
}
@if(SURFACE) fn splat_paint(cell: vec2u, weight: f32, depth: f32) -> Paint {
    return mat4x4(splat_row(cell, 0u), splat_row(cell, 1u), splat_row(cell, 2u), vec4(0.0)) * (1.0 / weight);
}
// Splats keep no spread of depth. The stretch of level canopy that a texel's rays meet stands in for it.
@if(SHADOW) fn splat_paint(cell: vec2u, weight: f32, depth: f32) -> Paint {
    let spread = 0.5 * pixel_width_at(depth) / max(abs(frame.forward.y), 0.1);
    return vec4(depth, depth * depth + spread * spread, 0.0, 0.0);
}

fn gather_splats(gathered: Gathered, pixel: vec2u, behind: vec4f) -> Gathered {
    if totals.far_chunks == 0u {
        return gathered;
    }
    let cell = pixel >> vec2(frame.splat_shift);
    let thickness = splat_sums[cell_word(cell, 0u)];
    if thickness == 0u {
        return gathered;
    }
    let weight = f32(splat_sums[cell_word(cell, 1u)]);
    let depth = decode_splat_depth(f32(splat_sums[cell_word(cell, 2u)]) / weight);
    // Each splat has already been tested against the farther samples, which their mean depth need not pass.
    let samples = (vec4(depth) < behind) | (behind >= vec4(max(behind.x, behind.w)));
    return gather_layer(gathered, splat_paint(cell, weight, depth), coverage_of(f32(thickness) / SPLAT_ONE), depth, samples);
}

// What a mesh left at a sample. The mark is that of `raster_mark`, or 0 where there is only ground.
struct RasterSample {
    paint: Paint,
    mark: f32,
}

@if(COLOR) fn raster_sample(pixel: vec2u, index: u32) -> RasterSample {
    let color = textureLoad(raster_color, pixel, i32(index));
    return RasterSample(vec4(color.rgb, color.a - 1.0), color.a);
}
@if(SURFACE) fn raster_sample(pixel: vec2u, index: u32) -> RasterSample {
    let emission = textureLoad(raster_emission, pixel, 0);
    let surface = surface_from_targets(
        textureLoad(raster_albedo, pixel, 0), textureLoad(raster_normal, pixel, 0), textureLoad(raster_material, pixel, 0), emission,
    );
    return RasterSample(paint_of(surface, vec3(0.0), 0.0, 0.0, emission.a > 1.5, vec3(0.0)), emission.a);
}
@if(SHADOW) fn raster_sample(pixel: vec2u, index: u32) -> RasterSample {
    return RasterSample();
}

// The meshes and the ground at a pixel's samples, each times its share.
fn raster_paint(pixel: vec2u, ray: Ray, depths: vec4f, shares: vec4f) -> Paint {
    var paint = Paint();
    var ground_share = 0.0;
    var ground_depth = FARTHEST;
    for (var i = 0u; i <= LAST_SAMPLE; i++) {
        let share = select(shares[i], dot(shares, vec4(1.0)), LAST_SAMPLE == 0u);
        let found = raster_sample(pixel, i);
        if found.mark > 0.0 {
            paint += found.paint * share;
        } else {
            ground_share += share;
            ground_depth = min(ground_depth, depths[i]);
        }
    }
    if GROUND && ground_share > 0.0 {
        let position = ray_point(ray, ground_depth);
        paint += paint_of(ground_surface(ray, ground_depth), position, ground_depth, 0.0, false, GROUND_COLOR) * ground_share;
    }
    return paint;
}

@if(COLOR) fn store_pixel(pixel: vec2u, ray: Ray, seen: Layer) {
    var color = seen.paint.rgb;
    var alpha = seen.alpha;
    if frame.show_sky != 0u && alpha < 1.0 {
        color += backdrop(normalize(ray.direction)) * (1.0 - alpha);
        alpha = 1.0;
    }
    textureStore(resolved_color, pixel, vec4(min(color / max(alpha, 1e-6), vec3(60000.0)), alpha));
    textureStore(resolved_depth, pixel, 0, pack_shadow(seen.alpha, seen.depth, seen.paint.a));
}
@if(SURFACE) fn store_pixel(pixel: vec2u, ray: Ray, seen: Layer) {
    let paint = seen.paint * (1.0 / max(seen.alpha, 1e-6));
    textureStore(resolved_color, pixel, vec4(paint[0].rgb, seen.alpha));
    textureStore(resolved_normal, pixel, vec4(paint[1].xyz * 2.0 - 1.0, seen.alpha));
    textureStore(resolved_material, pixel, vec4(
        pack2x16float(vec2(paint[0].w, paint[1].w)), pack2x16float(vec2(paint[2].w, 0.0)),
        pack2x16float(paint[2].rg), pack2x16float(vec2(paint[2].b, 0.0)),
    ));
    textureStore(resolved_depth, pixel, 0, pack_shadow(seen.alpha, seen.depth, seen.paint[3].x));
}
@if(SHADOW) fn store_pixel(pixel: vec2u, ray: Ray, seen: Layer) {
    let moments = seen.paint / max(seen.alpha, 1e-6);
    // The blur of the casters' own texels both softens the edge and pushes it behind their surface.
    let spread = 1.5 * sqrt(max(moments.y - moments.x * moments.x, 0.0)) + moments.z;
    textureStore(resolved_depth, pixel, frame.cascade, pack_shadow(seen.alpha, moments.x + 1.5 * moments.z, spread));
}

// The same number. Without the rounding, lavapipe works a thread's index out again, by division, at every use.
fn kept_across_barriers(index: u32) -> u32 {
    return u32(floor(f32(index) + 0.5));
}

@compute @workgroup_size(LANES)
fn resolve_pixels(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    if frame.fresh == 0u {
        return;
    }
    let lane = kept_across_barriers(index);
    // Rows are taken from the middle outwards. The horizon is the slowest, and usually near there.
    let middle = (frame.size.y + 7u) / 16u;
    let square = vec2(group.x, select(middle + group.y / 2u, middle - (group.y + 1u) / 2u, group.y % 2u == 1u));
    // Any run of threads is a compact block, so that however many run in step, they meet few cards.
    let place = vec2((lane & 3u) | ((lane >> 2u) & 4u), ((lane >> 2u) & 3u) | ((lane >> 3u) & 4u));
    // Threads past the frame's edge repeat its last pixel, since they still help to fetch.
    let pixel = min(square * 8u + place, frame.size - 1u);
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    let behind = raster_depths(pixel);
    var gathered = Gathered(no_layers(), vec4(1.0));
    if frame.impostors != 0u {
        // Tested here as well, since lavapipe runs a loop's barriers once even when it has nothing to do.
        let first_span = next_span(square, 0u);
        if first_span < span_count() {
            gathered = gather_cards(square, first_span, lane, pixel, ray, behind);
        }
        gathered = gather_splats(gathered, pixel, behind);
    }
    let open = select(gathered.open, vec4(0.0), gathered.open < vec4(OPAQUE));

    // The layers give the impostors' colour, and the samples say exactly how much of the pixel is theirs.
    var seen = flatten_layers(gathered.layers);
    let impostor_share = 1.0 - dot(open, vec4(0.25));
    seen.paint *= impostor_share / max(seen.alpha, 1e-9);
    let solid = select(vec4(0.0), open * 0.25, behind < vec4(FARTHEST));
    let raster_share = dot(solid, vec4(1.0));
    seen.alpha = impostor_share + raster_share;
    if raster_share > 0.0 {
        seen.paint += raster_paint(pixel, ray, behind, solid);
        if raster_share > impostor_share {
            seen.depth = min(min(behind.x, behind.y), min(behind.z, behind.w));
        }
    }
    store_pixel(pixel, ray, seen);
}
