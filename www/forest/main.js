import { Birnam } from 'birnam';
import { byId } from '../shared/dom.js';
import { giveUp } from '../shared/failure.js';
import { withProgress } from '../shared/messages.js';
import { readState } from './address.js';
import { noteMoment } from './moments.js';
import { Page } from './page.js';

try {
  const canvas = byId('forest', HTMLCanvasElement);
  const birnam = await withProgress('Downloading Birnam', (task) => Birnam.create({ canvas, cache: true, ...task }));
  noteMoment('started');
  await new Page(birnam, canvas, readState(location.search)).start();
} catch (error) {
  giveUp(error);
}
