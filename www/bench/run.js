// One run of the benchmark. A part that fails is noted in `results.errors`, and the others still run.

import { ENTRIES } from './contenders.js';
import { cover, COVER_STEPS } from './cover.js';
import { forest } from './forest.js';
import { page, PAGE_STEPS } from './page.js';
import { PATH_STEPS, paths } from './paths.js';
import { SPECIES } from './scene.js';
import { scale } from './scale.js';
import { usual, USUAL_STEPS } from './usual.js';
import { webgl, WEBGL_STEPS } from './webgl-section.js';
import { work } from './work.js';

/** @import { Options } from './options.js' */

/**
 * @typedef {object} Results Times are in milliseconds, and a frame's are in even time.
 * @property {string} date
 * @property {string} browser
 * @property {string} model
 * @property {Options} options
 * @property {string[]} errors
 * @property {{ name: string, software: boolean }} [adapter]
 * @property {number} [k] How many times as fast compute shaders run as fragment shaders.
 * @property {Awaited<ReturnType<typeof page>>} [page]
 * @property {Awaited<ReturnType<typeof forest>>} [forest]
 * @property {Awaited<ReturnType<typeof paths>>} [paths]
 * @property {Awaited<ReturnType<typeof usual>>} [usual]
 * @property {Awaited<ReturnType<typeof webgl>>} [webgl]
 * @property {Awaited<ReturnType<typeof scale>>} [scale]
 * @property {Awaited<ReturnType<typeof cover>>} [cover]
 * @property {Awaited<ReturnType<typeof work>>} [work]
 */

/** Each section, and how many times it calls `step`. */
const SECTIONS = {
  forest: { measure: forest, steps: 2 * 4 * ENTRIES.length },
  paths: { measure: paths, steps: PATH_STEPS },
  usual: { measure: usual, steps: USUAL_STEPS },
  webgl: { measure: webgl, steps: WEBGL_STEPS },
  scale: { measure: scale, steps: 5 },
  cover: { measure: cover, steps: COVER_STEPS },
  page: { measure: page, steps: PAGE_STEPS },
  work: { measure: work, steps: 7 },
};
/** A broken pipeline reports an error every frame. */
const MAX_ERRORS = 20;

export class Run {
  /** The contact sheet. @type {Blob | undefined} */
  pictures;
  /** The forest page, by viewpoint. @type {Map<string, Blob>} */
  pagePictures = new Map();
  #stopped = new AbortController();
  #log;
  #sections;
  #steps = 0;

  /**
   * @param {Options} options
   * @param {(line: string, progress: number) => void} log
   */
  constructor(options, log) {
    this.options = options;
    this.#log = log;
    this.#sections = Object.entries(SECTIONS).filter(([name]) => options.sections.includes(name));
    /** @type {Results} */
    this.results = {
      date: new Date().toISOString(),
      browser: navigator.userAgent,
      model: options.model?.split('/').at(-1) ?? `grown ${SPECIES}`,
      options,
      errors: [],
    };
  }

  /** @param {() => unknown} afterSection */
  async start(afterSection) {
    const adapter = await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
    if (!adapter) throw new Error('This browser has no WebGPU, or no GPU for it.');
    const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
    this.results.adapter = { name: description || `${vendor} ${architecture}`, software: isFallbackAdapter };
    this.#say(`adapter: ${this.results.adapter.name}${isFallbackAdapter ? ', which is software and not a GPU' : ''}`);
    for (const [name, { measure }] of this.#sections) {
      this.#say(`section ${name}`);
      Object.assign(this.results, { [name]: await this.attempt(name, async () => measure(this)) });
      await this.attempt('reporting', async () => afterSection());
    }
  }

  /** @param {string} line */
  step(line) {
    this.#stopped.signal.throwIfAborted();
    this.#steps++;
    this.#say(line);
  }

  /** Ends the run at its next step. `start` then rejects. */
  stop() {
    this.#stopped.abort(new Error('Stopped.'));
  }

  /**
   * @template T
   * @param {string} name
   * @param {() => Promise<T>} part
   */
  async attempt(name, part) {
    try {
      return await part();
    } catch (error) {
      this.#stopped.signal.throwIfAborted();
      console.error(error);
      this.#fail(`${name}: ${error instanceof Error ? error.message : error}`);
      return undefined;
    }
  }

  /**
   * Notes a device's errors, since a frame that it rejects takes no time.
   * @param {string} name
   * @param {GPUDevice} device
   */
  watch(name, device) {
    device.addEventListener('uncapturederror', ({ error }) => this.#fail(`${name}: ${error.message.slice(0, 500)}`));
    device.lost.then(
      ({ reason, message }) => reason !== 'destroyed' && this.#fail(`${name} lost its device: ${message}`),
    );
  }

  toJson() {
    return JSON.stringify(
      this.results,
      (_, value) => (typeof value === 'number' ? Number(value.toFixed(4)) : value),
      2,
    );
  }

  /** @param {string} message */
  #fail(message) {
    const { errors } = this.results;
    if (errors.includes(message) || errors.length >= MAX_ERRORS) return;
    errors.push(message);
    this.#say(`ERROR ${message}`);
  }

  /** @param {string} line */
  #say(line) {
    this.#log(line, this.#steps / this.#sections.reduce((sum, [, { steps }]) => sum + steps, 0));
  }
}
