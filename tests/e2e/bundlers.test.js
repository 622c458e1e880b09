// The packed package, under each bundler and without one.

import { test } from 'node:test';
import { launch } from './support/browser.js';
import { checkFiveLines, WAYS } from './support/bundlers.js';
import { packedProject } from './support/consumer.js';

const [browser, project] = [await launch(), packedProject()];

for (const way of Object.keys(WAYS)) {
  test(`the README's five lines run ${way}`, (t) => checkFiveLines(t, browser, project, way));
}
