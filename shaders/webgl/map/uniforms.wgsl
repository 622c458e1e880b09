// What the map layer tells its programs. `js/hosts/maplibre/scene.js` fills these in.

// One for woods, and one for each entry of the layer's `points`.
const MAP_ENTRIES: u32 = 16;

struct Map {
    // The columns and rows of the terrain's coarsest tiles, their number per unit, and the exaggeration.
    terrain_grid: vec4f,
    // The eye's tile in that grid, and its place in the tile.
    terrain_eye: vec4f,
    // In x, the minimum width in pixels. In y, the share of their size that trees have.
    entries: array<vec4f, MAP_ENTRIES>,
    // An instance has no spare field, so its entry is stored as a stretch along z, of this much times its number.
    entry_stretch: f32,
    units_per_metre: f32,
    sun: vec3f,
    // The sRGB colour that the ground tends to under many trees, and the opacity of one tree's shade.
    shade: vec4f,
    // The clip w at which MapLibre's fog depth is 0 and 1, the fog depth at which it starts, and its opacity.
    fog: vec4f,
    // In linear light. The horizon's w is the fog depth at which it starts to take over.
    fog_color: vec3f,
    horizon: vec4f,
    // 1 if the map blends its fog over the picture, and 0 if it mixes it into the terrain in linear light.
    fog_is_pass: u32,
}

@group(0) @binding(30) var<uniform> map: Map;
