// A mesh's vertex, as `mesh/vertex.rs` packs it. Fetching attributes is what bounds a mesh of many leaves, so there are two.

struct PackedVertex {
    @builtin(vertex_index) index: u32,
    @location(0) first: vec4u,
    @location(1) second: vec4u,
}

struct Vertex {
    position: vec3f,
    // Of unit length.
    normal: vec3f,
    uvs: vec4f,
    color: vec4f,
    openness: f32,
    flutter: f32,
}

fn from_octahedron(folded: vec2f) -> vec3f {
    let z = 1.0 - abs(folded.x) - abs(folded.y);
    return normalize(vec3(folded - select(vec2(-1.0), vec2(1.0), folded >= vec2(0.0)) * max(-z, 0.0), z));
}

// A part with `MATERIAL_VERTEX_TANGENTS` keeps them in place of its second UVs.
fn unpack_tangent(vertex: Vertex) -> vec4f {
    let side = select(-1.0, 1.0, vertex.uvs.z > 0.0);
    return vec4(from_octahedron(vertex.uvs.zw - vec2(2.0 * side, 0.0)), side);
}

fn unpack_vertex(packed: PackedVertex) -> Vertex {
    let fields = vec4f((packed.first.wwww >> vec4(0u, 10u, 20u, 27u)) & vec4(1023u, 1023u, 127u, 31u)) / vec4(1022.0, 1022.0, 127.0, 31.0);
    let shared_word = bitcast<i32>(packed.second.z);
    let second_uv = vec2f(vec2(shared_word << 18u, shared_word << 4u) >> vec2(18u)) * exp2(f32(packed.second.z >> 28u) - 13.0);
    let root = unpack4x8unorm(packed.second.w);
    return Vertex(
        bitcast<vec3f>(packed.first.xyz), from_octahedron(fields.xy * 2.0 - 1.0), vec4(bitcast<vec2f>(packed.second.xy), second_uv),
        root * vec4(root.rgb, 1.0), fields.z, fields.w,
    );
}
