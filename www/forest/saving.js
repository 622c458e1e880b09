// The buttons that save an asset or export its atlas, and telling a saved asset from a model.

import { byId, element } from './dom.js';
import { complain, tell, withProgress } from './status.js';

/** @import { Asset, Source } from 'birnam' */

/** Long enough for any browser to have started the download. */
const KEEP_ADDRESS_MS = 60_000;
/** Where a .glb's JSON starts. Its length comes eight bytes earlier. */
const JSON_START = 20;

/** @param {File} file */
function download(file) {
  const href = URL.createObjectURL(file);
  element('a', { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_ADDRESS_MS);
}

/** @param {() => { name: string, asset: Asset | undefined }} chosen */
export function bindSaving(chosen) {
  /** @type {(id: string, make: (asset: Asset, name: string, onProgress: (done: number) => void) => Promise<File[]>) => void} */
  const bind = (id, make) => {
    byId(id, HTMLElement).onclick = () => {
      const { name, asset } = chosen();
      if (!asset) return tell('Nothing is baked yet.');
      const stem = name.replace(/(\.impostor)?\.(glb|gltf|zip)$/i, '').replace(/\s+/g, '-') || 'asset';
      withProgress(`Saving ${name}`, (onProgress) => make(asset, `${stem}.impostor`, onProgress))
        .then((files) => files.forEach(download))
        .catch(complain);
    };
  };
  bind('save', async (asset, name, onProgress) => [new File([await asset.save({ onProgress })], `${name}.glb`)]);
  bind('export', (asset, name, onProgress) => asset.exportAtlas({ name, onProgress }));
}

/**
 * A file is told by its content, and an address by its name.
 * @param {Source} source
 */
export async function isSavedAsset(source) {
  if (typeof source === 'string') return /\.impostor\.glb([?#]|$)/i.test(source);
  const [file, other] = Array.isArray(source) ? source : [];
  if (!file || other || file.size < JSON_START || !/\.glb$/i.test(file.name)) return false;
  const length = new DataView(await file.slice(0, JSON_START).arrayBuffer()).getUint32(JSON_START - 8, true);
  return (await file.slice(JSON_START, JSON_START + length).text()).includes('"BIRNAM_impostor"');
}
