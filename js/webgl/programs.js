// Runs a frame's draws with Birnam's own whole programs, in a context that has no engine to do it.

import { BirnamError } from '../core/error.js';
import { glsl } from '../wasm/birnam_webgl.js';

/** @import { Device } from './device.js' */
/** @import { Draw, Drawable, Entry, Frame, Hooks, Uniforms } from './types.js' */
/** @typedef {{ handle: WebGLProgram, uniforms?: ReturnType<typeof activeUniforms> }} Program */

/** @type {Hooks} */
export const NO_HOOKS = { isMap: false, uniforms: () => ({}), minPixels: 0 };

export const PROGRAMS = ['cards', 'small_cards', 'solids', 'splats', 'meshes', 'far_field'];
/** Each is one of those without its colour, so the compiler drops its lighting. */
export const PREPASSES = ['cards_prepass', 'meshes_prepass'];
/** @param {Draw} draw */
export const isPrepass = (draw) => PREPASSES.includes(`${draw.variant}`);
const PLANES = ['srgb_pages', 'linear_pages'];

/**
 * Gives the function that finds a uniform's value for one draw.
 * @param {string} name Without `birnam_`.
 * @returns {(device: Device, frame: Frame, draw: Draw) => number | number[] | undefined}
 */
export function uniformReader(name) {
  const [, group, member] = /^([a-z]*)_?(.*)/.exec(name) ?? [];
  const plane = PLANES.indexOf(name);
  if (group === 'camera') return (_, frame) => frame.camera[member];
  if (group === 'draw') return (_, __, draw) => draw.uniforms[member];
  if (group === 'kept') return (_, frame) => frame.kept?.[name];
  if (plane >= 0) return (_, __, draw) => draw.planes[plane];
  if (group === 'far') return (_, frame) => frame.far?.[name];
  if (name === 'list_table') return (_, frame) => frame.listTable ?? frame.tables[name];
  return (device, frame, draw) => frame.tables[name] ?? device.drawables.get(draw.drawable)?.uniforms[name];
}

export class Programs {
  #device;
  #hooks;
  /** @type {Map<string, Program>} */
  #programs = new Map();
  /** @type {Map<number, WebGLVertexArrayObject>} By drawable. */
  #vertexArrays = new Map();

