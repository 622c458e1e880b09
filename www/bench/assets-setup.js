// What the sections of assets.html share: the options in its address, its log, and its models.

import { Birnam } from 'birnam';
import { byId } from '../shared/dom.js';
import { specimen } from '../shared/specimens.js';

export const address = new URLSearchParams(location.search);
/** @type {(name: string, otherwise: number) => number} */
export const number = (name, otherwise) => Number(address.get(name) ?? otherwise);
const BAKE = address.has('tileSize') ? { views: number('views', 4), tileSize: number('tileSize', 0) } : {};
const POST = address.get('post');
if (POST !== null && new URL(POST, location.href).origin !== location.origin)
  throw new Error('`post` must be on this site.');

/** @type {(name: string, body: BodyInit) => Promise<unknown>} */
export const post = async (name, body) => POST !== null && fetch(`${POST}/${name}`, { method: 'POST', body });
/** @param {string} line */
export const log = (line) => (POST === null ? byId('log', HTMLElement).append(`${line}\n`) : post('log', line));
/** @param {number} bytes */
export const mb = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`;
/** @param {number} start */
export const secondsSince = (start) => `${((performance.now() - start) / 1000).toFixed(1)} s`;

/**
 * Calls `work` with each number below `count`, a few at once.
 * @template T
 * @param {number} count
 * @param {(index: number) => Promise<T>} work
 */
export async function inLanes(count, work) {
  /** @type {T[]} */
  const results = [];
  const indices = Array(count).keys();
  const lane = async () => {
    for (const index of indices) results[index] = await work(index);
  };
  await Promise.all([lane(), lane(), lane(), lane()]);
  return results;
}

/** A wasm module's memory, which never shrinks, and the JavaScript heap where the browser tells it. */
export async function heap(module = 'birnam') {
  const { default: init } = await import(new URL(`wasm/${module}.js`, import.meta.resolve('birnam')).href);
  return `${mb((await init()).memory.buffer.byteLength)} of wasm memory, ${mb(Object(performance).memory?.usedJSHeapSize)} of JavaScript heap`;
}

/** @type {(birnam: Birnam, index: number) => Promise<import('birnam').Asset>} */
export async function bakeSpecimen(birnam, index) {
  const model = await specimen(birnam, index);
  return birnam.bake(model, BAKE).finally(() => model.dispose());
}

/** Saving takes seconds, so the assets share these files in turn. Each asset still has mips and a mesh of its own. */
export async function saveFiles() {
  const birnam = await Birnam.create({ compress: true });
  const files = await inLanes(number('files', 20), async (index) => {
    const asset = await bakeSpecimen(birnam, index);
    return new Blob([await asset.save().finally(() => asset.dispose())]);
  });
  birnam.dispose();
  const sizes = files.map(({ size }) => size);
  await log(`${files.length} files of ${mb(Math.min(...sizes))} to ${mb(Math.max(...sizes))}`);
  return files;
}
