// The rules that a WebGPU host's own materials call. The build writes them out as one text, without this entry point.

import package::rules::lighting::{ambient_response, host_diffuse, host_roughness, host_shadowed_share, host_specular};
import package::rules::shadow_offset::host_shadow_offset;

@fragment
fn reach_host_rules() {
    _ = host_diffuse(vec3f(), vec3f(), 0.0, 0.0) * host_specular(vec3f(), vec3f(), vec4f(), 0.0, vec3f(), vec3f());
    _ = ambient_response(0.0) * host_roughness(0.0, vec3f()) * host_shadowed_share(0.0, 0.0) * host_shadow_offset(0.0, 0.0);
}
