// Finds the instance that shows most at the centre pixel of a small frame.

import package::rules::instance::{stored_offset, SLOT_BITS};
import package::rules::views::hit_depth;
import package::shared::card::object_ray;
import package::shared::card_walk::{card_entries, cards, sort_scale};
import package::shared::frame::{frame, pixel_ray, ray_point};
import package::shared::instance::{chunks, instance_store};
import package::shared::lists::{entry_card, listed_cards, unpack_pixel};
import package::shared::raster::{raster_depth_of, raster_texel_at};
import package::shared::store::{store_texel, CHUNK_SIZE};
import package::techniques::technique::technique_trace;

const NO_SLOT: u32 = 0xffffffffu;
const GROUND_SLOT: u32 = 0xfffffffeu;

struct Picked {
    // From the eye.
    position: vec3f,
    slot: u32,
    // The instance's position is their sum. A derived one may have left the store before the answer is read.
    origin: vec3f,
    offset: vec3f,
}

@group(0) @binding(35) var<storage, read_write> picked: Picked;

// A card fainter than this can be clicked through, and one more solid than SOLID cannot.
const FAINT: f32 = 0.1;
const SOLID: f32 = 0.5;

@compute @workgroup_size(1)
fn pick_center() {
    let pixel = frame.size / 2u;
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    var limit = min(raster_depth_of(pixel, 0u), frame.far);
    var best = Picked(ray_point(ray, limit), select(NO_SLOT, GROUND_SLOT, limit < frame.far), vec3(0.0), vec3(0.0));
    var best_alpha = FAINT;
    if limit < frame.far {
        // A mesh wrote its slot in place of its emission, and the ground wrote nothing.
        let texel = raster_texel_at(pixel);
        if texel.x != 0u {
            best.slot = texel.w & SLOT_BITS;
            best_alpha = SOLID;
        }
    }
    for (var rank = 0u; rank < listed_cards() && card_entries[rank].nearest <= limit * sort_scale(ray); rank++) {
        let rect = card_entries[rank].pixels;
        if any(pixel < unpack_pixel(rect.x)) || any(pixel >= unpack_pixel(rect.y)) {
            continue;
        }
        let card = cards[entry_card(card_entries[rank])].card;
        let hit = technique_trace(card, object_ray(card, ray));
        if hit.albedo.a < best_alpha || hit_depth(hit) >= limit || hit_depth(hit) < frame.near {
            continue;
        }
        best = Picked(ray_point(ray, hit_depth(hit)), card.slot & SLOT_BITS, vec3(0.0), vec3(0.0));
        best_alpha = min(hit.albedo.a, SOLID);
        if best_alpha == SOLID {
            limit = hit_depth(hit);
        }
    }
    if best.slot < GROUND_SLOT {
        best.origin = chunks[best.slot / CHUNK_SIZE].origin;
        best.offset = stored_offset(textureLoad(instance_store, store_texel(best.slot), 0));
    }
    picked = best;
}
