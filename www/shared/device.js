// Checking for WebGPU, and what a page says when its device is lost.

import { Birnam, BirnamError } from 'birnam';
import { showError, messageOf, showNotice, withProgress } from './messages.js';
import { redrawThumbnails } from './thumbnail.js';

/** For a page whose engine would fail with its own message before Birnam is asked. */
export async function requireWebgpu() {
  if (await Birnam.isSupported()) return;
  throw new BirnamError('no-webgpu', 'This browser has no WebGPU, or no GPU that it can use.');
}

/**
 * @param {Birnam} birnam
 * @param {() => void} onRecovered
 */
export function watchDevice(birnam, onRecovered) {
  /** @type {HTMLElement | undefined} */
  let message;
  /** @param {unknown} error */
  const offerRetry = (error) => {
    const act = () => withProgress('Restoring the picture', (task) => birnam.recover(task)).catch(offerRetry);
    message?.remove();
    message = showError(`The GPU has not come back. ${messageOf(error)}`, { label: 'Try again', act });
  };
  birnam.addEventListener('recoveryfailed', (event) => {
    event.preventDefault();
    offerRetry(/** @type {ErrorEvent} */ (event).error);
  });
  birnam.addEventListener('statechange', () => {
    if (birnam.state === 'lost') return showNotice('The GPU was reset. Restoring the picture…');
    message?.remove();
    redrawThumbnails();
    onRecovered();
  });
}
