// Copies the length of each mesh list into the indirect draws that read it.

import package::shared::lists::Counters;

// WebGPU's arguments of an indexed indirect draw, and then which list feeds it.
struct MeshDraw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: u32,
    first_instance: u32,
    list: u32,
}

@group(0) @binding(20) var<storage, read_write> counters: Counters;
@group(0) @binding(29) var<storage, read_write> mesh_draws: array<MeshDraw>;

// Whether the lists hold the occluders, and not the rest.
override OCCLUDERS: bool = false;

@compute @workgroup_size(64)
fn count_draws(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&mesh_draws) {
        mesh_draws[id.x].instance_count = atomicLoad(&counters.mesh_lists[mesh_draws[id.x].list].drawn[select(1, 0, OCCLUDERS)]);
    }
}
