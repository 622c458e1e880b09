// Trunk's build is the only build: it makes the site in dist/, and leaves the package's modules in js/wasm/.

import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ensureNodeModules } from './setup/packages.js';
import { ensureRust, ensureTrunk, ensureWasmBindgen } from './setup/rust.js';
import { ROOT, run, runPackage } from './setup/shell.js';

/** Skips link-time optimisation and wasm-opt: quick to build, several times as large. */
const QUICK = ['--release=false', '--cargo-profile=dev'];

/**
 * @param {'build' | 'serve'} verb
 * @param {string[]} args For Trunk, but for `--quick`.
 */
export function trunk(verb, args) {
  ensureNodeModules();
  ensureRust();
  ensureTrunk();
  ensureWasmBindgen();
  run('trunk', [verb, ...args.flatMap((arg) => (arg === '--quick' ? QUICK : arg))]);
}

/** Checks the JavaScript and writes the package's declarations into types/. It reads those in js/wasm/. */
export function buildTypes() {
  rmSync(join(ROOT, 'types'), { recursive: true, force: true });
  runPackage('typescript/bin/tsc', ['--project', 'tsconfig.package.json']);
  // The types that Rust generates are among these. Its classes use `Symbol.dispose`, which an app's `lib` may lack.
  const generated = readFileSync(join(ROOT, 'js', 'wasm', 'birnam.d.ts'), 'utf8');
  mkdirSync(join(ROOT, 'types', 'wasm'), { recursive: true });
  writeFileSync(join(ROOT, 'types', 'wasm', 'birnam.d.ts'), `/// <reference lib="esnext.disposable" />\n${generated}`);
  copyFileSync(join(ROOT, 'js', 'wasm', 'three-webgl.d.ts'), join(ROOT, 'types', 'wasm', 'three-webgl.d.ts'));
}

/** @type {Record<string, (args: string[]) => void>} What npm's scripts of these names do. */
export const TASKS = {
  start: (args) => trunk('serve', args),
  build: (args) => trunk('build', args),
  examples(args) {
    trunk('build', args);
    runPackage('vite/bin/vite.js', ['examples']);
  },
  prepare() {
    // npm also runs this when it installs the checkout's own dependencies, which should not cost a build.
    const { npm_command: command = '', npm_config_local_prefix: project = '' } = process.env;
    if (['install', 'ci'].includes(command) && resolve(project) === resolve(ROOT)) return;
    // npm 10 runs this even for `npm pack --ignore-scripts`. A build would replace the site under running tests.
    if (command === 'pack' && process.env.npm_config_ignore_scripts === 'true') return;
    trunk('build', []);
    buildTypes();
  },
};
