// What the map adds to the back end's programs: its terrain, minimum sizes, its fog, and the shade on the ground.
//
// They wrap the generated GLSL, so that no other host downloads them. `shaders/webgl/` defines the `birnam_` names, and
// its world space has the eye at the origin.

import { requireMembers } from '../bridge/checks.js';
import { glsl } from '../../wasm/birnam_webgl.js';
import { MAX_POINT_ENTRIES } from './options.js';
import { CELLS } from './terrain.js';

/** @import { Programs } from '../../webgl/programs.js' */
/** @import { Frame } from '../../webgl/types.js' */
/** @import { Device } from '../../webgl/device.js' */

/**
 * An instance has no spare field, so its entry in `points` is stored as a stretch along z of this much times its number,
 * from 1. The shader undoes it. A wood's trees have none.
 */
export const ENTRY_STRETCH = 1 / 256;

/** The programs whose instances darken the ground. */
export const SHADED = ['cards', 'splats'];

/** `INSTANCE_COLORED`. The style word then holds a colour, and not a tint. */
const FLAGS_COLORED = 64;

const PLACING = /* glsl */ `
uniform highp sampler2DArray birnam_map_terrain;
// Its columns and rows, its tiles per unit, and the exaggeration.
uniform vec4 birnam_map_terrain_grid;
// The eye's tile in that grid, and its place in the tile.
uniform vec4 birnam_map_terrain_eye;
// For woods and then each entry of points: the minimum width in pixels, and the share of their size that trees have.
uniform vec2 birnam_map_entries[${MAX_POINT_ENTRIES + 1}];
uniform float birnam_map_units_per_metre;

uniform vec3 birnam_map_sun;

// The ground's rise along x and z under the instance: its triangle's, and a smooth one.
vec2 map_slope = vec2(0.0);
vec2 map_smooth_slope = vec2(0.0);
// How much brighter than on level ground a wood is there.
float map_relief = 1.0;
float map_past_switch;

float map_index(int place) {
  return texelFetch(birnam_map_terrain, ivec3(place % ${CELLS + 1}, place / ${CELLS + 1}, 0), 0).x;
}

// Returns false where the map draws no ground. terrain.js describes the texture.
bool map_ground(vec2 point, out float height) {
  height = 0.0;
  vec4 grid = birnam_map_terrain_grid;
  if (grid.w == 0.0) return true;
  vec2 at = birnam_map_terrain_eye.zw + point * grid.z;
  vec2 tile = birnam_map_terrain_eye.xy + floor(at);
  if (any(lessThan(tile, vec2(0.0))) || any(greaterThanEqual(tile, grid.xy))) return false;
  float entry = map_index(int(tile.y * grid.x + tile.x));
  float cells_per_unit = grid.z * ${CELLS}.0;
  for (int depth = 0; depth < 24 && entry > 0.0; depth++) {
    at = 2.0 * fract(at);
    cells_per_unit *= 2.0;
    entry = map_index(int(entry) + 2 * int(at.y) + int(at.x));
  }
  if (entry == 0.0) return false;
  at = min(fract(at) * ${CELLS}.0, ${CELLS - 1}.9999);
  ivec3 cell = ivec3(at, -entry);
  at = fract(at);
  bool is_east = at.x > at.y;
  vec3 first = texelFetch(birnam_map_terrain, cell, 0).xyz;
  vec3 corner = texelFetch(birnam_map_terrain, cell + (is_east ? ivec3(1, 0, 0) : ivec3(0, 1, 0)), 0).xyz;
  vec3 last = texelFetch(birnam_map_terrain, cell + ivec3(1, 1, 0), 0).xyz;
  mat2x3 rise = is_east ? mat2x3(corner - first, last - corner) : mat2x3(last - corner, corner - first);
  vec3 ground = grid.w * (first + rise * at);
  height = ground.x;
  map_slope = grid.w * cells_per_unit * vec2(rise[0].x, rise[1].x);
  map_smooth_slope = cells_per_unit * ground.yz;
  return true;
}

// The CPU lists meshes by where they are stored, so the cross-fade must go by that too.
float birnam_instance_past_switch() {
  return map_past_switch;
}

bool birnam_unpack_instance(uvec4 entry, uint slot) {
  float height;
  if (!stored_unpack_instance(entry, slot) || !map_ground(birnam_instance_origin.xz, height)) return false;
  map_past_switch = stored_instance_past_switch();
  float stretch = length(birnam_instance_basis[2]) / length(birnam_instance_basis[0]);
  int number = clamp(int(round((stretch - 1.0) / ${ENTRY_STRETCH})), 0, ${MAX_POINT_ENTRIES});
  vec2 sizing = birnam_map_entries[number];
  // On a slope that faces away from the sun, trees shade each other. Without this, a wood would hide the map's relief.
  if (number == 0 && ((birnam_instance_style >> 24) & ${FLAGS_COLORED}u) == 0u) {
    float facing = dot(normalize(vec3(-map_smooth_slope.x, 1.0, -map_smooth_slope.y)), birnam_map_sun);
    map_relief = clamp((facing + 0.1) / (max(birnam_map_sun.y, 0.2) + 0.1), 0.3, 1.4);
    uvec3 tint = uvec3(min(vec3((uvec3(birnam_instance_style) >> uvec3(0, 8, 16)) & 255u) * map_relief, 255.0));
    birnam_instance_style = (birnam_instance_style & 0xff000000u) | tint.r | (tint.g << 8) | (tint.b << 16);
  }
  birnam_instance_radius /= stretch;
  float pixel = birnam_pixel_width(dot(birnam_instance_origin, birnam_camera_forward));
  float growth = sizing.y * max(1.0, sizing.x * pixel / (2.0 * birnam_instance_radius));
  vec3 scale = growth * vec2(birnam_map_units_per_metre, 1.0).xyx;
  vec3 to_center = (birnam_instance_center - birnam_instance_origin) * scale;
  birnam_instance_origin.y = height - birnam_camera_eye.y;
  birnam_instance_center = birnam_instance_origin + to_center;
  birnam_instance_basis = mat3(
    birnam_instance_basis[0] * scale, birnam_instance_basis[1] * scale, birnam_instance_basis[2] * scale / stretch);
  birnam_instance_radius *= growth;
  return growth > 0.0;
}
`;

