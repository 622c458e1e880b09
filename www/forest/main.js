import { Birnam, BirnamError } from 'birnam';
import { readState } from './address.js';
import { byId } from './dom.js';
import { Page } from './page.js';
import { giveUp } from './status.js';

try {
  const canvas = byId('forest', HTMLCanvasElement);
  await new Page(await Birnam.create({ canvas, cache: true }), canvas, readState(location.search)).start();
} catch (error) {
  giveUp(
    error instanceof Error ? error.message : String(error),
    error instanceof BirnamError && error.code === 'no-webgpu',
  );
}
