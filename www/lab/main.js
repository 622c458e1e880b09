import { Birnam } from 'birnam';
import { showFatalError } from '../shared/failure.js';
import { withProgress } from '../shared/messages.js';
import { Lab } from './lab.js';
import { readState } from './state.js';

try {
  new Lab(await withProgress('Downloading Birnam', (task) => Birnam.create(task)), readState(location.search)).start();
} catch (error) {
  showFatalError(error);
}
