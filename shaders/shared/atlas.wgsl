// Reads one tile of an atlas at one level, as if it were alone in an empty plane.

import super::assets::{assets, tiles, ASSET_EXTRAS};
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

fn tile_ray(tile: u32, ray: Ray) -> TileRay {
    let to_tile = mat3x4(tiles[tile].u_axis, tiles[tile].v_axis, tiles[tile].depth_axis);
    let origin = vec4(ray.origin, 1.0) * to_tile;
    let direction = vec4(ray.direction, 0.0) * to_tile;
    let per_z = 1.0 / select(direction.z, 1e-20, abs(direction.z) < 1e-20);
    let slope = direction.xy * per_z;
    return TileRay(origin.xy - slope * origin.z, slope, vec2(-origin.z, 1.0) * per_z);
}

// A flat picture seen at a slant is narrower than the solid that it shows, since the side that has come
// into view is missing from it. Where views blend, rays are drawn in towards the middle to make up for that.
fn view_ray(slanted: bool, tile: u32, ray: Ray) -> TileRay {
    if !slanted {
        return tile_ray(tile, ray);
    }
    let along = normalize(ray.direction);
    let axis = normalize(tiles[tile].depth_axis.xyz);
    let cosine = dot(axis, along);
    let across = axis - along * cosine;
    return tile_ray(tile, Ray(ray.origin - across * (dot(ray.origin, across) / (1.0 + abs(cosine))), ray.direction));
}

// Where to sample the page, kept half a texel inside the tile so that no neighbour bleeds in.
fn page_uv(asset: u32, tile: u32, uv: vec2f, level: u32) -> vec2f {
    let size = assets[asset].tile_size;
    let inset = 0.5 / f32(size >> level);
    return tiles[tile].corner + clamp(uv, vec2(inset), vec2(1.0 - inset)) * (f32(size) / f32(PAGE_SIZE));
}

// The share of a bilinear sample that falls on the tile. Fading by it keeps total coverage true at every level.
fn on_tile(asset: u32, uv: vec2f, level: u32) -> f32 {
    let share = saturate(min(uv, 1.0 - uv) * f32(assets[asset].tile_size >> level) + 0.5);
    return share.x * share.y;
}

fn tile_albedo(asset: u32, tile: u32, uv: vec2f, level: u32) -> vec4f {
    let texel = textureSampleLevel(albedo_pages, page_sampler, page_uv(asset, tile, uv, level), tiles[tile].page, f32(level));
    return vec4(texel.rgb, texel.a * on_tile(asset, uv, level));
}

fn tile_normal_depth(asset: u32, tile: u32, uv: vec2f, level: u32) -> vec4f {
    return textureSampleLevel(normal_pages, page_sampler, page_uv(asset, tile, uv, level), tiles[tile].page, f32(level));
}

fn tile_exact(asset: u32, tile: u32, uv: vec2f, level: u32) -> vec4f {
    return textureSampleLevel(exact_pages, page_sampler, page_uv(asset, tile, uv, level), tiles[tile].page, f32(level));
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

// Completes a sample of `tile_albedo`, whose coverage may have been weighted since.
fn tile_hit(asset: u32, tile: u32, ray: TileRay, uv: vec2f, level: u32, albedo: vec4f) -> Hit {
    let shape = tile_normal_depth(asset, tile, uv, level);
    let coarse = max(level, 1u);
    let at = page_uv(asset, tile, uv, coarse);
    let page = tiles[tile].page;
    var emission = vec4(0.0, 0.0, 0.0, assets[asset].specular);
    if (assets[asset].flags & ASSET_EXTRAS) != 0u {
        emission = textureSampleLevel(emission_pages, page_sampler, at, page, f32(coarse - 1u));
    }
    // A picture seen from behind stands for the side that was not captured.
    let side = sign(ray.depth.y);
    let z = 0.5 + side * (shape.w - 0.5);
    return Hit(
        vec4(albedo.rgb, 1.0) * albedo.a,
        vec4((shape.xyz * 2.0 - 1.0) * side, ray.depth.x + ray.depth.y * z) * albedo.a,
        textureSampleLevel(material_pages, page_sampler, at, page, f32(coarse - 1u)) * albedo.a,
        emission * albedo.a,
    );
}

fn hit_depth(hit: Hit) -> f32 {
    return hit.normal.w / hit.albedo.w;
}

// The normal is still in object space.
fn hit_surface(asset: u32, hit: Hit) -> Surface {
    let scale = 1.0 / hit.albedo.w;
    let material = hit.material * scale;
    return Surface(
        hit.albedo.rgb * scale, hit.normal.xyz * scale, material.x, material.y, material.z, material.w,
        hit.emission.w * scale, hit.emission.rgb * (scale * assets[asset].emission_scale),
    );
}
