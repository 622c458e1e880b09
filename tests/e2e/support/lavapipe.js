// Builds lavapipe.rs, which says what it is for.

import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensureLavapipe } from '../../../scripts/setup/graphics.js';
import { ensureRust } from '../../../scripts/setup/rust.js';
import { CACHE, ROOT, run } from '../../../scripts/setup/shell.js';

const SOURCE = join(ROOT, 'tests', 'e2e', 'support', 'lavapipe.rs');

/** The environment in which Chrome's WebGPU runs on conda-forge's lavapipe, where the tests use that one. */
export function onLavapipe() {
  const env = { ...process.env, ...ensureLavapipe() };
  if (!env.VK_ICD_FILENAMES?.startsWith(CACHE)) return process.env;
  const library = join(CACHE, `lavapipe-${createHash('sha256').update(readFileSync(SOURCE)).digest('hex')}.so`);
  if (!existsSync(library)) {
    ensureRust();
    // Another test file may be building it too.
    const folder = mkdtempSync(library);
    const flags = ['--edition=2024', '--crate-type=cdylib', '-Clink-arg=-Wl,-soname,liblavapipe.so'];
    run('rustc', [SOURCE, ...flags, '--out-dir', folder]);
    renameSync(join(folder, 'liblavapipe.so'), library);
    rmSync(folder, { recursive: true });
  }
  return { ...env, LD_PRELOAD: library };
}
