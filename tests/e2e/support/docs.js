// Runs in the browser: the names that the docs' shorter examples take for granted.

import { Birnam } from 'birnam';

const COARSE = { views: 4, tileSize: 16 };
const TRIAL = { sizes: [16, 8], directions: 2 };

// A software adapter takes minutes over the default bake and measurement, so examples get coarse ones.
const { bake, measure } = Birnam.prototype;
Birnam.prototype.bake = function (model, options) {
  return bake.call(this, model, { ...COARSE, ...options, ...(options?.maxBytes && { maxBytes: 5e5, trial: TRIAL }) });
};
Birnam.prototype.measure = function (asset, options) {
  return measure.call(this, asset, { ...TRIAL, ...options });
};

/**
 * @param {boolean} hasOwnBirnam Whether the page's first example starts one, and so needs the canvas for itself.
 */
export async function givens(hasOwnBirnam) {
  const canvas = Object.assign(document.createElement('canvas'), { width: 160, height: 90 });
  document.body.append(canvas);
  const failedAsserts = [];
  const given = {
    canvas,
    failedAsserts,
    console: { ...console, log() {}, assert: (holds, code) => holds || failedAsserts.push(code) },
    // The loop of an example ends with its canvas.
    requestAnimationFrame: (callback) => requestAnimationFrame((time) => canvas.isConnected && callback(time)),
  };
  if (hasOwnBirnam) return given;
  const birnam = await Birnam.create({ canvas });
  birnam.setCamera({ position: [0, 40, 0], target: [200, 10, 200], fovY: 60 });
  const model = await birnam.loadModel('tree.glb');
  const asset = await birnam.bake(model);
  const assets = { asset, tree: asset, oak: asset, pine: asset, tuft: asset };
  const files = { blob: await (await fetch('tree.glb')).blob(), library: new Map(), element: canvas };
  return {
    ...given,
    ...assets,
    ...files,
    Birnam,
    birnam,
    model,
    signal: new AbortController().signal,
    onProgress() {},
  };
}
