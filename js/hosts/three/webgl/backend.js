// Draws a Birnam in three's WebGLRenderer. `js/webgl/` lists each pass's draws, and three runs them with its own materials.

import * as THREE from 'three';
import { badArgument } from '../../../core/error.js';
import { Flag } from '../../../wasm/birnam_webgl.js';
import { PREPASSES, PROGRAMS, uniformReader } from '../../../webgl/programs.js';
import { ContextRenderer } from '../../../webgl/renderer.js';
import { requireMembers, requireVersion } from '../../bridge/checks.js';
import { hostCamera } from '../camera.js';
import { BLENDING, isOwn, variantOf } from './materials.js';
import { EmptyMesh, GeometryHolder, InstancesMesh } from './meshes.js';

/** @import { Camera, Material, Object3D, Scene, WebGLRenderer } from 'three' */
/** @import { HostCamera } from '../../bridge/camera.js' */
/** @import { Draw, Frame } from '../../../webgl/types.js' */
/** @typedef {import('../impostors.js').Backend<ContextRenderer['birnam'], WebGLRenderer>} Backend */

const OLDEST_THREE = '0.182';
/** three puts the rest of the pixel-store state back after each upload. */
const UNPACKING = { FLIP_Y_WEBGL: 0, PREMULTIPLY_ALPHA_WEBGL: 0 };
/** The variants that a material has. */
const VARIANTS = [...PROGRAMS, ...PREPASSES, 'shadow_map'];
const DEFAULT_STATE = new THREE.Material();

export class WebGLBackend {
  birnam;
  hiddenFlag = Flag.Hidden;
  #object;
  #renderer;
  #context;
  #mesh;
  /** @type {Map<number, GeometryHolder>} By drawable. */
  #holders = new Map();
  /** @type {Set<GeometryHolder>} Those that three has not yet met. */
  #newHolders = new Set();
  /** @type {Map<Material, Record<string, Material>>} For each material that three has drawn with, by program. */
  #variants = new Map();
  /** @type {{ frame: Frame, draw: Draw } | undefined} What the variants' uniforms read. */
  #current;
  /** @type {WeakMap<Camera, { camera: HostCamera, size: number[] }>} Its last colour pass. */
  #shown = new WeakMap();
  #hasCompiled = false;

  /**
   * @param {WebGLRenderer} renderer
   * @param {import('../../../webgl/types.js').WebGLOptions} options
   */
  static async start(renderer, options) {
    checkRenderer(renderer);
    const context = await ContextRenderer.create(options);
    context.unpacking = UNPACKING;
    return { attach: (/** @type {Object3D} */ object) => new WebGLBackend(object, renderer, context) };
  }

