// The GLSL of cards, splats and meshes. docs/reference/file-format.md has the rules that a card follows, src/webgl/tables.rs writes
// the records, and the functions with underscores in their names come from shaders/webgl.wgsl.
//
// Positions are in the object's own axes, from the eye.

const RECORDS = /* glsl */ `
uniform highp usampler2D birnamAssets;
uvec4 words(highp usampler2D table, int at) { return texelFetch(table, ivec2(at & 4095, at >> 12), 0); }
vec4 record(int at) { return uintBitsToFloat(words(birnamAssets, at)); }
`;

const TABLES = /* glsl */ `${RECORDS}
uniform highp usampler2D birnamStore, birnamList;
uniform int birnamFirst;
uniform vec3 birnamEye, birnamForward, birnamWind;
// A pixel at a distance d is x + y d wide. Then the viewport's size.
uniform vec4 birnamPixel;
// The scale of every switch size, and 0 for no meshes, 1 for near ones or 2 for all.
uniform vec2 birnamMeshes;

const uint DRAWN = 1u << 24, PINNED = 4u << 24, POINTING = 8u << 24, CYLINDRICAL = 16u << 24, COLORED = 64u << 24;
const float BILLBOARD = 7.0;

float pixelWidth(float depth) { return birnamPixel.x + birnamPixel.y * depth; }
vec3 towardEye(vec3 point) { return birnamPixel.y > 0.0 ? -normalize(point) : -birnamForward; }

// The kind is its asset's tight radius, sway, switch size and first tile.
struct Instance { mat3 basis; vec3 foot, center; float radius; int asset; vec4 kind; uint style, slot; };

uvec4 listEntry() { return words(birnamList, birnamFirst + gl_InstanceID); }

Instance loadInstance(uvec4 entry, uint place) {
  Instance it;
  it.slot = entry.w + place;
  uvec4 first = words(birnamStore, 2 * int(it.slot)), second = words(birnamStore, 2 * int(it.slot) + 1);
  vec3 scale = vec3(unpackHalf2x16(second.y), unpackHalf2x16(second.z).x);
  mat3 turn = rotation_matrix(vec4(unpackSnorm2x16(first.w), unpackSnorm2x16(second.x)));
  it.basis = mat3(turn[0] * scale.x, turn[1] * scale.y, turn[2] * scale.z);
  it.asset = 6 * int(second.z >> 16);
  it.kind = record(it.asset + 2);
  it.style = second.w;
  if ((it.style & COLORED) != 0u) it.slot |= uint(record(it.asset + 5).w) << 24;
  it.foot = uintBitsToFloat(entry.xyz) + uintBitsToFloat(first.xyz);
  if (birnamWind.xy != vec2(0.0)) {
    vec3 lean = wind_lean(it.foot.xz + birnamEye.xz, birnamWind.xy, birnamWind.z) * it.kind.y;
    it.basis += mat3(lean * it.basis[0].y, lean * it.basis[1].y, lean * it.basis[2].y);
  }
  vec4 sphere = record(it.asset);
  it.center = it.foot + it.basis * sphere.xyz;
  it.radius = sphere.w * max(max(abs(scale.x), abs(scale.y)), abs(scale.z));
  return it;
}

float meshShare(Instance it) {
  if (birnamMeshes.y == 0.0 || it.kind.z == 0.0) return 0.0;
  if (birnamMeshes.y == 2.0 || (it.style & PINNED) != 0u) return 1.0;
  float pastSwitch = 2.0 * it.radius / (pixelWidth(length(it.center)) * it.kind.z * birnamMeshes.x);
  return clamp((pastSwitch - 1.0) / (FADE_END - 1.0), 0.0, 1.0);
}

// Turns a billboard to the camera. The method is the technique's number and its parameters.
void pose(inout Instance it, vec4 method) {
  if (method.x != BILLBOARD) return;
  vec3 scale = vec3(length(it.basis[0]), length(it.basis[1]), length(it.basis[2]));
  if (method.y > 0.0) scale = vec3(0.5 * method.y * pixelWidth(dot(it.center, birnamForward)) / record(it.asset + 1).y);
  vec3 up = normalize(vec3(0.0, 1.0, 0.0) * mat3(modelViewMatrix));
  mat3 turn = billboard_basis(up, -birnamForward, towardEye(it.center), (it.style & POINTING) != 0u, (it.style & CYLINDRICAL) != 0u);
  it.basis = mat3(turn[0] * scale.x * sign(determinant(it.basis)), turn[1] * scale.y, turn[2] * scale.z);
}

// Across the line of sight, and as near to this as can be.
vec3 upright(vec3 up, vec3 eye) {
  vec3 across = cross(up, eye);
  return normalize(cross(eye, dot(across, across) > 1e-6 * dot(up, up) ? across : cross(eye.yzx + vec3(0.3, -0.7, 0.0), eye)));
}

mat3 viewFromNormal(Instance it) { return normalMatrix * inverse_rows(it.basis); }
`;

