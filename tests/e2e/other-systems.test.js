// Rules for systems that the tests do not run on.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BakeCache } from '../../js/core/cache.js';
import { ROOT } from '../../scripts/setup/shell.js';

test('text has the same line endings on Windows, since shaders are hashed', () => {
  assert.match(readFileSync(join(ROOT, '.gitattributes'), 'utf8'), /^\* text=auto eol=lf$/m);
});

test("the bake cache's keys are http addresses, whatever the page's scheme", async () => {
  const keys = [];
  globalThis.location = new URL('capacitor://localhost/');
  globalThis.caches = { open: async () => ({ match: async (key) => void keys.push(new URL(key, location)) }) };
  await new BakeCache('birnam', 1).get('key');
  assert.deepEqual(
    keys.map(({ protocol }) => protocol),
    ['https:'],
  );
});
