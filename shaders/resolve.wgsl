// Finishes each pixel once: traces its cards from front to back until it is opaque, and blends them
// with its splats, its meshes and the sky.
//
// Coverage stays a fraction throughout. The usual alternative, rasterising an id with a few alpha
// samples, rounds thin foliage to noise that only a temporal filter can calm, and a depth for each
// pixel turns off the early rejection that makes it fast.

import package::shared::atlas::hit_depth;
import package::shared::card::{card_surface, object_ray};
import package::shared::card_walk::{cards, next_card, plan, sort_scale, start_walk, NO_CARD};
import package::shared::dither::mesh_samples;
import package::shared::frame::{frame, Ray, pixel_ray, pixel_width_at, ray_point, FARTHEST};
import package::shared::instance::style_has;
import package::shared::layers::{Layer, Layers, flatten_layers, insert_layer, no_layers, opaque_depth};
import package::shared::lighting::CARD_COLOR;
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

fn gather_cards(pixel: vec2u, ray: Ray, behind: vec4f) -> Gathered {
    var gathered = Gathered(no_layers(), vec4(1.0));
    let farthest = max(max(behind.x, behind.y), max(behind.z, behind.w));
    var limit = min(farthest, frame.far);
    let scale = sort_scale(ray);
    var walk = start_walk();
    loop {
        let index = next_card(&walk, pixel, limit * scale);
        if index == NO_CARD {
            break;
        }
        let card = cards[index];
        let hit = technique_trace(card, object_ray(card, ray));
        if hit.albedo.a == 0.0 {
            continue;
        }
        let depth = hit_depth(hit);
        let samples = (vec4(depth) < behind) & !mesh_samples(pixel, card.mesh_share);
        if depth < limit && depth > frame.near && any(samples) {
            let selected = style_has(card.style, INSTANCE_SELECTED);
            let paint = paint_of(card_surface(card, hit), ray_point(ray, depth), depth, card.texel_width, selected, CARD_COLOR);
            let alpha = min(hit.albedo.a, 1.0) * technique_fade(card, ray, farthest - depth);
            gathered = gather_layer(gathered, paint, alpha, depth, samples);
            limit = min(limit, opaque_depth(gathered.layers, OPAQUE));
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
// Splats keep no spread of depth; that of the few pixels that they span stands in.
@if(SHADOW) fn splat_paint(cell: vec2u, weight: f32, depth: f32) -> Paint {
    return vec4(depth, depth * depth, 0.5 * pixel_width_at(depth), 0.0);
}

fn gather_splats(gathered: Gathered, pixel: vec2u, behind: vec4f) -> Gathered {
    if plan.far_chunks.w == 0u {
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

@if(COLOR) fn raster_paint(pixel: vec2u, index: u32) -> Paint {
    return textureLoad(raster_color, pixel, i32(index));
}
@if(SURFACE) fn raster_paint(pixel: vec2u, index: u32) -> Paint {
    let emission = textureLoad(raster_emission, pixel, 0);
    let surface = surface_from_targets(
        textureLoad(raster_albedo, pixel, 0), textureLoad(raster_normal, pixel, 0), textureLoad(raster_material, pixel, 0), emission,
    );
    return paint_of(surface, vec3(0.0), 0.0, 0.0, emission.a > 1.5, vec3(0.0));
}
@if(SHADOW) fn raster_paint(pixel: vec2u, index: u32) -> Paint {
    return Paint();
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
    textureStore(resolved_depth, pixel, frame.cascade, pack_shadow(seen.alpha, moments.x + 2.0 * moments.z, spread));
}

@compute @workgroup_size(8, 8)
fn resolve_pixels(@builtin(global_invocation_id) id: vec3u) {
    let pixel = id.xy;
    if any(pixel >= frame.size) || frame.fresh == 0u {
        return;
    }
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    let behind = raster_depths(pixel);
    var gathered = Gathered(no_layers(), vec4(1.0));
    if frame.impostors != 0u {
        gathered = gather_splats(gather_cards(pixel, ray, behind), pixel, behind);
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
        for (var i = 0u; i <= LAST_SAMPLE; i++) {
            seen.paint += raster_paint(pixel, i) * select(solid[i], raster_share, LAST_SAMPLE == 0u);
        }
        if raster_share > impostor_share {
            seen.depth = min(min(behind.x, behind.y), min(behind.z, behind.w));
        }
    }
    store_pixel(pixel, ray, seen);
}
