// The layout of the instance store. `scene::PackedInstance` and `scene::PackedChunk` write it.

const CHUNK_SIZE: u32 = 64;
// Two texels an instance.
const STORE_WIDTH: u32 = 8192;

const INSTANCE_DRAWN: u32 = 1;
const INSTANCE_SELECTED: u32 = 2;
const INSTANCE_PINNED: u32 = 4;
const INSTANCE_POINTING: u32 = 8;
const INSTANCE_CYLINDRICAL: u32 = 16;
const INSTANCE_COLORED: u32 = 64;
const INSTANCE_LEAVES_ONLY: u32 = 128;

struct Chunk {
    origin: vec3f,
    // How many slots are drawn. A cover's chunk has more in it: see `derived_word`.
    drawn: u32,
    low: vec3f,
    // Negative when an instance is pinned to its mesh, or sized in pixels.
    largest_radius: f32,
    high: vec3f,
    // How many bounding spheres stand over a point of its ground.
    crowding: f32,
}

// A chunk that was derived from a cover has the level and the weight of its plot, and bits that follow from its place.
fn derived_word(drawn: u32, level: u32, weight: u32, seed: u32) -> u32 {
    return drawn | 0x80u | (level << 8u) | (weight << 13u) | (seed << 21u);
}

fn drawn_count(word: u32) -> u32 {
    return word & 0x7fu;
}

fn is_derived(word: u32) -> bool {
    return word >= 0x80u;
}

fn derived_level(word: u32) -> u32 {
    return (word >> 8u) & 31u;
}

// How many instances each of a chunk's slots stands for.
fn slot_weight(word: u32) -> f32 {
    return select(1.0, ldexp(f32((word >> 13u) & 255u) / 255.0, 2 * i32(derived_level(word))), is_derived(word));
}

// Whether each slot is exactly one instance, as a card or a mesh must be.
fn is_whole(word: u32) -> bool {
    return !is_derived(word) || ((word >> 8u) & 0x1fffu) == (255u << 5u);
}

// What a chunk is sampled by. A derived chunk's place in the store is arbitrary.
fn chunk_seed(index: u32, word: u32) -> u32 {
    return select(index, word >> 21u, is_derived(word));
}

fn store_texel(slot: u32) -> vec2u {
    return vec2(slot * 2u % STORE_WIDTH, slot * 2u / STORE_WIDTH);
}
