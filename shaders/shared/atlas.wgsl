// Reads one tile of an atlas at one level, as if it were alone in an empty plane.

import super::assets::{assets, tiles};
import super::frame::Ray;
import super::surface::Surface;

const PAGE_SIZE: u32 = 1536;

// Albedo and coverage.
@group(0) @binding(5) var albedo_pages: texture_2d_array<f32>;
// The mean normal, and depth.
@group(0) @binding(6) var normal_pages: texture_2d_array<f32>;
// Roughness, metalness, occlusion and translucency. This plane and the next start at level 1.
@group(0) @binding(7) var material_pages: texture_2d_array<f32>;
// Emission and the specular scale.
@group(0) @binding(8) var emission_pages: texture_2d_array<f32>;
// The normal plane without compression, for a technique that keeps data there. Its tiles' records follow the others.
@group(0) @binding(60) var exact_pages: texture_2d_array<f32>;
@group(0) @binding(9) var page_sampler: sampler;

// A ray in a tile's own space, where it is at `start + slope * z` when its tile depth is z.
struct TileRay {
    start: vec2f,
    slope: vec2f,
    // Its depth from the camera is x + y z there.
    depth: vec2f,
}

fn tile_axes(tile: u32) -> mat3x4f {
    return mat3x4(tiles[tile].u_axis, tiles[tile].v_axis, tiles[tile].depth_axis);
}

fn tile_ray(to_tile: mat3x4f, ray: Ray) -> TileRay {
    let origin = vec4(ray.origin, 1.0) * to_tile;
    let direction = vec4(ray.direction, 0.0) * to_tile;
    let per_z = 1.0 / select(direction.z, 1e-20, abs(direction.z) < 1e-20);
    let slope = direction.xy * per_z;
    return TileRay(origin.xy - slope * origin.z, slope, vec2(-origin.z, 1.0) * per_z);
}

// Where a tile's texels are, read once for all the samples that need it.
struct TilePlace {
    corner: vec2f,
    page: u32,
    size: u32,
    // Negative when the emission plane has it.
    specular: f32,
}

fn tile_place(asset: u32, tile: u32) -> TilePlace {
    return TilePlace(tiles[tile].corner, tiles[tile].page, assets[asset].tile_size, assets[asset].specular);
}

// Where to sample the page, kept half a texel inside the tile so that no neighbour bleeds in.
fn page_uv(place: TilePlace, uv: vec2f, level: u32) -> vec2f {
    let inset = 0.5 / f32(place.size >> level);
    return place.corner + clamp(uv, vec2(inset), vec2(1.0 - inset)) * (f32(place.size) * (1.0 / f32(PAGE_SIZE)));
}

// The share of a bilinear sample that falls on the tile. Fading by it keeps total coverage true at every level.
fn on_tile(place: TilePlace, uv: vec2f, level: u32) -> f32 {
    let share = saturate(min(uv, 1.0 - uv) * f32(place.size >> level) + 0.5);
    return share.x * share.y;
}

fn tile_albedo(place: TilePlace, uv: vec2f, level: u32) -> vec4f {
    let texel = textureSampleLevel(albedo_pages, page_sampler, page_uv(place, uv, level), place.page, f32(level));
    return vec4(texel.rgb, texel.a * on_tile(place, uv, level));
}

fn tile_normal_depth(place: TilePlace, uv: vec2f, level: u32) -> vec4f {
    return textureSampleLevel(normal_pages, page_sampler, page_uv(place, uv, level), place.page, f32(level));
}

fn tile_exact(place: TilePlace, uv: vec2f, level: u32) -> vec4f {
    return textureSampleLevel(exact_pages, page_sampler, page_uv(place, uv, level), place.page, f32(level));
}

// What a ray found. Every field but coverage is multiplied by coverage, so hits can simply be added.
struct Hit {
    // Coverage in w.
    albedo: vec4f,
    // In object space, with depth from the camera in w.
    normal: vec4f,
    material: vec4f,
    emission: vec4f,
}

fn add_hits(a: Hit, b: Hit) -> Hit {
    return Hit(a.albedo + b.albedo, a.normal + b.normal, a.material + b.material, a.emission + b.emission);
}

fn scaled_hit(hit: Hit, scale: f32) -> Hit {
    return Hit(hit.albedo * scale, hit.normal * scale, hit.material * scale, hit.emission * scale);
}

// Completes a sample of `tile_albedo`, whose coverage may have been weighted since.
fn tile_hit(place: TilePlace, ray: TileRay, uv: vec2f, level: u32, albedo: vec4f) -> Hit {
    return shaped_hit(place, ray, uv, level, albedo, tile_normal_depth(place, uv, level));
}

// Likewise, with the normal and the depth already known.
fn shaped_hit(place: TilePlace, ray: TileRay, uv: vec2f, level: u32, albedo: vec4f, shape: vec4f) -> Hit {
    let coarse = max(level, 1u);
    let at = page_uv(place, uv, coarse);
    var emission = vec4(0.0, 0.0, 0.0, place.specular);
    if place.specular < 0.0 {
        emission = textureSampleLevel(emission_pages, page_sampler, at, place.page, f32(coarse - 1u));
    }
    // A picture seen from behind stands for the side that was not captured.
    let side = sign(ray.depth.y);
    let z = 0.5 + side * (shape.w - 0.5);
    return Hit(
        vec4(albedo.rgb, 1.0) * albedo.a,
        vec4((shape.xyz * 2.0 - 1.0) * side, ray.depth.x + ray.depth.y * z) * albedo.a,
        textureSampleLevel(material_pages, page_sampler, at, place.page, f32(coarse - 1u)) * albedo.a,
        emission * albedo.a,
    );
}

// 0 for a miss.
fn hit_depth(hit: Hit) -> f32 {
    return hit.normal.w / max(hit.albedo.w, 1e-20);
}

// The normal is still in object space.
fn hit_surface(asset: u32, hit: Hit) -> Surface {
    let scale = 1.0 / max(hit.albedo.w, 1e-20);
    let material = hit.material * scale;
    return Surface(
        hit.albedo.rgb * scale, hit.normal.xyz * scale, material.x, material.y, material.z, material.w,
        hit.emission.w * scale, hit.emission.rgb * (scale * assets[asset].emission_scale),
    );
}