  /**
   * @param {Device} device
   * @param {Hooks} hooks
   */
  constructor(device, hooks) {
    this.#device = device;
    this.#hooks = hooks;
    device.listeners.add((id) => {
      device.gl.deleteVertexArray(this.#vertexArrays.get(id) ?? null);
      this.#vertexArrays.delete(id);
    });
  }

  /**
   * Links an entry point's programs in parallel, without blocking the page where the browser can.
   * @param {Entry} entry
   * @param {string[]} names
   */
  async compile(entry, names) {
    const { gl } = this.#device;
    const parallel = gl.getExtension('KHR_parallel_shader_compile');
    const handles = names.map((name) => this.#program(name, entry).handle);
    const isLinking = (/** @type {WebGLProgram} */ handle) =>
      parallel && this.#programs.size > 0 && gl.getProgramParameter(handle, parallel.COMPLETION_STATUS_KHR) === false;
    while (handles.some(isLinking)) await new Promise((resolve) => setTimeout(resolve, 10));
  }

  /**
   * Draws into the bound framebuffer. It leaves the depth function to the caller, and changes what `borrowBindings` saves.
   * Only a draw that blends changes the blend functions.
   * @param {Frame} frame
   * @param {Entry} entry
   * @param {Uniforms} uniforms Those that only this entry point has.
   */
  draw(frame, entry, uniforms) {
    const [device, { gl }] = [this.#device, this.#device];
    gl.enable(gl.DEPTH_TEST);
    gl.disable(gl.CULL_FACE);
    gl.frontFace(gl.CCW);
    const given = [uniforms, this.#hooks.uniforms(frame.camera)];
    device.withFirstVertexProvoking(() => {
      for (const draw of frame.draws) {
        const drawable = Object(device.drawables.get(draw.drawable));
        const program = this.#program(draw.variant ?? drawable.program, entry);
        const isLit = !isPrepass(draw);
        gl.colorMask(isLit, isLit, isLit, isLit);
        this.#use(program, given, frame, draw);
        // The far field's planes hold no alpha of a host's, which blending would have to keep.
        const blends = draw.blend !== 'none' && entry !== 'cache';
        gl[blends ? 'enable' : 'disable'](gl.BLEND);
        gl[draw.blend === 'samples' ? 'enable' : 'disable'](gl.SAMPLE_ALPHA_TO_COVERAGE);
        if (blends) gl.blendEquationSeparate(gl.FUNC_ADD, draw.blend === 'samples' ? gl.MAX : gl.FUNC_ADD);
        if (blends && draw.blend === 'samples') gl.blendFunc(gl.ONE, gl.ZERO);
        else if (blends) gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
        gl.depthMask(draw.writesDepth);
        if (draw.equalDepth) gl.depthFunc(gl.EQUAL);
        this.#bindVertices(draw.drawable, drawable, isLit ? program : this.#program(drawable.program, entry));
        const { start, end } = draw.indices;
        gl.drawElementsInstanced(gl.TRIANGLES, end - start, gl.UNSIGNED_INT, 4 * start, draw.instances);
        if (draw.equalDepth) gl.depthFunc(frame.camera.depth_shift ? gl.LEQUAL : gl.GEQUAL);
      }
    });
    gl.bindVertexArray(null);
    gl.disable(gl.SAMPLE_ALPHA_TO_COVERAGE);
    gl.depthMask(true);
  }

  dispose() {
    for (const { handle } of this.#programs.values()) this.#device.gl.deleteProgram(handle);
    this.#programs.clear();
  }

  /**
   * @param {string} name
   * @param {Entry} entry
   */
  #program(name, entry) {
    const [{ gl }, key] = [this.#device, `${name}.${entry}`];
    const known = this.#programs.get(key);
    if (known) return known;
    const [vertex, fragment] = ['vertex', entry].map((each) =>
      glsl(name.replace('_prepass', ''), each, this.#hooks.isMap).join(''),
    );
    const unlit = `void main() { all_main(); ${/out vec4 (\w+);/.exec(fragment)?.[1]}.rgb = vec3(0.0); }`;
    const [handle, sources] = [
      gl.createProgram(),
      [
        `invariant gl_Position;\n${vertex}`,
        PREPASSES.includes(name) ? fragment.replace('void main(', 'void all_main(') + unlit : fragment,
      ],
    ];
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((stage, i) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
      gl.shaderSource(shader, `#version 300 es\n${sources[i]}`);
      gl.compileShader(shader);
      gl.attachShader(handle, shader);
      gl.deleteShader(shader);
    });
    // The same locations for every entry point, so that they can share a drawable's vertex array.
    [...sources[0].matchAll(/^in \w+ (\w+);/gm)].forEach(([, attribute], i) =>
      gl.bindAttribLocation(handle, i, attribute),
    );
    gl.linkProgram(handle);
    /** @type {Program} */
    const program = { handle };
    this.#programs.set(key, program);
    return program;
  }

  /**
   * @param {Program} program
   * @param {Uniforms[]} given The entry point's, and the host's.
   * @param {Frame} frame
   * @param {Draw} draw
   */
  #use(program, [own, added], frame, draw) {
    const { gl, textures } = this.#device;
    program.uniforms ??= activeUniforms(gl, program.handle);
    gl.useProgram(program.handle);
    let unit = 0;
    for (const uniform of program.uniforms) {
      const { name, type, location, read } = uniform;
      const value = /** @type {any} */ (read(this.#device, frame, draw) ?? own[name] ?? added[name]);
      // A program keeps its values. A texture must still be bound again, so its number is not noted.
      if (value === uniform.value) continue;
      uniform.value = value;
      if (value === undefined) throw new BirnamError('gpu', `The WebGL uniform ${name} has no value.`);
      if (type === gl.FLOAT_MAT4) gl.uniformMatrix4fv(location, false, value);
      else if (type === gl.FLOAT_MAT3) gl.uniformMatrix3fv(location, false, value);
      else if (type === gl.FLOAT_VEC4) gl.uniform4fv(location, value);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(location, value);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(location, value);
      else if (type === gl.FLOAT) gl.uniform1f(location, value);
      else if (type === gl.UNSIGNED_INT) gl.uniform1ui(location, value);
      else {
        const { target, handle } = Object(textures.get(value));
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(target, handle);
        gl.bindSampler(unit, null);
        gl.uniform1i(location, unit++);
        uniform.value = null;
      }
    }
  }

  /**
   * @param {number} id
   * @param {Drawable} drawable
   * @param {Program} program
   */
  #bindVertices(id, { attributes, indexBuffer }, { handle }) {
    const [{ gl, buffers, constant }, known] = [this.#device, this.#vertexArrays.get(id)];
    const vertexArray = known ?? gl.createVertexArray();
    gl.bindVertexArray(vertexArray);
    if (known) return;
    this.#vertexArrays.set(id, vertexArray);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, buffers.get(indexBuffer) ?? null);
    for (const { name, buffer, size, kind } of attributes) {
      const location = gl.getAttribLocation(handle, `birnam_${name}`);
      gl.bindBuffer(gl.ARRAY_BUFFER, buffers.get(buffer) ?? null);
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, constant(kind), true, 0, 0);
    }
  }
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {WebGLProgram} program
 */
function activeUniforms(gl, program) {
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    const logs = [
      gl.getProgramInfoLog(program),
      ...(gl.getAttachedShaders(program) ?? []).map((it) => gl.getShaderInfoLog(it)),
    ];
    throw new BirnamError('gpu', `A WebGL program did not link. ${logs.join(' ')}`);
  }
  const all = Array.from({ length: gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) }, (_, i) =>
    Object(gl.getActiveUniform(program, i)),
  );
  return all
    .filter(({ name }) => name.startsWith('birnam_'))
    .map(({ name: whole, type }) => {
      const [name, location] = [whole.replace(/^birnam_|\[0]$/g, ''), gl.getUniformLocation(program, whole)];
      return { name, type, location, read: uniformReader(name), value: /** @type {unknown} */ (null) };
    });
}
