// `npm start` and `npm run build`.

import { trunk } from './build.js';
import { ensureNodeModules } from './setup/packages.js';
import { main } from './setup/shell.js';

await main(() => {
  // The benchmark's page needs three.js.
  ensureNodeModules();
  trunk(process.argv[2] === 'serve' ? 'serve' : 'build', process.argv.slice(3));
});
