// Composites the unlit surfaces of the near field and the far-field cache, as a G-buffer or as a layer of plain textures.

import package::rules::gbuffer::{pack_gbuffer_first, pack_gbuffer_second};
import package::rules::instance::OUTLINE_COLOR;
import package::rules::reprojection::{FarTexel, without_overshoot};
import package::shared::composite::{far_behind, order_of, outline_offset, selection_at};
import package::shared::far_field::{far_color, far_cubic, far_surface, far_tap, far_taps};
import package::shared::frame::{frame, pixel_ray, ray_point};
import package::shared::full_screen::full_screen_corner;
import package::shared::mesh_edges::edge_shift;
import package::shared::near_field::{near_depth_at, near_state, resolved_surface};
import package::shared::presenting::{frame_pixel, frame_point, host_depth, target_size};
import package::shared::raster_texel::{texel_mover, texel_surface};
import package::shared::screen_tiles::STATE_RASTERISED;
import package::shared::sway::{swayed, NO_MOVER};
import package::shared::upscale::{NearSample, is_upscaled, near_tap, upscaled_depth};

@group(0) @binding(78) var gbuffer_first: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(79) var gbuffer_second: texture_storage_2d<rg32uint, write>;

// Premultiplied. The columns are albedo and coverage; normal and occlusion; roughness, metalness and translucency; emission.
alias Planes = mat4x4f;

fn far_planes(far: FarTexel) -> Planes {
    if far.inverse_depth == 0.0 {
        return Planes();
    }
    let taps = far_taps(far);
    let center = far_tap(far_color, taps.center, 0u);
    let filtered = far_cubic(far_color, taps, center);
    let albedo = without_overshoot(filtered);
    // Only the albedo and the normal hold fine detail. The rest take one tap, and are brought to the same coverage.
    let rescale = albedo.a / max(center.a, 1e-3);
    var emission = vec4(0.0);
    if textureNumLayers(far_color) > 2u {
        emission = far_tap(far_color, taps.center, 2u) * rescale;
    }
    let shape = far_cubic(far_surface, taps, far_tap(far_surface, taps.center, 0u)) * (albedo.a / max(filtered.a, 1e-3));
    return Planes(albedo, shape, far_tap(far_surface, taps.center, 2u) * rescale, emission);
}

struct LayerPixel {
    depth: f32,
    albedo: vec4f,
    normal: vec3f,
    // Roughness, metalness, occlusion and translucency.
    material: vec4f,
    emission: vec3f,
    edge: vec2f,
    sway: vec3f,
    shadow_offset: u32,
}

// They are not premultiplied.
fn texel_planes(texel: vec4u) -> Planes {
    let it = texel_surface(texel);
    return Planes(vec4(it.albedo, 1.0), vec4(it.normal, it.occlusion), vec4(it.roughness, it.metallic, it.translucency, 0.0), vec4(it.emission, 0.0));
}

fn upscaled_planes(point: vec2f) -> Planes {
    var planes = Planes();
    for (var i = 0u; i < 4u; i++) {
        let tap = near_tap(point, i);
        let weight = near_depth_at(tap.pixel).coverage * tap.weight;
        if weight > 0.0 {
            planes += texel_planes(textureLoad(resolved_surface, tap.pixel, 0)) * weight;
        }
    }
    return planes;
}

fn layer_pixel(target_pixel: vec2u) -> LayerPixel {
    let point = frame_point(target_pixel);
    var sampled = NearSample(near_depth_at(vec2u(point)), vec2u(point));
    if is_upscaled() {
        sampled = upscaled_depth(point);
    }
    let near = sampled.seen;
    let pixel = sampled.pixel;
    let far = far_behind(point, near, near.coverage);
    var planes = far_planes(far);
    let order = order_of(near, near.coverage, far, planes[0].a);
    planes *= order.far_weight;
    var mover = NO_MOVER;
    if near.coverage > 0.0 {
        let texel = textureLoad(resolved_surface, pixel, 0);
        if is_upscaled() {
            planes += upscaled_planes(point) * order.near_weight;
        } else {
            planes += texel_planes(texel) * (near.coverage * order.near_weight);
        }
        mover = select(NO_MOVER, texel_mover(texel), order.near_shows_most);
    }
    let coverage = planes[0].a;
    planes *= 1.0 / max(coverage, 1e-6);

    // The outline shows on the selected instance's own rim, since a host shades nothing outside its coverage.
    var rim = 0.0;
    if frame.outline != 0u && coverage > 0.0 {
        let own = selection_at(pixel, far, vec2(0)).x;
        for (var i = 0; i < 9 && own > 0.0; i++) {
            rim = max(rim, own - selection_at(pixel, far, outline_offset(i)).x);
        }
    }
    var edge = vec2(0.0);
    if frame.finds_edges != 0u && !is_upscaled() && near_state(pixel) == STATE_RASTERISED {
        edge = edge_shift(vec2i(pixel));
    }
    return LayerPixel(
        host_depth(order.depth), vec4(saturate(planes[0].rgb), coverage), planes[1].xyz / max(length(planes[1].xyz), 1.0),
        saturate(vec4(planes[2].xy, planes[1].w, planes[2].z)), planes[3].rgb + OUTLINE_COLOR * saturate(rim * 2.0 - 0.4),
        edge, swayed(mover, ray_point(pixel_ray(point), order.depth)), order.shadow_offset,
    );
}

@compute @workgroup_size(16, 16)
fn pack_gbuffer(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < target_size()) {
        let it = layer_pixel(id.xy);
        textureStore(gbuffer_first, id.xy, pack_gbuffer_first(it.depth, it.albedo, it.normal, it.material, it.edge));
        textureStore(gbuffer_second, id.xy, vec4(pack_gbuffer_second(it.emission, it.sway, it.shadow_offset), 0u, 0u));
    }
}

@vertex
fn present_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return full_screen_corner(index);
}

struct AlbedoTargets {
    @location(0) albedo: vec4f,
    @location(1) normal: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn albedo_fragment(@builtin(position) position: vec4f) -> AlbedoTargets {
    let it = layer_pixel(frame_pixel(position));
    return AlbedoTargets(it.albedo, vec4(it.normal, it.albedo.a), it.depth);
}

struct MaterialTargets {
    @location(0) material: vec4f,
    @location(1) emission: vec4f,
    @location(2) translucency: f32,
    @location(3) edge: vec2f,
    @location(4) sway: vec4f,
}

@fragment
fn material_fragment(@builtin(position) position: vec4f) -> MaterialTargets {
    let it = layer_pixel(frame_pixel(position));
    let coverage = it.albedo.a;
    return MaterialTargets(vec4(it.material.xyz, coverage), vec4(it.emission, coverage), it.material.w, it.edge, vec4(it.sway, coverage));
}
