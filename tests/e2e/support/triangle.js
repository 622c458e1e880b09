// A glTF model of one triangle, for Node and for the page.

export const BIN = new Uint8Array(new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]).buffer);

/** The model's JSON. Its buffer is embedded unless `uri` is given. */
export function triangle({ uri = `data:;base64,${btoa(String.fromCharCode(...BIN))}`, image, copies } = {}) {
  const instancing = { EXT_mesh_gpu_instancing: { attributes: { TRANSLATION: 1 } } };
  return JSON.stringify({
    asset: { version: '2.0' },
    nodes: [{ mesh: 0, extensions: copies && instancing }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
    materials: [{ emissiveTexture: image && { index: 0 } }],
    textures: [{ source: 0 }],
    images: [{ uri: image }],
    accessors: [
      { bufferView: 0, componentType: 5126, type: 'VEC3', count: 3 },
      { componentType: 5126, type: 'VEC3', count: copies ?? 1 },
    ],
    bufferViews: [{ buffer: 0, byteLength: BIN.length }],
    buffers: [{ uri, byteLength: BIN.length }],
  });
}
