// Trunk's last step. Trunk has built the renderer's module; this adds the decoders' module, gathers both in
// js/wasm/, and puts the whole package into the site, where the pages' import maps find it.

import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ensureRust, ensureWasmBindgen, WASM_TARGET } from './setup/rust.js';
import { main, ROOT, run, SetupError } from './setup/shell.js';

await main(() => {
  const { TRUNK_STAGING_DIR: site, TRUNK_PROFILE, CARGO_TARGET_DIR = join(ROOT, 'target') } = process.env;
  if (!site) throw new SetupError('Trunk runs this script. Use `npm run build`.');
  ensureRust();
  ensureWasmBindgen();

  // Both builds make a file of one name, so in one folder each would undo the other.
  const target = join(CARGO_TARGET_DIR, 'codecs');
  const [profile, folder] = TRUNK_PROFILE === 'release' ? ['web', 'web'] : ['dev', 'debug'];
  const features = ['--no-default-features', '--features=codecs'];
  run('cargo', [
    'build',
    '--lib',
    `--target=${WASM_TARGET}`,
    `--profile=${profile}`,
    '--target-dir',
    target,
    ...features,
  ]);

  const modules = join(ROOT, 'js', 'wasm');
  const names = profile === 'web' ? ['--remove-name-section', '--remove-producers-section'] : [];
  const built = join(target, WASM_TARGET, folder, 'birnam.wasm');
  run('wasm-bindgen', ['--target=web', '--out-name=birnam_codecs', '--out-dir', modules, ...names, built]);
  cpSync(join(site, 'birnam', 'wasm'), modules, { recursive: true });
  cpSync(join(ROOT, 'js'), join(site, 'birnam'), { recursive: true });
});