/** For both stages. */
const COMMON = /* glsl */ `
// As card_surface: many leaves under one texel face the viewer on average, and the most open of them face the light.
void facingTheViewer(inout vec4 shape, inout vec4 finish, vec3 viewError, mat3 toView) {
  float scatter = clamp(1.8 * (1.0 - dot(shape.xyz, shape.xyz)), 0.0, 1.0);
  vec3 normal = shape.xyz + viewError * scatter * length(shape.xyz);
  shape.xyz = normalize(toView * (normal + 1e-6)) * length(normal);
  finish.z += 0.05 * scatter * finish.z * (1.0 - finish.z);
}

// The style, the slot, and the bits of the mesh's share and of a phase for noise.
flat varying uvec4 identity;
// In view space, with how far towards the light its shadow is looked up.
varying vec4 viewPoint;
`;

/** Sets `mvPosition` from `point`. A crown's own shade is baked, so only a shadow from further off should darken it. */
const PROJECT = /* glsl */ `
  vec4 mvPosition = vec4(mat3(modelViewMatrix) * point, 1.0);
  gl_Position = projectionMatrix * mvPosition;
  viewPoint = vec4(mvPosition.xyz, it.radius * length(modelViewMatrix[0].xyz) * mix(0.08, 0.4, it.kind.y));
`;

/** @param {string} condition */
const leaveOutIf = (condition) => `if (${condition}) { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); return; }`;

const FRAGMENT = /* glsl */ `
uniform float birnamMultisampled;
uniform int birnamPicking;
uniform vec3 birnamSight;
Surface surface;
float kept = 1.0;

// How many of the pixel's samples to keep. Alpha to coverage gives every layer the same samples, so that two halves would
// stay a half. Noise therefore pushes each layer's coverage towards 0 or 1, by as much each way. Where grain
// would show, calm takes some of that back.
float keptShare(float coverage, float noise, float calm) {
  if (birnamPicking > 0) return step(0.25, coverage);
  float width = max(birnamMultisampled * 2.0 * min(coverage, 1.0 - coverage), 1e-4);
  float pushed = clamp((coverage - mix(0.001, 0.999, fract(noise))) / width + 0.5, 0.0, 1.0);
  return mix(pushed, coverage, calm * birnamMultisampled);
}

bool belongsToMesh() { return pixel_noise(uvec2(gl_FragCoord.yx)) < abs(uintBitsToFloat(identity.z)); }
`;

const CARD_VARYINGS = /* glsl */ `
// For each view, the quad's point and the ray through it, in the tile's space.
varying vec3 points[3], rays[3];
// For each view, the tile's corner and page. Then 1 for corrected, and 2 for solid.
flat varying uvec4 places;
flat varying vec4 weightsLevel;
// The tile's side, the emission's scale, the specular scale, and how steep a tested edge is.
flat varying vec4 reading;
// The map of normals into view space, and the error in the direction of view.
flat varying mat3x4 normals;
`;

