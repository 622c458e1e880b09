// Runs a frame's draws with Birnam's own whole programs, in a context that has no engine to do it.

import { BirnamError } from '../core/error.js';
import { glsl } from '../wasm/birnam_webgl.js';

/** @import { Device, Drawable, Uniforms } from './device.js' */

/**
 * @typedef {object} Draw See `src/webgl/draws.rs`.
 * @property {number} drawable
 * @property {string | null} variant
 * @property {{ start: number, end: number }} indices
 * @property {number} instances
 * @property {'none' | 'samples' | 'over'} blend
 * @property {boolean} writesDepth
 * @property {boolean} prepass
 * @property {Uniforms} uniforms
 * @property {number[]} planes
 */

/** @typedef {{ viewport: [number, number, number, number], camera: Uniforms, draws: Draw[] }} Window */
/** @typedef {{ camera: Uniforms, tables: Uniforms, draws: Draw[], settled: boolean, kept?: Uniforms, windows: Window[] }} Frame */
/** @typedef {string} Entry `color`, `pick`, or one that a host's hooks supply. */
/** @typedef {{ handle: WebGLProgram, uniforms?: ReturnType<typeof activeUniforms> }} Program */

/**
 * @typedef {object} Hooks How a host changes the programs.
 * @property {(program: string, entry: string) => string[]} sources The vertex and the fragment shader.
 * @property {Uniforms} uniforms The values of those that it adds.
 * @property {(frame: Frame, programs: Programs) => void} [beforeDraw] Called before a colour pass.
 */

/** @type {Hooks} */
export const NO_HOOKS = {
  sources: (program, entry) => ['vertex', entry].map((each) => glsl(program, each).join('')),
  uniforms: {},
};

export const PROGRAMS = ['cards', 'small_cards', 'solids', 'splats', 'meshes'];
const PLANES = ['srgb_pages', 'linear_pages'];
/** The most textures that a program reads, with a host's. */
const TEXTURE_UNITS = 11;
const CAPABILITIES = [
  ...['DEPTH_TEST', 'BLEND', 'SAMPLE_ALPHA_TO_COVERAGE', 'CULL_FACE'],
  ...['SCISSOR_TEST', 'STENCIL_TEST', 'POLYGON_OFFSET_FILL', 'RASTERIZER_DISCARD'],
];

/**
 * A uniform's value for one draw.
 * @param {string} name Without `birnam_`.
 * @param {Device} device
 * @param {Frame} frame
 * @param {Draw} draw
 * @returns {number | number[] | undefined}
 */
export function uniformValue(name, device, frame, draw) {
  if (name.startsWith('camera_')) return frame.camera[name.slice('camera_'.length)];
  if (name.startsWith('draw_')) return draw.uniforms[name.slice('draw_'.length)];
  if (name.startsWith('kept_')) return frame.kept?.[name];
  return frame.tables[name] ?? draw.planes[PLANES.indexOf(name)] ?? device.drawables.get(draw.drawable)?.uniforms[name];
}

/**
 * Puts the depth of the draws that ask for it first, as the variant `prepass`.
 * @param {Draw[]} draws
 * @returns {Draw[]}
 */
