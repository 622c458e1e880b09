// The whole sphere, unfolded onto a square grid with a view on every vertex. Each side of the square is its own
// mirror image, so the views there come in equal pairs and blending crosses a fold without a seam.
// `layouts::Octahedral` is this file's twin on the CPU.

import package::rules::views::Views;
import super::square_grid::square_views;

fn octahedral_views(side: f32, direction: vec3f) -> Views {
    let flat = direction.xz / dot(abs(direction), vec3(1.0));
    // Not `sign`, which would send a direction with a zero in it to the centre.
    let unfolded = (1.0 - abs(flat.yx)) * select(vec2(1.0), vec2(-1.0), flat < vec2(0.0));
    return square_views(side, select(flat, unfolded, direction.y < 0.0));
}
