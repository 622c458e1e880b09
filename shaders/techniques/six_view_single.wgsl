// Six views with one read of each texture, after Thomas Murphy's impostor cards. Arithmetic on a stand-in shape
// decides the view and the place in it. The share of its rectangles that the model fills decides the shape.
//
// Its parameters are the mean distances from the centre of what the positive faces show, and its details the negative.

import package::rules::views::{Hit, hit_depth};
import package::shared::assets::{assets, tiles};
import package::shared::atlas::{tile_albedo, tile_axes, tile_hit, tile_place, tile_ray};
import package::shared::card::{Card, card_asset, card_mip};
import package::shared::frame::{Ray, ray_point};
import package::shared::instance::Instance;
import super::few_views::{face_against, face_normal, largest_face, hit_at_depth, nearest_face, turned_to_eye};

// A model that fills less than this has no solid shape, and three views would show it three times. It is turned,
// as from afar, so that one view shows.
const SOLID_FILL = vec2f(0.45, 0.55);
// Between an ellipsoid's π/4 and a box's 1.
const BOX_FILL: f32 = 0.88;

struct Entry {
    depth: f32,
    axis: u32,
    // Where to read the view.
    point: vec3f,
}

// These two take a ray that is mirrored so that it comes from the positive side of every axis.

// Each view lies on a plane at its baked offset, and the ray takes the face by which it enters.
fn enter_box(ray: Ray, baked: vec3f, half_size: vec3f) -> Entry {
    let heading = -ray.direction;
    // A plane seen edge-on moves out to the bounds, or it would slice off what stands proud of it.
    let offsets = mix(half_size, baked, heading / max(max(heading.x, heading.y), heading.z));
    let crossings = (ray.origin - offsets) / max(heading, vec3(1e-20));
    let depth = max(max(crossings.x, crossings.y), crossings.z);
    return Entry(depth, select(select(2u, 1u, crossings.y == depth), 0u, crossings.x == depth), ray_point(ray, depth));
}

// The ray takes the view that faces both it and the ellipsoid best.
fn enter_ellipsoid(ray: Ray, baked: vec3f, half_size: vec3f) -> Entry {
    // The mean height of a dome is two thirds of its radius.
    let radii = clamp(1.5 * baked, 0.5 * half_size, half_size) + 1e-3 * length(half_size);
    let speed = length(ray.direction / radii);
    let heading = -ray.direction / (radii * speed);
    let ahead = dot(ray.origin / radii, heading);
    let nearest = ray.origin / radii - heading * ahead;
    let passes_at = length(nearest);
    if passes_at > 1.0 {
        // It shows what stands out as far past the ellipsoid in the view that faces the ray best.
        let face = nearest_face(heading);
        return Entry(ahead / speed, face / 2u, normalize(nearest * (1.0 - face_normal(face))) * radii * passes_at);
    }
    let short = sqrt(1.0 - passes_at * passes_at);
    let scores = (nearest + heading * (short + 0.25)) * heading;
    return Entry((ahead - short) / speed, nearest_face(max(scores, vec3(0.0))) / 2u, (nearest + heading * short) * radii);
}

fn pose_six_view_single(instance: Instance, toward_eye: vec3f, single: bool) -> Instance {
    let solid = smoothstep(SOLID_FILL.x, SOLID_FILL.y, assets[instance.asset].silhouette.w);
    let normal = face_normal(largest_face(instance.asset, toward_eye));
    return turned_to_eye(instance, normal, toward_eye, select(1.0 - solid, 1.0, single));
}

fn trace_six_view_single(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let mip = card_mip(card);
    let from_negative = ray.direction > vec3(0.0);
    let mirrored = Ray(select(ray.origin, -ray.origin, from_negative), -abs(ray.direction));
    let baked = select(assets[asset].parameters.xyz, assets[asset].details.xyz, from_negative);
    var entry = enter_ellipsoid(mirrored, baked, assets[asset].half_size);
    if assets[asset].silhouette.w > BOX_FILL {
        entry = enter_box(mirrored, baked, assets[asset].half_size);
    }
    if assets[asset].silhouette.w <= SOLID_FILL.x {
        let axis = nearest_face(ray.direction) / 2u;
        let depth = -ray.origin[axis] / ray.direction[axis];
        entry = Entry(depth, axis, ray_point(mirrored, depth));
    }

    let tile = assets[asset].first_tile + face_against(entry.axis, ray.direction);
    let on_tile = tile_ray(tile_axes(tile), ray);
    let uv = vec4(select(entry.point, -entry.point, from_negative), 1.0) * mat2x4(tiles[tile].u_axis, tiles[tile].v_axis);
    let place = tile_place(asset, tile);
    let albedo = tile_albedo(place, uv, mip) * vec4(1.0, 1.0, 1.0, card.weights.x);
    if albedo.a == 0.0 {
        return Hit();
    }
    // The captured point lies off the ray along the view's axis. Its depth is that of the nearest point of the ray.
    let hit = tile_hit(place, on_tile, uv, mip, albedo);
    let cosine = normalize(ray.direction)[entry.axis];
    return hit_at_depth(hit, mix(entry.depth, hit_depth(hit), cosine * cosine));
}
