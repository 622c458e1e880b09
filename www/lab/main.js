import { Birnam, BirnamError } from 'birnam';
import { giveUp } from '../forest/status.js';
import { Lab } from './lab.js';
import { readState } from './state.js';

try {
  new Lab(await Birnam.create(), readState(location.search)).start();
} catch (error) {
  const unsupported = error instanceof BirnamError && error.code === 'no-webgpu';
  giveUp(error instanceof Error ? error.message : String(error), unsupported);
}
