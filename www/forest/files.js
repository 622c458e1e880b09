// Files that a visitor drops on the page or chooses.

import { filesFromDrop } from 'birnam';
import { byId } from './dom.js';
import { complain } from './status.js';

/** @param {(files: File[]) => void} take */
export function listenForFiles(take) {
  const chooser = byId('files', HTMLInputElement);
  byId('choose', HTMLElement).onclick = () => chooser.click();
  chooser.onchange = () => {
    const files = [...(chooser.files ?? [])];
    // So that choosing the same file again is a change.
    chooser.value = '';
    if (files.length > 0) take(files);
  };

  /** @param {boolean} on */
  const invite = (on) => document.body.classList.toggle('dropping', on);
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    invite(true);
  });
  addEventListener('dragleave', (event) => invite(event.relatedTarget !== null && document.body.matches('.dropping')));
  addEventListener('drop', (event) => {
    invite(false);
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    filesFromDrop(event.dataTransfer).then(take, complain);
  });
}

/**
 * Sorts files into a sky and models. Several .glb or .zip files are a model each; anything else is one model's files.
 * @param {File[]} files
 */
export function sortFiles(files) {
  const sky = files.find((file) => /\.hdr$/i.test(file.name));
  const rest = files.filter((file) => !/\.hdr$/i.test(file.name));
  const separate = rest.every((file) => /\.(glb|zip)$/i.test(file.name));
  return { sky, models: separate ? rest.map((file) => [file]) : [rest] };
}
