// Cards as quads, 64 to an entry. The vertex stage takes the ray through each corner into the space of up to three views,
// and the fragment stage reads and blends those. The rasteriser gives the depth, so early depth tests skip what nearer cards hide.
//
// This is three programs. `solids` draws the rigid assets that are over `SOLID_PIXELS` wide. It keeps them from going see-through, and
// writes each pixel's own depth, so that a slope or a wall cuts a rock properly. `small_cards` reads only the nearest
// view, without parallax. `cards` draws the rest.
//
// Writing each pixel's depth would double the cost of a wood, whose crowns overlap many times. So a large card of foliage is a grid
// instead, whose vertices move along their rays to the depth in a coarse mip. Slopes and walls cut that relief.
//
// A fragment costs about as much for each varying that it reads as for eight multiplications, so they are packed.

import package::rules::card::{
    bounds_extent, card_reading, eye_is_inside, meets_bounds, sharpened_alpha, slant_axis, surface_in_world, texel_density,
    ASSET_BLENDS,
};
import package::rules::instance::inverse_rows;
import package::rules::shadow_offset::caster_slope_bias;
import package::rules::views::{
    Crossing, Hit, add_hits, blended_coverage, crossing_of, hit_depth, hit_of, hull_denial, material_place, mean_surface,
    place_corner, place_page, point_at, share_on_tile, view_error, weighted_albedo,
};
import package::shared::card::{CARD_BOUNDED, CARD_CORRECTED, CARD_SOLID};
import package::shared::dither::{pixel_noise, unit_from_bits};
import package::shared::store::CHUNK_SIZE;
import super::fragment::{
    alpha_for, flat_instance, found_alpha, found_point, found_surface, keep_surface, pack_halves, shows_mesh, smooth_point, unpack_halves, MIN_ALPHA,
};
import super::plots::{is_planted, place_in_grid};
import super::tables::{
    asset_record, order_table, record, table_texel, tile_place, ASSET_ATLAS, ASSET_BOX, ASSET_COLOR, ASSET_COMPRESSED, ASSET_METHOD,
    ASSET_SPHERE, TILE_DENSITY, TILE_TEXELS,
};
import super::uniforms::{
    camera, direction_to_eye, draw, is_back_to_front, is_perspective, pixel_width, sight_through, COVERAGE_CUTOFF, COVERAGE_KNOWN, RELIEF_PIXELS,
    SOLID_PIXELS,
};
import super::vertex::{
    atlas_views, emit_point, has_close_views, instance_asset, instance_basis, instance_center, instance_kind, instance_mesh_share, instance_radius,
    instance_seed, instance_slot, instance_style, is_billboard, list_entry, pose_instance, unpack_instance, upright, vertex_normal,
};

// The build makes these constants.
var<private> is_solids: bool;
var<private> is_small_cards: bool;

// A relief reads the finest mip with at most this many texels a side.
const RELIEF_TEXELS: f32 = 16.0;
// It stands this share of the radius in front of that mip's depth. The depth is a mean, which lies inside the crown.
const RELIEF_OFFSET: f32 = 0.1;

// The vertex's place in the quad, from -1 to 1, and the card's rank in its chunk's order.
var<private> in_corner: vec3f;

// For each view, the quad's point and the ray's direction, in the view's space.
var<private> smooth_origins: mat3x3f;
var<private> smooth_directions: mat3x3f;
// For each view, the tile's place. Then the asset, the mip and the flags, as in `Card`.
var<private> flat_places: vec4u;
// The views' weights, and the tile's side at the card's mip.
var<private> flat_weights: vec4f;
// As halves: the first eight numbers of the inverse of the instance's rotation, times its scale.
var<private> flat_rows: vec4u;
// As halves: the ninth; the view error; an alpha-tested billboard's pixels per texel, or 0; and `calm` for `alpha_for`.
var<private> flat_halves: vec3u;
// The instance's centre and scale.
var<private> flat_center: vec4f;
// For each view, the place of the tile's material and emission.
var<private> flat_materials: vec3u;

// Albedo and emission, and then normals and materials.
@group(0) @binding(6) var srgb_pages: texture_2d_array<f32>;
@group(0) @binding(7) var linear_pages: texture_2d_array<f32>;
@group(0) @binding(10) var plane_sampler: sampler;