export const CARDS = {
  vertexHead: `${TABLES + COMMON + CARD_VARYINGS} uniform highp usampler2D birnamOrders;`,
  vertex: /* glsl */ `
  // As src/webgl/orders.rs has them.
  uvec4 entry = listEntry();
  uint order = entry.w & 7u, rank = uint(position.z) ^ (order < 4u ? 0u : 63u);
  entry.w -= order;
  uint ranked = words(birnamOrders, int(entry.w / 4u + (order & 3u) * 4u + rank / 16u))[rank / 4u & 3u];
  Instance it = loadInstance(entry, ranked >> 8u * (rank & 3u) & 63u);
  float share = meshShare(it);
  vec4 method = record(it.asset + 3);
  ${leaveOutIf('(it.style & DRAWN) == 0u || share == 1.0')}
  #ifdef CASTING
  ${leaveOutIf('method.x == BILLBOARD && method.y > 0.0')}
  #endif
  pose(it, method);
  // Blend, parallax, dense, and the last level.
  vec4 box = record(it.asset + 1), rules = record(it.asset + 4), sheet = record(it.asset + 5);
  mat3 rows = inverse_rows(it.basis);
  vec3 eye = towardEye(it.center), objectEye = eye * rows, e = normalize(objectEye);
  Views views = atlas_views(method.xyz, e, rules.x == 0.0);
  ivec3 tiles = int(it.kind.w) + 9 * ivec3(views.tiles);
  vec4 corners[3];
  mat3 axes;
  for (int i = 0; i < 3; i++) {
    corners[i] = record(tiles[i] + 3);
    axes[i] = normalize(record(tiles[i] + 2).xyz);
  }
  float texelsPerUnit = sqrt(abs(determinant(rows)) / length(objectEye)) * dot(views.weights, vec3(corners[0].w, corners[1].w, corners[2].w));
  float texelsPerPixel = pixelWidth(max(dot(it.center, birnamForward), 0.0)) * texelsPerUnit;
  float level = clamp(ceil(log2(MIN_TEXEL_PIXELS * texelsPerPixel)), 0.0, rules.w);
  float growth = max(MIN_TEXEL_PIXELS * texelsPerPixel / exp2(level), 1.0);
  vec3 cosines = e * axes, weights = views.weights;
  float slant = dot(abs(cosines), weights), range = birnamPixel.y > 0.0 ? length(it.center) : 1e9 * it.radius;
  bool atlas = method.x != BILLBOARD, coarse = sheet.x <= 12.0 * exp2(level);
  bool slanted = atlas && rules.x > 0.0 && range > 1.3 * it.radius && (rules.z == 0.0 || slant < SLANT);
  bool solid = slanted && it.kind.y == 0.0;
  if (!solid) {
    weights = max(weights - (level == 0.0 ? VIEW_WEIGHT_BIAS.x : VIEW_WEIGHT_BIAS.y), 0.0);
    weights = coarse && slant > COARSE_SLANT ? vec3(1.0, 0.0, 0.0) : weights / dot(weights, vec3(1.0));
  }
  bool corrected = atlas && rules.y > 0.0 && (!coarse || weights.y > 0.0);

  vec3 up = upright(it.basis[1], eye);
  mat3 frame = mat3(cross(up, eye), up, eye);
  vec3 reach;
  for (int i = 0; i < 3; i++) {
    vec3 along = frame[i] * it.basis;
    reach[i] = growth * min(min(dot(abs(along), box.xyz), box.w * length(along.xz) + box.y * abs(along.y)), it.kind.x * length(along));
  }
  // The quad has one depth. It stands forward of the centre, or the ground would cut off the front of a bush.
  float forward = atlas ? min(0.7 * max(box.w * length(e.xz) - box.y * abs(e.y), 0.0) / length(objectEye), 0.5 * range) : 0.0;
  float widening = (range - forward) / max(range - reach.z, 0.1 * range);
  vec2 extent = reach.xy * widening + 0.5 * exp2(level) * growth / texelsPerUnit;
  vec3 offset = frame * vec3(position.xy * extent, forward), point = it.center + offset;
  ${PROJECT}
  vec3 inObject = offset * rows / growth, sight = (birnamPixel.y > 0.0 ? point : birnamForward) * rows / growth;
  for (int i = 0; i < 3; i++) {
    mat3x4 toTile = mat3x4(record(tiles[i]), record(tiles[i] + 1), record(tiles[i] + 2));
    vec3 across = slanted ? (axes[i] - e * cosines[i]) * inversesqrt(1.0 + abs(cosines[i])) : vec3(0.0);
    points[i] = vec4(inObject - across * dot(across, inObject), 1.0) * toTile;
    rays[i] = vec4(sight - across * dot(across, sight), 0.0) * toTile;
    places[i] = uint(corners[i].x) | uint(corners[i].y) << 11 | uint(corners[i].z) << 22;
  }
  places.w = uint(corrected) | uint(solid && corrected && !coarse) << 1;
  weightsLevel = vec4(weights / (growth * growth), level);
  reading = vec4(sheet.xyz, !atlas && method.w != 0.0 && level == 0.0 ? max(1.0 / texelsPerPixel, 1.0) : 1.0);
  mat3 turn = viewFromNormal(it);
  vec3 error = atlas ? e - axes * (weights * sign(cosines)) : vec3(0.0);
  normals = mat3x4(vec4(turn[0], error.x), vec4(turn[1], error.y), vec4(turn[2], error.z));
  // The noise goes with the tree across the screen.
  vec4 middle = projectionMatrix * vec4(mat3(modelViewMatrix) * it.center, 1.0);
  uvec2 anchor = uvec2(ivec2(floor(0.5 * birnamPixel.zw * clamp(middle.xy / max(middle.w, 1e-9), -9.0, 9.0))));
  identity = uvec4(it.style, it.slot, floatBitsToUint(share), floatBitsToUint(1.0 + unit_from_bits(hash(it.slot)) - pixel_noise(anchor)));
`,
  fragmentHead: /* glsl */ `${COMMON + CARD_VARYINGS + FRAGMENT}
uniform highp sampler2DArray birnamAlbedo, birnamNormal, birnamMaterial, birnamEmission;

vec4 readTile(highp sampler2DArray pages, uint place, vec2 uv, float firstLevel) {
  float level = max(weightsLevel.w, firstLevel), inset = 0.5 * exp2(level);
  vec2 texel = vec2(uvec2(place, place >> 11) & 2047u) + clamp(uv * reading.x, inset, reading.x - inset);
  return textureLod(pages, vec3(texel / 1536.0, place >> 22), level - firstLevel);
}

vec4 readAlbedo(uint place, vec2 uv) {
  vec2 onTile = clamp(min(uv, 1.0 - uv) * reading.x * exp2(-weightsLevel.w) + 0.5, 0.0, 1.0);
  return readTile(birnamAlbedo, place, uv, 0.0) * vec4(1.0, 1.0, 1.0, onTile.x * onTile.y);
}

// How far along its ray a view reaches a depth. One that is seen from behind stands for the side that was not captured.
float reaching(int view, float depth) {
  return (0.5 + sign(rays[view].z) * (depth - 0.5) - points[view].z) / rays[view].z;
}
`,
  /** Sets `surface`, `kept` and `viewPosition`, or discards. */
  fragment: /* glsl */ `
  vec4 color = vec4(0.0);
  vec3 hits[3];
  float denial = 0.0;
  for (int i = 0; i < 3; i++) {
    hits[i] = vec3(0.0);
    if (weightsLevel[i] == 0.0) continue;
    vec2 uv = points[i].xy + rays[i].xy * reaching(i, 0.5);
    if (places.w > 1u) denial += hull_denial(weightsLevel[i], readAlbedo(places[i], uv).a);
    if (places.w > 0u) uv = points[i].xy + rays[i].xy * reaching(i, readTile(birnamNormal, places[i], uv, 0.0).w);
    vec4 texel = readAlbedo(places[i], uv);
    hits[i] = vec3(uv, (texel.a + 1e-6) * weightsLevel[i]);
    color += vec4(texel.rgb, 1.0) * hits[i].z;
  }
  float coverage = places.w > 1u ? max(color.a, hull_coverage(weightsLevel.x, denial)) : (color.a - 0.5) * reading.w + 0.5;
  kept = keptShare(clamp(coverage, 0.0, 1.0), pixel_noise(uvec2(gl_FragCoord.xy)) + uintBitsToFloat(identity.w), 0.75 * exp2(-weightsLevel.w));
  if (kept < 0.05 || belongsToMesh()) discard;

  vec4 shape = vec4(0.0), finish = vec4(0.0), glow = vec4(0.0, 0.0, 0.0, max(reading.z, 0.0));
  for (int i = 0; i < 3; i++) {
    float share = hits[i].z / color.a;
    if (share == 0.0) continue;
    vec4 texel = readTile(birnamNormal, places[i], hits[i].xy, 0.0);
    shape += vec4((2.0 * texel.xyz - 1.0) * sign(rays[i].z), reaching(i, texel.w)) * share;
    finish += readTile(birnamMaterial, places[i], hits[i].xy, 1.0) * share;
    if (reading.z < 0.0) glow += readTile(birnamEmission, places[i], hits[i].xy, 1.0) * share;
  }
  facingTheViewer(shape, finish, vec3(normals[0].w, normals[1].w, normals[2].w), mat3(normals));
  surface = Surface(color.rgb / color.a, shape.xyz, finish.x, finish.y, finish.z, finish.w, glow.w, glow.rgb * reading.y);
  vec3 viewPosition = viewPoint.xyz + (isOrthographic ? birnamSight : viewPoint.xyz) * shape.w;
`,
};

