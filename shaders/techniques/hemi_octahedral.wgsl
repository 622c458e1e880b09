// The upper hemisphere, unfolded onto a square grid with a view on every vertex.
// `layouts::HemiOctahedral` is this file's twin on the CPU.

import package::rules::views::Views;
import super::square_grid::square_views;

// From under the horizon there is no view. The two nearest horizontal ones stand in, and give way between
// these sines of the depression (20° and 70°) to the view from above, whose outline is exact from below.
const UNDERSIDE = vec2f(0.342, 0.94);

fn hemi_octahedral_views(side: f32, direction: vec3f) -> Views {
    let upper = vec3(direction.x, max(direction.y, 0.0), direction.z);
    let folded = upper.xz / max(abs(upper.x) + upper.y + abs(upper.z), 1e-9);
    var views = square_views(side, vec2(folded.x + folded.y, folded.y - folded.x));

    let underside = smoothstep(UNDERSIDE.x, UNDERSIDE.y, -direction.y);
    if underside > 0.0 {
        // On the grid's border the lightest view has no weight, so its place is free.
        let w = views.weights;
        let lightest = select(select(2u, 1u, w.y <= w.z), 0u, w.x <= min(w.y, w.z));
        let chosen = vec3(0u, 1u, 2u) == vec3(lightest);
        // As floats, which are all that GLSL ES 3.00 can select among.
        views.tiles = vec3u(select(vec3f(views.tiles), vec3(floor(side * 0.5) * (side + 1.0)), chosen));
        views.weights = select(w * (1.0 - underside), vec3(underside), chosen);
    }
    return views;
}
