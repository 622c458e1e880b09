// Decides how few splats each far chunk can be drawn with, so that the far field costs by its pixels.
//
// A chunk that is hidden takes none, and one that is a few pixels wide takes its summaries.
//
// Seen edge-on, a forest piles hundreds of trees on each pixel, and the pixel shows their mean. A fair sample of
// them, each standing for its neighbours, has the same mean. So every chunk first adds its opacity to a coarse
// map of the screen. It then keeps enough instances for the thinnest place that it reaches, which is all of them
// wherever a single tree could be told from the rest.

import package::shared::band::band_rect;
import package::shared::chunk_on_screen::{BoxOnScreen, chunk_on_screen, splat_rect};
import package::shared::frame::{frame, pixel_width_at, MESHES_ALWAYS};
import package::shared::instance::chunks;
import package::shared::lists::{Counters, SplatJob, sampling_offset, JOB_PILED, JOB_SLOTS, SHELTER_STEPS};
import package::shared::splat_cells::{depth_behind_cell, THICKEST_CELL, TYPICAL_OPACITY};
import package::shared::store::{chunk_seed, is_derived, slot_weight, derived_level, CHUNK_SIZE};
import package::shared::summaries::{ChunkSummaries, COARSE_TILES, FINE_TILES};

@group(0) @binding(20) var<storage, read_write> counters: Counters;
@group(0) @binding(22) var<storage> chunk_lists: array<u32>;
// One for each 2 x 2 cells.
struct Block {
    // The opaque layers over it, in fixed point.
    layers: atomic<u32>,
    // The bits of how much nearer than the farthest depth its nearest chunk is.
    front: atomic<u32>,
}

@group(0) @binding(29) var<storage, read_write> block_layers: array<Block>;
@group(0) @binding(40) var<storage, read_write> splat_jobs: array<SplatJob>;
@group(0) @binding(44) var<storage> summaries: array<ChunkSummaries>;
@group(0) @binding(45) var<storage, read_write> stale_chunks: array<u32>;

// Merging leaves at least this many opaque layers over a pixel.
const MIN_LAYERS: f32 = 7.0;
// An instance then stands for at most four chunks, which keeps its sums within their words.
const MIN_KEPT: f32 = 0.25;
// A summary may stand for a tile this many cells wide. The box is wider than the centres, so those lie a cell apart.
const WIDEST_TILE: f32 = 1.3;
// How far inside its box a chunk adds its layers, in cells.
const INSET: f32 = 0.5;
const LAYER_ONE: f32 = 256.0;
// A chunk that keeps this many is worth a workgroup of its own.
const WHOLE_FROM: f32 = 40.0;
// The front of a wood ends between these many times a chunk's own depth behind the nearest chunk over its foot.
const FRONT_DEPTHS = vec2f(0.3, 1.5);
// A chunk at the front keeps so many times as many samples.
const FRONT_SAMPLES: f32 = 8.0;
// A chunk over more blocks than this is too spread out to matter.
const MAX_BLOCKS: u32 = 256;

struct Blocks {
    rect: vec4f,
    first: vec2u,
    columns: u32,
    count: u32,
}

// Left, top, right and bottom.
fn band_blocks() -> vec4u {
    return (band_rect() + 1u) / 2u;
}

// A rectangle that lies outside the band gets the blocks nearest to it.
fn blocks_under(cells: vec4f) -> Blocks {
    let rect = 0.5 * cells;
    let band = vec4f(band_blocks());
    let first = clamp(floor(rect.xy), band.xy, band.zw - 1.0);
    let size = vec2u(clamp(ceil(rect.zw), first + 1.0, band.zw) - first);
    return Blocks(rect, vec2u(first), size.x, size.x * size.y);
}

fn touches_band(chunk: u32) -> bool {
    let rect = splat_rect(chunk);
    return rect.w > f32(frame.band.x) && rect.y < f32(frame.band.y);
}

fn nth_block(blocks: Blocks, index: u32) -> vec2u {
    let row = u32((f32(index) + 0.5) / f32(blocks.columns));
    return blocks.first + vec2(index - row * blocks.columns, row);
}

fn block_word(block: vec2u) -> u32 {
    return (block.y - band_blocks().y) * band_blocks().z + block.x;
}

