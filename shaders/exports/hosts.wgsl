// The rules that a WebGPU host's own materials call. The build writes them out as one text, without this entry point.

import package::rules::gbuffer::{
    gbuffer_albedo, gbuffer_depth, gbuffer_edge, gbuffer_emission, gbuffer_material, gbuffer_normal, gbuffer_shadow_offset, gbuffer_sway,
};
import package::rules::lighting::{ambient_response, host_diffuse, host_roughness, host_specular};
import package::rules::lit_layer::{
    layer_corner, layer_motion, layer_normal, layer_point, layer_shadow_metric, layer_shadow_point, layer_shadowed, layer_texel,
};
import package::rules::shadow_offset::host_shadow_offset;

@fragment
fn reach_host_rules() {
    _ = gbuffer_albedo(vec4u()) * gbuffer_material(vec4u()) * gbuffer_depth(vec4u()) * gbuffer_shadow_offset(vec4u());
    _ = gbuffer_normal(vec4u()) * gbuffer_emission(vec4u()) * gbuffer_sway(vec4u()) * gbuffer_edge(vec4u()).x;
    _ = host_diffuse(vec3f(), vec3f(), vec3f(), 0.0, 0.0) * host_specular(vec3f(), vec3f(), vec4f(), 0.0, vec3f(), vec3f());
    _ = ambient_response(0.0) * host_roughness(0.0, vec3f()) * host_shadow_offset(0.0, 0.0);
    _ = layer_texel(layer_corner(0u) + layer_motion(vec4f(), vec4f()), vec2u());
    _ = layer_shadow_point(layer_point(mat4x4f(), vec2f(), 0.0), layer_shadow_metric(0.0, vec4f()), 0.0);
    _ = layer_shadowed(layer_normal(vec3f(), vec3f(), vec3f()), vec2f(), 0.0, 0.0);
}
