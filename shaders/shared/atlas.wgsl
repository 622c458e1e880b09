// Reads one tile of an atlas at one mip, as if it were alone in an empty plane.

import package::rules::views::{Hit, hit_of, mean_surface, share_on_tile, PAGE_SIZE};
import super::assets::{assets, tiles};
import super::frame::Ray;
import super::surface::Surface;

// Albedo and coverage.
@group(0) @binding(5) var albedo_pages: texture_2d_array<f32>;
// The mean normal, and depth.
@group(0) @binding(6) var normal_pages: texture_2d_array<f32>;
// Roughness, metalness, occlusion and translucency. This plane and the next start at mip 1.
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
fn page_uv(place: TilePlace, uv: vec2f, mip: u32) -> vec2f {
    let inset = 0.5 / f32(place.size >> mip);
    return place.corner + clamp(uv, vec2(inset), vec2(1.0 - inset)) * (f32(place.size) * (1.0 / f32(PAGE_SIZE)));
}

fn tile_albedo(place: TilePlace, uv: vec2f, mip: u32) -> vec4f {
    let texel = textureSampleLevel(albedo_pages, page_sampler, page_uv(place, uv, mip), place.page, f32(mip));
    let side = f32(place.size >> mip);
    return vec4(texel.rgb, texel.a * share_on_tile(uv * side, side));
}

fn tile_normal_depth(place: TilePlace, uv: vec2f, mip: u32) -> vec4f {
    return textureSampleLevel(normal_pages, page_sampler, page_uv(place, uv, mip), place.page, f32(mip));
}

fn tile_exact(place: TilePlace, uv: vec2f, mip: u32) -> vec4f {
    return textureSampleLevel(exact_pages, page_sampler, page_uv(place, uv, mip), place.page, f32(mip));
}

// Completes a sample of `tile_albedo`, whose coverage may have been weighted since.
fn tile_hit(place: TilePlace, ray: TileRay, uv: vec2f, mip: u32, albedo: vec4f) -> Hit {
    return shaped_hit(place, ray, uv, mip, albedo, tile_normal_depth(place, uv, mip));
}

// Likewise, with the normal and the depth already known.
fn shaped_hit(place: TilePlace, ray: TileRay, uv: vec2f, mip: u32, albedo: vec4f, shape: vec4f) -> Hit {
    let coarse = max(mip, 1u);
    let at = page_uv(place, uv, coarse);
    var emission = vec4(0.0, 0.0, 0.0, place.specular);
    if place.specular < 0.0 {
        emission = textureSampleLevel(emission_pages, page_sampler, at, place.page, f32(coarse - 1u));
    }
    // A picture seen from behind stands for the side that was not captured.
    let side = sign(ray.depth.y);
    let z = 0.5 + side * (shape.w - 0.5);
    let material = textureSampleLevel(material_pages, page_sampler, at, place.page, f32(coarse - 1u));
    return hit_of(albedo, shape.xyz, material, emission, side, ray.depth.x + ray.depth.y * z);
}

// The normal is still in object space.
fn hit_surface(asset: u32, hit: Hit) -> Surface {
    return mean_surface(hit, assets[asset].emission_scale);
}
