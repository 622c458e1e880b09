// Trunk's build is the only build: it makes the site in dist/, and leaves the package's modules in js/wasm/.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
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
  ensureRust();
  ensureTrunk();
  ensureWasmBindgen();
  run('trunk', [verb, ...args.flatMap((arg) => (arg === '--quick' ? QUICK : arg))]);
}

/** Checks the JavaScript and writes the package's declarations into types/. It reads those in js/wasm/. */
export function buildTypes() {
  ensureNodeModules();
  rmSync(join(ROOT, 'types'), { recursive: true, force: true });
  runPackage('typescript/bin/tsc', ['--project', 'tsconfig.package.json']);
}
