// Reads one tile of an atlas at one mip, as if it were alone in an empty plane.

import package::rules::views::{Hit, hit_of, material_place, mean_surface, place_corner, place_page, share_on_tile, view_z, PAGE_SIZE};
import super::assets::{assets, tiles};
import super::frame::Ray;
import super::surface::Surface;

// Two planes: albedo and coverage; and from mip 1 on, emission and the specular scale.
@group(0) @binding(5) var srgb_pages: texture_2d_array<f32>;
// Two planes: the mean normal and depth; and from mip 1 on, roughness, metalness, occlusion and translucency.
@group(0) @binding(6) var linear_pages: texture_2d_array<f32>;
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

struct TilePlace {
    tile: u32,
    size: u32,
    first_mip: u32,
    // Negative when the emission plane has it.
    specular: f32,
}

fn tile_place(asset: u32, tile: u32) -> TilePlace {
    return TilePlace(tile, assets[asset].tile_size, assets[asset].first_mip, assets[asset].specular);
}

// The read stays half a texel inside the tile, so that no neighbour bleeds in.
fn read_pages(pages: texture_2d_array<f32>, corner: vec2f, page: u32, side: f32, texel: vec2f) -> vec4f {
    let uv = (corner + clamp(texel, vec2(0.5), vec2(side - 0.5))) * (1.0 / f32(PAGE_SIZE));
    return textureSampleLevel(pages, page_sampler, uv, page, 0.0);
}

// From the first of the pages' two planes. A mip that is not resident gives way to the finest that is.
fn read_tile(pages: texture_2d_array<f32>, place: TilePlace, uv: vec2f, wanted_mip: u32) -> vec4f {
    let mip = max(wanted_mip, place.first_mip);
    let at = tiles[place.tile].places[mip];
    let side = f32(place.size >> mip);
    return read_pages(pages, place_corner(at), place_page(at), side, uv * side);
}

// Likewise from the second.
fn read_tile_material(pages: texture_2d_array<f32>, place: TilePlace, uv: vec2f, wanted_mip: u32) -> vec4f {
    let mip = max(max(wanted_mip, place.first_mip), 1u);
    let at = material_place(tiles[place.tile].places[mip], mip);
    let side = f32(place.size >> mip);
    return read_pages(pages, place_corner(at), place_page(at), side, uv * side);
}

fn tile_albedo(place: TilePlace, uv: vec2f, mip: u32) -> vec4f {
    let texel = read_tile(srgb_pages, place, uv, mip);
    let side = f32(place.size >> mip);
    return vec4(texel.rgb, texel.a * share_on_tile(uv * side, side));
}

fn tile_normal_depth(place: TilePlace, uv: vec2f, mip: u32) -> vec4f {
    return read_tile(linear_pages, place, uv, mip);
}

fn tile_exact(place: TilePlace, uv: vec2f, mip: u32) -> vec4f {
    return read_tile(exact_pages, place, uv, mip);
}

// Completes a sample of `tile_albedo`, whose coverage may have been weighted since.
fn tile_hit(place: TilePlace, ray: TileRay, uv: vec2f, mip: u32, albedo: vec4f) -> Hit {
    return shaped_hit(place, ray, uv, mip, albedo, tile_normal_depth(place, uv, mip));
}

// Likewise, with the normal and the depth already known.
fn shaped_hit(place: TilePlace, ray: TileRay, uv: vec2f, mip: u32, albedo: vec4f, shape: vec4f) -> Hit {
    var emission = vec4(0.0, 0.0, 0.0, place.specular);
    if place.specular < 0.0 {
        emission = read_tile_material(srgb_pages, place, uv, mip);
    }
    let side = sign(ray.depth.y);
    let z = 0.5 + view_z(shape.w, side);
    let material = read_tile_material(linear_pages, place, uv, mip);
    return hit_of(albedo, shape.xyz, material, emission, side, ray.depth.x + ray.depth.y * z);
}

// The normal is still in object space.
fn hit_surface(asset: u32, hit: Hit) -> Surface {
    return mean_surface(hit, assets[asset].emission_scale);
}
