// Trunk's last step. Trunk has built the renderer's module; this adds the worker's two, gathers all three in
// js/wasm/, and puts the whole package and zip.js into the site, where the pages' import maps find them.

import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ensureRust, ensureWasmBindgen, WASM_TARGET } from './setup/rust.js';
import { main, ROOT, run, say, SetupError, which } from './setup/shell.js';

const WORKER_MODULES = { birnam_decoder: '', birnam_codecs: 'codecs' };
const ZIP = join(ROOT, 'node_modules', '@zip.js', 'zip.js');
const WASM_OPT = ['-Os', '--enable-bulk-memory', '--enable-nontrapping-float-to-int', '--strip-debug'];

const { TRUNK_STAGING_DIR: site, TRUNK_PROFILE, CARGO_TARGET_DIR = 'target' } = process.env;
const release = TRUNK_PROFILE === 'release';
// Every build of the crate makes a file of one name, so in Trunk's folder these would undo its build.
const target = resolve(ROOT, CARGO_TARGET_DIR, 'codecs');
const built = join(target, WASM_TARGET, release ? 'web' : 'debug');

/** The two modules undo each other too, so cargo cannot tell that they are fresh. This can. */
function hashOfSources() {
  const sources = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.rs'),
  );
  const files = ['Cargo.toml', 'Cargo.lock', 'scripts/assemble.js', ...sources.sort().map((name) => join('src', name))];
  return files.reduce((hash, file) => hash.update(readFileSync(join(ROOT, file))), createHash('sha256')).digest('hex');
}

/** Returns the folder that holds them. */
function buildWorkerModules() {
  const [folder, stamp, hash] = [join(built, 'modules'), join(built, 'modules.sha256'), hashOfSources()];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return folder;
  rmSync(stamp, { force: true });
  ensureRust();
  ensureWasmBindgen();
  for (const [name, features] of Object.entries(WORKER_MODULES)) {
    const flags = [`--profile=${release ? 'web' : 'dev'}`, '--no-default-features', `--features=${features}`];
    run('cargo', ['build', '--lib', `--target=${WASM_TARGET}`, '--target-dir', target, ...flags]);
    const strip = release ? ['--remove-name-section', '--remove-producers-section'] : [];
    run('wasm-bindgen', [
      '--target=web',
      '--out-name',
      name,
      '--out-dir',
      folder,
      ...strip,
      join(built, 'birnam.wasm'),
    ]);
  }
  // Only this one is worth the time: most models need it, and few the other.
  const decoder = join(folder, 'birnam_decoder_bg.wasm');
  if (release && which('wasm-opt')) run('wasm-opt', [...WASM_OPT, decoder, '-o', decoder]);
  writeFileSync(stamp, hash);
  return folder;
}

await main(() => {
  if (!site) throw new SetupError('Trunk runs this script. Use `npm run build`.');
  for (const folder of [buildWorkerModules(), join(site, 'birnam', 'wasm')]) {
    cpSync(folder, join(ROOT, 'js', 'wasm'), { recursive: true });
  }
  cpSync(join(ROOT, 'js'), join(site, 'birnam'), { recursive: true });
  if (!existsSync(ZIP))
    return say('the pages will take a zip for one model. To mend that, run `npm ci` and build again.');
  cpSync(join(ZIP, 'index.min.js'), join(site, 'zip', 'zip.js'));
  cpSync(join(ZIP, 'LICENSE'), join(site, 'zip', 'LICENSE'));
});
