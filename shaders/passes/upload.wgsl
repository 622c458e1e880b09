// Spreads one buffer of changed chunks over the store, so that an edit costs one write however scattered it is.

import package::shared::store::{Chunk, store_texel, CHUNK_SIZE};
import package::shared::summaries::ChunkSummaries;

struct ChunkUpload {
    chunk: Chunk,
    index: u32,
    texels: array<vec4u, 2 * CHUNK_SIZE>,
}

// One slot that changed in place, and its chunk as it now is.
struct SlotUpload {
    chunk: Chunk,
    slot: u32,
    texels: array<vec4u, 2>,
}

@group(0) @binding(2) var<storage> slot_uploads: array<SlotUpload>;
@group(0) @binding(1) var<storage> chunk_uploads: array<ChunkUpload>;
@group(0) @binding(3) var<storage, read_write> chunks: array<Chunk>;
@group(0) @binding(4) var instance_store: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(44) var<storage, read_write> summaries: array<ChunkSummaries>;

@compute @workgroup_size(2 * CHUNK_SIZE)
fn spread_uploads(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = chunk_uploads[group.x].index;
    textureStore(instance_store, store_texel(index * CHUNK_SIZE) + vec2(lane, 0u), chunk_uploads[group.x].texels[lane]);
    if lane == 0u {
        chunks[index] = chunk_uploads[group.x].chunk;
        summaries[index].stamp = 0u;
    }
}

@compute @workgroup_size(2)
fn patch_slots(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = slot_uploads[group.x].slot;
    textureStore(instance_store, store_texel(slot) + vec2(lane, 0u), slot_uploads[group.x].texels[lane]);
    chunks[slot / CHUNK_SIZE] = slot_uploads[group.x].chunk;
    summaries[slot / CHUNK_SIZE].stamp = 0u;
}
