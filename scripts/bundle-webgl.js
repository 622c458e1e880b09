// Writes js/wasm/three-webgl.js. In a release, it is most of the modules of `birnam/three/webgl`, minified into one, which
// halves their download for a page without a bundler. Otherwise it imports them, so that an edit needs no build.

import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT } from './setup/shell.js';

const FOLDER = join(ROOT, 'js', 'wasm');
const ENTRY = '../hosts/three/webgl/index.js';
/** Other entries use these too, and must get the same classes and the same state. */
const SHARED = /^\.\.\/(core\/|module|workers|hosts\/three\/build)|^[^.]/;
/** But these have no state and no class that users see, so a second copy does no harm. */
const STATELESS =
  /\/core\/(asset-file|cells|core|fields|forest|images|import-options|instances|residency|sources|surroundings)\.js$/;

/** @param {boolean} minify */
export async function bundleWebgl(minify) {
  for (const type of ['js', 'd.ts']) writeFileSync(join(FOLDER, `three-webgl.${type}`), `export * from '${ENTRY}';\n`);
  if (!minify) return;
  /** @type {import('esbuild').Plugin} */
  const leaveShared = {
    name: 'leave shared and lazy modules out',
    setup: (build) =>
      build.onResolve({ filter: /^\./ }, ({ path, resolveDir, kind }) => {
        const file = relative(FOLDER, join(resolveDir, path)).replaceAll('\\', '/');
        const isLeft = kind === 'dynamic-import' || (SHARED.test(file) && !STATELESS.test(file));
        return isLeft ? { path: file.replace(/^[^.]/, './$&'), external: true } : undefined;
      }),
  };
  const { build } = await import('esbuild');
  await build({
    ...{ entryPoints: [join(FOLDER, ENTRY)], outfile: join(FOLDER, 'three-webgl.js'), plugins: [leaveShared] },
    ...{ bundle: true, minify, format: 'esm', packages: 'external' },
  });
}
