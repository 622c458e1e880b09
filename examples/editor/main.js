// A landscape editor on three.js. Birnam holds, draws and picks the plants; all the rest is three's.

import { Editor } from './editor.js';
import { element, elements, say, sayFailure, startControls } from './page.js';
import { DRAFT } from './quality.js';
import { Stage } from './stage.js';

const SPECIES = [
  'spruce',
  'pine',
  'fir',
  'larch',
  'oak',
  'beech',
  'birch',
  'maple',
  'aspen',
  'bush',
  'fern',
  'grass',
  'rock',
];

startControls();
element('#species').append(...SPECIES.map((name) => new Option(name)));

try {
  const stage = await Stage.create(/** @type {HTMLCanvasElement} */ (document.querySelector('canvas')));
  const editor = new Editor(stage);
  for (const panel of elements('[inert]')) panel.inert = false;
  if (!DRAFT) editor.run(() => editor.plantWoods());
  stage.impostors.birnam.addEventListener('statechange', () =>
    say('The GPU has been lost. Save, reload the page, and open the file.', true),
  );
} catch (error) {
  sayFailure(error);
}
