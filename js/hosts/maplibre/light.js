// The style's light and fog, as the shaders take them.

import { styleSpec } from '../../wasm/maplibre-libraries.js';
import { isAtLeast } from '../bridge/checks.js';
import { compileValue, linearColor } from './expressions.js';
import { worldMetres } from './mercator.js';

/** @import { CustomRenderMethodInput, Map as MapLibre } from 'maplibre-gl' */
/** @import { Vec3 } from '../../core/types.js' */
/** @import { Sun } from './types.js' */

/** What an intensity of 1 is for the sun and for the sky. Maps are paler than photographs, so both are high. */
const [SUN, SKY] = [2.4, 1.5];
/** About how much brighter than its albedo a crown is under the map's default light. */
const EXPOSURE = 2.2;
/** The sRGB colour that the ground tends to under many trees. */
const SHADE = [0.17, 0.25, 0.14];
/** From this version, MapLibre draws its fog in a pass of its own, and on flat ground too. */
const FOG_PASS_VERSION = '6.21';
const RADIANS = Math.PI / 180;

/**
 * The albedo that shows as a colour under the map's default light, so that a legend can match it, and the colour's alpha.
 * @param {unknown} color
 */
export function albedoOf(color) {
  const [red, green, blue, mix] = linearColor('color', color);
  return { albedo: [red / EXPOSURE, green / EXPOSURE, blue / EXPOSURE], mix };
}

/** @type {Map<string, import('./expressions.js').Evaluate>} By their JSON. */
const compiled = new Map();
const MAX_COMPILED = 64;

/**
 * A property of the style's `light` or `sky`, which may depend on the zoom.
 * @param {MapLibre} map
 * @param {'light' | 'sky'} group
 * @param {string} name
 */
function styleValue(map, group, name) {
  const spec = Object(styleSpec)[group][name];
  const value = Object(group === 'light' ? map.getLight() : map.getSky())[name] ?? spec.default;
  const isExpression = Array.isArray(value) && typeof value[0] === 'string';
  // The `stops` of old styles are not followed.
  if (!isExpression) return value.stops ? spec.default : value;
  const key = JSON.stringify(value);
  if (compiled.size > MAX_COMPILED) compiled.clear();
  if (!compiled.has(key)) compiled.set(key, compileValue(name, value, spec));
  return compiled.get(key)?.({ zoom: map.getZoom() }) ?? spec.default;
}

/**
 * The map's light has one colour, and its intensity is the contrast between lit and unlit faces.
 * @param {MapLibre} map
 */
function sunOfMap(map) {
  const [anchor, [, azimuth, polar], color, contrast] = ['anchor', 'position', 'color', 'intensity'].map((name) =>
    styleValue(map, 'light', name),
  );
  const turn = anchor === 'viewport' ? map.getBearing() : 0;
  return {
    azimuth: azimuth + turn,
    elevation: 90 - polar,
    color,
    intensity: 0.4 + 1.2 * contrast,
    ambient: 1.5 - contrast,
  };
}

/**
 * @param {MapLibre} map
 * @param {Sun | null} sun
 * @param {number} shade
 */
export function lightOf(map, sun, shade) {
  const { azimuth, elevation, color = 'white', intensity = 1, ambient = 1 } = sun ?? sunOfMap(map);
  const [rgb, flat] = [linearColor('color', color).slice(0, 3), Math.cos(elevation * RADIANS)];
  /** @type {Vec3} */
  const sunDirection = [
    flat * Math.sin(azimuth * RADIANS),
    Math.sin(elevation * RADIANS),
    -flat * Math.cos(azimuth * RADIANS),
  ];
  const times = (/** @type {number[]} */ values, /** @type {number} */ factor) =>
    /** @type {Vec3} */ (values.map((c) => c * factor));
  const sky = sun ? [1, 1, 1] : rgb;
  const shadeColor = SHADE.map((c, i) => c * Math.min(sky[i] * ambient, 1) ** (1 / 2.2));
  return {
    lights: { sunDirection, sunColor: times(rgb, SUN * intensity), ambient: times(sky, SKY * ambient) },
    uniforms: { map_sun: sunDirection, map_shade: [...shadeColor, shade] },
  };
}

/**
 * MapLibre's fog lies between the depth of sea level at the map's centre and the far plane, and fades in from a pitch of 60°.
 * @param {MapLibre} map
 * @param {CustomRenderMethodInput} input
 * @param {import('./view.js').MapView} view
 */
export function fogOf(map, { farZ, fov }, { cssSize, zoom }) {
  const [start, color, horizon, horizonStart] = [
    'fog-ground-blend',
    'fog-color',
    'horizon-color',
    'horizon-fog-blend',
  ].map((name) => styleValue(map, 'sky', name));
  const isPass = isAtLeast(map.version, FOG_PASS_VERSION);
  const hasFog = map.getSky() && (map.terrain || isPass);
  const opacity = hasFog ? Math.min(Math.max((map.getPitch() - 60) / 10, 0), 1) : 0;
  const toCenter = cssSize[1] / 2 / Math.tan(fov / 2);
  const elevation = (map.getCenterElevation() * 512 * 2 ** zoom) / worldMetres(map.getCenter().lat);
  const toSeaLevel = Math.max(toCenter / 2, toCenter + elevation / Math.cos(Math.min(map.getPitch(), 89.25) * RADIANS));
  return {
    map_fog: [toSeaLevel, farZ, start, opacity],
    map_fog_is_pass: Number(isPass),
    map_fog_color: linearColor('fog-color', color).slice(0, 3),
    map_horizon: [...linearColor('horizon-color', horizon).slice(0, 3), horizonStart],
  };
}
