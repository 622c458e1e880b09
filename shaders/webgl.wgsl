// The maths that WebGL shares with WebGPU. The build writes these functions as GLSL, and `js/hosts/webgl/glsl.js` calls them.

import package::rules::card::{billboard_basis, COARSE_SLANT, MIN_TEXEL_PIXELS, SLANT, VIEW_WEIGHT_BIAS};
import package::rules::instance::{inverse_rows, rotation_matrix, tinted};
import package::rules::lighting::{highlight, mean_cosines, microfacets_of};
import package::rules::lod::FADE_END;
import package::rules::views::{Views, heaviest_first, hull_coverage, hull_denial};
import package::rules::wind::wind_lean;
import package::shared::dither::{hash, pixel_noise, unit_from_bits};
import package::shared::lighting::unshadowed_sunlight;
import package::shared::surface::Surface;
import package::techniques::azimuth_elevation::azimuth_elevation_views;
import package::techniques::hemi_octahedral::hemi_octahedral_views;
import package::techniques::octahedral::octahedral_views;
import package::techniques::technique::{AZIMUTH_ELEVATION, HEMI_OCTAHEDRAL, OCTAHEDRAL};

// `method` is the technique's number and its first two parameters.
fn atlas_views(method: vec3f, direction: vec3f, nearest: bool) -> Views {
    let technique = 1u << u32(method.x);
    var views = Views(vec3(0u), vec3(1.0, 0.0, 0.0));
    if technique == HEMI_OCTAHEDRAL {
        views = hemi_octahedral_views(method.y, direction);
    } else if technique == OCTAHEDRAL {
        views = octahedral_views(method.y, direction);
    } else if technique == AZIMUTH_ELEVATION {
        views = azimuth_elevation_views(method.y, method.z, direction, nearest);
    }
    views = heaviest_first(views);
    return Views(views.tiles, select(views.weights, vec3(1.0, 0.0, 0.0), nearest));
}

// Only what an entry point reaches is written.
@fragment
fn reach_everything() {
    var v = vec4f();
    let surface = tinted(Surface(), hash(0u), 0u);
    _ = atlas_views(v.xyz, v.xyz, true);
    _ = inverse_rows(rotation_matrix(v) * billboard_basis(v.xyz, v.xyz, v.xyz, true, true));
    _ = wind_lean(unshadowed_sunlight(surface), mean_cosines(v.xyz, v.xyz), pixel_noise(vec2(0u)));
    _ = highlight(microfacets_of(surface, v.xyz), v.xyz, v.x, v.xyz);
    _ = hull_coverage(unit_from_bits(0u), hull_denial(v.x, v.y));
    _ = v * vec4(VIEW_WEIGHT_BIAS, COARSE_SLANT, SLANT) * MIN_TEXEL_PIXELS * FADE_END;
}
