// A landscape editor on three.js. Birnam holds, draws and picks the plants; all the rest is three's.

import { requireWebgpu } from '../../www/shared/device.js';
import { byId } from '../../www/shared/dom.js';
import { showFatalError } from '../../www/shared/failure.js';
import { withProgress } from '../../www/shared/messages.js';
import { SPECIES } from '../../www/shared/species.js';
import { inputs, startControls } from './controls.js';
import { Editor } from './editor.js';
import { Stage } from './stage.js';

startControls();
byId('species', HTMLElement).append(...SPECIES.map((name) => new Option(name)));

try {
  await requireWebgpu();
  const editor = new Editor(await withProgress('Starting', () => Stage.create(byId('landscape', HTMLCanvasElement))));
  editor.start();
  // For the browser's console.
  Object.assign(globalThis, { editor });
  for (const panel of inputs('[inert]')) panel.inert = false;
} catch (error) {
  showFatalError(error);
}
