// A square grid with a view on every vertex and the pole at its centre. `layouts::square_views` is its twin.

import package::rules::views::Views;

// The triangle of views around a point of the square from -1 to 1.
fn square_views(side: f32, point: vec2f) -> Views {
    let grid = saturate(point * 0.5 + 0.5) * (side - 1.0);
    let cell = min(floor(grid), vec2(side - 2.0));
    let within = grid - cell;

    // Each cell is cut along the diagonal that circles the pole, which is the shorter one on the sphere.
    let from_pole = cell + 1.0 - 0.5 * side;
    let flipped = from_pole.x * from_pole.y > 0.0;
    let x = select(within.x, 1.0 - within.x, flipped);
    let first_column = cell.x + f32(flipped);
    let second_column = cell.x + f32(!flipped);
    let middle = select(vec2(first_column, cell.y + 1.0), vec2(second_column, cell.y), x > within.y);
    return Views(
        vec3u(vec3(first_column, second_column, middle.x) + side * vec3(cell.y, cell.y + 1.0, middle.y)),
        vec3(1.0 - max(x, within.y), min(x, within.y), abs(x - within.y)),
    );
}
