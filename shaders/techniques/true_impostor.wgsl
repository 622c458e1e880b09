// Marches a ray through depth layers peeled from the mesh, after Risser (GPU Gems 3, chapter 21).
//
// One texel holds the depths of four layers, so one read counts the layers in front of a point. Where the count
// changes between two steps, a binary search finds the place. Risser peels from one side, which never sees a wall
// that is parallel to it. Here the mesh is peeled from all six, and the ray marches the side nearest to the eye.
// A crossing is a hit only if one of the three sides that face the eye stores a surface there, which also lets
// a ray pass behind an open sheet such as a leaf.
//
// The tiles come in sixes, in the six-view order: plain views for splats, each layer, and each four depths.
// Its parameters are the layers, the march's steps, the search's steps and the index of refraction. Its details are
// the absorption and the transmission.

import package::rules::instance::inverse_rows;
import package::rules::views::{Hit, add_hits, hit_depth, scaled_hit};
import package::shared::assets::{assets, tiles};
import package::shared::atlas::{TileRay, tile_albedo, tile_exact, tile_hit, tile_place};
import package::shared::card::{Card, card_asset, card_mip};
import package::shared::frame::{Ray, frame, ray_point};
import package::shared::sky::sky_radiance;
import super::billboard::CASTING;
import super::few_views::{box_span, face_against, hit_at_depth, is_porous};

const MAX_LAYERS: u32 = 8;
const MAX_MARCH_STEPS: u32 = 256;
const MAX_REFINE_STEPS: u32 = 12;
// Two shells, in and out, and two reflections inside.
const MAX_BOUNCES: u32 = 6;
// Past every stored depth, and short of the 1 that stands for no layer.
const DEEPEST: f32 = 0.998;

struct Volume {
    asset: u32,
    // The side that is marched.
    face: u32,
    mip: u32,
    layers: u32,
    // How far from a stored surface a point still lies on it, in object space.
    tolerance: f32,
    // The direction in which the eye looks through it.
    view: vec3f,
}

fn face_point(volume: Volume, face: u32, point: vec3f) -> vec3f {
    let tile = assets[volume.asset].first_tile + face;
    return vec4(point, 1.0) * mat3x4(tiles[tile].u_axis, tiles[tile].v_axis, tiles[tile].depth_axis);
}

// Unfiltered: layers are numbered afresh at every outline, and blending two numberings hangs a curtain between them.
fn four_depths(volume: Volume, face: u32, first_layer: u32, uv: vec2f) -> vec4f {
    let side = f32(assets[volume.asset].tile_size >> volume.mip);
    let tile = assets[volume.asset].first_tile + 6u * (1u + volume.layers + first_layer / 4u) + face;
    let tile_count = 6u * (1u + volume.layers + volume.layers / 4u);
    return tile_exact(tile_place(volume.asset, tile_count + tile), (floor(uv * side) + 0.5) / side, volume.mip);
}

// The number of layers in front of a point of the marched side's tile space.
fn layers_before(volume: Volume, at: vec3f) -> f32 {
    var count = 0.0;
    if all(abs(at.xy - 0.5) <= vec2(0.5)) {
        for (var first = 0u; first < volume.layers; first += 4u) {
            count += dot(step(four_depths(volume, volume.face, first, at.xy), vec4(min(at.z, DEEPEST))), vec4(1.0));
        }
    }
    return count;
}

