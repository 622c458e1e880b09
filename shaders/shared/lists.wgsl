// The lists that culling fills and the later passes read.

import super::dither::unit_from_bits;
import super::frame::frame;
import super::screen_tiles::{screen_tile_counts, TILE_PIXELS};
import super::store::CHUNK_SIZE;

const SIZE_CLASSES: u32 = 64;
const DEPTH_BUCKETS: u32 = 16384;

// A mesh list is in order of size on screen, by so many classes. The first is for pinned instances.
const MESH_CLASSES: u32 = 32;

struct MeshCounts {
    wanted: array<atomic<u32>, MESH_CLASSES>,
    listed: array<atomic<u32>, MESH_CLASSES>,
    // How many the list holds: of occluders, and then of the rest.
    drawn: array<atomic<u32>, 2>,
}

// Cleared before each cull. The first three are the statistics.
struct Counters {
    meshes: atomic<u32>,
    cards: atomic<u32>,
    splats: atomic<u32>,
    near_chunks: atomic<u32>,
    far_chunks: atomic<u32>,
    large_cards: atomic<u32>,
    splat_jobs: atomic<u32>,
    whole_jobs: atomic<u32>,
    stale_chunks: atomic<u32>,
    occluders: atomic<u32>,
    // Of the other meshes, in thousands.
    occludee_triangles: atomic<u32>,
    // How many instances are in chunks of each size on screen.
    size_classes: array<atomic<u32>, SIZE_CLASSES>,
    buckets: array<atomic<u32>, DEPTH_BUCKETS>,
    // One for each LOD of each asset.
    mesh_lists: array<MeshCounts>,
}

// The start of `Counters`, for passes that only read it.
struct Totals {
    meshes: u32,
    cards: u32,
    splats: u32,
    near_chunks: u32,
    far_chunks: u32,
    large_cards: u32,
    splat_jobs: u32,
    whole_jobs: u32,
    stale_chunks: u32,
    occluders: u32,
    occludee_triangles: u32,
}

@group(0) @binding(21) var<storage> totals: Totals;

fn listed_cards() -> u32 {
    return min(totals.cards, frame.card_capacity);
}

// A far chunk is drawn in jobs of this many splats, so one that needs few takes few threads. One that needs most
// is a single whole job, and those fill the list from its end.
const JOB_SLOTS: u32 = 4;

// Marks a job among so many layers that its sums could overflow.
const JOB_PILED: u32 = 0x80000000u;
// Below that flag is the job's shelter, in so many steps.
const SHELTER_STEPS: u32 = 127;

struct SplatJob {
    // The chunk's first slot, plus the number of splats that earlier jobs draw. The top byte has the flag and the shelter.
    first: u32,
    // How many of its slots the chunk keeps. If negative, how many summaries it draws instead.
    kept: f32,
}

fn job_chunk(job: SplatJob) -> u32 {
    return (job.first & 0xffffffu) / CHUNK_SIZE;
}

fn is_piled(job: SplatJob) -> bool {
    return (job.first & JOB_PILED) != 0u;
}

// 0 at the front of a wood, and 1 where nearer chunks hide the chunk's foot.
fn job_shelter(job: SplatJob) -> f32 {
    return f32((job.first >> 24u) & SHELTER_STEPS) / f32(SHELTER_STEPS);
}

// From 0 to 1.
fn sampling_offset(chunk: u32) -> f32 {
    return unit_from_bits(chunk * 0x9e3779b9u);
}

// A card's place in the front-to-back order.
struct CardEntry {
    // Its first pixel and one past its last, as x and y in the halves of a word.
    pixels: vec2u,
    // Nothing of it is nearer than this: a distance in perspective, and otherwise a depth.
    nearest: f32,
    // With `ENTRY_UNUSUAL`.
    card: u32,
}

// The card needs more of the trace than a plain view atlas does.
const ENTRY_UNUSUAL: u32 = 0x80000000;

fn entry_card(entry: CardEntry) -> u32 {
    return entry.card & ~ENTRY_UNUSUAL;
}

// A mesh instance, as its vertex shader reads it.
struct MeshEntry {
    // The three rows of the map from model space to world space.
    world_from_model: mat3x4f,
    style: u32,
    slot: u32,
    share: f32,
    // How far a leaf's tip flutters, in metres.
    flutter: f32,
}

fn unpack_pixel(word: u32) -> vec2u {
    return vec2(word & 0xffffu, word >> 16u);
}

// A card whose rectangle has at least this many pixels gets an outline, of so many cells a side.
const LARGE_CARD: u32 = 1500;
const OUTLINE_CELLS: u32 = 16;

struct Outline {
    // For the card at this place in the order: a bit for each cell that it may cover, two rows a word.
    rows: array<u32, 8>,
    // Unrelated to the rows: the list of the places of the large cards.
    large_card: u32,
}

fn is_large(entry: CardEntry) -> bool {
    let size = unpack_pixel(entry.pixels.y - entry.pixels.x);
    return size.x * size.y >= LARGE_CARD;
}

// Cells to a pixel.
fn outline_scale(entry: CardEntry) -> vec2f {
    return f32(OUTLINE_CELLS) / vec2f(unpack_pixel(entry.pixels.y - entry.pixels.x));
}

// The cells along one axis at four distances, in pixels, from the rectangle's edge.
fn outline_cells(within: vec4f, scale: f32) -> vec4u {
    return vec4u(clamp(within * scale, vec4(0.0), vec4(f32(OUTLINE_CELLS - 1u))));
}

// Which cards touch which pixels is kept as bits, one for each card in front-to-back order. Every
// eight-pixel column and row has a mask, and a screen tile's cards are its column's AND its row's. Two
// summaries for each 16-pixel macro tile say which words of those masks are worth reading. Nothing can overflow,
// however many cards pile up on one pixel.
//
// One buffer holds the three levels: the top summaries, the middle ones, then the columns and rows.

const MACRO_TILE_PIXELS: u32 = 16;

struct MaskLayout {
    tile_columns: u32,
    tile_count: u32,
    line_columns: u32,
    line_count: u32,
    middle_start: u32,
    lines_start: u32,
}

fn words_for(bits: u32) -> u32 {
    return (bits + 31u) / 32u;
}

fn mask_layout() -> MaskLayout {
    let tiles = (frame.size + MACRO_TILE_PIXELS - 1u) / MACRO_TILE_PIXELS;
    let lines = (frame.size + TILE_PIXELS - 1u) / TILE_PIXELS;
    let tile_count = tiles.x * tiles.y;
    let middle_words = words_for(words_for(frame.card_capacity));
    let middle_start = words_for(middle_words) * tile_count;
    return MaskLayout(tiles.x, tile_count, lines.x, lines.x + lines.y, middle_start, middle_start + middle_words * tile_count);
}

// A place in the masks: the bits that are left of the current word of each level, top first, and which words those are.
struct Walk {
    bits: vec3u,
    words: vec3u,
}

struct TileCard {
    // A bit for each of the screen tile's pixels that it may cover, a byte a row.
    pixels: vec2u,
    nearest: f32,
    card: u32,
}

// With its header, a screen tile's list is then 512 bytes.
const MAX_TILE_CARDS: u32 = 29;

struct TileCards {
    count: u32,
    // Where the cards that did not fit begin.
    rest: Walk,
    cards: array<TileCard, MAX_TILE_CARDS>,
}

// Within the band.
fn tile_index(tile: vec2u) -> u32 {
    return (tile.y - frame.band.x / TILE_PIXELS) * screen_tile_counts().x + tile.x;
}
