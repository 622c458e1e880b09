// Files that the tests make for themselves.

/** A green cone on the origin, `height` tall, as the bytes of a .gltf that holds its own buffer. */
export function cone({ height = 12, color = [0.1, 0.45, 0.1] } = {}) {
  const radius = height / 5;
  const rim = (step) => [radius * Math.sin((step * Math.PI) / 3), 0, radius * Math.cos((step * Math.PI) / 3)];
  const positions = [0, 1, 2, 3, 4, 5].flatMap((step) => [0, height, 0, ...rim(step), ...rim(step + 1)]);
  const bytes = Buffer.from(new Float32Array(positions).buffer);
  const bounds = { min: [-radius, 0, -radius], max: [radius, height, radius] };
  const gltf = {
    asset: { version: '2.0' },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorFactor: [...color, 1], metallicFactor: 0 } }],
    accessors: [{ bufferView: 0, componentType: 5126, count: positions.length / 3, type: 'VEC3', ...bounds }],
    bufferViews: [{ buffer: 0, byteLength: bytes.length }],
    buffers: [{ byteLength: bytes.length, uri: `data:application/octet-stream;base64,${bytes.toString('base64')}` }],
  };
  return Buffer.from(JSON.stringify(gltf));
}

/** A Radiance panorama that is red all round. */
export function redSky() {
  const texels = Array.from({ length: 4 * 2 }, () => [200, 10, 10, 128]).flat();
  return Buffer.concat([Buffer.from('#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n'), Buffer.from(texels)]);
}
