// The README's five lines in a Next.js app, built by each of its bundlers. This installs the newest Next.js.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launch } from './support/browser.js';
import { checkForest, FIVE_LINES } from './support/bundlers.js';
import { npm, packedProject, serveBuilt } from './support/consumer.js';

const [IMPORT] = /^\s*import .*/m.exec(FIVE_LINES);
const FILES = {
  'next.config.js': "export default { output: 'export' };",
  'app/layout.js': 'export default ({ children }) => <html><body style={{ margin: 0 }}>{children}</body></html>;',
  // The import is static, so the server evaluates the package too.
  'app/page.js': `'use client';
    ${IMPORT}
    async function plant(canvas) {
      ${FIVE_LINES.replace(IMPORT, '')}
      await birnam.device.queue.onSubmittedWorkDone();
      document.body.dataset.done = '';
    }
    const mount = (canvas) => void (canvas && plant(canvas));
    export default () => <canvas ref={mount} width={160} height={90} style={{ display: 'block' }} />;`,
};

process.env.NEXT_TELEMETRY_DISABLED = '1';
const [browser, project] = [await launch(), packedProject()];
npm(project, 'install', '--no-audit', 'next', 'react', 'react-dom');
mkdirSync(join(project, 'app'));
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(project, name), text);

for (const bundler of ['turbopack', 'webpack']) {
  test(`the README's five lines run in Next.js, built by ${bundler}`, async (t) => {
    t.diagnostic(npm(project, 'exec', '--', 'next', 'build', `--${bundler}`).match(/Next\.js \S+/)[0]);
    await checkForest(t, browser, await serveBuilt(join(project, 'out')), `next ${bundler}`);
  });
}
