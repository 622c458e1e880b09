// The uniform of one run of the passes, and the camera's rays.
//
// "World" space in every shader has the world's axes and its origin at the eye, which keeps a scene
// steady far from the true origin. "Depth" is distance along the camera's forward axis, in metres.

const CASCADES: u32 = 5;

// 0 is lit.
const SHADE_ALBEDO: u32 = 1;
const SHADE_CLASSES: u32 = 2;
// Meshes write their instance's slot, for picking.
const SHADE_SLOTS: u32 = 3;

const MESHES_NEVER: u32 = 0;
const MESHES_NEAR: u32 = 1;
const MESHES_ALWAYS: u32 = 2;

struct Frame {
    // Reversed depth, whatever the host's convention.
    clip_from_world: mat4x4f,
    // From this frame's world space to the last frame's clip space, when frames are smoothed over time.
    previous_clip_from_world: mat4x4f,
    // Each times (x, y, 1) in pixels. A direction advances one metre of depth.
    ray_origin: mat3x3f,
    ray_direction: mat3x3f,
    // The eye's true position is their sum.
    eye_high: vec3f,
    near: f32,
    eye_low: vec3f,
    far: f32,
    forward: vec3f,
    perspective: u32,
    // The host's depth value is (x depth + y) / (z depth + w).
    host_depth: vec4f,
    size: vec2u,
    // A pixel is x + y depth metres wide.
    pixel_width: vec2f,
    // The nearest and farthest that any instance can be, for the sort's buckets.
    sort_range: vec2f,
    // Where the frame's top left corner lies in the target, and how many of its pixels there are to each of the target's.
    target_origin: vec2f,
    target_scale: vec2f,
    // The first row of the band that the pixel passes work on, and one past its last.
    band: vec2u,

    chunk_count: u32,
    card_capacity: u32,
    // Chunks whose instances are all narrower than this many pixels become splats.
    splat_pixels: f32,
    meshes: u32,
    // Scales every asset's switch size.
    mesh_switch: f32,
    // 0 when the plain pipeline draws the impostors.
    impostors: u32,
    // A frame without a history takes several samples, and this counts them from 1. It is 0 in a frame with one.
    sample: u32,
    shading: u32,
    // -1 when the view is mirrored.
    handedness: f32,
    // Which of the plain pipeline's sets of alpha thresholds to use.
    dither_phase: u32,
    // 1 while a shadow map is being drawn, and which cascade that is.
    is_shadow_map: u32,
    cascade: u32,

    // Towards the sun.
    sun_direction: vec3f,
    exposure: f32,
    // What a white diffuse surface that faces the sun shows.
    sun_color: vec3f,
    show_sky: u32,
    sun_right: vec3f,
    shadows: u32,
    sun_up: vec3f,
    tone_mapping: u32,
    // The centre along sun_right, sun_up and -sun_direction, and the half width, which is 0 for one that is not in use.
    cascades: array<vec4f, CASCADES>,
    irradiance: array<vec4f, 9>,
    log2_sky_width: f32,
    // Extinction a metre at the height of 0, and how fast it thins a metre upwards.
    haze: vec2f,
    // Direction times strength, along x and z.
    wind: vec2f,
    seconds: f32,
    // Along x and z. It is 0 without a ground.
    ground_size: vec2f,
    ground_center: vec2f,
    // The eye's x and z in ground space, as the sum of xy and zw. That space is measured from the ground's centre, so
    // the terrain is as exact far from the origin as at it.
    ground_eye: vec4f,
    ground_mirrored: u32,
    // 1 if it has a picture of its own.
    ground_colored: u32,
    ground_cell: f32,
    // How many cells each grid has from its middle to its rim.
    ground_reach: u32,
    outline: u32,
    // 1 if a surface layer's meshes are to be antialiased.
    finds_edges: u32,
    // The ground's lowest and highest point.
    ground_range: vec2f,
    // The width of the widest asset that is sized in pixels, which its bounds in the world do not hold.
    marker_pixels: f32,
    // When frames are smoothed over time: how far the raster pass is shifted in clip space, and its thresholds.
    jitter: vec2f,
    threshold_shift: f32,
    // The most of a pixel that the history may have, which is less while it holds few samples.
    max_history: f32,
    // A chunk's summaries are up to date if they carry this. It changes with the assets, and an upload clears a chunk's.
    summary_stamp: u32,
    // 1 if the mesh lists hold every instance that is a mesh at any size.
    room_for_meshes: u32,
    // The chunks from this one on are derived from covers.
    first_derived: u32,
    // Where a cover's reach is measured from.
    focus: vec3f,
    // The `wind` and `seconds` of the view's last frame.
    last_wind: vec3f,

    // Which passes this frame has run. The textures of the others hold nothing of it.
    has_near: u32,
    has_raster: u32,
    has_raster_color: u32,
    has_ground_patches: u32,
    has_taa: u32,
    // The two phases of `occlusion.wgsl`.
    has_ground_pyramid: u32,
    has_occluders: u32,
    // 1 if a host will want each pixel's shadow offset.
    finds_shadow_offsets: u32,
    // Left, top, right and bottom of the pixels whose TAA history an edit has made wrong.
    edited_pixels: vec4f,

