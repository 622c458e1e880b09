// Draws the one pixel under a pointer twice more: for the slot that shows there, and for its depth.

import { Camera, Color, Matrix4, Vector3, WebGLRenderTarget } from 'three';

/** @import { Object3D, Vector2Like, WebGLRenderer } from 'three' */
/** @import { Engine } from '../../wasm/birnam_webgl.js' */
/** @import { Painter } from './painter.js' */

export class Picker {
  #target = new WebGLRenderTarget(2, 1);

  /**
   * @param {{ renderer: WebGLRenderer, object: Object3D, painter: Painter, engine: Engine }} scene
   * @param {Vector2Like} pointer
   * @param {Camera} camera
   */
  async pick({ renderer, object, painter, engine }, pointer, camera) {
    const shown = painter.shown.get(camera);
    if (!shown || painter.lost || Math.abs(pointer.x) > 1 || Math.abs(pointer.y) > 1) return null;
    const { z: width, w: height } = shown.viewport;
    const { near, far, isOrthographicCamera } = /** @type {any} */ (camera);
    const narrow = Object.assign(new Camera(), { near, far, isOrthographicCamera, layers: camera.layers });
    Object.assign(narrow, { _reversedDepth: camera.reversedDepth, matrixWorldAutoUpdate: false });
    narrow.matrixWorld.copy(shown.matrixWorld);
    narrow.matrixWorldInverse.copy(shown.matrixWorld).invert();
    const zoom = new Matrix4().makeScale(width, height, 1).setPosition(-pointer.x * width, -pointer.y * height, 0);
    narrow.projectionMatrix.multiplyMatrices(zoom, shown.projection);

    const [bytes, revision] = [new Uint8Array(8), engine.revision()];
    this.#draw(renderer, object, painter, narrow);
    await renderer.readRenderTargetPixelsAsync(this.#target, 0, 0, 2, 1, bytes).catch(() => bytes.fill(0));
    if (painter.lost) return null;
    if (engine.revision() !== revision) {
      // An edit meanwhile may have moved instances between slots.
      this.#draw(renderer, object, painter, narrow);
      renderer.readRenderTargetPixels(this.#target, 0, 0, 2, 1, bytes);
    }
    const [slot, depthBits] = new Uint32Array(bytes.buffer).map((word) => word & 0xffffff);
    const id = slot > 0 ? engine.idAt(slot - 1) : undefined;
    if (id === undefined) return null;
    const [depth] = new Float32Array(Uint32Array.of(depthBits << 7).buffer);
    const point = new Vector3(0, 0, 0.5).applyMatrix4(narrow.projectionMatrix.clone().invert());
    if (!isOrthographicCamera) point.multiplyScalar(-depth / point.z);
    const distance = point.setZ(-depth).length();
    return { id, point: point.applyMatrix4(shown.matrixWorld), distance };
  }

  /**
   * @param {WebGLRenderer} renderer
   * @param {Object3D} object
   * @param {Painter} painter
   * @param {Camera} camera
   */
  #draw(renderer, object, painter, camera) {
    const { autoClear, xr, info } = renderer;
    const [target, color, alpha] = [
      renderer.getRenderTarget(),
      renderer.getClearColor(new Color()),
      renderer.getClearAlpha(),
    ];
    const before = [autoClear, xr.enabled, info.autoReset];
    renderer.autoClear = xr.enabled = info.autoReset = false;
    renderer.setClearColor(0, 0);
    for (const x of [0, 1]) {
      this.#target.viewport.set(x, 0, 1, 1);
      renderer.setRenderTarget(this.#target);
      if (x === 0) renderer.clear();
      painter.uniforms.birnamPicking.value = x + 1;
      renderer.render(object, camera);
    }
    painter.uniforms.birnamPicking.value = 0;
    [renderer.autoClear, xr.enabled, info.autoReset] = before;
    renderer.setClearColor(color, alpha);
    renderer.setRenderTarget(target);
  }

  dispose() {
    this.#target.dispose();
  }
}