// An entry's low three bits choose one of four orders, and whether to read it backwards.
fn ranked_slot(entry: u32, rank: u32) -> u32 {
    let first_slot = entry & ~7u;
    if is_planted(entry) {
        return first_slot + place_in_grid(entry, select(rank, CHUNK_SIZE - 1u - rank, is_back_to_front()));
    }
    let backwards = ((entry & 4u) != 0u) != (is_back_to_front());
    let byte = select(rank, CHUNK_SIZE - 1u - rank, backwards);
    let words = textureLoad(order_table, table_texel(first_slot / 4u + (entry & 3u) * 4u + byte / 16u), 0);
    return first_slot + ((words[(byte / 4u) & 3u] >> (8u * (byte & 3u))) & 63u);
}

fn places_of(tiles: vec3u, mip: u32) -> vec3u {
    return vec3(tile_place(tiles.x, mip), tile_place(tiles.y, mip), tile_place(tiles.z, mip));
}

// An object-space ray, in a view's space. `across` is `slant_axis`, or zero.
fn ray_in_view(tile: u32, across: vec3f, side: f32, point: vec3f, direction: vec3f) -> mat2x3f {
    let to_view = mat3x4(record(tile) * side, record(tile + 1u) * side, record(tile + 2u) - vec4(0.0, 0.0, 0.0, 0.5));
    return mat2x3(
        vec4(point - across * dot(across, point), 1.0) * to_view,
        vec4(direction - across * dot(across, direction), 0.0) * to_view,
    );
}

fn card_extent(axis: vec3f, box: vec4f) -> f32 {
    return bounds_extent(box.xyz, box.w, instance_kind.x, axis * instance_basis);
}

// Trims a quad to the trapezoid that holds its views' outlines. In a wood, the corners beside the treetops are most of what is not hidden.
// `outline` is `src/webgl/looks.rs`'s, in object space. `sides` is the quad's right and up, and `half_size` its size along those.
fn trimmed_point(outline: vec2f, direction: vec3f, rows: mat3x3f, sides: mat2x3f, half_size: vec2f) -> vec2f {
    let up = upright(vec3(0.0, 1.0, 0.0), direction);
    let across = (rows * cross(up, direction)) * sides;
    let taper = (rows * up) * sides * outline.x;
    // The trapezoid's corners: left and right at the bottom, and then at the top.
    let y = vec2(-half_size.y, min(half_size.y, outline.y / max(taper.y, 1e-20))).xxyy;
    let side = vec4(-1.0, 1.0, -1.0, 1.0);
    let exact = (outline.y - (across.y * side + taper.y) * y) / (across.x * side + taper.x);
    let x = select(exact, clamp(exact, vec4(-half_size.x), vec4(half_size.x)), outline.x < 0.05);
    let share = 0.5 * in_corner.xy + 0.5;
    let row = mix(x.xy, x.zw, share.y);
    return vec2(mix(row.x, row.y, share.x), mix(y.x, y.z, share.y));
}

// How far along an object-space ray a view has its surface, at a mip with so many texels a side.
fn coarse_distance(tile: u32, mip: u32, side: f32, point: vec3f, sight: vec3f) -> f32 {
    let ray = ray_in_view(tile, vec3(0.0), side, point, sight);
    let crossing = crossing_of(ray[0], ray[1]);
    let place = tile_place(tile, mip);
    let uv = (place_corner(place) + clamp(crossing.middle.xy, vec2(0.5), vec2(side - 0.5))) * draw.texel_size;
    return point_at(crossing, textureSampleLevel(linear_pages, plane_sampler, uv, place_page(place), 0.0).w).z;
}

// Ties the noise to the instance's place on the screen, so that it does not crawl over a tree as the camera moves.
fn noise_phase() -> f32 {
    let clip = camera.clip_from_world * vec4(instance_center, 1.0);
    let anchor = vec2i(floor(0.5 * camera.size * clamp(clip.xy / max(clip.w, 1e-9), vec2(-9.0), vec2(9.0))));
    return 1.0 + unit_from_bits(instance_seed) - pixel_noise(vec2u(anchor));
}

