// Finds which cards show at each pixel. It samples them from front to back, reading only coverage, colour and depth,
// until the pixel is opaque. `resolve.wgsl` then shades the two that show most.
//
// Coverage stays a fraction throughout, so one frame is exact and needs no history. The usual alternative, rasterising
// an id with a few alpha samples, rounds thin foliage to noise that only a temporal filter can calm.
//
// It is a pass of its own for two reasons. Lighting's registers would halve the threads that hide its long waits,
// and the far field can then skip what it has hidden.
//
// Variants: VIEW; MULTISAMPLED; SHADOW

import package::rules::instance::styled;
import package::shared::active_tiles::active_tiles;
import package::shared::band::band_texel;
import package::shared::card::card_mip;
import package::shared::card_trace::{CoverageSample, sample_card, TRACED_TILES, UNUSUAL_TILES, USUAL_TILES};
import package::shared::card_walk::{card_entries, cards, entry_holds, next_rank, sort_scale, NO_RANK};
import package::shared::frame::{frame, pixel_ray, FARTHEST};
import package::shared::jittered::is_settled;
import package::shared::layers::{Layers, heaviest_layer_first, insert_layer, layers_alpha, layers_let_through, opaque_depth, second_share};
import package::shared::lists::{TileCard, TileCards, Walk, entry_card, tile_index, MAX_TILE_CARDS};
import package::shared::raster::farthest_raster_depth;
import package::shared::screen_tiles::{item_tile, tile_pixel, TILE_CARDS, TILE_SPLATS, TILE_UNUSUAL};
import package::shared::traced::{Traced, pack_caster, pack_traced};

@group(0) @binding(46) var<storage> screen_tile_cards: array<TileCards>;
@group(0) @binding(48) var traced: texture_storage_2d<rgba32uint, write>;
// The depth beyond which nothing shows.
@group(0) @binding(49) var limits: texture_storage_2d<r32float, write>;

// A pixel that lets less than this through is finished.
const OPAQUE: f32 = 0.02;

struct Gathered {
    layers: Layers,
    // The sum of every sample's value, times its weight as it arrived, and of those weights in w.
    values: vec4f,
    limit: f32,
}

@if(!SHADOW) fn sample_value(card: u32, sample: CoverageSample) -> vec3f {
    return min(styled(sample.albedo, sample.translucency, cards[card].card.style, cards[card].card.slot), vec3(1.0));
}
// The width of the caster's texels, at the finest level.
@if(SHADOW) fn sample_value(card: u32, sample: CoverageSample) -> vec3f {
    return vec3(cards[card].card.texel_width / f32(1u << card_mip(cards[card].card)));
}

fn gather_card(gathered: Gathered, card: u32, center: vec2f, behind: f32) -> Gathered {
    let sample = sample_card(card, center, behind);
    if (sample.alpha == 0.0) | (sample.depth >= gathered.limit) | (sample.depth < frame.near) {
        return gathered;
    }
    // In a cross-fade the card fades by just enough to fill what its dithered mesh leaves.
    let mesh_share = cards[card].card.mesh_share;
    let alpha = saturate(sample.alpha * (1.0 - mesh_share) / (1.0 - sample.alpha * mesh_share));
    let weight = alpha * layers_let_through(gathered.layers, sample.depth);
    let layers = insert_layer(gathered.layers, alpha, weight, sample.depth, card);
    return Gathered(layers, gathered.values + vec4(sample_value(card, sample), 1.0) * weight, min(gathered.limit, opaque_depth(layers, OPAQUE)));
}

fn gather_cards(tile: vec2u, pixel: vec2u, behind: f32) -> Gathered {
    var gathered = Gathered(Layers(), vec4(0.0), min(behind, frame.far));
    let center = vec2f(pixel) + 0.5;
    let scale = sort_scale(pixel_ray(center));
    let place = pixel - tile * 8u;
    let own_bit = vec2u(vec2(place.y / 4u) == vec2(0u, 1u)) << vec2(place.y % 4u * 8u + place.x);
    let index = tile_index(tile);
    let count = screen_tile_cards[index].count;
    var walk = Walk();
    for (var turn = 0u; ; turn++) {
        var next: TileCard;
        if turn < count {
            next = screen_tile_cards[index].cards[turn];
        } else {
            if turn == count {
                if count < MAX_TILE_CARDS {
                    break;
                }
                walk = screen_tile_cards[index].rest;
            }
            let rank = next_rank(&walk, tile);
            if rank == NO_RANK {
                break;
            }
            let entry = card_entries[rank];
            next = TileCard(select(vec2(0u), own_bit, entry_holds(entry, pixel)), entry.nearest, entry_card(entry));
        }
        if next.nearest > gathered.limit * scale {
            break;
        }
        if any((next.pixels & own_bit) != vec2(0u)) {
            gathered = gather_card(gathered, next.card, center, behind);
        }
    }
    return gathered;
}

@if(SHADOW) const CASTS = true;
@if(!SHADOW) const CASTS = false;

fn trace_pixel(tile: vec2u, pixel: vec2u) {
    if is_settled(pixel) {
        textureStore(limits, band_texel(pixel), vec4(-FARTHEST));
        return;
    }
    let gathered = gather_cards(tile, pixel, farthest_raster_depth(pixel));
    textureStore(limits, band_texel(pixel), vec4(gathered.limit));
    var words = vec4(0u);
    let total = layers_alpha(gathered.layers);
    if total > 0.0 {
        let layers = heaviest_layer_first(gathered.layers);
        let shares = layers.weights / total;
        let depth = dot(shares, layers.depths);
        let alpha = select(total, 1.0, total > 1.0 - OPAQUE);
        let value = gathered.values.rgb / gathered.values.a;
        if CASTS {
            words = pack_caster(alpha, depth, dot(shares, (layers.depths - depth) * (layers.depths - depth)), value.x);
        } else {
            words = pack_traced(Traced(alpha, depth, layers.cards, shares.xy, second_share(layers), value));
        }
    }
    textureStore(traced, band_texel(pixel), words);
}

@compute @workgroup_size(64)
fn trace_pixels(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    for (var i = group.x; i < active_tiles.count; i += groups.x) {
        let item = active_tiles.items[i];
        let pixel = tile_pixel(item_tile(item), lane);
        let is_own = (TRACED_TILES & select(USUAL_TILES, UNUSUAL_TILES, (item & TILE_UNUSUAL) != 0u)) != 0u;
        if is_own && (item & (TILE_CARDS | TILE_SPLATS)) != 0u && all(pixel < frame.size) {
            trace_pixel(item_tile(item), pixel);
        }
    }
}
