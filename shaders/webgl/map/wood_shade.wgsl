// Darkens the ground under a chunk of a cover whose slots are a few pixels wide. One small grid is draped over the terrain, and each pixel looks up its slot.
// That takes an eighth of the vertices of an ellipse for each slot.

import package::rules::instance::{stored_asset, stored_scale, stored_style, style_has};
import package::shared::store::INSTANCE_DRAWN;
import package::webgl::plots::{is_handed_over, plot_header, plot_texel};
import package::webgl::tables::{asset_record, ASSET_BOX, ASSET_SPHERE};
import package::webgl::uniforms::camera;
import package::webgl::vertex::list_entry;
import super::shade::{lifted_position, shade_color, shade_direction, shade_radii, shade_transmittance};
import super::terrain::{find_ground, ground_height, slope_brightness};
import super::uniforms::map;

const CHUNK_SIDE: f32 = 8.0;
// The area of an ellipse's shade, over the product of its radii.
const SHADE_AREA: f32 = 1.8;
// In cells. The grid is moved away from the sun as far as the ellipse of such a tree is.
const USUAL_HEIGHT: f32 = 3.0;
// A merged splat shows only the lit tops, and a dark ground between such splats would be grain.
const MERGED_BRIGHTNESS: f32 = 1.25;

var<private> in_corner: vec3f;
// In slots, from the chunk's first corner.
var<private> smooth_place: vec2f;
// The alpha is 0 where the map draws no ground.
var<private> smooth_shade: vec4f;
var<private> flat_first_slot: u32;
var<private> flat_header: vec4f;

@vertex
fn vertex(@builtin(instance_index) instance_index: u32) -> @builtin(position) vec4f {
    let entry = list_entry(instance_index);
    flat_first_slot = entry.w;
    flat_header = plot_header(entry.w);
    smooth_place = 0.5 * CHUNK_SIDE * (in_corner.xy + 1.0);
    let slot_width = flat_header.y * flat_header.z;
    var point = bitcast<vec3f>(entry.xyz) + 0.5 * CHUNK_SIDE * slot_width * vec3(in_corner.x, 0.0, in_corner.y);
    let shift = shade_direction() * shade_radii(0.0, USUAL_HEIGHT * flat_header.y).y;
    point += vec3(shift.x, 0.0, shift.y);
    let has_ground = find_ground(point.xz);
    point.y = select(point.y, ground_height - camera.eye.y, has_ground);
    smooth_shade = vec4(shade_color(point, select(1.0, MERGED_BRIGHTNESS, flat_header.z > 1.0) * sqrt(slope_brightness())), f32(has_ground));
    return lifted_position(point, 2.0 * slot_width);
}

@fragment
fn color() -> @location(0) vec4f {
    let place = vec2u(clamp(smooth_place, vec2(0.0), vec2(CHUNK_SIDE - 0.5)));
    let slot = flat_first_slot + u32(CHUNK_SIDE) * place.y + place.x;
    let second = plot_texel(slot, 1u);
    if !style_has(stored_style(second), INSTANCE_DRAWN) || !is_handed_over(slot, flat_header) {
        discard;
    }
    let asset = stored_asset(second);
    let scale = stored_scale(second);
    let size = map.entries[0].y * scale.xy * vec2(map.units_per_metre, 2.0);
    let radii = shade_radii(asset_record(asset, ASSET_BOX).w * size.x, asset_record(asset, ASSET_SPHERE).y * size.y);
    // In a merged slot, the scale's z is the square root of the share of its cells that are filled.
    let trees_per_metre = select(1.0, scale.z, flat_header.z > 1.0) / flat_header.y;
    // Trees are evenly spaced, so every point lies under one of the two nearest whole numbers of shades.
    let shades = SHADE_AREA * radii.x * radii.y * trees_per_metre * trees_per_metre;
    let transmittance = pow(shade_transmittance(), floor(shades)) * mix(1.0, shade_transmittance(), fract(shades));
    return vec4(smooth_shade.rgb, smooth_shade.a * (1.0 - transmittance));
}