// The rectangle's width and height within the block.
fn block_overlap(blocks: Blocks, block: vec2u) -> vec2f {
    return max(min(blocks.rect.zw, vec2f(block) + 1.0) - max(blocks.rect.xy, vec2f(block)), vec2(0.0));
}

fn nearness(seen: BoxOnScreen) -> f32 {
    return max(frame.sort_range.y - seen.nearest, 0.0);
}

fn far_chunk(item: u32) -> u32 {
    return chunk_lists[arrayLength(&chunk_lists) - 1u - item];
}

@compute @workgroup_size(64)
fn add_layers(@builtin(global_invocation_id) id: vec3u) {
    // Each band lists its own.
    if id.x == 0u {
        atomicStore(&counters.splat_jobs, 0u);
        atomicStore(&counters.whole_jobs, 0u);
        atomicStore(&counters.stale_chunks, 0u);
    }
    if id.x >= atomicLoad(&counters.far_chunks) {
        return;
    }
    let chunk = far_chunk(id.x);
    if !touches_band(chunk) {
        return;
    }
    let seen = chunk_on_screen(chunk);
    // The box is looser than the trees, and a skyline's faint top row must not pass for thick.
    let inset = clamp(0.5 * (seen.rect.zw - seen.rect.xy) - 0.25, vec2(0.0), vec2(INSET));
    let blocks = blocks_under(seen.rect + vec4(inset, -inset));
    let size = chunks[chunk].high - chunks[chunk].low;
    let cell_width = pixel_width_at(seen.farthest);
    let across = max(seen.rect.zw - seen.rect.xy - 2.0 * inset, vec2(1e-3)) * cell_width;
    let word = chunks[chunk].drawn;
    let crowding = chunks[chunk].crowding * ldexp(slot_weight(word), -2 * i32(derived_level(word)));
    let layers = TYPICAL_OPACITY * crowding * size.x * size.z / (across.x * across.y);
    for (var i = 0u; i < select(blocks.count, 0u, blocks.count > MAX_BLOCKS); i++) {
        let block = nth_block(blocks, i);
        // What a hill hides must not count, or the trees on the hill would be merged for it.
        if seen.farthest < depth_behind_cell(2u * block) {
            let overlap = block_overlap(blocks, block);
            atomicAdd(&block_layers[block_word(block)].layers, u32(min(layers, f32(CHUNK_SIZE)) * overlap.x * overlap.y * LAYER_ONE));
            if frame.is_shadow_map == 0u {
                atomicMax(&block_layers[block_word(block)].front, bitcast<u32>(nearness(seen)));
            }
        }
    }
}

fn is_block_hidden(block: vec2u, depth: f32) -> bool {
    let corners = min(2u * block.xyxy + vec4(0u, 0u, 1u, 1u), band_rect().zwzw - 1u);
    return depth > max(
        max(depth_behind_cell(corners.xy), depth_behind_cell(corners.zy)), max(depth_behind_cell(corners.xw), depth_behind_cell(corners.zw)),
    );
}

struct Need {
    // Of the chunk's instances.
    share: f32,
    piled: bool,
    // As `job_shelter`.
    shelter: f32,
}

fn need_of(chunk: u32) -> Need {
    let seen = chunk_on_screen(chunk);
    let blocks = blocks_under(seen.rect);
    // The blocks beyond the band would have claims too, and a chunk just outside the frame may blur into it.
    let is_cut = (seen.rect.y < f32(frame.band.x) && frame.band.x > 0u) || (seen.rect.w > f32(frame.band.y) && frame.band.y < frame.size.y);
    let is_outside = any(seen.rect.zw <= vec2(0.0)) || any(seen.rect.xy >= vec2f(frame.size));
    let widest = clamp(blocks.rect.zw - blocks.rect.xy, vec2(1e-6), vec2(1.0));
    var share = f32(blocks.count > MAX_BLOCKS);
    var thickest = 0.0;
    for (var i = 0u; i < select(blocks.count, 0u, blocks.count > MAX_BLOCKS); i++) {
        let block = nth_block(blocks, i);
        // A block's claim grows as the chunk enters it, so the share never jumps.
        let entered = saturate(2.0 * block_overlap(blocks, block) / widest);
        let layers = f32(max(atomicLoad(&block_layers[block_word(block)].layers), 1u)) / LAYER_ONE;
        thickest = max(thickest, layers);
        let needed = min(MIN_LAYERS / layers, select(entered.x * entered.y, 1.0, is_cut || is_outside));
        if needed > share && !is_block_hidden(block, seen.nearest) {
            share = needed;
        }
    }
    let foot = blocks_under(vec4(0.5 * (seen.rect.x + seen.rect.z), seen.rect.w - 2.0 * INSET, 0.0, 0.0)).first;
    let behind = bitcast<f32>(atomicLoad(&block_layers[block_word(foot)].front)) - nearness(seen);
    let shelter = select(smoothstep(FRONT_DEPTHS.x, FRONT_DEPTHS.y, behind / (seen.farthest - seen.nearest)), 1.0, is_block_hidden(foot, seen.nearest));
    // The front of a wood has most of the weight in its pixels, so a thin sample of it would be noisy.
    share = max(share, min(FRONT_SAMPLES * share, 1.0) * (1.0 - shelter) * f32(frame.is_shadow_map == 0u));
    return Need(share, thickest > 0.5 * THICKEST_CELL || blocks.count > MAX_BLOCKS, shelter);
}