fn place_vertex(instance_index: u32, vertex_index: u32) -> bool {
    let entry = list_entry(instance_index);
    if !unpack_instance(entry, ranked_slot(entry.w, u32(in_corner.z))) {
        return false;
    }
    let mesh_share = instance_mesh_share();
    let method = asset_record(instance_asset, ASSET_METHOD);
    let atlas = asset_record(instance_asset, ASSET_ATLAS);
    let flags = u32(atlas.x);
    let billboard = is_billboard(method);
    // A marker has no size in the world, so it casts no shadow.
    let casts_nothing = camera.casting != 0u && billboard && method.y > 0.0;
    let pixels = 2.0 * instance_radius / pixel_width(dot(instance_center, camera.forward));
    let is_solid = instance_kind.y == 0.0 && !billboard && pixels > SOLID_PIXELS;
    if mesh_share == 1.0 || is_solid != is_solids || casts_nothing || ((flags & ASSET_COMPRESSED) != 0u) != (draw.compressed != 0u) {
        return false;
    }
    pose_instance(method);

    let rows = inverse_rows(instance_basis);
    let to_eye = direction_to_eye(instance_center);
    let object_eye = to_eye * rows;
    let direction = normalize(object_eye);
    let views = atlas_views(method, direction, is_small_cards || (flags & ASSET_BLENDS) == 0u);
    let tiles = u32(instance_kind.w) + TILE_TEXELS * select(views.tiles, views.tiles.xxx, is_small_cards);
    let outline_density = mat3x4(record(tiles.x + TILE_DENSITY), record(tiles.y + TILE_DENSITY), record(tiles.z + TILE_DENSITY)) * views.weights;
    let axes = mat3x3(normalize(record(tiles.x + 2u).xyz), normalize(record(tiles.y + 2u).xyz), normalize(record(tiles.z + 2u).xyz));
    let texels_per_metre = texel_density(rows, object_eye, outline_density.w);
    let texels_per_pixel = pixel_width(dot(instance_center, camera.forward)) * texels_per_metre;
    let mips = vec2f(vec2(u32(atlas.z) >> 3u, u32(atlas.z) & 7u));
    let reading = card_reading(
        views.weights, dot(abs(direction * axes), views.weights), texels_per_pixel,
        !billboard && is_perspective() && eye_is_inside(instance_center, instance_radius), !billboard,
        flags, atlas.y, mips, f32(!is_solids),
    );
    let growth = reading.growth;
    let mip_width = f32(1u << u32(reading.mip));

    // The quad stands in front of the centre, or the ground would cut off the front of a bush.
    let box = asset_record(instance_asset, ASSET_BOX);
    let range = select(1e9 * instance_radius, length(instance_center), is_perspective());
    let bulge = max(box.w * length(direction.xz) - box.y * abs(direction.y), 0.0) / length(object_eye);
    let forward = select(min(0.7 * bulge, 0.5 * range), 0.0, billboard);
    let up = upright(instance_basis[1], to_eye);
    let right = cross(up, to_eye);
    let extent = growth * vec3(card_extent(right, box), card_extent(up, box), card_extent(to_eye, box));
    let spread = (range - forward) / max(range - extent.z, 0.1 * range);
    let margin = 0.5 * mip_width * growth / texels_per_metre;
    let half_size = extent.xy * spread + margin;
    var corner = in_corner.xy * half_size;
    // Few views, or a view from below or from close by, would show more than the outlines hold.
    if has_close_views(method) && direction.y > -0.1 && range > 2.0 * instance_radius {
        let reach = outline_density.y * growth * spread + 0.7 * mip_width * growth / outline_density.w;
        corner = trimmed_point(vec2(outline_density.x, reach), direction, rows, mat2x3(right, up), half_size);
    }
    var offset = mat3x3(right, up, to_eye) * vec3(corner, forward);
    let shrunk = rows * (1.0 / growth);
    // From close by, a relief could reach behind the eye.
    let relief = saturate(4.0 * (pixels / RELIEF_PIXELS - 1.0)) * saturate(range / instance_radius - 1.5);
    if !is_small_cards && !is_solids && draw.has_relief != 0u && !billboard && relief > 0.0 {
        let mip = u32(clamp(ceil(log2(atlas.y / RELIEF_TEXELS)), mips.x, mips.y));
        let side = atlas.y / f32(1u << mip);
        let ray = normalize(sight_through(instance_center + offset));
        let distances = vec3(
            coarse_distance(tiles.x, mip, side, offset * shrunk, ray * shrunk),
            coarse_distance(tiles.y, mip, side, offset * shrunk, ray * shrunk),
            coarse_distance(tiles.z, mip, side, offset * shrunk, ray * shrunk),
        );
        let from_center = dot(distances, views.weights) - forward - RELIEF_OFFSET * instance_radius;
        offset += ray * (relief * (forward + clamp(from_center, -instance_radius, instance_radius)));
    }
    emit_point(instance_center + offset);
    vertex_normal = to_eye;

    let point = offset * shrunk;
    let sight = sight_through(instance_center + offset) * shrunk;
    let side = atlas.y / mip_width;
    let slanted = f32(reading.slanted);
    let first = ray_in_view(tiles.x, slant_axis(axes[0], direction) * slanted, side, point, sight);
    let second = ray_in_view(tiles.y, slant_axis(axes[1], direction) * slanted, side, point, sight);
    let third = ray_in_view(tiles.z, slant_axis(axes[2], direction) * slanted, side, point, sight);
    smooth_origins = mat3x3(first[0], second[0], third[0]);
    smooth_directions = mat3x3(first[1], second[1], third[1]);

    let card_flags = u32(reading.corrected) * CARD_CORRECTED + u32(reading.bounded) * CARD_BOUNDED + u32(reading.solid) * CARD_SOLID;
    let mip = u32(reading.mip);
    var places = places_of(tiles, mip);
    flat_places = vec4(places, instance_asset | (mip << 16u) | card_flags);
    if mip == 0u {
        places = places_of(tiles, 1u);
    }
    flat_materials = places + material_place(0u, max(mip, 1u));
    flat_weights = vec4(reading.weights, side);
    let scale = instance_radius * growth / asset_record(instance_asset, ASSET_SPHERE).w;
    let unit = shrunk * scale;
    let error = view_error(axes, reading.weights * (growth * growth), direction) * f32(!billboard);
    let sharpness = select(0.0, min(1.0 / texels_per_pixel, 1e4), billboard && method.w != 0.0 && reading.mip == 0.0);
    flat_rows = vec4(pack_halves(vec4(unit[0], unit[1].x)), pack_halves(vec4(unit[1].yz, unit[2].xy)));
    flat_halves = vec3(pack_halves(vec4(unit[2].z, error)), pack2x16float(vec2(sharpness, 0.75 / mip_width)));
    flat_center = vec4(instance_center, scale);
    flat_instance = vec4(instance_style, instance_slot, pack2x16unorm(vec2(mesh_share, fract(noise_phase()))), bitcast<u32>(atlas.w));
    return true;
}

