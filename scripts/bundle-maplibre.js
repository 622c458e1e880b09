// Bundles the map layer's libraries and its worker into js/wasm/, each under the licences of the packages in it.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { ROOT } from './setup/shell.js';

/** @type {(entry: string, name: string, notices?: string) => string} Returns the notices that it wrote. */
function bundle(entry, name, notices = '') {
  const { outputFiles, metafile } = buildSync({
    ...{ absWorkingDir: ROOT, entryPoints: [`js/hosts/maplibre/${entry}`], write: false, metafile: true },
    ...{ bundle: true, minify: true, format: 'esm', legalComments: 'none' },
  });
  const inputs = Object.entries(Object.values(metafile.outputs)[0].inputs).filter(([, it]) => it.bytesInOutput > 0);
  const packages = new Set(inputs.flatMap(([file]) => /^node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  for (const folder of packages) {
    const licence = readdirSync(join(ROOT, folder)).find((file) => /^licen[cs]e/i.test(file)) ?? 'LICENSE';
    // The package already holds the Apache licence in full.
    const text = readFileSync(join(ROOT, folder, licence), 'utf8').replace(
      /TERMS AND CONDITIONS FOR USE[^]*?(?=Copyright \d)/,
      '',
    );
    notices += `/*! ${folder.replace('node_modules/', '')}\n${text.replaceAll('*/', '')}*/\n`;
  }
  writeFileSync(join(ROOT, 'js', 'wasm', `${name}.js`), notices + outputFiles[0].text);
  return notices;
}

writeFileSync(join(ROOT, 'js', 'wasm', 'maplibre-libraries.d.ts'), "export * from '../hosts/maplibre/libraries.js';\n");
bundle('worker/main.js', 'maplibre-worker', bundle('libraries.js', 'maplibre-libraries'));
