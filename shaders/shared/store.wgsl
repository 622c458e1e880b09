// The layout of the instance store. `world::PackedInstance` and `world::PackedChunk` write it.

const CHUNK_SIZE: u32 = 64;
// Two texels an instance.
const STORE_WIDTH: u32 = 8192;

const INSTANCE_DRAWN: u32 = 1;
const INSTANCE_SELECTED: u32 = 2;
const INSTANCE_PINNED: u32 = 4;
const INSTANCE_POINTING: u32 = 8;
const INSTANCE_CYLINDRICAL: u32 = 16;

struct Chunk {
    origin: vec3f,
    drawn: u32,
    low: vec3f,
    // Negative when an instance is pinned to its mesh, or sized in pixels.
    largest_radius: f32,
    high: vec3f,
    // How many bounding spheres stand over a point of its ground.
    crowding: f32,
}

fn store_texel(slot: u32) -> vec2u {
    return vec2(slot * 2u % STORE_WIDTH, slot * 2u / STORE_WIDTH);
}
