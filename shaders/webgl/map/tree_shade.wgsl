// Darkens the ground under each card or splat, with a soft ellipse.

import package::shared::store::CHUNK_SIZE;
import package::webgl::plots::is_planted;
import package::webgl::tables::{asset_record, ASSET_BOX};
import package::webgl::uniforms::{draw, pixel_width};
import package::webgl::vertex::{instance_asset, instance_basis, instance_center, instance_origin, list_entry, unpack_instance};
import super::shade::{lifted_position, shade_color, shade_direction, shade_radii, shade_transmittance};
import super::terrain::{ground_slope, slope_brightness};

// A card's quad encloses the unit circle, and a splat's triangle is scaled to.
@if(CARDS) const CORNER_SCALE: vec2f = vec2(1.0);
@if(SPLATS) const CORNER_SCALE: vec2f = vec2(3.46, 3.0);
// In a wood, an ellipse with a smaller radius than this has no soft edge. At `FLAT_SCALE` it darkens as much, for a third of the pixels.
const MAX_FLAT_PIXELS: f32 = 5.0;
const FLAT_SCALE: f32 = 0.6;

var<private> in_corner: vec3f;
// In the unit circle.
var<private> smooth_ellipse: vec2f;
var<private> flat_shade: vec3f;

@vertex
fn vertex(@builtin(instance_index) instance_index: u32) -> @builtin(position) vec4f {
    let entry = list_entry(instance_index);
    if !unpack_instance(entry, (entry.w & ~(CHUNK_SIZE - 1u)) + u32(in_corner.z) * draw.stride) {
        return vec4(2.0, 2.0, 2.0, 1.0);
    }
    let crown_radius = asset_record(instance_asset, ASSET_BOX).w * length(instance_basis[0]);
    let radii = shade_radii(crown_radius, 2.0 * (instance_center.y - instance_origin.y)) * sqrt(f32(draw.stride));
    let corner = in_corner.xy * CORNER_SCALE;
    let is_in_wood = is_planted(entry.w);
    let is_flat = is_in_wood && radii.x < MAX_FLAT_PIXELS * pixel_width(length(instance_origin));
    smooth_ellipse = select(corner, vec2(0.0), is_flat);
    flat_shade = shade_color(instance_origin, select(1.0, sqrt(slope_brightness()), is_in_wood));
    let away = shade_direction();
    let along_axes = select(1.0, FLAT_SCALE, is_flat) * corner * radii + vec2(0.0, radii.y - radii.x);
    let offset = mat2x2(vec2(away.y, -away.x), away) * along_axes;
    return lifted_position(instance_origin + vec3(offset.x, dot(offset, ground_slope), offset.y), radii.y);
}

@fragment
fn color() -> @location(0) vec4f {
    let strength = 1.0 - smoothstep(0.1, 1.0, dot(smooth_ellipse, smooth_ellipse));
    return vec4(flat_shade, 1.0 - pow(shade_transmittance(), strength));
}
