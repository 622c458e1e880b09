// Tells what a visitor has brought, by content: models, saved assets, skies and the editor's landscapes.

import { listZip } from './zip.js';

/**
 * @typedef {object} Item
 * @property {'model' | 'asset' | 'sky' | 'landscape'} kind What is none of the others is left for the loader to judge.
 * @property {string} file What messages call it.
 * @property {string} name What a visitor would call the thing in it.
 * @property {string | File[]} source An address, or its own file and then those that it may refer to.
 */

/** @typedef {(bytes: number) => Promise<Blob>} Head Gives at least a file's first so many bytes, if it has them. */

/** Where a .glb's JSON starts. Its length comes eight bytes earlier. */
const JSON_START = 20;
/** A saved asset's JSON is far shorter. */
const MOST_JSON_BYTES = 1 << 24;
/** The loader's own limit, which it names. */
const MOST_BYTES = 1 << 30;
/** What macOS adds to zips and to folders on other systems' disks. */
const LITTER = /(^|\/)(__MACOSX\/|\._|\.DS_Store$)/;
const MODEL_NAME = /\.gl(b|tf)$/i;

/**
 * @param {File[]} given
 * @returns {Promise<Item[]>}
 */
export async function itemsOf(given) {
  const tidy = given.filter(({ name }) => !LITTER.test(name));
  const files = tidy.length > 0 ? tidy : given;
  const items = [];
  /** @type {File[]} */
  const parts = [];
  for (const file of files) {
    // The loader has better words for a file that cannot be read.
    const kind = await kindOf(file.name, async () => file).catch(() => 'model');
    if (kind === 'zip') items.push(...(await itemsInZip(file)));
    else if (kind) items.push(itemOf(/** @type {Item['kind']} */ (kind), file.name, [file]));
    else parts.push(file);
  }
  if (items.length === 0) return [itemOf('model', parts[0].name, parts)];
  // Downloads often hold one model in both forms.
  const binary = new Set(items.filter(({ file }) => /\.glb$/i.test(file)).map(({ name }) => name));
  return items
    .filter(({ file, name }) => !(/\.gltf$/i.test(file) && binary.has(name)))
    .map((item) => (item.kind === 'model' ? { ...item, source: [...filesOf(item), ...parts] } : item));
}

/**
 * Fetches no more than it takes to tell. Whatever fails is left for the loader to report.
 * @param {string} address
 * @param {AbortSignal} signal
 * @returns {Promise<Item[]>}
 */
export async function itemsAt(address, signal) {
  const [file, done] = [fileNameOf(address), new AbortController()];
  try {
    const response = await fetch(address, { signal: AbortSignal.any([signal, done.signal]) });
    const head = headOf(/** @type {ReadableStream} */ (response.body));
    const kind = await kindOf(file, head);
    if (kind === 'zip') return await itemsInZip(new File([await head(MOST_BYTES + 1)], file));
    return [itemOf(kind === 'asset' ? kind : 'model', file, address)];
  } catch {
    signal.throwIfAborted();
    return [itemOf('model', file, address)];
  } finally {
    done.abort();
  }
}

/** @param {string} address */
export function fileNameOf(address) {
  const last = address.startsWith('data:') ? '' : address.replace(/[?#].*/s, '').replace(/.*\//s, '');
  return last.replaceAll('%20', ' ').slice(0, 80) || 'model';
}

/** @param {Item} item */
export function filesOf({ source }) {
  return typeof source === 'string' ? [] : source;
}

/** @type {(kind: Item['kind'], path: string, source: Item['source']) => Item} */
function itemOf(kind, path, source) {
  const names = path.split('/').map((part) => part.replace(/(\.impostor)?\.\w+$/, ''));
  // Some sites call every model "scene", and the folder has the name.
  return { kind, file: path, name: names.findLast((name) => name && name !== 'scene') ?? 'scene', source };
}

/**
 * @param {string} name
 * @param {Head} head
 */
async function kindOf(name, head) {
  const read = async (/** @type {number} */ bytes) => (await head(bytes)).slice(0, bytes);
  const start = await read(JSON_START);
  const magic = await start.text();
  if (/\.landscape$/i.test(name)) return 'landscape';
  if (magic.startsWith('PK\x03\x04')) return 'zip';
  if (/^#\?(RADIANCE|RGBE)/.test(magic) || /\.hdr$/i.test(name)) return 'sky';
  if (!magic.startsWith('glTF') || start.size < JSON_START) {
    return MODEL_NAME.test(name) || /\.zip$/i.test(name) ? 'model' : undefined;
  }
  const length = new DataView(await start.arrayBuffer()).getUint32(JSON_START - 8, true);
  const json = length > MOST_JSON_BYTES ? '' : await (await read(JSON_START + length)).slice(JSON_START).text();
  return /"BIRNAM_impostor"\s*:\s*\{/.test(json) ? 'asset' : 'model';
}

/**
 * A zip of one plain model, or one that cannot be read here, goes whole to the loader.
 * @param {File} zip
 * @returns {Promise<Item[]>}
 */
async function itemsInZip(zip) {
  const whole = [itemOf('model', zip.name, [zip])];
  try {
    const entries = await listZip(zip);
    if (entries.some(({ name }) => name === 'landscape.json')) return [itemOf('landscape', zip.name, [zip])];
    /** @type {File[]} */
    const files = [];
    // The loader opens a zip in a zip, and knows where to stop.
    for (const { name, read } of entries) {
      const file = await read();
      if ((await kindOf(name, async () => file)) !== 'zip') files.push(new File([file], `${zip.name}/${name}`));
    }
    const items = (await itemsOf(files)).filter(({ kind }) => kind === 'model' || kind === 'asset');
    return items.length > 1 || items[0].kind === 'asset' ? items : whole;
  } catch {
    return whole;
  }
}

/**
 * @param {ReadableStream<Uint8Array<ArrayBuffer>>} body
 * @returns {Head}
 */
function headOf(body) {
  const reader = body.getReader();
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const chunks = [];
  let received = 0;
  return async (bytes) => {
    while (received < bytes) {
      const { value } = await reader.read();
      if (!value) break;
      chunks.push(value);
      received += value.length;
    }
    return new Blob(chunks);
  };
}