// What the sides store within `reach` of a point, with the normal against the ray. It has no depth yet.
fn stored_surface(volume: Volume, point: vec3f, direction: vec3f, reach: f32) -> Hit {
    let porous = is_porous(volume.asset);
    let tile_reach = 0.5 * reach / assets[volume.asset].tight_radius;
    var sum = Hit();
    var coverage = f32(!porous);
    for (var axis = 0u; axis < 3u; axis++) {
        // Foliage seen this nearly edge-on would match by chance.
        if porous && abs(volume.view[axis]) < 0.2 {
            continue;
        }
        let face = select(face_against(axis, volume.view), volume.face, axis == volume.face / 2u);
        let at = face_point(volume, face, point);
        var layer = MAX_LAYERS;
        var miss = 1.0;
        for (var first = 0u; first < volume.layers; first += 4u) {
            let depths = four_depths(volume, face, first, at.xy);
            for (var i = 0u; i < 4u; i++) {
                // Of the two faces of a thin wall, the outer one wins.
                let gap = abs(depths[i] - at.z) / tile_reach;
                if depths[i] < DEEPEST && gap < select(miss - 0.5, 1.0, layer == MAX_LAYERS) {
                    layer = first + i;
                    miss = gap;
                }
            }
        }
        if layer == MAX_LAYERS {
            continue;
        }
        let tile = assets[volume.asset].first_tile + 6u * (1u + layer) + face;
        let place = tile_place(volume.asset, tile);
        let albedo = tile_albedo(place, at.xy, volume.mip);
        var hit = tile_hit(place, TileRay(at.xy, vec2(0.0), vec2(0.0, 1.0)), at.xy, volume.mip, vec4(albedo.rgb, 1.0));
        // Every normal faces its own camera. Near the outline, a first layer is more likely seen from the front.
        hit.normal *= select(1.0, -1.0, dot(hit.normal.xyz, direction) > select(0.0, 0.3, layer == 0u));
        let facing = hit.normal[axis] * hit.normal[axis];
        sum = add_hits(sum, scaled_hit(hit, (facing * facing + 1e-3) * (1.01 - miss)));
        coverage = max(coverage, albedo.a);
    }
    return scaled_hit(sum, coverage / max(sum.albedo.a, 1e-20));
}

// The first surface along a ray of unit speed, past `start`. Its depth is the distance.
fn march_volume(volume: Volume, ray: Ray, start: f32) -> Hit {
    let span = box_span(ray, assets[volume.asset].half_size + volume.tolerance);
    let steps = clamp(u32(assets[volume.asset].parameters.y), 1u, MAX_MARCH_STEPS);
    let halvings = min(u32(assets[volume.asset].parameters.z), MAX_REFINE_STEPS);
    let entry = max(span.x, start);
    let stretch = span.y - entry;
    if stretch <= 0.0 {
        return Hit();
    }
    let origin = face_point(volume, volume.face, ray_point(ray, entry));
    let whole = face_point(volume, volume.face, ray_point(ray, span.y)) - origin;
    var count = layers_before(volume, origin);
    var along = 0.0;
    var seen = Hit();
    // A crossing that is no surface leaves the rest of its step to do. Those may take as many steps again.
    for (var i = 0u; i < 2u * steps && along < 1.0 && seen.albedo.a < 0.95; i++) {
        var ends = vec2(along, min(along + 1.0 / f32(steps), 1.0));
        var next_count = layers_before(volume, origin + whole * ends.y);
        if next_count != count {
            for (var halving = 0u; halving < halvings; halving++) {
                let middle = 0.5 * (ends.x + ends.y);
                let middle_count = layers_before(volume, origin + whole * middle);
                ends = select(vec2(ends.x, middle), vec2(middle, ends.y), middle_count == count);
                next_count = select(middle_count, next_count, middle_count == count);
            }
            let distance = entry + stretch * 0.5 * (ends.x + ends.y);
            let reach = volume.tolerance + 0.5 * stretch * (ends.y - ends.x);
            let hit = stored_surface(volume, ray_point(ray, distance), ray.direction, reach);
            // A deeper layer covers only what the one before it does, so a hit adds just what it covers more.
            if hit.albedo.a > seen.albedo.a {
                seen = add_hits(seen, hit_at_depth(scaled_hit(hit, 1.0 - seen.albedo.a / hit.albedo.a), distance));
            }
        }
        count = next_count;
        along = ends.y;
    }
    return seen;
}

