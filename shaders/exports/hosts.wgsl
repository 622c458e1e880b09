// The rules that a WebGPU host's own materials call. The build writes them out as one text, without this entry point.

import package::rules::gbuffer::{
    gbuffer_albedo, gbuffer_depth, gbuffer_edge, gbuffer_emission, gbuffer_material, gbuffer_normal, gbuffer_shadow_offset, gbuffer_sway,
};
import package::rules::lighting::{ambient_response, host_diffuse, host_roughness, host_shadowed_share, host_specular};
import package::rules::shadow_offset::host_shadow_offset;

@fragment
fn reach_host_rules() {
    _ = gbuffer_albedo(vec4u()) * gbuffer_material(vec4u()) * gbuffer_depth(vec4u()) * gbuffer_shadow_offset(vec4u());
    _ = gbuffer_normal(vec4u()) * gbuffer_emission(vec4u()) * gbuffer_sway(vec4u()) * gbuffer_edge(vec4u()).x;
    _ = host_diffuse(vec3f(), vec3f(), 0.0, 0.0) * host_specular(vec3f(), vec3f(), vec4f(), 0.0, vec3f(), vec3f());
    _ = ambient_response(0.0) * host_roughness(0.0, vec3f()) * host_shadowed_share(0.0, 0.0) * host_shadow_offset(0.0, 0.0);
}
