// What the GPU knows of each asset, and of each picture in its atlas.
//
// "Object" space is the model's own space, moved so that the centre of its box is the origin.

const MESH_LODS: u32 = 3;

// False when no asset glows, or has its specular scale in the emission plane.
override READS_EMISSION: bool = true;

struct AssetRecord {
    // In model space.
    center: vec3f,
    // The sphere through the box's corners. Sizes in pixels are this sphere's width.
    radius: f32,
    half_size: vec3f,
    // The smallest upright cylinder and the smallest sphere about the centre that hold every vertex.
    cylinder_radius: f32,
    tight_radius: f32,
    technique: u32,
    flags: u32,
    first_tile: u32,
    tile_count: u32,
    // The technique's own.
    parameters: vec4f,
    details: vec4f,
    // For techniques with few views: the model's relative area along each axis, and the share of its rectangles
    // that it fills, or 0 if it is porous.
    silhouette: vec4f,
    tile_size: u32,
    // The finest mip that is resident, and the coarsest.
    first_mip: u32,
    last_mip: u32,
    emission_scale: f32,
    // The specular scale, or negative when the emission plane must be read for it.
    specular: f32,
    // The size in pixels from which each LOD of the mesh is drawn, finest first.
    lod_pixels: vec3f,
    // The size from which the mesh starts to take over. Infinite without a mesh.
    switch_pixels: f32,
    // Its instances' place in the mesh lists: one run of `list_capacity` for each of `list_count` LODs.
    list_start: u32,
    list_capacity: u32,
    list_count: u32,
    // Of its mesh at the switch size, in thousands.
    switch_triangles: u32,
    // How far wind bends it: 0 for a rock, 1 for a tree.
    sway: f32,
    // Instances wider than this on screen stay out of the far-field cache.
    max_cached_pixels: f32,
    // Over all its tiles. `tile_looks.wgsl` fills these in where the area is still 0, so they must come last.
    mean_albedo: vec3f,
    mean_area: f32,
}

// One orthographic picture. Each axis maps an object-space point to 0..1.
struct TileRecord {
    u_axis: vec4f,
    v_axis: vec4f,
    // 0 is nearest to the capture camera.
    depth_axis: vec4f,
    // Along either axis, as the geometric mean.
    texels_per_unit: f32,
    // For each resident mip, what `place_corner` reads.
    places: array<u32, 8>,
}

@group(0) @binding(1) var<storage> assets: array<AssetRecord>;
@group(0) @binding(2) var<storage> tiles: array<TileRecord>;

// The unit directions in which three tiles' cameras looked.
fn capture_axes(three: vec3u) -> mat3x3f {
    return mat3x3(
        normalize(tiles[three.x].depth_axis.xyz), normalize(tiles[three.y].depth_axis.xyz), normalize(tiles[three.z].depth_axis.xyz),
    );
}