// What leaves glass shows the sky. As far as it is not bent, it shows the scene instead, by covering less.
fn lit_through(card: Card, glass: Hit, view: vec3f, leaving: vec3f, through: vec3f) -> Hit {
    let asset = card_asset(card);
    // As much as a mesh's glass lets through, so that the rest can carry its highlights.
    let clear = 0.7 * min(min(through.r, through.g), through.b) * smoothstep(0.97, 0.999, dot(view, leaving));
    let rows = card.object_from_world;
    let world = normalize(inverse_rows(mat3x3(rows[0].xyz, rows[1].xyz, rows[2].xyz)) * leaving);
    let sky = sky_radiance(world, glass.material.x / glass.albedo.a) * (through - clear);
    var hit = scaled_hit(glass, 1.0 - clear);
    hit.albedo = vec4(hit.albedo.rgb * (1.0 - assets[asset].details.w), hit.albedo.a);
    hit.material.w = 0.0;
    hit.emission += vec4(sky * glass.albedo.a / assets[asset].emission_scale, 0.0);
    return hit;
}

fn trace_true_impostor(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let speed = length(ray.direction);
    // A solid's outline is all or nothing, so it reads a finer mip, where half a texel more or less matters less.
    let mip = max(card_mip(card) + u32(is_porous(asset)), 1u) - 1u;
    // A solid must have no cracks, and leaves must not swell.
    let texel = f32(1u << mip) / tiles[card.tiles.x].texels_per_unit;
    let tolerance = select(1.5, 0.8, is_porous(asset)) * texel + assets[asset].tight_radius / 128.0;
    let layers = min(u32(assets[asset].parameters.x), MAX_LAYERS);
    let volume = Volume(asset, card.tiles.x - assets[asset].first_tile, mip, layers, tolerance, ray.direction / speed);
    let details = assets[asset].details;

    var leg = Ray(ray.origin, volume.view);
    var front = Hit();
    var through = vec3(1.0);
    var inside = false;
    for (var bounce = 0u; bounce < MAX_BOUNCES; bounce++) {
        let hit = march_volume(volume, leg, select(2.0 * tolerance, frame.near * speed, bounce == 0u));
        if hit.albedo.a == 0.0 {
            break;
        }
        let distance = hit_depth(hit);
        through *= exp(-details.rgb * select(0.0, distance, inside));
        if bounce == 0u {
            front = hit_at_depth(scaled_hit(hit, card.weights.x), distance / speed);
        }
        // Peeling marks glass with a translucency of 1, and keeps that of leaves under 0.7.
        if CASTING || details.w == 0.0 || hit.material.w < select(0.5, 0.85, is_porous(asset)) * hit.albedo.a {
            let solid = scaled_hit(hit, front.albedo.a / hit.albedo.a);
            let tint = vec4(through, 1.0);
            return hit_at_depth(Hit(solid.albedo * tint, solid.normal, solid.material, solid.emission * tint), hit_depth(front));
        }
        let normal = normalize(hit.normal.xyz + vec3(1e-20)) * select(1.0, -1.0, dot(hit.normal.xyz, leg.direction) > 0.0);
        let index = assets[asset].parameters.w;
        var onward = refract(leg.direction, normal, select(1.0 / index, index, inside));
        if all(onward == vec3(0.0)) {
            onward = reflect(leg.direction, normal);
        } else {
            if !inside {
                let reflected = mix(0.04, 1.0, pow(saturate(1.0 + dot(leg.direction, normal)) + 1e-6, 5.0));
                through *= hit.albedo.rgb / hit.albedo.a * (details.w * (1.0 - reflected));
            }
            inside = !inside;
        }
        leg = Ray(ray_point(leg, distance), onward);
    }
    if front.albedo.a == 0.0 {
        return Hit();
    }
    return lit_through(card, front, volume.view, leg.direction, through);
}
