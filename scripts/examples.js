// `npm run examples` builds the package and serves examples/. With `--quick`, the build is unoptimised.

import { trunk } from './build.js';
import { ensureNodeModules } from './setup/packages.js';
import { main, runPackage } from './setup/shell.js';

await main(() => {
  ensureNodeModules();
  trunk('build', process.argv.slice(2));
  runPackage('vite/bin/vite.js', ['examples']);
});
