// The terrain as the map draws it. `js/hosts/maplibre/terrain.js` describes the texture.

import super::uniforms::map;

// Along a side of MapLibre's mesh.
const TERRAIN_CELLS: i32 = 128;
const MAX_TERRAIN_DEPTH: i32 = 24;

@group(0) @binding(31) var map_terrain: texture_2d_array<f32>;

// What `find_ground` leaves: the height, the gradient of the triangle, and a smooth gradient.
var<private> ground_height: f32;
var<private> ground_slope: vec2f;
var<private> ground_smooth_slope: vec2f;

fn has_terrain() -> bool {
    return map.terrain_grid.w != 0.0;
}

fn terrain_index(place: i32) -> f32 {
    return textureLoad(map_terrain, vec2(place % (TERRAIN_CELLS + 1), place / (TERRAIN_CELLS + 1)), 0, 0).x;
}

// Returns false where the map draws no ground.
fn find_ground(point: vec2f) -> bool {
    if !has_terrain() {
        return true;
    }
    let grid = map.terrain_grid;
    var at = map.terrain_eye.zw + point * grid.z;
    let tile = map.terrain_eye.xy + floor(at);
    if any(tile < vec2(0.0)) || any(tile >= grid.xy) {
        return false;
    }
    var entry = terrain_index(i32(tile.y * grid.x + tile.x));
    var cells_per_unit = grid.z * f32(TERRAIN_CELLS);
    for (var depth = 0; depth < MAX_TERRAIN_DEPTH && entry > 0.0; depth++) {
        at = 2.0 * fract(at);
        cells_per_unit *= 2.0;
        entry = terrain_index(i32(entry) + 2 * i32(at.y) + i32(at.x));
    }
    if entry == 0.0 {
        return false;
    }
    at = min(fract(at) * f32(TERRAIN_CELLS), vec2(f32(TERRAIN_CELLS) - 1e-4));
    let cell = vec2i(at);
    let layer = i32(-entry);
    at = fract(at);
    // Each cell is two triangles, which share its diagonal from north-west to south-east.
    let is_east = at.x > at.y;
    let first = textureLoad(map_terrain, cell, layer, 0).xyz;
    let corner = textureLoad(map_terrain, cell + select(vec2(0, 1), vec2(1, 0), is_east), layer, 0).xyz;
    let last = textureLoad(map_terrain, cell + 1, layer, 0).xyz;
    let east = select(last - corner, corner - first, is_east);
    let south = select(corner - first, last - corner, is_east);
    let ground = grid.w * (first + east * at.x + south * at.y);
    ground_height = ground.x;
    ground_slope = grid.w * cells_per_unit * vec2(east.x, south.x);
    ground_smooth_slope = cells_per_unit * ground.yz;
    return true;
}

// How much brighter than on level ground a wood is there. On a slope that faces away from the sun, trees shade each other.
// Without this, a wood would hide the map's relief.
fn slope_brightness() -> f32 {
    let facing = dot(normalize(vec3(-ground_smooth_slope.x, 1.0, -ground_smooth_slope.y)), map.sun);
    return clamp((facing + 0.1) / (max(map.sun.y, 0.2) + 0.1), 0.3, 1.4);
}
