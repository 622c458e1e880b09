// Files into and out of a page: those that a visitor drops or chooses, and downloads.

import { filesFromDrop } from 'birnam';
import { byId, element } from './dom.js';
import { showError } from './messages.js';

/** Long enough for any browser to have started the download. */
const KEEP_ADDRESS_MS = 60_000;

/**
 * Takes what is dropped anywhere, and what is chosen in #files, which each `data-choose` button opens.
 * @param {(files: File[]) => Promise<unknown>} take
 */
export function listenForFiles(take) {
  const chooser = byId('files', HTMLInputElement);
  for (const button of document.querySelectorAll('[data-choose]')) {
    button.addEventListener('click', () => chooser.click());
  }
  chooser.onchange = () => {
    const files = [...(chooser.files ?? [])];
    // So that choosing the same file again is a change.
    chooser.value = '';
    if (files.length > 0) take(files).catch(showError);
  };

  /** @param {boolean} on */
  const showDropZone = (on) => document.body.classList.toggle('dropping', on);
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    showDropZone(true);
  });
  addEventListener('dragleave', (event) =>
    showDropZone(event.relatedTarget !== null && document.body.matches('.dropping')),
  );
  addEventListener('drop', (event) => {
    showDropZone(false);
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    filesFromDrop(event.dataTransfer)
      .then((files) => (files.length > 0 ? take(files) : showError('The folder that was dropped is empty.')))
      .catch(showError);
  });
}

/** @param {File} file */
export function download(file) {
  const href = URL.createObjectURL(file);
  element('a', { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_ADDRESS_MS);
}