    // For each shadow map: the texel at which its frame starts, and how much greater its stored depths are.
    cascade_offsets: array<vec4f, CASCADES>,
    // What is added to depths as they are stored in a shadow map.
    depth_offset: f32,

    // The far-field cache. `split.wgsl` and `far_field.wgsl` use these. The centre is a true position.
    split_side: u32,
    split_center: vec3f,
    split_radius: f32,
    split_pixel_width: f32,
    min_cached_pixels: f32,
    // Left, right, bottom and top in NDC. Levels of detail are fitted to their budgets over this rectangle. For a window
    // of the cache it is as large as the view, so that all windows agree with each other and with the near field.
    lod_rect: vec4f,
    far_layer: u32,
    far_counting: u32,
    // A pixel whose depth is d lies at the homogeneous texel far_from_pixel (x, y, 1) + far_parallax / d.
    far_from_pixel: mat3x3f,
    far_parallax: vec3f,
    // One over a layer's size.
    far_texel_size: vec2f,
    // The first guess at split_radius / d is xyz · (x, y, 1), and at most w.
    far_guess: vec4f,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// Stands in for an infinite depth.
const FARTHEST: f32 = 1e30;

struct Ray {
    origin: vec3f,
    direction: vec3f,
}

fn pixel_ray(pixel: vec2f) -> Ray {
    return Ray(frame.ray_origin * vec3(pixel, 1.0), frame.ray_direction * vec3(pixel, 1.0));
}

// How far the point at a depth moves for a step on the screen, in pixels. Some builds of Safari misread a column of
// a uniform 3 x 3 matrix that is taken by its index.
fn pixel_step(step: vec2f, depth: f32) -> vec3f {
    return frame.ray_origin * vec3(step, 0.0) + frame.ray_direction * vec3(step * depth, 0.0);
}

fn ray_point(ray: Ray, depth: f32) -> vec3f {
    return ray.origin + ray.direction * depth;
}

fn pixel_width_at(depth: f32) -> f32 {
    return frame.pixel_width.x + frame.pixel_width.y * max(depth, frame.near);
}

// Not of unit length.
fn toward_eye(position: vec3f) -> vec3f {
    return select(-frame.forward, -position, frame.perspective != 0u && any(position != vec3(0.0)));
}

// The `max` stops Metal's relaxed maths from adding the eye's two parts first, which would lose the low one.
fn world_from_true(position: vec3f) -> vec3f {
    return max(position - frame.eye_high, vec3(-1e30)) - frame.eye_low;
}

// Where an x and z of ground space lie on the ground's raster, from 0 to 1, and then -1 along an axis on which it is mirrored there.
fn on_ground(at: vec2f) -> vec4f {
    let along = at / frame.ground_size + 0.5;
    if frame.ground_mirrored == 0u {
        return vec4(saturate(along), 1.0, 1.0);
    }
    let phase = fract(along * 0.5) * 2.0 - 1.0;
    return vec4(1.0 - abs(phase), select(vec2(-1.0), vec2(1.0), phase < vec2(0.0)));
}

fn clip_row(index: u32) -> vec4f {
    let m = frame.clip_from_world;
    return vec4(m[0][index], m[1][index], m[2][index], m[3][index]);
}

// Frustum culling against a rectangle in NDC, with a margin that leaves room for filtering.
fn box_in_rect(center: vec3f, half_size: vec3f, rect: vec4f) -> bool {
    let depth = dot(center, frame.forward);
    let reach = dot(half_size, abs(frame.forward));
    var seen = depth + reach > frame.near && depth - reach < frame.far;
    let margins = (8.0 + frame.marker_pixels) / vec2f(frame.size);
    for (var side = 0u; side < 4u; side++) {
        let plane = (clip_row(side / 2u) - clip_row(3u) * rect[side]) * select(-1.0, 1.0, side % 2u == 0u) + clip_row(3u) * margins[side / 2u];
        seen = seen && dot(plane, vec4(center, 1.0)) > -dot(half_size, abs(plane.xyz));
    }
    return seen;
}

fn box_in_view(center: vec3f, half_size: vec3f) -> bool {
    return box_in_rect(center, half_size, vec4(-1.0, 1.0, -1.0, 1.0));
}

fn raster_position(position: vec3f) -> vec4f {
    let clip = frame.clip_from_world * vec4(position, 1.0);
    return vec4(clip.xy + frame.jitter * clip.w, clip.zw);
}

fn pixel_from_ndc(ndc: vec2f) -> vec2f {
    return (ndc * vec2(0.5, -0.5) + 0.5) * vec2f(frame.size);
}

fn buffer_depth(depth: f32) -> f32 {
    return select((frame.far - depth) / (frame.far - frame.near), frame.near / depth, frame.perspective != 0u);
}

fn depth_from_buffer(value: f32) -> f32 {
    let depth = select(mix(frame.far, frame.near, value), frame.near / max(value, 1e-30), frame.perspective != 0u);
    return select(FARTHEST, depth, value > 0.0);
}
