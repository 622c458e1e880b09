// MapLibre's fog, which it draws before custom layers.

import super::uniforms::map;

const MAP_GAMMA: f32 = 2.2;

// Both colours are sRGB.
fn with_map_fog(color: vec3f, inverse_w: f32) -> vec3f {
    let fog = map.fog;
    let depth = min(fog.y / (fog.y - fog.x) * (1.0 - fog.x * inverse_w), 1.0);
    if fog.w == 0.0 || depth <= fog.z {
        return color;
    }
    let haze = mix(map.fog_color, map.horizon.rgb, smoothstep(min(map.horizon.w, 0.9999), 1.0, depth));
    let into_fog = (depth - fog.z) / (1.0 - fog.z);
    let share = into_fog * into_fog * fog.w;
    if map.fog_is_pass != 0u {
        return mix(color, pow(haze, vec3(1.0 / MAP_GAMMA)), share);
    }
    return pow(mix(pow(color, vec3(MAP_GAMMA)), haze, share), vec3(1.0 / MAP_GAMMA));
}
