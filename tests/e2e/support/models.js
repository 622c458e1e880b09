// Files that the tests make for themselves.

/** Cones that stand on the ground at their `x`, as the bytes of a .gltf that holds its own buffers. */
function cones(list) {
  const gltf = { asset: { version: '2.0' }, scenes: [{ nodes: list.map((_, index) => index) }] };
  for (const [index, { name, x = 0, height = 12, color = [0.1, 0.45, 0.1] }] of list.entries()) {
    const radius = height / 5;
    const rim = (step) => [radius * Math.sin((step * Math.PI) / 3), 0, radius * Math.cos((step * Math.PI) / 3)];
    const positions = [0, 1, 2, 3, 4, 5].flatMap((step) => [0, height, 0, ...rim(step), ...rim(step + 1)]);
    const bytes = Buffer.from(new Float32Array(positions).buffer);
    const bounds = { min: [-radius, 0, -radius], max: [radius, height, radius] };
    const parts = {
      nodes: { mesh: index, name, translation: [x, 0, 0] },
      meshes: { primitives: [{ attributes: { POSITION: index }, material: index }] },
      materials: { pbrMetallicRoughness: { baseColorFactor: [...color, 1], metallicFactor: 0 } },
      accessors: { bufferView: index, componentType: 5126, count: positions.length / 3, type: 'VEC3', ...bounds },
      bufferViews: { buffer: index, byteLength: bytes.length },
      buffers: { byteLength: bytes.length, uri: `data:application/octet-stream;base64,${bytes.toString('base64')}` },
    };
    for (const [key, part] of Object.entries(parts)) (gltf[key] ??= []).push(part);
  }
  return Buffer.from(JSON.stringify(gltf));
}

/** A green cone on the origin, 12 m tall unless `height` and `color` say otherwise. */
export function cone(options = {}) {
  return cones([options]);
}

/** The green cone, as the draco3d package compresses it with 11 bits a coordinate. */
export function dracoCone() {
  const data =
    'RFJBQ08CAgEBAAAABwYABgAAAm9b/wERAf8AAAEACQMAAAIBAQEACweVJBttGwMwmprGBiBzsQJoZiwAmiUokgIAAAAA/wcAAIEFBcAAAAAAmpkZwAAAQEEL';
  const [gltf, byteLength] = [JSON.parse(cone()), atob(data).length];
  const extensions = { KHR_draco_mesh_compression: { bufferView: 0, attributes: { POSITION: 0 } } };
  Object.assign(gltf.meshes[0].primitives[0], { indices: 1, extensions });
  gltf.extensionsUsed = gltf.extensionsRequired = Object.keys(extensions);
  gltf.accessors = [
    { ...gltf.accessors[0], bufferView: undefined, count: 7 },
    { componentType: 5123, count: 18, type: 'SCALAR' },
  ];
  gltf.bufferViews = [{ buffer: 0, byteLength }];
  gltf.buffers = [{ byteLength, uri: `data:application/octet-stream;base64,${data}` }];
  return Buffer.from(JSON.stringify(gltf));
}

/** A red, a green and a blue cone in a row, 12, 8 and 4 m tall, with `unit` to a metre. */
export function pack(unit = 1) {
  const list = ['Tall', 'Middling', 'Short'].map((name, index) => ({
    name,
    x: 20 * index * unit,
    height: (12 - 4 * index) * unit,
    color: [0, 1, 2].map((channel) => (channel === index ? 0.6 : 0.02)),
  }));
  return cones(list);
}

/** A Radiance panorama that is red all round. */
export function redSky() {
  const texels = Array.from({ length: 4 * 2 }, () => [200, 10, 10, 128]).flat();
  return Buffer.concat([Buffer.from('#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n'), Buffer.from(texels)]);
}
