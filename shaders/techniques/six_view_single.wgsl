// Six views with one read of each texture, after Thomas Murphy's impostor cards. Each view lies on a plane at the
// mean depth of what it shows, and a ray takes the face by which it enters the three that face it.

import package::shared::assets::assets;
import package::shared::atlas::{Hit, hit_depth, tile_albedo, tile_hit, tile_ray};
import package::shared::card::{Card, card_asset, card_level};
import package::shared::frame::Ray;
import package::shared::instance::Instance;
import super::few_views::{face_against, face_normal, fullest_face, hit_at_depth, turned_to_eye};

// A model that fills less of its rectangles than this is no box, and three faces would show it three times.
// It is turned, as from afar, so that one face shows.
const BOXY_FILL = vec2f(0.5, 0.65);

fn pose_six_view_single(instance: Instance, toward_eye: vec3f, single: bool) -> Instance {
    let boxy = smoothstep(BOXY_FILL.x, BOXY_FILL.y, assets[instance.asset].outline.w);
    let normal = face_normal(fullest_face(instance.asset, toward_eye));
    return turned_to_eye(instance, normal, toward_eye, select(1.0 - boxy, 1.0, single));
}

fn trace_six_view_single(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let level = card_level(card);
    let heading = abs(ray.direction);
    let from_negative = ray.direction > vec3(0.0);
    // A plane seen edge-on moves out to the bounds, or it would slice off what stands proud of it.
    let baked = select(assets[asset].parameters.xyz, assets[asset].details.xyz, from_negative);
    let offsets = mix(assets[asset].half_size, baked, heading / max(max(heading.x, heading.y), heading.z));
    let crossings = (select(ray.origin, -ray.origin, from_negative) - offsets) / max(heading, vec3(1e-20));
    let entry = max(max(crossings.x, crossings.y), crossings.z);
    let axis = select(select(2u, 1u, crossings.y == entry), 0u, crossings.x == entry);

    let tile = assets[asset].first_tile + face_against(axis, ray.direction);
    let on_tile = tile_ray(tile, ray);
    let uv = on_tile.start + on_tile.slope * ((entry - on_tile.depth.x) / on_tile.depth.y);
    let albedo = tile_albedo(asset, tile, uv, level) * vec4(1.0, 1.0, 1.0, card.weights.x);
    // The corners of the faces stand out past a rounded model.
    let speed_squared = dot(heading, heading);
    let passes_at = length(cross(ray.origin, ray.direction)) * inverseSqrt(speed_squared);
    if albedo.a == 0.0 || passes_at > assets[asset].tight_radius * (1.0 + f32(2u << level) / f32(assets[asset].tile_size)) {
        return Hit();
    }
    // The captured point lies off the plane along the view's axis. Its depth is that of the nearest point of the ray.
    let hit = tile_hit(asset, tile, on_tile, uv, level, albedo);
    return hit_at_depth(hit, mix(entry, hit_depth(hit), heading[axis] * heading[axis] / speed_squared));
}
