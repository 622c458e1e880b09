// What the techniques with only a few tiles share.
//
// From afar an instance is one flat tile, and the nearest of six can be 55° off, which loses 42% of its area.
// So the instance is turned until that tile faces the eye, and scaled to the area that the model shows from there.

import package::rules::instance::rotation_matrix;
import package::rules::views::{Hit, add_hits, scaled_hit};
import package::shared::assets::assets;
import package::shared::frame::Ray;
import package::shared::instance::Instance;

// A wall seen nearly edge-on has no area to enlarge. The largest of six faces never needs more than this.
const MAX_ENLARGEMENT: f32 = 1.5;

// Foliage, or anything else that is see-through in places.
fn is_porous(asset: u32) -> bool {
    return assets[asset].silhouette.w == 0.0;
}

// The model's area from a unit direction: the p-norm of its areas along the axes, each foreshortened.
// That is exact for an ellipsoid, which fills π/4 of its rectangle, at p = 2 and for a box at p = 1.
fn silhouette_area(asset: u32, direction: vec3f) -> f32 {
    let silhouette = assets[asset].silhouette;
    let areas = abs(direction) * silhouette.xyz;
    return mix(length(areas), areas.x + areas.y + areas.z, saturate((silhouette.w - 0.785) / 0.215));
}

// Which of +X, -X, +Y, -Y, +Z and -Z a vector is nearest to.
fn nearest_face(vector: vec3f) -> u32 {
    let size = abs(vector);
    let axis = select(select(1u, 2u, size.z >= size.y), 0u, size.x >= max(size.y, size.z));
    return 2u * axis + u32(vector[axis] < 0.0);
}

// The face that shows most of the model from a direction.
fn largest_face(asset: u32, toward_eye: vec3f) -> u32 {
    return nearest_face(toward_eye * assets[asset].silhouette.xyz);
}

fn face_normal(face: u32) -> vec3f {
    return vec3f(vec3(0u, 1u, 2u) == vec3(face / 2u)) * select(1.0, -1.0, face % 2u == 1u);
}

// The face along an axis that a ray comes from.
fn face_against(axis: u32, direction: vec3f) -> u32 {
    return 2u * axis + u32(direction[axis] > 0.0);
}

fn shortest_turn(start: vec3f, end: vec3f) -> mat3x3f {
    return rotation_matrix(vec4(cross(start, end), 1.0 + dot(start, end)));
}

// Turns and scales the instance so that the tile with this normal stands for it. An `amount` under 1 goes part way.
fn turned_to_eye(instance: Instance, normal: vec3f, toward_eye: vec3f, amount: f32) -> Instance {
    let aim = normalize(mix(normal, toward_eye, amount));
    // A side yaws and then pitches. The shortest turn would roll it, and a tree would lean.
    let yawed = normalize(select(normal, aim * vec3(1.0, 0.0, 1.0), normal.y == 0.0) + 1e-6 * normal);
    let scale = sqrt(silhouette_area(instance.asset, aim) / silhouette_area(instance.asset, normal));
    var turned = instance;
    turned.world_from_object *= shortest_turn(yawed, aim) * shortest_turn(normal, yawed) * min(scale, MAX_ENLARGEMENT);
    return turned;
}

// Where a ray enters and leaves a box about the origin. It misses if the first is the greater.
fn box_span(ray: Ray, half_size: vec3f) -> vec2f {
    let per_unit = 1.0 / select(ray.direction, vec3(1e-20), abs(ray.direction) < vec3(1e-20));
    let enter = -ray.origin * per_unit - half_size * abs(per_unit);
    let leave = -ray.origin * per_unit + half_size * abs(per_unit);
    return vec2(max(max(enter.x, enter.y), enter.z), min(min(leave.x, leave.y), leave.z));
}

fn hit_at_depth(hit: Hit, depth: f32) -> Hit {
    return Hit(hit.albedo, vec4(hit.normal.xyz, depth * hit.albedo.a), hit.material, hit.emission);
}

// The nearer of two hits over the other.
fn stack_hits(a: Hit, b: Hit) -> Hit {
    let a_first = a.normal.w * b.albedo.a < b.normal.w * a.albedo.a;
    return add_hits(scaled_hit(a, select(1.0 - b.albedo.a, 1.0, a_first)), scaled_hit(b, select(1.0, 1.0 - a.albedo.a, a_first)));
}