export function withPrepass(draws) {
  const first = draws.filter((draw) => draw.prepass).map((draw) => ({ ...draw, variant: 'prepass' }));
  return [...first, ...draws.map((draw) => (draw.prepass ? { ...draw, writesDepth: false } : draw))];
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
   */
  async compile(entry) {
    const { gl } = this.#device;
    const parallel = gl.getExtension('KHR_parallel_shader_compile');
    const names = entry === 'color' ? [...PROGRAMS, 'prepass'] : PROGRAMS.filter((name) => name !== 'small_cards');
    const handles = names.map((name) => this.#program(name, entry).handle);
    const isLinking = (/** @type {WebGLProgram} */ handle) =>
      parallel && this.#programs.size > 0 && gl.getProgramParameter(handle, parallel.COMPLETION_STATUS_KHR) === false;
    while (handles.some(isLinking)) await new Promise((resolve) => setTimeout(resolve, 10));
  }

  /**
   * Draws into the bound framebuffer. It leaves the depth function to the caller, and changes what `borrowState` saves.
   * @param {Frame} frame
   * @param {Entry} entry
   * @param {Uniforms} uniforms Those that only this entry point has.
   */
  draw(frame, entry, uniforms) {
    const [device, { gl }] = [this.#device, this.#device];
    gl.enable(gl.DEPTH_TEST);
    gl.disable(gl.CULL_FACE);
    gl.frontFace(gl.CCW);
    device.withFirstVertexProvoking(() => {
      for (const draw of entry === 'color' ? withPrepass(frame.draws) : frame.draws) {
        const drawable = Object(device.drawables.get(draw.drawable));
        const program = this.#program((entry === 'color' && draw.variant) || drawable.program, entry);
        const isLit = draw.variant !== 'prepass';
        gl.colorMask(isLit, isLit, isLit, isLit);
        this.#use(
          program,
          (name) => uniforms[name] ?? this.#hooks.uniforms[name] ?? uniformValue(name, device, frame, draw),
        );
        gl[draw.blend === 'none' ? 'disable' : 'enable'](gl.BLEND);
        gl[draw.blend === 'samples' ? 'enable' : 'disable'](gl.SAMPLE_ALPHA_TO_COVERAGE);
        gl.blendEquationSeparate(gl.FUNC_ADD, draw.blend === 'samples' ? gl.MAX : gl.FUNC_ADD);
        if (draw.blend === 'samples') gl.blendFunc(gl.ONE, gl.ZERO);
        else gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
        gl.depthMask(draw.writesDepth);
        this.#bindVertices(draw.drawable, drawable, isLit ? program : this.#program(drawable.program, entry));
        const { start, end } = draw.indices;
        gl.drawElementsInstanced(gl.TRIANGLES, end - start, gl.UNSIGNED_INT, 4 * start, draw.instances);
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
    const [vertex, fragment] = this.#hooks.sources(name === 'prepass' ? 'meshes' : name, entry);
    // Without its colour, the compiler drops the lighting.
    const unlit = `void main() { all_main(); ${/out vec4 (\w+);/.exec(fragment)?.[1]}.rgb = vec3(0.0); }`;
    const [handle, sources] = [
      gl.createProgram(),
      [
        `invariant gl_Position;\n${vertex}`,
        name === 'prepass' ? fragment.replace('void main(', 'void all_main(') + unlit : fragment,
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
   * @param {(name: string) => any} valueOf
   */
  #use(program, valueOf) {
    const { gl, textures } = this.#device;
    program.uniforms ??= activeUniforms(gl, program.handle);
    gl.useProgram(program.handle);
    let unit = 0;
    for (const { name, type, location } of program.uniforms) {
      const value = valueOf(name);
      if (value === undefined) throw new BirnamError('gpu', `The WebGL uniform ${name} has no value.`);
      if (type === gl.FLOAT_MAT4) gl.uniformMatrix4fv(location, false, value);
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
    .map(({ name, type }) => ({
      name: name.replace(/^birnam_|\[0]$/g, ''),
      type,
      location: gl.getUniformLocation(program, name),
    }));
}

/**
 * Saves all the state that a pick changes, and resets what would get in its way. Reading it waits for the GPU process.
 * @param {WebGL2RenderingContext} gl
 * @returns {() => void} Restores it.
 */
export function borrowState(gl) {
  /** @type {(() => void)[]} */
  const steps = [];
  /** @type {(set: (...values: any[]) => void, ...names: number[]) => void} */
  const save = (set, ...names) => {
    const values = names.map((name) => gl.getParameter(name));
    steps.unshift(() => set.call(gl, ...values));
  };
  save(gl.activeTexture, gl.ACTIVE_TEXTURE);
  for (let unit = 0; unit < TEXTURE_UNITS; unit++) {
    gl.activeTexture(gl.TEXTURE0 + unit);
    save((texture) => gl.bindTexture(gl.TEXTURE_2D, texture), gl.TEXTURE_BINDING_2D);
    save((texture) => gl.bindTexture(gl.TEXTURE_2D_ARRAY, texture), gl.TEXTURE_BINDING_2D_ARRAY);
    save((sampler) => gl.bindSampler(unit, sampler), gl.SAMPLER_BINDING);
    save(gl.activeTexture, gl.ACTIVE_TEXTURE);
  }
  for (const capability of CAPABILITIES.map((name) => Object(gl)[name])) {
    save((isOn) => gl[isOn ? 'enable' : 'disable'](capability), capability);
    gl.disable(capability);
  }
  save((buffer) => gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, buffer), gl.DRAW_FRAMEBUFFER_BINDING);
  save((buffer) => gl.bindFramebuffer(gl.READ_FRAMEBUFFER, buffer), gl.READ_FRAMEBUFFER_BINDING);
  save((buffer) => gl.bindRenderbuffer(gl.RENDERBUFFER, buffer), gl.RENDERBUFFER_BINDING);
  save((buffer) => gl.bindBuffer(gl.ARRAY_BUFFER, buffer), gl.ARRAY_BUFFER_BINDING);
  save((buffer) => gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer), gl.PIXEL_PACK_BUFFER_BINDING);
  save(gl.bindVertexArray, gl.VERTEX_ARRAY_BINDING);
  // A program that was deleted while in use is gone once another has been used.
  save((program) => gl.useProgram(gl.isProgram(program) ? program : null), gl.CURRENT_PROGRAM);
  save((box) => gl.viewport(box[0], box[1], box[2], box[3]), gl.VIEWPORT);
  save((mask) => gl.colorMask(mask[0], mask[1], mask[2], mask[3]), gl.COLOR_WRITEMASK);
  save(gl.depthMask, gl.DEPTH_WRITEMASK);
  save(gl.depthFunc, gl.DEPTH_FUNC);
  save(gl.frontFace, gl.FRONT_FACE);
  save(gl.blendEquationSeparate, gl.BLEND_EQUATION_RGB, gl.BLEND_EQUATION_ALPHA);
  save(gl.blendFuncSeparate, gl.BLEND_SRC_RGB, gl.BLEND_DST_RGB, gl.BLEND_SRC_ALPHA, gl.BLEND_DST_ALPHA);
  gl.colorMask(true, true, true, true);
  gl.depthMask(true);
  return () => steps.forEach((step) => step());
}