fn card_has(flag: u32) -> bool {
    return !is_small_cards && (flat_places.w & flag) != 0u;
}

fn mip_of_card() -> u32 {
    return (flat_places.w >> 16u) & 0xffu;
}

// The read stays half a texel inside the tile, so that no neighbour bleeds in. Two of the planes start at mip 1.
fn read_plane(plane: texture_2d_array<f32>, place: u32, texel: vec2f, first_mip: u32) -> vec4f {
    let scale = select(1.0, 0.5, mip_of_card() < first_mip);
    let inside = clamp(texel * scale, vec2(0.5), vec2(flat_weights.w * scale - 0.5));
    let uv = (place_corner(place) + inside) * draw.texel_size;
    return textureSampleLevel(plane, plane_sampler, uv, place_page(place), 0.0);
}

fn read_albedo(place: u32, texel: vec2f) -> vec4f {
    return read_plane(srgb_pages, place, texel, 0u) * vec4(1.0, 1.0, 1.0, share_on_tile(texel, flat_weights.w));
}

struct ViewSample {
    crossing: Crossing,
    texel: vec2f,
    // With the blend weight in w.
    albedo: vec4f,
    denial: f32,
}

fn sample_view(origin: vec3f, direction: vec3f, place: u32, weight: f32) -> ViewSample {
    var found = ViewSample();
    if weight > 0.0 {
        found.crossing = crossing_of(origin, direction);
        found.texel = found.crossing.middle.xy;
        if is_solids && card_has(CARD_SOLID) {
            found.denial = hull_denial(weight, read_albedo(place, found.texel).a);
        }
        if card_has(CARD_CORRECTED) {
            found.texel = point_at(found.crossing, read_plane(linear_pages, place, found.texel, 0u).w).xy;
        }
        found.albedo = weighted_albedo(read_albedo(place, found.texel), weight);
    }
    return found;
}

// Without its emission.
fn complete_view(found: ViewSample, place: u32, second_place: u32) -> Hit {
    if found.albedo.a == 0.0 {
        return Hit();
    }
    let shape = read_plane(linear_pages, place, found.texel, 0u);
    let material = read_plane(linear_pages, second_place, found.texel, 1u);
    return hit_of(found.albedo, shape.xyz, material, vec4(0.0), sign(found.crossing.slope.z), point_at(found.crossing, shape.w).z);
}

