// Rows of views at even steps of elevation, from the top down, and then one view from each pole. Without those
// two, the picture would jump half a turn over a pole. `layouts::AzimuthElevation` is this file's twin on the CPU.

import package::rules::views::Views;
import package::shared::sky::PI;
import super::ring::{angle_of, columns_around, fan_views};

fn azimuth_elevation_views(columns: f32, rows: f32, direction: vec3f, nearest: bool) -> Views {
    let around = columns_around(columns, direction, nearest);
    // This is asin(y), which itself loses half its digits near a pole.
    let elevation = angle_of(direction.y, length(direction.xz));
    let exact = 0.5 * (rows - 1.0) - elevation * rows / PI;
    let inside = clamp(exact, 0.0, rows - 1.0);
    if exact != inside || rows == 1.0 {
        // A pole is half a step past the last row.
        let past = saturate(2.0 * abs(exact - inside));
        let pole = columns * rows + f32(direction.y < 0.0);
        return fan_views(inside * columns, around, pole, select(past, floor(past + 0.5), nearest));
    }
    let along = select(exact, floor(exact + 0.5), nearest);
    let row = min(floor(along), rows - 2.0);
    let within = vec2(around.z, along - row);
    let middle = select(around.x + columns, around.y, within.x > within.y);
    return Views(
        vec3u(row * columns + vec3(around.x, around.y + columns, middle)),
        vec3(1.0 - max(within.x, within.y), min(within.x, within.y), abs(within.x - within.y)),
    );
}