/** What its vertices pass on is much of a splat's cost, so fragments read the rest for themselves. */
const SPLAT_VARYINGS = 'flat varying int tile; centroid varying float rise;';

/**
 * A splat is one opaque triangle with the area, the height and the mean surface of its nearest tile. So the rasteriser
 * finds its coverage, those that overlap add up, and no fragment is discarded.
 */
export const SPLATS = {
  vertexHead: TABLES + COMMON + SPLAT_VARYINGS,
  vertex: /* glsl */ `
  Instance it = loadInstance(listEntry(), uint(position.z));
  ${leaveOutIf('(it.style & DRAWN) == 0u || meshShare(it) > 0.5')}
  vec4 method = record(it.asset + 3);
  pose(it, method);
  vec3 e = normalize(towardEye(it.center) * inverse_rows(it.basis));
  tile = int(it.kind.w) + 9 * int(atlas_views(method.xyz, e, true).tiles.x);
  vec4 middle = record(tile + 4);
  float height = record(tile + 5).w;
  vec3 facing = method.x == BILLBOARD ? vec3(0.0, 0.0, 1.0) : e, up = upright(vec3(0.0, 1.0, 0.0), facing);
  vec3 corner = cross(up, facing) * (position.x * 2.0 * middle.w / height) + up * (position.y * height);
  vec3 point = it.center + it.basis * (middle.xyz + corner);
  ${PROJECT}
  vec4 shape = record(tile + 6), finish = record(tile + 7);
  vec3 axis = normalize(record(tile + 2).xyz);
  facingTheViewer(shape, finish, facing - axis * sign(dot(facing, axis)), viewFromNormal(it));
  rise = position.y;
  identity = uvec4(it.style, it.slot, packSnorm2x16(shape.xy), packSnorm2x16(vec2(shape.z, finish.z)));
`,
  fragmentHead: RECORDS + COMMON + SPLAT_VARYINGS + FRAGMENT,
  fragment: /* glsl */ `
  vec4 seen = vec4(unpackSnorm2x16(identity.z), unpackSnorm2x16(identity.w)), finish = record(tile + 7), glow = record(tile + 8);
  // A forest that is seen edge-on shows only its treetops, which are the most open.
  surface = Surface(record(tile + 5).rgb, seen.xyz, finish.x, finish.y, clamp(seen.w + glow.w * rise, 0.0, 1.0), finish.w, record(tile + 6).w, glow.rgb);
  vec3 viewPosition = viewPoint.xyz;
`,
};

