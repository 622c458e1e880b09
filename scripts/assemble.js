// Trunk's last step. Trunk has built the renderer's module; this adds the other four, gathers them in
// js/wasm/, and puts the whole package and zip.js into the site, where the pages' import maps find them.

import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { bundleWebgl } from './bundle-webgl.js';
import { versionIn } from './setup/packages.js';
import { ensureRust, ensureWasmBindgen, WASM_TARGET } from './setup/rust.js';
import { main, ROOT, run, say, SetupError, which } from './setup/shell.js';

const MODULES = { birnam_decoder: '', birnam_codecs: 'codecs', birnam_webgl: 'webgl', birnam_cli: 'cli' };
const ZIP = join(ROOT, 'node_modules', '@zip.js', 'zip.js');
/**
 * As the renderer's. Functions that are left whole and put in order of name are 8% smaller gzipped, since like ones meet.
 * Low memory is unused because Rust's stack lies there, and never reaches its end.
 */
const WASM_OPT = ['-Os', ...versionIn('index.html', /data-wasm-opt-params="(.*?)"/).split(' ')];
/** These are slow, and save the last kilobytes that WebGL's download limit needs. */
const WEBGL_WASM_OPT = ['--enable-simd', '-Os', '--flatten', '--rereloop', '-Oz'];

const { TRUNK_STAGING_DIR: site, TRUNK_PROFILE, CARGO_TARGET_DIR = 'target' } = process.env;
const release = TRUNK_PROFILE === 'release';
// Every build of the crate makes a file of one name, so in Trunk's folder these would undo its build.
const target = resolve(ROOT, CARGO_TARGET_DIR, 'codecs');
const built = join(target, WASM_TARGET, release ? 'web' : 'debug');

/** These modules undo each other too, so cargo cannot tell that they are fresh. This can. */
function hashOfSources() {
  const inside = (/** @type {string} */ folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  const sources = ['src', 'build', 'shaders'].flatMap(inside).filter((name) => /\.(rs|wgsl|txt)$/.test(name));
  const files = ['Cargo.toml', 'Cargo.lock', 'index.html', 'scripts/assemble.js', ...sources.sort()];
  return files.reduce((hash, file) => hash.update(readFileSync(join(ROOT, file))), createHash('sha256')).digest('hex');
}

/** Returns the folder that holds them. */
function buildModules() {
  const [folder, stamp, hash] = [join(built, 'modules'), join(built, 'modules.sha256'), hashOfSources()];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return folder;
  rmSync(stamp, { force: true });
  ensureRust();
  ensureWasmBindgen();
  for (const [name, features] of Object.entries(MODULES)) {
    const flags = [`--profile=${release ? 'web' : 'dev'}`, '--no-default-features', `--features=${features}`];
    // Only optimising for size brings WebGL's module under its download limit. With SIMD, copies are shorter.
    if (features === 'webgl') flags.push('--config=profile.web.opt-level="z"', '--', '-Ctarget-feature=+simd128');
    run('cargo', [
      'rustc',
      '--lib',
      '--crate-type=cdylib',
      `--target=${WASM_TARGET}`,
      '--target-dir',
      target,
      ...flags,
    ]);
    // Few pages need the codecs and none the command, so those are not worth the time. wasm-opt reads the names, and then strips them.
    const [optimised, file] = [
      release && !['codecs', 'cli'].includes(features) && which('wasm-opt'),
      join(folder, `${name}_bg.wasm`),
    ];
    const strip = release && !optimised ? ['--remove-name-section', '--remove-producers-section'] : [];
    run('wasm-bindgen', [
      '--target=web',
      `--out-name=${name}`,
      '--out-dir',
      folder,
      ...strip,
      join(built, 'birnam.wasm'),
    ]);
    if (optimised) run('wasm-opt', [...(features === 'webgl' ? WEBGL_WASM_OPT : []), ...WASM_OPT, file, '-o', file]);
  }
  writeFileSync(stamp, hash);
  return folder;
}

await main(async () => {
  if (!site) throw new SetupError('Trunk runs this script. Use `npm run build`.');
  for (const folder of [buildModules(), join(site, 'birnam', 'wasm')]) {
    cpSync(folder, join(ROOT, 'js', 'wasm'), { recursive: true });
  }
  // Plain `trunk build` may come before `npm ci`.
  const hasPackages = existsSync(ZIP);
  for (const name of release && hasPackages ? ['birnam', ...Object.keys(MODULES)] : []) {
    const { transformSync } = await import('esbuild');
    const glue = join(ROOT, 'js', 'wasm', `${name}.js`);
    writeFileSync(glue, transformSync(readFileSync(glue), { minify: true }).code);
  }
  await bundleWebgl(release && hasPackages);
  if (hasPackages) await import('./bundle-maplibre.js');
  const isForPages = (/** @type {string} */ path) => !basename(path).startsWith('birnam_cli');
  cpSync(join(ROOT, 'js'), join(site, 'birnam'), { recursive: true, filter: isForPages });
  if (!hasPackages) return say('the pages will take a zip for one model. To mend that, run `npm ci` and build again.');
  cpSync(join(ZIP, 'index.min.js'), join(site, 'zip', 'zip.js'));
  cpSync(join(ZIP, 'LICENSE'), join(site, 'zip', 'LICENSE'));
});
