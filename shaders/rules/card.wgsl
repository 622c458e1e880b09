// How a card reads its atlas: its mip, the weights of its views, and its bounds.

import package::shared::surface::Surface;

// An asset's flags. It blends the three nearest views, instead of showing one.
const ASSET_BLENDS: u32 = 1;
// It corrects parallax with the stored depth.
const ASSET_PARALLAX: u32 = 2;
// Its views are far enough apart that some are always seen at a slant.
const ASSET_SPARSE: u32 = 0x100;

// The mip is the finest whose texels are at least this many pixels wide. A finer one would alias.
const MIN_TEXEL_PIXELS: f32 = 0.55;
// cos 10°. A view seen at less of a slant is under 1.5% too narrow. Dense views reach this only from under the horizon.
const SLANT: f32 = 0.985;
// On a tile with at most this many texels a side, parallax moves a point by less than a texel.
const COARSE_SIDE: f32 = 12.0;
// cos 14°. On such a tile, views within this angle look the same.
const COARSE_SLANT: f32 = 0.97;
// Subtracted from each view's weight, at mip 0 and at the others. The blend is then sharper, still continuous, and reads
// about half as many views. At 1/3, all three weights could vanish.
const VIEW_WEIGHT_BIAS = vec2f(0.25, 0.3);

struct CardReading {
    // They add up to 1 / growth².
    weights: vec3f,
    mip: f32,
    // Past the last mip, an instance is drawn this much larger and fainter, so that it cannot slip between pixels.
    growth: f32,
    // Its views need `slant_axis`.
    slanted: bool,
    // Its views are corrected by their stored depth.
    corrected: bool,
    // It is so close or so slanted that its views could show something outside the asset: see `meets_bounds`.
    bounded: bool,
    // It needs the visual-hull test: see `hull_denial`.
    solid: bool,
}

// `slant` is the weighted mean cosine between the line of sight and the views. `inside` is `eye_is_inside`.
// `sharpens` is true for a view atlas that is drawn with all its views. `mips` has the first and the last that are resident.
fn card_reading(
    weights: vec3f, slant: f32, texels_per_pixel: f32, inside: bool, sharpens: bool,
    flags: u32, tile_size: f32, mips: vec2f, sway: f32,
) -> CardReading {
    let wanted_width = MIN_TEXEL_PIXELS * texels_per_pixel;
    let mip = clamp(ceil(log2(wanted_width)), mips.x, mips.y);
    let mip_width = f32(1u << u32(mip));
    let growth = max(wanted_width / mip_width, 1.0);
    let coarse = tile_size <= COARSE_SIDE * mip_width;
    // From inside a tree, rays run every way, and the slant correction would smear it across the screen.
    let slanted = !inside && (flags & ASSET_BLENDS) != 0u && ((flags & ASSET_SPARSE) != 0u || slant < SLANT);
    // A solid keeps its plain weights, or its edges would visibly jump from one view to the next.
    let solid = slanted && sway == 0.0;
    var kept = weights;
    if sharpens && !solid {
        kept = max(weights - select(VIEW_WEIGHT_BIAS.y, VIEW_WEIGHT_BIAS.x, mip == 0.0), vec3(0.0));
        kept = select(kept / dot(kept, vec3(1.0)), vec3(1.0, 0.0, 0.0), coarse && slant > COARSE_SLANT);
    }
    // A GPU's x / x is not always 1, so the first weight cannot tell whether it is the only one.
    let corrected = (flags & ASSET_PARALLAX) != 0u && (!coarse || kept.y > 0.0);
    let bounded = wanted_width <= 1.0 && ((slanted && slant < SLANT) || inside);
    return CardReading(kept / (growth * growth), mip, growth, slanted, corrected, bounded, solid && corrected && !coarse);
}

fn eye_is_inside(center: vec3f, radius: f32) -> bool {
    return length(center) < 1.3 * radius;
}

// Mip 0's texels per metre across the line of sight. `object_eye` is the unit direction to the eye, times `rows`.
fn texel_density(rows: mat3x3f, object_eye: vec3f, texels_per_unit: f32) -> f32 {
    return sqrt(abs(determinant(rows)) / length(object_eye)) * texels_per_unit;
}