/** As MapLibre's own, which is drawn before custom layers. */
const FOG = /* glsl */ `
// The depths at which MapLibre's fog depth is 0 and 1, in clip w; the fog depth at which it starts; and its opacity.
uniform vec4 birnam_map_fog;
// In linear light. The horizon's w is the fog depth at which it starts to take over.
uniform vec3 birnam_map_fog_color;
uniform vec4 birnam_map_horizon;

vec3 map_fogged(vec3 color, float inverse_w) {
  vec4 fog = birnam_map_fog;
  float depth = min(fog.y / (fog.y - fog.x) * (1.0 - fog.x * inverse_w), 1.0);
  if (fog.w == 0.0 || depth <= fog.z) return color;
  float horizon = smoothstep(min(birnam_map_horizon.w, 0.9999), 1.0, depth);
  vec3 haze = mix(birnam_map_fog_color, birnam_map_horizon.rgb, horizon);
  float share = (depth - fog.z) / (1.0 - fog.z);
  share *= share * fog.w;
  #ifdef FOG_IS_A_PASS
    return mix(color, pow(haze, vec3(1.0 / 2.2)), share);
  #else
    return pow(mix(pow(color, vec3(2.2)), haze, share), vec3(1.0 / 2.2));
  #endif
}
`;

/** A soft ellipse on the ground for each card and splat, from its foot away from the sun. */
const SHADE_VERTEX = /* glsl */ `
uniform vec4 birnam_map_shade;
// In the unit circle, and the logarithm of the light that its middle lets through.
out vec3 shade_point;
flat out vec3 shade_color;

void main() {
  gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
  uvec4 entry = birnam_list_entry(uint(gl_InstanceID));
  if (!birnam_unpack_instance(entry, (entry.w & ~63u) + uint(birnam_in_corner.z))) return;
  float crown = birnam_asset_record(birnam_instance_asset, birnam_ASSET_BOX).w * length(birnam_instance_basis[0]);
  float height = 2.0 * (birnam_instance_center.y - birnam_instance_origin.y);
  vec2 away = -normalize(birnam_map_sun.xz + vec2(1e-6));
  float reach = 0.35 * height * length(birnam_map_sun.xz) / max(birnam_map_sun.y, 0.6);
  vec2 own = vec2(1.1 * crown, 1.1 * crown + reach);
  // A merged slot's ellipse is as wide as the slot, and as dark as all of its trees' would be.
  vec2 radii = max(own, birnam_instance_merged.w);
  float layers = birnam_instance_merged.w > 0.0 ? birnam_instance_merged.z * own.x * own.y / (radii.x * radii.y) : 1.0;
  vec2 corner = birnam_in_corner.xy * CORNER_SCALE;
  // In a far wood, a smaller shape without a soft edge darkens as much, for a third of the pixels.
  bool is_flat = entry.w > 0xffffffu && radii.x < 5.0 * birnam_pixel_width(length(birnam_instance_origin));
  shade_point = vec3(is_flat ? vec2(0.0) : corner, layers * log2(max(1.0 - birnam_map_shade.a, 0.01)));
  // Its splat shows only the lit tops, and a dark ground between such splats would be grain.
  float brightness = sqrt(map_relief) * (birnam_instance_merged.w > 0.0 ? 1.25 : 1.0);
  float w = (birnam_camera_clip_from_world * vec4(birnam_instance_origin, 1.0)).w;
  shade_color = map_fogged(birnam_map_shade.rgb * brightness, 1.0 / max(w, 1e-6));
  vec2 offset = mat2(away.y, -away.x, away) * ((is_flat ? 0.6 : 1.0) * corner * radii + vec2(0.0, reach));
  vec3 point = birnam_instance_origin + vec3(offset.x, dot(offset, map_slope), offset.y);
  // Terrain curves away from the plane at the foot, so the ellipse is moved towards the eye.
  float lift = birnam_map_terrain_grid.w == 0.0 ? 0.0 : min(radii.y / length(point), 0.5);
  gl_Position = birnam_camera_clip_from_world * vec4(point * (1.0 - lift), 1.0);
}
`;

