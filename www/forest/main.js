import { Birnam } from 'birnam';
import { byId } from '../shared/dom.js';
import { showFatalError } from '../shared/failure.js';
import { withProgress } from '../shared/messages.js';
import { readState } from './address.js';
import { mark } from './marks.js';
import { Page } from './page.js';

try {
  const canvas = byId('forest', HTMLCanvasElement);
  // The page chooses its own resolution.
  const birnam = await withProgress('Downloading Birnam', (task) =>
    Birnam.create({ canvas, cache: { deferred: true }, maxPixels: 1e9, ...task }),
  );
  mark('started');
  await new Page(birnam, canvas, readState(location.search)).start();
} catch (error) {
  showFatalError(error);
}
