// Borrows a host's context. Hosts cache its state, so whatever is changed must be put back.

/** The most textures that a program reads, with a host's. */
const TEXTURE_UNITS = 11;
const CAPABILITIES = [
  ...['DEPTH_TEST', 'BLEND', 'SAMPLE_ALPHA_TO_COVERAGE', 'CULL_FACE'],
  ...['SCISSOR_TEST', 'STENCIL_TEST', 'POLYGON_OFFSET_FILL', 'RASTERIZER_DISCARD'],
];

/**
 * Saves the viewport and every binding but the program, and turns the capabilities off. None of that waits for the GPU process.
 * @param {WebGL2RenderingContext} gl
 * @param {[set: (...values: any[]) => void, ...names: number[]][]} [others] More to save, which may.
 * @returns {() => void} Restores it.
 */
export function borrowBindings(gl, others = []) {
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
    steps.unshift(() => gl.activeTexture(gl.TEXTURE0 + unit));
  }
  for (const capability of CAPABILITIES.map((name) => Object(gl)[name])) {
    const isOn = gl.isEnabled(capability);
    steps.unshift(() => gl[isOn ? 'enable' : 'disable'](capability));
    gl.disable(capability);
  }
  save((buffer) => gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, buffer), gl.DRAW_FRAMEBUFFER_BINDING);
  save((buffer) => gl.bindFramebuffer(gl.READ_FRAMEBUFFER, buffer), gl.READ_FRAMEBUFFER_BINDING);
  save((buffer) => gl.bindBuffer(gl.ARRAY_BUFFER, buffer), gl.ARRAY_BUFFER_BINDING);
  save(gl.bindVertexArray, gl.VERTEX_ARRAY_BINDING);
  save((box) => gl.viewport(box[0], box[1], box[2], box[3]), gl.VIEWPORT);
  others.forEach((other) => save(...other));
  gl.colorMask(true, true, true, true);
  gl.depthMask(true);
  return () => steps.forEach((step) => step());
}

/**
 * As `borrowBindings`, with all else that a pick changes.
 * @param {WebGL2RenderingContext} gl
 */
export const borrowState = (gl) =>
  borrowBindings(gl, [
    [(buffer) => gl.bindRenderbuffer(gl.RENDERBUFFER, buffer), gl.RENDERBUFFER_BINDING],
    [(buffer) => gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer), gl.PIXEL_PACK_BUFFER_BINDING],
    [(mask) => gl.colorMask(mask[0], mask[1], mask[2], mask[3]), gl.COLOR_WRITEMASK],
    // A program that was deleted while in use is gone once another has been used.
    [(program) => gl.useProgram(gl.isProgram(program) ? program : null), gl.CURRENT_PROGRAM],
    [gl.depthMask, gl.DEPTH_WRITEMASK],
    [gl.depthFunc, gl.DEPTH_FUNC],
    [gl.frontFace, gl.FRONT_FACE],
  ]);