const SHADE_FRAGMENT = /* glsl */ `
precision highp float;
in vec3 shade_point;
flat in vec3 shade_color;
out vec4 color;

void main() {
  color = vec4(shade_color, 1.0 - exp2(shade_point.z * (1.0 - smoothstep(0.1, 1.0, dot(shade_point.xy, shade_point.xy)))));
}
`;

/**
 * Renames a function to `stored_NAME`, and leaves a prototype for its replacement.
 * @type {(source: string, name: string) => string}
 */
function unbound(source, name) {
  const definition = new RegExp(`(\\w+) birnam_${name}(\\([^)]*\\))\\s*\\{`);
  requireMembers("Birnam's GLSL", { [name]: definition.exec(source) ?? undefined });
  return source.replace(definition, `$1 birnam_${name}$2;\n$1 stored_${name}$2 {`);
}

/**
 * @param {boolean} isFogAPass Whether the map blends its fog over the picture, or mixes it into the terrain in linear light.
 * @returns {import('../../webgl/types.js').Hooks['sources']}
 */
export function mapSources(isFogAPass) {
  const fog = `${isFogAPass ? '#define FOG_IS_A_PASS' : ''}${FOG}`;
  return (program, entry) => {
    const [declarations, main] = glsl(program, 'vertex');
    // The far field's own programs draw no instances.
    const placing = program.startsWith('far_')
      ? declarations
      : ['unpack_instance', 'instance_past_switch'].reduce(unbound, declarations) + PLACING;
    if (entry === 'shade') {
      // A card's quad encloses the unit circle, and a splat's triangle is scaled to.
      const vertex = SHADE_VERTEX.replace('CORNER_SCALE', program === 'splats' ? 'vec2(3.46, 3.0)' : '1.0');
      return [`${placing}\n${fog}${vertex}`, SHADE_FRAGMENT];
    }
    const fragment = glsl(program, entry).join('');
    if (entry !== 'color') return [placing + main, fragment];
    const output = /out vec4 (\w+);/.exec(fragment)?.[1];
    const inverseW =
      program === 'far_field'
        ? '1.0 / (birnam_camera_clip_from_world * vec4(birnam_found_point, 1.0)).w'
        : 'gl_FragCoord.w';
    const fogged = `void main() { lit_main(); ${output}.rgb = map_fogged(${output}.rgb, ${inverseW}); }`;
    return [placing + main, `${fragment.replace('void main(', 'void lit_main(')}\n${fog}${fogged}`];
  };
}

/**
 * Darkens the ground under the cards and splats of a frame. Every mesh is among the cards too.
 * @param {Device} device
 * @param {Frame} frame Of a `solid` pass, which lists every instance once.
 * @param {Programs} programs
 */
export function drawShade(device, frame, programs) {
  const runs = frame.draws.filter(({ drawable }) => SHADED.includes(Object(device.drawables.get(drawable)).program));
  // A run is drawn once for each kind of atlas page.
  const once = new Map(runs.reverse().map((draw) => [draw.uniforms.first, draw]));
  const draws = [...once.values()].map((draw) => ({
    ...draw,
    // Each slot's quad, and not its grid.
    indices: draw.uniforms.has_relief ? { start: 0, end: draw.indices.start } : draw.indices,
    instances: Number(draw.uniforms.count),
    uniforms: { ...draw.uniforms, copies: 1 },
    blend: /** @type {const} */ ('over'),
    writesDepth: false,
    variant: null,
  }));
  programs.draw({ ...frame, draws }, 'shade', {});
}
