// What a page with a device of its own says when that is lost.

import { complain, messageOf, tell, withProgress } from './messages.js';

/** @import { Birnam } from 'birnam' */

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
    message = complain(`The GPU has not come back. ${messageOf(error)}`, { label: 'Try again', act });
  };
  birnam.addEventListener('recoveryfailed', (event) => {
    event.preventDefault();
    offerRetry(/** @type {ErrorEvent} */ (event).error);
  });
  birnam.addEventListener('statechange', () => {
    if (birnam.state === 'lost') return tell('The GPU was reset. Restoring the picture…');
    message?.remove();
    onRecovered();
  });
}
