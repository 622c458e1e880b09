// A lost GPU. Birnam keeps every instance and asset meanwhile, and moves to the renderer that replaces the lost one.

import { showError, messageOf, withProgress } from '../../www/shared/messages.js';
import { redrawThumbnails } from '../../www/shared/thumbnail.js';

/** @import { Stage } from './stage.js' */

/** The waits before each attempt. Just after a crash, the browser has no GPU to give. */
const RETRY_MS = [0, 500, 2000];

/**
 * @param {Stage} stage
 * @param {() => void} onRecovered
 */
export function recoverFromLosses(stage, onRecovered) {
  const { birnam } = stage.impostors;
  let recovering = false;
  const recover = async () => {
    if (recovering || birnam.state !== 'lost') return;
    recovering = true;
    let failure;
    await withProgress('The GPU was reset. Restoring the picture', async (task) => {
      for (const wait of RETRY_MS) {
        if (birnam.state !== 'lost') break;
        await new Promise((resolve) => setTimeout(resolve, wait));
        await stage.replaceRenderer(task).catch((error) => (failure = error));
      }
    });
    recovering = false;
    if (birnam.state !== 'lost') {
      redrawThumbnails();
      return onRecovered();
    }
    const reason = failure ? ` ${messageOf(failure)}` : '';
    showError(`The GPU has not come back. You can still save.${reason}`, { label: 'Try again', act: recover });
  };
  birnam.addEventListener('statechange', recover);
}
