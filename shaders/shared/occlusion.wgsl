// Occlusion culling against a depth pyramid, in two phases. Both use this frame's own depth, so nothing is a frame late.
//
// 1. The ground is drawn first. Plots and chunks that it hides are not derived or listed.
// 2. The largest meshes are drawn next, as occluders. Smaller meshes and cards are tested against those and the ground.

import super::chunk_on_screen::box_on_screen;
import super::frame::{buffer_depth, frame};
import super::screen_tiles::{screen_tile_counts, TILE_PIXELS};

// Level 0 has a texel for each screen tile, and the others are stacked to its right. Depths are the bits of the depth
// buffer's values, which are reversed. The first word is the farthest depth. At level 0, the second is that of the farthest
// mesh, and its low bits count the pixels that have none.
@group(0) @binding(33) var depth_pyramid: texture_2d<u32>;

const PYRAMID_LEVELS: u32 = 5;
// The screen tiles along a side of a texel of the last level.
const PYRAMID_TILES: u32 = 1u << (PYRAMID_LEVELS - 1u);
const MIN_OCCLUDERS: u32 = 16;
const OPEN_COUNT_BITS: u32 = 127;
// Splats of a cover's coarser levels show this share of their depth behind the ground. See `splat_tent`.
const BOX_SLACK: f32 = 0.03;

// The second phase costs as much as a triangle for every few pixels, and needs occluders enough to close a view.
fn pays_to_occlude(occluders: u32, occludee_triangles: u32) -> bool {
    return occluders >= MIN_OCCLUDERS && occludee_triangles > frame.size.x * frame.size.y / 4000u;
}

fn pyramid_texel(cell: vec2u, level: u32) -> vec2u {
    let size = (screen_tile_counts() + PYRAMID_TILES - 1u) & vec2(~(PYRAMID_TILES - 1u));
    return cell + select(vec2(size.x, size.y - ((2u * size.y) >> level)), vec2(0u), level == 0u);
}

fn depth_bits(depth: f32) -> u32 {
    return bitcast<u32>(saturate(buffer_depth(max(depth, frame.near))));
}

// Whether every pixel of a rectangle is nearer than a depth. The margin allows for jitter and for filtering.
fn is_rect_hidden(rect: vec4f, depth: f32) -> bool {
    let tiles = vec4u(clamp((rect + vec4(-2.0, -2.0, 2.0, 2.0)) / f32(TILE_PIXELS), vec4(0.0), vec4f(screen_tile_counts().xyxy - 1u)));
    let level = min(firstLeadingBit(max(tiles.z - tiles.x, tiles.w - tiles.y) | 1u), PYRAMID_LEVELS - 1u);
    let cells = tiles >> vec4(level);
    var farthest = 0xffffffffu;
    for (var y = cells.y; y <= cells.w && farthest > depth_bits(depth); y++) {
        for (var x = cells.x; x <= cells.z; x++) {
            farthest = min(farthest, textureLoad(depth_pyramid, pyramid_texel(vec2(x, y), level), 0).x);
        }
    }
    return farthest > depth_bits(depth);
}

fn is_behind_ground(center: vec3f, half_size: vec3f) -> bool {
    if frame.has_ground_pyramid == 0u {
        return false;
    }
    let seen = box_on_screen(center, 1.15 * half_size);
    return is_rect_hidden(seen.rect, seen.nearest - BOX_SLACK * abs(seen.nearest) - half_size.x - half_size.z);
}

// The share of the screen tile around a pixel through which a depth may show.
fn open_share(pixel: vec2f, depth: f32) -> f32 {
    let texel = textureLoad(depth_pyramid, vec2u(pixel) / TILE_PIXELS, 0).xy;
    let is_behind = texel > vec2(depth_bits(depth));
    return select(select(1.0, f32(texel.y & OPEN_COUNT_BITS) / f32(TILE_PIXELS * TILE_PIXELS), is_behind.y), 0.0, is_behind.x);
}
