// The ground's depth: square grids about the eye, each twice as coarse and as wide as the one inside it.

import package::shared::frame::{frame, raster_position, world_from_true};
import package::shared::heights::ground_height;
import package::shared::split::is_ground_drawn;

// A grid is drawn in patches of so many cells a side, and has so many patches on each side of its centre.
const PATCH_CELLS: u32 = 16;
const PATCH_REACH: u32 = 8;

// Between two vertices a ridge bulges above their chord. This share of the search's step, under a pixel, makes up for that.
const RIDGE_LIFT: f32 = 0.25;

// A point has its x and z in ground space, and a true height.
fn world_from_ground(point: vec3f) -> vec3f {
    // `max` keeps a compiler's relaxed maths from adding the two parts of the eye first.
    let high = max(point - vec3(frame.ground_eye.x, frame.eye_high.y, frame.ground_eye.y), vec3(-1e30));
    return high - vec3(frame.ground_eye.z, frame.eye_low.y, frame.ground_eye.w);
}

// A grid moves in steps of two cells, so its vertices keep their places on the terrain.
fn grid_center(cell: f32) -> vec2f {
    return round(frame.ground_eye.xy / (2.0 * cell)) * 2.0;
}

// A coarse cell would cut a ridge from under its trees. So each vertex moves, towards the eye or away within its cell, to
// where the ground shows highest. Two places that tie lie on one ray, so a change between them does not show.
fn highest_seen(point: vec3f, cell: f32) -> vec3f {
    let seen = world_from_ground(point);
    let clip = raster_position(seen);
    let away = length(seen.xz);
    // The finest grids miss nothing, and from above there is no skyline.
    let step = 0.2 * cell * saturate(0.5 * cell / frame.ground_cell - 1.0) * saturate(3.0 - 10.0 * abs(seen.y) / max(away, cell));
    if step == 0.0 || away < cell || frame.perspective == 0u || any(abs(clip.xy) > vec2(1.3 * clip.w)) {
        return point;
    }
    var best = vec4(point, seen.y / away);
    var relief = 0.0;
    for (var i = 0; i < 4; i++) {
        let shift = step * f32(i - 2 + i / 2);
        let at = point.xz + seen.xz * (shift / away);
        let height = ground_height(at);
        let rise = (seen.y + height - point.y) / (away + shift);
        best = select(best, vec4(at.x, height, at.y, rise), rise > best.w);
        relief = max(relief, abs(height - point.y));
    }
    // Level ground has no ridge, and lifting it would make its horizon ragged.
    return best.xyz + vec3(0.0, min(RIDGE_LIFT * step, 2.0 * relief), 0.0);
}

struct GroundVaryings {
    @builtin(position) clip: vec4f,
    // Where it is on the raster, from -1 to 1, and 1 where it is sunk.
    @location(0) place: vec3f,
    @location(1) from_split: vec3f,
}

@vertex
fn ground_vertex(@builtin(vertex_index) index: u32, @location(0) patch_and_grid: vec4u) -> GroundVaryings {
    let grid = patch_and_grid.z;
    let reach = f32(frame.ground_reach);
    let cell = frame.ground_cell * f32(1u << grid);
    let in_grid = vec2f(patch_and_grid.xy * PATCH_CELLS + vec2(index & 0xffu, index >> 8u)) - f32(PATCH_REACH * PATCH_CELLS);
    let own = grid_center(cell) + clamp(in_grid, vec2(-reach), vec2(reach));

    // Towards its rim, every other vertex slides onto its neighbour, until the grid matches the next.
    let from_eye = abs(own - frame.ground_eye.xy / cell);
    let slide = saturate((max(from_eye.x, from_eye.y) - 0.7 * reach) / (0.3 * reach - 2.0));
    let at = (own - fract(own * 0.5) * 2.0 * slide) * cell;
    let point = highest_seen(vec3(at.x, ground_height(at), at.y), cell * (1.0 + slide));

    // What a finer grid covers is sunk out of sight, which also seals the seam.
    let from_finer = abs(own - 0.5 * grid_center(0.5 * cell));
    let sunk = f32(grid > 0u && max(from_finer.x, from_finer.y) < 0.5 * reach);
    let clip = raster_position(world_from_ground(point - vec3(0.0, 4.0 * cell * sunk, 0.0)));
    let from_split = world_from_ground(point) - world_from_true(frame.split_center);
    return GroundVaryings(clip, vec3(2.0 * point.xz / frame.ground_size, sunk), from_split);
}

// A ground that is not mirrored ends at its edges. From beyond them, all but the brink of what is sunk would show too.
@fragment
fn ground_fragment(in: GroundVaryings) {
    if (frame.ground_mirrored == 0u && any(abs(in.place) > vec3(1.0, 1.0, 0.02))) || !is_ground_drawn(in.from_split) {
        discard;
    }
}
