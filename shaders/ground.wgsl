// The ground: square grids about the eye, each twice as coarse and as wide as the one inside it.

import package::shared::frame::{frame, world_from_true, SHADE_SLOTS};
import package::shared::heights::ground_height;
import package::shared::lighting::{shade_surface, GROUND_COLOR};
import package::shared::sunlight::ground_at;
import package::shared::surface::{Surface, SurfaceTargets, surface_targets};

// Cells along a grid's side.
const GROUND_CELLS: u32 = 96;
// The detail texture repeats a whole number of times in this many metres, at every scale it is read at.
const DETAIL_PERIOD: f32 = 4096.0;

// Tiling noise: broad blotches in red, grain in green, and the grain's slopes in blue and alpha.
@group(0) @binding(18) var ground_detail: texture_2d<f32>;
@group(0) @binding(19) var detail_sampler: sampler;

struct GroundVaryings {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
}

// A grid moves in steps of two cells, so its vertices never swim over the terrain.
fn grid_center(cell: f32) -> vec2f {
    return round(frame.eye_high.xz / (2.0 * cell)) * 2.0;
}

@vertex
fn ground_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) grid: u32) -> GroundVaryings {
    let reach = f32(GROUND_CELLS / 2u);
    let cell = frame.ground_cell * f32(1u << grid);
    let own = grid_center(cell) + vec2f(vec2(index % (GROUND_CELLS + 1u), index / (GROUND_CELLS + 1u))) - reach;

    // Towards its rim, every other vertex slides onto its neighbour, until the grid matches the next.
    let from_eye = abs(own - frame.eye_high.xz / cell);
    let slide = saturate((max(from_eye.x, from_eye.y) - 0.7 * reach) / (0.3 * reach - 2.0));
    let at = (own - fract(own * 0.5) * 2.0 * slide) * cell;
    var height = ground_height(at);

    // What a finer grid covers is sunk out of sight, which also seals the seam.
    let from_finer = abs(own - 0.5 * grid_center(0.5 * cell));
    if grid > 0u && max(from_finer.x, from_finer.y) < 0.5 * reach {
        height -= 4.0 * cell;
    }
    let position = world_from_true(vec3(at.x, height, at.y));
    return GroundVaryings(frame.clip_from_world * vec4(position, 1.0), position);
}

fn ground_surface(position: vec3f) -> Surface {
    let map = ground_at(position);
    let at = position.xz + frame.eye_low.xz + (frame.eye_high.xz - floor(frame.eye_high.xz / DETAIL_PERIOD) * DETAIL_PERIOD);
    let broad = textureSample(ground_detail, detail_sampler, at / 512.0);
    let middle = textureSample(ground_detail, detail_sampler, vec2(at.x + at.y, at.y - at.x) / 64.0);
    let fine = textureSample(ground_detail, detail_sampler, at / 2.0);
    let blotch = 0.55 * broad.r + 0.45 * middle.r;

    let upright = sqrt(max(1.0 - dot(map.xy, map.xy), 0.0));
    let altitude = (position.y + frame.eye_high.y - frame.ground_range.x) / max(frame.ground_range.y - frame.ground_range.x, 100.0);
    let meadow = mix(vec3(0.062, 0.115, 0.024), vec3(0.15, 0.165, 0.045), smoothstep(0.35, 0.7, blotch));
    let heath = mix(vec3(0.105, 0.11, 0.045), vec3(0.17, 0.135, 0.07), smoothstep(0.35, 0.65, blotch));
    let litter = mix(vec3(0.075, 0.05, 0.026), vec3(0.05, 0.085, 0.022), smoothstep(0.42, 0.58, middle.r + 0.4 * (fine.r - 0.5)));
    let rock = mix(vec3(0.13, 0.125, 0.115), vec3(0.27, 0.255, 0.23), 0.5 * (broad.g + middle.g));

    let wooded = smoothstep(0.15, 0.6, map.w + 0.4 * (middle.r - 0.5));
    let bare = smoothstep(0.2, 0.3, 1.0 - upright + 0.3 * (blotch - 0.5) + 0.1 * (broad.g - 0.5) + 0.4 * max(altitude - 0.6, 0.0));
    let plants = mix(mix(meadow, heath, smoothstep(0.45, 0.75, altitude + 0.3 * (blotch - 0.5))), litter, wooded);
    let albedo = mix(plants, rock, bare * (1.0 - wooded)) * (0.35 + 1.3 * fine.g) * (0.7 + 0.6 * middle.g);

    let bumps = (fine.ba - 0.5) * 1.2 + (middle.ba - 0.5) * (0.3 + bare) + (broad.ba - 0.5) * bare;
    let normal = normalize(vec3(map.x + bumps.x, upright, map.y + bumps.y));
    return Surface(albedo, normal * 0.9, 1.0, 0.0, 1.0 - 0.6 * map.w, 0.0, 0.1, vec3(0.0));
}

@fragment
fn color_fragment(in: GroundVaryings) -> @location(0) vec4f {
    return vec4(shade_surface(ground_surface(in.position), in.position, GROUND_COLOR), 0.0);
}

@fragment
fn surface_fragment(in: GroundVaryings) -> SurfaceTargets {
    return surface_targets(ground_surface(in.position), 0xfu);
}
