// Runs in the browser: the WebGL back end in a context of its own, with no engine.

import { glsl } from '/birnam/wasm/birnam_webgl.js';
import { ContextRenderer } from '/birnam/webgl/renderer.js';
import { capture, SIZE } from './canvas.js';

export * from './canvas.js';
export { glsl };

const LIGHTS = { sunDirection: [0, 0.6, 0.8], sunColor: [1.5, 1.5, 1.5], ambient: [0.4, 0.4, 0.4] };
/** 20 m in front of a tree at the origin, 5 m up. */
export const CAMERA = {
  view: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -5, -20, 1],
  projection: [2.25, 0, 0, 0, 0, 3, 0, 0, 0, 0, -1, -1, 0, 0, -1, 0],
  depthRange: '-1..1',
};

/** `extensions` replaces some of the context's, by name. */
export async function bareStage(extensions = {}, file = '/saved/hemi-octahedral.glb') {
  const canvas = Object.assign(document.createElement('canvas'), { width: SIZE[0], height: SIZE[1] });
  canvas.addEventListener('webglcontextlost', (event) => event.preventDefault());
  const gl = canvas.getContext('webgl2', { alpha: false });
  const real = gl.getExtension.bind(gl);
  gl.getExtension = (name) => (name in extensions ? extensions[name] : real(name));
  const renderer = await ContextRenderer.create();
  renderer.setContext(gl);
  const { birnam } = renderer;
  const [asset] = await Promise.all([birnam.loadAsset(file), renderer.compile()]);
  const [id] = birnam.add(asset, { positions: [0, 0, 0] });
  /** The host's own scene is a wall at a depth value. */
  const shot = (name, { wall = 1, lights = LIGHTS, target } = {}) => {
    gl.clearDepth(wall);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    renderer.draw(CAMERA, lights, target);
    const picture = capture(canvas, name && `webgl-bare-${name}`);
    return { ...picture, green: picture.data.reduce((sum, byte, i) => sum + (i % 4 === 1 ? byte : 0), 0) };
  };
  return { gl, renderer, birnam, asset, id, shot };
}