export const MESHES = {
  // ANGLE on Direct3D crashes on an attribute that is declared after the first use of gl_InstanceID.
  vertexHead: `attribute vec2 opennessFlutter;${TABLES + COMMON} varying float openness;`,
  vertex: /* glsl */ `
  Instance it = loadInstance(listEntry(), 0u);
  float share = meshShare(it);
  ${leaveOutIf('share == 0.0')}
  // An impostor's leaves cannot flutter, so a mesh's come to rest before it hands over.
  float flutter = clamp(2.0 * it.radius / (pixelWidth(length(it.center)) * it.kind.z * birnamMeshes.x) - FADE_END, 0.0, 1.0)
    * length(birnamWind.xy) * it.kind.y * min(0.05 * it.radius, 0.07) * opennessFlutter.y;
  float phase = birnamWind.z * 3.7 + dot(position, vec3(1.9, 2.3, 1.7)) + float(it.slot & 63u);
  vec3 point = it.foot + it.basis * position + vec3(0.5, 0.8, 0.4) * flutter * sin(phase);
  ${PROJECT}
  vNormal = normalize(viewFromNormal(it) * normal);
  openness = opennessFlutter.x;
  // A mirrored instance turns every triangle round. A leaf keeps one threshold all over, which is steady in motion.
  float noise = unit_from_bits(hash(uint(gl_VertexID) + it.slot * 0x10001u));
  identity = uvec4(it.style, it.slot, floatBitsToUint(vec2(share * sign(determinant(it.basis)), noise)));
`,
  fragmentHead: `${COMMON + FRAGMENT} varying float openness;
// The cutoff, the translucency, the specular scale, and 1 if it is unlit.
uniform vec4 birnamPart;
`,
  /** After three.js has read the base colour. */
  fragment: /* glsl */ `
  bool front = gl_FrontFacing == (uintBitsToFloat(identity.z) > 0.0);
  float noise = uintBitsToFloat(identity.w);
  #if defined(MASK_AT_HALF)
  vec2 texels = vMapUv * vec2(textureSize(map, 0));
  float texelsPerPixel = max(length(dFdx(texels)), length(dFdy(texels)));
  kept = keptShare(saturate((texture(map, vMapUv, -0.5).a - 0.5) / clamp(texelsPerPixel, 0.01, 1.0) + 0.5), noise, 0.0);
  diffuseColor.rgb /= max(sampledDiffuseColor.a, 1.0 / 255.0);
  #elif defined(MASK)
  kept = step(birnamPart.x, diffuseColor.a);
  #elif defined(BLEND)
  kept = keptShare(diffuseColor.a, noise + pixel_noise(uvec2(gl_FragCoord.xy)), 0.0);
  #endif
  #ifdef ONE_SIDED
  if (!front) discard;
  #endif
  if (kept < 0.05 || !belongsToMesh()) discard;
  vec3 viewPosition = viewPoint.xyz;
`,
  /** After it has read the rest. */
  surface: /* glsl */ `
  float occlusion = openness;
  #ifdef USE_AOMAP
  occlusion *= mix(1.0, texture(aoMap, vAoMapUv).r, aoMapIntensity);
  #endif
  surface = Surface(diffuseColor.rgb, normal, roughnessFactor, metalnessFactor, occlusion, birnamPart.y, mix(birnamPart.z, 1.0, metalnessFactor), totalEmissiveRadiance);
  if (birnamPart.w > 0.0) surface = Surface(diffuseColor.rgb, normal, 1.0, 1.0, 1.0, 0.0, 0.0, diffuseColor.rgb);
`,
};