fn view_emission(found: ViewSample, second_place: u32) -> vec4f {
    if found.albedo.a == 0.0 {
        return vec4(0.0);
    }
    return read_plane(srgb_pages, second_place, found.texel, 1u) * found.albedo.a;
}

fn card_rows() -> mat3x3f {
    let first = unpack_halves(flat_rows.xy);
    let second = unpack_halves(flat_rows.zw);
    return mat3x3(first.xyz, vec3(first.w, second.xy), vec3(second.zw, unpack2x16float(flat_halves.x).x));
}

fn ray_meets_bounds(asset: u32, sight: vec3f) -> bool {
    let box = asset_record(asset, ASSET_BOX);
    let rows = card_rows() * (1.0 / flat_center.w);
    return meets_bounds(
        (smooth_point.xyz - flat_center.xyz) * rows, sight * rows,
        (camera.near - dot(smooth_point.xyz, camera.forward)) / dot(sight, camera.forward),
        asset_record(asset, ASSET_SPHERE).w, box.y, box.w,
    );
}

// Discards what the views do not cover, and otherwise sets `found_alpha`.
fn test_coverage(first: ViewSample, second: ViewSample, third: ViewSample, pixel: vec2f) {
    let is_solid = is_solids && card_has(CARD_SOLID);
    let sum = saturate(first.albedo.a + second.albedo.a + third.albedo.a);
    var coverage = blended_coverage(sum, is_solid, flat_weights.x, first.denial + second.denial + third.denial);
    // Without MSAA, a host's own solids have hard edges. Beside them, a wide blended one would look see-through.
    if is_solid && draw.coverage >= COVERAGE_CUTOFF && mip_of_card() == 0u {
        coverage = sharpened_alpha(coverage, 2.0);
    }
    let sharpness_calm = unpack2x16float(flat_halves.z);
    if !is_small_cards && sharpness_calm.x > 0.0 {
        coverage = sharpened_alpha(coverage, sharpness_calm.x);
    }
    let share_phase = unpack2x16unorm(flat_instance.z);
    found_alpha = alpha_for(coverage, pixel_noise(vec2u(pixel)) + share_phase.y, sharpness_calm.y);
    if found_alpha < MIN_ALPHA || shows_mesh(pixel, share_phase.x) {
        discard;
    }
    if card_has(CARD_BOUNDED) && !ray_meets_bounds(flat_places.w & 0xffffu, sight_through(smooth_point.xyz)) {
        discard;
    }
}

fn find_surface(pixel: vec2f, anticlockwise: bool) {
    // Written out, since Direct3D's compiler cannot unroll the loops that naga writes.
    let first = sample_view(smooth_origins[0], smooth_directions[0], flat_places.x, flat_weights.x);
    let second = sample_view(smooth_origins[1], smooth_directions[1], flat_places.y, select(flat_weights.y, 0.0, is_small_cards));
    let third = sample_view(smooth_origins[2], smooth_directions[2], flat_places.z, select(flat_weights.z, 0.0, is_small_cards));
    found_alpha = 1.0;
    if is_small_cards || draw.coverage != COVERAGE_KNOWN {
        test_coverage(first, second, third, pixel);
    }

    var hit = add_hits(complete_view(first, flat_places.x, flat_materials.x), complete_view(second, flat_places.y, flat_materials.y));
    hit = add_hits(hit, complete_view(third, flat_places.z, flat_materials.z));
    var surface = mean_surface(hit, 0.0);
    surface.specular = bitcast<f32>(flat_instance.w);
    if surface.specular < 0.0 {
        hit.emission = view_emission(first, flat_materials.x) + view_emission(second, flat_materials.y) + view_emission(third, flat_materials.z);
        surface = mean_surface(hit, asset_record(flat_places.w & 0xffffu, ASSET_COLOR).w);
    }
    keep_surface(surface_in_world(surface, unpack_halves(flat_halves.xy).yzw, card_rows()));
    let sight = sight_through(smooth_point.xyz);
    found_point = smooth_point.xyz + sight * hit_depth(hit);
    if camera.casting != 0u {
        let light = -normalize(sight);
        found_point -= light * caster_slope_bias(found_surface.normal, light, pixel_width(dot(found_point, camera.forward)), smooth_point.w);
    }
}