// A flat view seen at a slant is narrower than the solid that it shows, since it lacks the side that has come into view.
// To make up for that, a point p is read at p - axis * dot(axis, p). Both arguments are unit vectors in object space.
fn slant_axis(capture_axis: vec3f, sight: vec3f) -> vec3f {
    let cosine = dot(capture_axis, sight);
    return (capture_axis - sight * cosine) * inverseSqrt(1.0 + abs(cosine));
}

// The extent of an asset along an object-space axis, times the axis's length: the least of its box's, its upright
// cylinder's and its sphere's.
fn bounds_extent(half_size: vec3f, cylinder_radius: f32, tight_radius: f32, axis: vec3f) -> f32 {
    let in_cylinder = cylinder_radius * length(axis.xz) + half_size.y * abs(axis.y);
    return min(min(dot(abs(axis), half_size), in_cylinder), tight_radius * length(axis));
}

// Whether an object-space ray, from `near` on, passes through an asset's upright cylinder and through its sphere.
fn meets_bounds(origin: vec3f, direction: vec3f, near: f32, radius: f32, half_height: f32, cylinder_radius: f32) -> bool {
    let slack = 0.05 * radius;
    let per_rise = 1.0 / select(direction.y, 1e-20, abs(direction.y) < 1e-20);
    let span = -origin.y * per_rise + (half_height + slack) * abs(per_rise) * vec2(-1.0, 1.0);
    let closest = -dot(origin.xz, direction.xz) / max(dot(direction.xz, direction.xz), 1e-30);
    let from_axis = length(origin.xz + direction.xz * min(max(closest, max(span.x, near)), span.y));
    let miss = cross(origin, direction);
    return span.y > near && from_axis < cylinder_radius + slack && dot(miss, miss) < 1.1 * radius * radius * dot(direction, direction);
}

// Takes a surface from an atlas into world space. The normal keeps its length, which says how much the true normals disagree.
// `view_error` is the direction to the eye, less the mean direction from which the views were captured.
fn surface_in_world(captured: Surface, view_error: vec3f, rows: mat3x3f) -> Surface {
    var surface = captured;
    // Many leaves under one texel face the viewer on average, wherever the viewer stands.
    let scatter = saturate(1.8 * (1.0 - dot(surface.normal, surface.normal)));
    surface.normal += view_error * (scatter * length(surface.normal));
    let normal = rows * surface.normal;
    surface.normal = normal * sqrt(dot(surface.normal, surface.normal) / max(dot(normal, normal), 1e-36));
    return surface;
}

// A billboard's right, up and back, from the camera's up and back and the unit direction to the eye.
fn billboard_basis(camera_up: vec3f, camera_back: vec3f, to_eye: vec3f, pointing: bool, cylindrical: bool) -> mat3x3f {
    let back = select(camera_back, to_eye, pointing);
    let up = select(camera_up, vec3(0.0, 1.0, 0.0), cylindrical);
    var right = cross(up, back);
    if dot(right, right) < 1e-8 {
        // Seen along its own up. The camera's right is then across it, unless the camera looks elsewhere and is rolled.
        let camera_right = cross(camera_up, camera_back);
        right = camera_right - up * dot(up, camera_right);
        right = select(right, vec3(1.0, 0.0, 0.0), dot(right, right) < 1e-8);
    }
    right = normalize(right);
    if cylindrical {
        return mat3x3(right, up, cross(right, up));
    }
    return mat3x3(right, cross(back, right), back);
}

// Keeps the scale and the mirroring of `own`, and takes the rotation of `facing`. A positive `marker_scale` replaces the scale.
fn posed_billboard(own: mat3x3f, facing: mat3x3f, marker_scale: f32) -> mat3x3f {
    let scale = select(vec3(length(own[0]), length(own[1]), length(own[2])), vec3(marker_scale), marker_scale > 0.0);
    return mat3x3(facing[0] * (scale.x * sign(determinant(own))), facing[1] * scale.y, facing[2] * scale.z);
}

// Keeps a magnified alpha-tested edge one pixel wide.
fn sharpened_alpha(alpha: f32, pixels_per_texel: f32) -> f32 {
    return saturate((alpha - 0.5) * max(pixels_per_texel, 1.0) + 0.5);
}
