// Installs the last commit from a git URL, which builds it in a fresh clone.

import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { output, ROOT } from '../../scripts/setup/shell.js';
import { launch } from './support/browser.js';
import { checkFiveLines } from './support/bundlers.js';
import { emptyProject, npm, SERVERS } from './support/consumer.js';

// The clone shares this checkout's compiled dependencies.
process.env.CARGO_TARGET_DIR ??= join(ROOT, 'target');
const browser = await launch();
const project = emptyProject();
npm(project, 'install', '--no-audit', `git+${pathToFileURL(ROOT)}#${output('git', ['rev-parse', 'HEAD'])}`);

for (const way of Object.keys(SERVERS)) {
  test(`installed from git, it runs ${way}`, (t) => checkFiveLines(t, browser, project, way));
}
