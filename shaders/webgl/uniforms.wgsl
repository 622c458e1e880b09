// What WebGL's programs are told. `src/webgl/draws.rs` fills these in.
//
// World space has the scene's axes and its origin at the eye. `build/glsl.rs` says how these shaders become GLSL.

struct Camera {
    // Into the host's own view space, for points and for normals, and into its clip space.
    view_from_world: mat4x4f,
    view_from_normal: mat4x4f,
    clip_from_world: mat4x4f,
    // The eye's position in the scene.
    eye: vec3f,
    // The same, modulo 1024 m, and so exact anywhere.
    wrapped_eye: vec3f,
    // Where covers measure their reach from.
    viewer: vec3f,
    // The axis along which depth is measured, the direction of the middle ray, and the top of the picture.
    forward: vec3f,
    sight: vec3f,
    up: vec3f,
    near: f32,
    // A pixel is x + y depth wide. In an orthographic view, y is 0.
    pixel_width: vec2f,
    size: vec2f,
    // 0.5 where the host's clip-space depth runs from -1 to 1, and 0 where it runs from 1 to 0.
    depth_shift: f32,
    // -1 where anticlockwise triangles are back faces.
    handedness: f32,
    // The direction times the strength, and the clock.
    wind: vec3f,
    // One of `MESHES_*`, and the scale of every switch size.
    meshes: u32,
    mesh_switch: f32,
    // 1 for a shadow map.
    casting: u32,
    // The centre and the radius of the far-field cache's split, and the pixel width by which it measures instances.
    split: vec4f,
    split_pixel_width: f32,
    // Which side of it is drawn: -1 for the near one, 1 for the far one, and 0 for both.
    split_side: f32,
}

// How a draw turns partial coverage into pixels: alpha to coverage; a dither; opaque from `cutoff` on; blended, back to
// front, below `cutoff`; or both of the last two at once. With `COVERAGE_KNOWN`, a prepass has left it in the depth buffer.
const COVERAGE_KNOWN: u32 = 0;
const COVERAGE_SAMPLES: u32 = 1;
const COVERAGE_DITHER: u32 = 2;
const COVERAGE_CUTOFF: u32 = 3;
const COVERAGE_FRINGE: u32 = 4;
const COVERAGE_BLENDED: u32 = 5;

// Which instances a draw shows: all; the selected ones; or `OUTLINE_SHIFTS` shifted copies of those, in the outline's colour.
const DRAW_ALL: u32 = 0;
const DRAW_SELECTED: u32 = 1;
const DRAW_OUTLINE: u32 = 2;
const OUTLINE_SHIFTS: u32 = 4;

// With this many hemi-octahedral views a side, neighbouring views have much the same outline.
const CLOSE_VIEWS: u32 = 10;
// A rigid asset is drawn by the program `solids` from this many pixels wide.
const SOLID_PIXELS: f32 = 16.0;
// A card of foliage starts to take its relief at this many pixels wide, and has all of it at a quarter more.
const RELIEF_PIXELS: f32 = 48.0;

struct Draw {
    // Its run of the camera's list.
    first: u32,
    count: u32,
    // How many instances it draws for each entry: an outline's shifts, or the quarters of merged slots.
    copies: u32,
    // Splats draw one instance in this many, with the area of them all.
    stride: u32,
    // 1 if each card is a grid, and not one quad.
    has_relief: u32,
    coverage: u32,
    cutoff: f32,
    selection: u32,
    // 1 if the compressed atlas pages are bound, and 0 for the plain ones. Cards of the other kind are skipped.
    compressed: u32,
    // Of those pages, in texture coordinates.
    texel_size: vec2f,
}

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<uniform> draw: Draw;

fn is_back_to_front() -> bool {
    return draw.coverage >= COVERAGE_FRINGE;
}

fn is_perspective() -> bool {
    return camera.pixel_width.y > 0.0;
}

fn pixel_width(depth: f32) -> f32 {
    return camera.pixel_width.x + camera.pixel_width.y * max(depth, camera.near);
}

// The ray through a point. It is not of unit length.
fn sight_through(point: vec3f) -> vec3f {
    return select(camera.sight, point, is_perspective());
}

fn direction_to_eye(point: vec3f) -> vec3f {
    return -normalize(sight_through(point));
}