  /**
   * @param {Object3D} object
   * @param {WebGLRenderer} renderer
   * @param {ContextRenderer} context
   */
  constructor(object, renderer, context) {
    this.birnam = context.birnam;
    this.#object = object;
    this.#renderer = renderer;
    this.#context = context;
    const mesh = (this.#mesh = new InstancesMesh(object));
    mesh.onBeforeRender = (host, scene, camera, _, material) => this.#render(host, scene, camera, material);
    mesh.onBeforeShadow = (host, _, __, camera, ___, material) => this.#render(host, null, camera, material);
    object.add(mesh);

    const own = /** @type {Material} */ (mesh.material);
    context.onDrawable = (id, drawable) => {
      this.#holders.get(id)?.dispose();
      this.#holders.delete(id);
      if (!drawable || !context.device) return;
      const holder = new GeometryHolder(
        context.device,
        drawable,
        this.#variantsOf(drawable.program === 'shadow_map' ? Object(mesh.customDepthMaterial) : own)[drawable.program],
      );
      this.#holders.set(id, holder);
      this.#newHolders.add(holder);
      object.add(holder);
    };
    context.core.onLoadStart = () => context.guarded(() => this.#compileAhead());
    context.core.lifetime.addEventListener('abort', () => {
      for (const variants of this.#variants.values()) Object.values(variants).forEach((variant) => variant.dispose());
      [mesh, own, mesh.customDepthMaterial].forEach((part) => part?.dispose());
    });
    context.setContext(/** @type {WebGL2RenderingContext} */ (renderer.getContext()));
  }

  /** @type {Backend['setRenderer']} A context that is lost and restored needs no call. */
  async setRenderer(renderer) {
    checkRenderer(renderer);
    [this.#renderer, this.#hasCompiled] = [renderer, false];
    this.#context.setContext(/** @type {WebGL2RenderingContext} */ (renderer.getContext()));
  }

  /** @type {Backend['createModel']} */
  async createModel(object, options) {
    const { birnam } = await this.#context.core.baker();
    const [{ WebGPURenderer }, { modelOf }] = await Promise.all([import('three/webgpu'), import('../model.js')]);
    // It only reads textures back.
    const renderer = await new WebGPURenderer({ device: birnam.device }).init();
    return modelOf(birnam, renderer, object, options).finally(() => renderer.dispose());
  }

  /** @type {Backend['pick']} */
  async pick(pointer, camera) {
    this.#context.core.lifetime.throwIfAborted();
    const [object, renderer, shown] = [this.#object, this.#renderer, this.#shown.get(camera)];
    if (!shown || !object.visible || !object.layers.test(camera.layers)) return null;
    const { clippingPlanes, clipIntersection } = /** @type {Material} */ (this.#mesh.material);
    const own = (renderer.localClippingEnabled && !clipIntersection && clippingPlanes) || [];
    const localFromWorld = object.matrixWorld.clone().invert();
    const planes = [...renderer.clippingPlanes, ...own].map((plane) => plane.clone().applyMatrix4(localFromWorld));
    const hit = await this.#context.pick(
      shown.camera,
      shown.size,
      pointer,
      planes.map((it) => [...it.normal, it.constant]),
    );
    if (!hit) return null;
    const { position, base, ...instance } = hit;
    const [point, foot] = [position, base].map((it) => object.localToWorld(new THREE.Vector3(...it)));
    return { ...instance, point, base: foot };
  }

  /**
   * @param {WebGLRenderer} renderer
   * @param {Scene | null} scene A shadow pass has none.
   * @param {Camera} camera
   * @param {Material} material What three is about to draw the instances' mesh with.
   */
  #render(renderer, scene, camera, material) {
    const [context, { device, reporter }] = [this.#context, this.#context];
    if (renderer !== this.#renderer)
      return reporter.warn(
        'A second WebGLRenderer cannot draw these impostors. Create another Impostors for it, or call setRenderer.',
      );
    if ('isRawShaderMaterial' in material)
      return reporter.warn(
        'A RawShaderMaterial cannot draw the impostors, so its pass leaves them out. Use a ShaderMaterial.',
      );
    if (!device) return;
    this.#newHolders.forEach((holder) => (holder.visible = false));
    this.#newHolders.clear();
    context.guarded(() => {
      const [role, size] = [this.#roleOf(material), context.viewportSize()];
      const host = hostCamera(camera, this.#object.matrixWorld);
      const multisampled = renderer.getRenderTarget()?.samples ?? renderer.getContextAttributes()?.antialias;
      const passes = /** @type {const} */ ({
        color: multisampled ? 'multisampled' : 'color',
        shadow: canKeepShadows(material) ? 'kept-shadow' : 'shadow',
        other: 'solid',
      });
      const frame = context.frame(host, size, passes[role], {
        cameraId: camera.id,
        allowsPrepass: isOpaque(material) && !renderer.capabilities.logarithmicDepthBuffer,
        keepsFarField: canKeepFarField(renderer, material),
      });
      if (!frame) return;
      if (role === 'color')
        this.#shown.set(camera, { camera: { ...host, projection: Array.from(host.projection) }, size });
      if (frame.far && frame.windows.length > 0) {
        renderer.state.setMaterial(DEFAULT_STATE, false, 0);
        renderer.state.useProgram(/** @type {any} */ (null));
        context.farField?.draw(frame);
      }
      // three reverses the winding for a mirrored object.
      frame.camera.handedness = Number(frame.camera.handedness) * Math.sign(this.#object.matrixWorld.determinant());
      device.withFirstVertexProvoking(() => {
        /** @type {(frame: Frame, draw: Draw) => void} */
        const run = (frame, draw) => this.#draw(scene, camera, material, { frame, draw });
        if (frame.kept && frame.windows.length > 0) this.#drawWindows(frame, run);
        for (const draw of frame.draws) run(frame, draw);
      });
    });
  }

  /**
   * Clears and draws the windows of a kept shadow map.
   * @param {Frame} frame
   * @param {(frame: Frame, draw: Draw) => void} run
   */
  #drawWindows(frame, run) {
    const [{ gl, textures }, { state }] = [Object(this.#context.device), this.#renderer];
    const [framebuffer, map] = [gl.createFramebuffer(), textures.get(frame.kept?.kept_map).handle];
    const [bound, viewport] = [gl.DRAW_FRAMEBUFFER_BINDING, gl.VIEWPORT].map((name) => gl.getParameter(name));
    // Reading the box waits for the GPU process.
    const box = gl.isEnabled(gl.SCISSOR_TEST) && gl.getParameter(gl.SCISSOR_BOX);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, framebuffer);
    gl.framebufferTexture2D(gl.DRAW_FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, map, 0);
    state.setScissorTest(true);
    try {
      for (const window of frame.windows) {
        gl.viewport(...window.viewport);
        state.scissor(new THREE.Vector4(...window.viewport));
        state.buffers.depth.setMask(true);
        gl.clearBufferfv(gl.DEPTH, 0, [window.camera.depth_shift ? 1 : 0]);
        window.draws.forEach((draw) => run({ ...frame, ...window }, draw));
      }
    } finally {
      if (box) state.scissor(new THREE.Vector4(...box));
      else state.setScissorTest(false);
      gl.viewport(...viewport);
      gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, bound);
      gl.deleteFramebuffer(framebuffer);
    }
  }

  /**
   * @param {Scene | null} scene
   * @param {Camera} camera
   * @param {Material} material
   * @param {{ frame: Frame, draw: Draw }} current
   */
  #draw(scene, camera, material, current) {
    const { drawable, indices, instances, blend, writesDepth, equalDepth } = (this.#current = current).draw;
    const { program, geometry } = /** @type {GeometryHolder} */ (this.#holders.get(drawable));
    const variant = this.#variantsOf(material)[current.draw.variant ?? program];
    if (variant.alphaToCoverage) Object.assign(variant, BLENDING[blend]);
    variant.depthWrite = writesDepth && material.depthWrite;
    Object.assign(geometry, { isInstancedBufferGeometry: true, instanceCount: instances });
    geometry.setDrawRange(indices.start, indices.end - indices.start);
    const [{ state }, gl] = [this.#renderer, this.#renderer.getContext()];
    // These go behind three's cache. Older versions reverse an equal test, and a material's alpha to coverage chooses its program.
    if (equalDepth) {
      state.setMaterial(variant, false, 0);
      gl.depthFunc(gl.EQUAL);
      gl.disable(gl.SAMPLE_ALPHA_TO_COVERAGE);
    }
    // three uploads uniforms only when the material or the program changes.
    state.useProgram(/** @type {any} */ (null));
    this.#renderer.renderBufferDirect(
      camera,
      /** @type {Scene} */ (scene),
      geometry,
      variant,
      this.#mesh,
      /** @type {any} */ (null),
    );
    if (equalDepth) {
      state.buffers.depth.setFunc(THREE.LessDepth);
      state.disable(gl.SAMPLE_ALPHA_TO_COVERAGE);
    }
  }

  /**
   * @param {Material} material
   * @returns {'color' | 'shadow' | 'other'}
   */
  #roleOf(material) {
    return material === this.#mesh.customDepthMaterial ? 'shadow' : isOwn(material) ? 'color' : 'other';
  }

  /** @param {Material} material */
  #variantsOf(material) {
    const known = this.#variants.get(material);
    if (known) return known;
    const create = (/** @type {string} */ name) =>
      PREPASSES.includes(name)
        ? variantOf(material, name.replace('_prepass', ''), 'prepass', this.#uniformOf)
        : variantOf(material, name, this.#roleOf(material), this.#uniformOf);
    const variants = Object.fromEntries(VARIANTS.map((name) => [name, create(name)]));
    const free = () => {
      material.removeEventListener('dispose', free);
      Object.values(variants).forEach((variant) => variant.dispose());
      this.#variants.delete(material);
    };
    material.addEventListener('dispose', free);
    this.#variants.set(material, variants);
    return variants;
  }

  /** @type {Parameters<typeof variantOf>[3]} */
  #uniformOf = (name, isTexture) => {
    const [read, texture] = [uniformReader(name), isTexture ? new THREE.ExternalTexture() : undefined];
    const get = () => {
      const { device } = this.#context;
      const value = device && this.#current && read(device, this.#current.frame, this.#current.draw);
      if (texture) texture.sourceTexture = device?.textures.get(Number(value))?.handle ?? null;
      return texture ?? value;
    };
    return Object.defineProperty({ value: undefined }, 'value', { get });
  };

  /** Starts linking every program while the first asset loads. One after another, in a frame, they take seconds on Direct3D. */
  #compileAhead() {
    const [renderer, mesh] = [this.#renderer, this.#mesh];
    let scene = /** @type {Scene} */ (this.#object);
    this.#object.traverseAncestors((ancestor) => (scene = /** @type {Scene} */ (ancestor)));
    if (this.#hasCompiled || !scene.isScene || !this.#context.device) return;
    this.#hasCompiled = true;
    /** @type {(source: Material, programs: string[]) => void} */
    const compile = (source, programs) => {
      const meshes = [source, ...programs.map((program) => this.#variantsOf(source)[program])].map(
        (it) => new EmptyMesh(it),
      );
      const camera = new THREE.Camera();
      camera.layers.enableAll();
      renderer.compile(new THREE.Group().add(...meshes), camera, scene);
    };
    compile(/** @type {Material} */ (mesh.material), [...PROGRAMS, ...PREPASSES]);
    if (!renderer.shadowMap.enabled || !mesh.castShadow) return;
    // A shadow pass draws into a target, and without fog.
    const [{ fog }, target, shadowMap] = [scene, renderer.getRenderTarget(), new THREE.WebGLRenderTarget()];
    scene.fog = null;
    renderer.setRenderTarget(shadowMap);
    try {
      compile(Object.assign(Object(mesh.customDepthMaterial), { side: THREE.BackSide }), [
        'cards',
        'solids',
        'splats',
        'shadow_map',
      ]);
    } finally {
      scene.fog = fog;
      renderer.setRenderTarget(target);
      shadowMap.dispose();
    }
  }
}

/** @param {Material} material */
const isOpaque = ({ opacity, depthTest, depthWrite, depthFunc }) =>
  opacity === 1 && depthTest && depthWrite && depthFunc === THREE.LessEqualDepth;

/** @param {Material} material */
const hasHook = ({ onBeforeCompile }) => onBeforeCompile !== THREE.Material.prototype.onBeforeCompile;

/** @type {(material: Material) => boolean} Not if the app has changed what casts them, in ways that Birnam cannot follow. */
const canKeepShadows = (material) => !hasHook(material) && !(material.clipShadows && material.clippingPlanes?.length);

/** @type {(renderer: WebGLRenderer, material: Material) => boolean} Not if the app may move instances, or see past some. */
function canKeepFarField(renderer, material) {
  const isClipped =
    renderer.clippingPlanes.length > 0 || (renderer.localClippingEnabled && material.clippingPlanes?.length);
  // In a headset, only one eye would have it.
  return (
    isOpaque(material) &&
    !renderer.xr.isPresenting &&
    !isClipped &&
    (!hasHook(material) || Boolean(material.defines?.USE_CSM))
  );
}

/** @param {WebGLRenderer} renderer */
function checkRenderer(renderer) {
  if (!Object(renderer).isWebGLRenderer)
    throw badArgument('renderer', "must be a WebGLRenderer. For a WebGPURenderer, import from 'birnam/three'");
  requireVersion('three.js', `0.${THREE.REVISION}`, OLDEST_THREE);
  const members = { renderBufferDirect: renderer.renderBufferDirect, 'state.useProgram': renderer.state?.useProgram };
  requireMembers(`three.js r${THREE.REVISION}'s WebGLRenderer`, members);
}
