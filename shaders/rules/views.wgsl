// How a ray reads one view of an atlas, and how up to three views blend. Each caller only fetches the texels, in its own order.
//
// In a view's space, x and y are texels of the card's mip, and z runs from -0.5, nearest to the capture camera, to 0.5.

import package::shared::surface::Surface;

// The side of an atlas page, in texels.
const PAGE_SIZE: u32 = 1536;
// Views with a weight of 1 / HULL_WEIGHT or more count fully in the visual-hull test.
const HULL_WEIGHT: f32 = 10.0;
// Added to each view's coverage. Where none has any, the colour and the depth beyond their outlines are then used.
const COVERAGE_EPSILON: f32 = 1e-6;

// A place is a tile's corner at one mip: x and y in texels, of 11 bits each, and then the page.
fn place_corner(place: u32) -> vec2f {
    return vec2f(vec2(place, place >> 11u) & vec2(2047u));
}

fn place_page(place: u32) -> u32 {
    return place >> 22u;
}

// A tile's material and emission lie a sheet's width to the right of its normals and albedo. They start at mip 1.
fn material_place(place: u32, mip: u32) -> u32 {
    return place + (PAGE_SIZE >> mip);
}

// The tiles that show an asset from one direction. The weights add up to one.
struct Views {
    tiles: vec3u,
    weights: vec3f,
}

fn heaviest_first(views: Views) -> Views {
    var sorted = views;
    if sorted.weights.y > sorted.weights.x {
        sorted = Views(sorted.tiles.yxz, sorted.weights.yxz);
    }
    if sorted.weights.z > sorted.weights.y {
        sorted = Views(sorted.tiles.xzy, sorted.weights.xzy);
    }
    if sorted.weights.y > sorted.weights.x {
        sorted = Views(sorted.tiles.yxz, sorted.weights.yxz);
    }
    return sorted;
}

// The direction to the eye, less the mean direction towards the views' cameras, whose unit axes are the columns of `axes`.
// A view that is seen from behind counts as turned round.
fn view_error(axes: mat3x3f, weights: vec3f, to_eye: vec3f) -> vec3f {
    return to_eye - axes * (weights * sign(to_eye * axes));
}

// Where a ray crosses the middle plane of a view, and its step for each unit of the view's z.
// Each is a texel, and then a distance along the ray.
struct Crossing {
    middle: vec3f,
    slope: vec3f,
}

fn crossing_of(origin: vec3f, direction: vec3f) -> Crossing {
    let slope = vec3(direction.xy, 1.0) * (1.0 / select(direction.z, 1e-20, abs(direction.z) < 1e-20));
    return Crossing(vec3(origin.xy, 0.0) - slope * origin.z, slope);
}

// The z of a stored depth, from 0 to 1. `facing` is negative for a view that is seen from behind, which then stands for the side
// that was not captured.
fn view_z(stored: f32, facing: f32) -> f32 {
    return select(0.5 - stored, stored - 0.5, facing > 0.0);
}

// The texel and the distance at which the ray reaches a stored depth.
fn point_at(crossing: Crossing, stored: f32) -> vec3f {
    return crossing.middle + crossing.slope * view_z(stored, crossing.slope.z);
}

// The share of a bilinear read that falls on a tile. Fading coverage by it keeps the total true at every mip.
fn share_on_tile(texel: vec2f, side: f32) -> f32 {
    let share = saturate(min(texel, side - texel) + 0.5);
    return share.x * share.y;
}

// Parallax can carry a view off a solid near its outline, which would leave the view's weight see-through. But a point
// that every view covers without parallax lies inside the visual hull. This is how strongly one view denies that.
fn hull_denial(weight: f32, uncorrected_coverage: f32) -> f32 {
    return min(HULL_WEIGHT * weight, 1.0) * (1.0 - uncorrected_coverage);
}

// A view's texel, with what it counts for in the blend in place of its coverage.
fn weighted_albedo(albedo: vec4f, view_weight: f32) -> vec4f {
    return vec4(albedo.rgb, (albedo.a + COVERAGE_EPSILON) * view_weight);
}

// The coverage of the blend, from the sums of the views' weighted coverages and of their denials. A solid has at least its hull's.
// That fades out as one view takes all the weight, since one view makes no hull.
fn blended_coverage(coverage: f32, is_solid: bool, heaviest_weight: f32, denial: f32) -> f32 {
    if !is_solid {
        return coverage;
    }
    return max(coverage, saturate(1.0 - denial) * min(HULL_WEIGHT * (1.0 - heaviest_weight), 1.0));
}

// What a ray found. Every field but coverage is multiplied by coverage, so hits blend by addition.
struct Hit {
    // Coverage in w.
    albedo: vec4f,
    // In object space, with the distance along the ray in w.
    normal: vec4f,
    material: vec4f,
    emission: vec4f,
}

// From a texel of each plane. `side` is -1 where the view is seen from behind, and otherwise 1.
fn hit_of(albedo: vec4f, normal: vec3f, material: vec4f, emission: vec4f, side: f32, distance: f32) -> Hit {
    let facing = vec4((normal * 2.0 - 1.0) * side, distance);
    return Hit(vec4(albedo.rgb, 1.0) * albedo.a, facing * albedo.a, material * albedo.a, emission * albedo.a);
}

fn add_hits(a: Hit, b: Hit) -> Hit {
    return Hit(a.albedo + b.albedo, a.normal + b.normal, a.material + b.material, a.emission + b.emission);
}

fn scaled_hit(hit: Hit, scale: f32) -> Hit {
    return Hit(hit.albedo * scale, hit.normal * scale, hit.material * scale, hit.emission * scale);
}

// 0 for a miss.
fn hit_depth(hit: Hit) -> f32 {
    return hit.normal.w / max(hit.albedo.w, 1e-20);
}

// The normal is still in object space.
fn mean_surface(hit: Hit, emission_scale: f32) -> Surface {
    let mean = scaled_hit(hit, 1.0 / max(hit.albedo.w, 1e-20));
    let material = mean.material;
    return Surface(
        mean.albedo.rgb, mean.normal.xyz, material.x, material.y, material.z, material.w,
        mean.emission.w, mean.emission.rgb * emission_scale,
    );
}
