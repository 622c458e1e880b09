// Six views on three planes. A ray meets the three views that face it, and the nearest hit shows.

import package::rules::card::ASSET_PARALLAX;
import package::rules::views::{Hit, add_hits, scaled_hit};
import package::shared::assets::assets;
import package::shared::card::{Card, card_asset};
import package::shared::frame::{Ray, FARTHEST};
import super::few_views::{face_against, is_porous};
import super::height_field::meet_view;

// Corrected foliage fades in between these cosines of the ray with a view's axis. At less, it would be streaks.
const GRAZING = vec2f(0.15, 0.55);

fn trace_six_view(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let corrected = (assets[asset].flags & ASSET_PARALLAX) != 0u;
    let porous = is_porous(asset);
    let heading = abs(normalize(ray.direction));
    let weights = select(step(vec3(1e-3), heading), smoothstep(GRAZING.xxx, GRAZING.yyy, heading), corrected && porous);
    // Where views agree on the depth to within this, the one that faces the surface best is the sharpest.
    let tie = select(0.0, 0.1, corrected) * assets[asset].tight_radius / length(ray.direction);
    var front = Hit();
    var front_rank = FARTHEST;
    var rest = Hit();
    var open = 1.0;
    for (var axis = 0u; axis < 3u; axis++) {
        if weights[axis] == 0.0 {
            continue;
        }
        let hit = scaled_hit(meet_view(card, assets[asset].first_tile + face_against(axis, ray.direction), ray, true), weights[axis]);
        if hit.albedo.a == 0.0 {
            continue;
        }
        open *= 1.0 - hit.albedo.a;
        let rank = (hit.normal.w - tie * abs(hit.normal[axis])) / hit.albedo.a;
        if rank < front_rank {
            rest = add_hits(rest, front);
            front = hit;
            front_rank = rank;
        } else {
            rest = add_hits(rest, hit);
        }
    }
    // The others fill what the nearest leaves open. On a solid, coverages add: two views meet along an edge of each.
    let left = 1.0 - front.albedo.a - select(0.0, open, porous);
    return scaled_hit(add_hits(front, scaled_hit(rest, saturate(left / max(rest.albedo.a, 1e-6)))), card.weights.x);
}
