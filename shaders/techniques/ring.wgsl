// Level views at even steps of azimuth, and then one from above. `layouts::Ring` is this file's twin on the CPU.

import package::shared::card::Views;
import package::shared::sky::PI;

// The view from above takes over between these sines of the elevation (25° and 65°). Nearer to the horizon, its
// plane is too oblique to add anything but streaks.
const RING_TOP = vec2f(0.423, 0.906);

// `atan2`, with a value at the origin.
fn angle_of(y: f32, x: f32) -> f32 {
    return atan2(y, select(x, 1e-9, abs(x) < 1e-9));
}

// The two columns on either side of a direction, and the share of the second. Column 0 looks from +Z.
fn columns_around(columns: f32, direction: vec3f, nearest: bool) -> vec3f {
    let exact = (angle_of(direction.x, direction.z) / (2.0 * PI) + 1.0) * columns;
    let along = select(exact, floor(exact + 0.5), nearest);
    return vec3(vec2f((u32(along) + vec2(0u, 1u)) % u32(columns)), fract(along));
}

// The triangle between two neighbours in a row and a pole.
fn fan_views(row_start: f32, around: vec3f, pole: f32, pole_share: f32) -> Views {
    return Views(vec3u(vec3(row_start + around.xy, pole)), vec3(vec2(1.0 - around.z, around.z) * (1.0 - pole_share), pole_share));
}

fn ring_views(count: f32, direction: vec3f, nearest: bool) -> Views {
    let top = smoothstep(RING_TOP.x, RING_TOP.y, abs(direction.y));
    return fan_views(0.0, columns_around(count, direction, nearest), count, select(top, f32(direction.y * direction.y > 0.5), nearest));
}