// How many summaries could stand for the chunk, or CHUNK_SIZE.
fn summary_count(chunk: u32) -> u32 {
    let size = chunks[chunk].high - chunks[chunk].low;
    let widest = WIDEST_TILE * pixel_width_at(chunk_on_screen(chunk).nearest);
    let across = max(size.x, size.z);
    // Tiles are columns, which suit instances that stand side by side and not above each other.
    let level = size.y - 2.0 * chunks[chunk].largest_radius < max(widest, 0.5 * across);
    // A cover has coarser levels of its own.
    let has_none = frame.meshes == MESHES_ALWAYS || chunks[chunk].largest_radius < 0.0 || is_derived(chunks[chunk].drawn);
    if has_none || !level || across > 4.0 * widest {
        return CHUNK_SIZE;
    }
    return select(FINE_TILES, COARSE_TILES, across <= 2.0 * widest);
}

// As `SplatJob::kept`.
fn kept_of(chunk: u32, share: f32) -> f32 {
    let kept = select(0.0, max(share * f32(CHUNK_SIZE), MIN_KEPT), share > 0.0);
    let tiles = f32(summary_count(chunk));
    return select(kept, -tiles, tiles < min(kept, f32(chunks[chunk].drawn)));
}

// Small jobs in the low half, and whole ones in the high.
var<workgroup> jobs_in_group: atomic<u32>;
var<workgroup> jobs_start: vec2u;

@compute @workgroup_size(64)
fn list_jobs(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    var chunk = 0u;
    var kept = 0.0;
    var need = Need();
    if id.x < atomicLoad(&counters.far_chunks) && touches_band(far_chunk(id.x)) {
        chunk = far_chunk(id.x);
        need = need_of(chunk);
        kept = kept_of(chunk, need.share);
    }
    if kept < 0.0 && summaries[chunk].stamp != frame.summary_stamp {
        stale_chunks[atomicAdd(&counters.stale_chunks, 1u)] = chunk;
    }
    // The last to fade in starts this far on. See `sampled_count`.
    let turns = select(min(kept + min(0.25 * kept, 0.5) - sampling_offset(chunk_seed(chunk, chunks[chunk].drawn)), f32(CHUNK_SIZE)), -kept, kept < 0.0);
    let is_whole_job = kept >= WHOLE_FROM;
    let first = (chunk * CHUNK_SIZE) | select(0u, JOB_PILED, need.piled) | (u32(need.shelter * f32(SHELTER_STEPS)) << 24u);
    let count = select(u32(ceil(max(turns, 0.0) / f32(JOB_SLOTS))), 0u, is_whole_job);
    let before = atomicAdd(&jobs_in_group, count | (u32(is_whole_job) << 16u));
    workgroupBarrier();
    let in_group = atomicLoad(&jobs_in_group);
    if lane == 0u && in_group > 0u {
        jobs_start = vec2(atomicAdd(&counters.splat_jobs, in_group & 0xffffu), atomicAdd(&counters.whole_jobs, in_group >> 16u));
    }
    workgroupBarrier();
    let start = jobs_start + vec2(before & 0xffffu, before >> 16u);
    if is_whole_job {
        splat_jobs[arrayLength(&splat_jobs) - 1u - start.y] = SplatJob(first, kept);
    }
    for (var i = 0u; i < count; i++) {
        splat_jobs[start.x + i] = SplatJob(first + i * JOB_SLOTS, kept);
    }
}
