// Classifies a visitor's files by their content: models, saved assets, skies and the editor's landscapes.

import { listZip } from './zip.js';

/**
 * @typedef {object} Item
 * @property {'model' | 'asset' | 'sky' | 'landscape' | 'unsupported'} kind An unknown file counts as a model, for the loader to refuse.
 * @property {string} file What messages call it.
 * @property {string} name What a visitor would call its model.
 * @property {string | File[]} source An address, or its own file and then those that it may refer to.
 */

/** @typedef {(bytes: number) => Promise<Blob>} Head Gives at least a file's first so many bytes, if it has them. */

/** Where a .glb's JSON starts. Its length comes eight bytes earlier. */
const JSON_START = 20;
/** A saved asset's JSON is far shorter. */
const MAX_JSON_BYTES = 1 << 24;
/** The loader's own limit, which it names. */
const MAX_BYTES = 1 << 30;
/** What macOS adds to zips and to folders on other systems' disks. */
const MACOS_METADATA = /(^|\/)(__MACOSX\/|\._|\.DS_Store$)/;
const MODEL_NAME = /\.gl(b|tf)$/i;
const OTHER_FORMAT = /\.(fbx|obj|blend|dae|stl|ply|usd[acz]?|3ds|max)$/i;
/** Some sites give every model one of these names, and its folder has the real one. */
const GENERIC_NAMES = ['', 'scene', 'model'];

/**
 * @param {File[]} given
 * @returns {Promise<Item[]>}
 */
export async function itemsOf(given) {
  const tidy = given.filter(({ name }) => !MACOS_METADATA.test(name));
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
  const binary = new Set(items.filter(({ file }) => /\.glb$/i.test(file)).map(({ file }) => withoutFormat(file)));
  const unsupported = parts.map(({ name }) => name).filter((name) => OTHER_FORMAT.test(name));
  if (unsupported.length > 0) {
    const more = unsupported.length > 3 ? ` and ${unsupported.length - 3} more` : '';
    items.push(itemOf('unsupported', unsupported.slice(0, 3).join(', ') + more, []));
  }
  return items
    .filter(({ file }) => !(/\.gltf$/i.test(file) && binary.has(withoutFormat(file))))
    .map((item) => (item.kind === 'model' ? { ...item, source: [...filesOf(item), ...parts] } : item));
}

/**
 * A path without the words that name a format, so that `glb/ash.glb` and `glTF/ash.gltf` are equal.
 * @param {string} path
 */
function withoutFormat(path) {
  return path
    .split(/[-_./ ]/)
    .filter((word) => !/^(gl(b|tf)|binary|embedded|draco)$/i.test(word))
    .join();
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
    if (kind === 'zip') return await itemsInZip(new File([await head(MAX_BYTES + 1)], file));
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
  return {
    kind,
    file: path,
    name: names.findLast((name) => !GENERIC_NAMES.includes(name)) ?? (names.at(-1) || 'model'),
    source,
  };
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
  const json = length > MAX_JSON_BYTES ? '' : await (await read(JSON_START + length)).slice(JSON_START).text();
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
    const items = (await itemsOf(files)).filter(({ kind }) => kind !== 'sky' && kind !== 'landscape');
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
