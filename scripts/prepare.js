// Builds the package, for `npm pack` and for an install from a git URL.

import { resolve } from 'node:path';
import { buildTypes, trunk } from './build.js';
import { main, ROOT } from './setup/shell.js';

// npm also runs this when it installs the checkout's own dependencies, which should not cost a build.
const { npm_command: command = '', npm_config_local_prefix: project = '' } = process.env;
const ownInstall = ['install', 'ci'].includes(command) && resolve(project) === resolve(ROOT);

if (!ownInstall) {
  await main(() => {
    trunk('build', []);
    buildTypes();
  });
}
