// `npm test` runs the stages below; `npm test -- native e2e` runs some. With `--quick`, the browser's build is unoptimised.

import { spawn } from 'node:child_process';
import { mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildTypes, trunk } from './build.js';
import { ensureBrowser, ensureLavapipe, ensureNodeWebgpu } from './setup/graphics.js';
import { ensureNodeModules } from './setup/packages.js';
import { ensureLinters, ensureRust, ensureWasmBindgen, WASM_TARGET } from './setup/rust.js';
import { main, ROOT, run, runPackage, say, SetupError } from './setup/shell.js';

const E2E = join('tests', 'e2e');
const OUT = join(ROOT, 'out');
const TEST = ['test', '--locked', '--all-features'];
/** These run only when named: `native` includes the first, and the rest are slow. */
const ON_REQUEST = ['cpu', 'git', 'next'];

const args = process.argv.slice(2);
const buildFlags = args.filter((arg) => arg === '--quick');
/** With the command, the wasm module is for Node. */
const WITHOUT_COMMAND = ['--no-default-features', '--features=render,codecs'];
let built = false;

function buildOnce() {
  if (built) return;
  trunk('build', buildFlags);
  buildTypes();
  built = true;
}

/** @type {Record<string, () => unknown>} */
const STAGES = {
  format: () => run('cargo', ['fmt', '--check']),
  eslint: () => runPackage('eslint/bin/eslint.js', ['--max-warnings=0']),
  clippy() {
    const builds = [
      ['--all-targets', '--all-features'],
      [`--target=${WASM_TARGET}`, '--lib', '--test=web', ...WITHOUT_COMMAND],
      [`--target=${WASM_TARGET}`, '--no-default-features', '--features=render'],
      [`--target=${WASM_TARGET}`, '--no-default-features'],
      [`--target=${WASM_TARGET}`, '--no-default-features', '--features=codecs'],
      [`--target=${WASM_TARGET}`, '--no-default-features', '--features=webgl'],
      [`--target=${WASM_TARGET}`, '--lib', '--no-default-features', '--features=cli'],
    ];
    for (const build of builds) run('cargo', ['clippy', '--locked', ...build, '--', '--deny=warnings']);
  },
  types() {
    buildOnce();
    runPackage('typescript/bin/tsc', []);
  },
  cpu() {
    run('cargo', [...TEST, '--lib', '--test=model', '--test=webgl_engine']);
    run('cargo', ['test', '--locked', '--no-default-features', '--test=scene']);
  },
  native() {
    STAGES.cpu();
    for (const tests of ['--test=gpu', '--doc']) run('cargo', [...TEST, tests], ensureLavapipe());
    if (process.env.BIRNAM_MODELS) run('cargo', [...TEST, '--test=model', '--', '--ignored', 'real_model']);
  },
  async wasm() {
    ensureWasmBindgen();
    await ensureBrowser();
    run('cargo', ['test', '--locked', `--target=${WASM_TARGET}`, '--test=web', ...WITHOUT_COMMAND], {
      CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER: 'wasm-bindgen-test-runner',
      WASM_BINDGEN_TEST_WEBDRIVER_JSON: webdriverSettings(),
      WASM_BINDGEN_TEST_TIMEOUT: '600',
    });
  },
  async e2e() {
    buildOnce();
    await browserTests(readdirSync(join(ROOT, E2E)).filter((name) => name.endsWith('.test.js')));
  },
  git: () => browserTests(['git-install.js']),
  next() {
    buildOnce();
    return browserTests(['next-app.js']);
  },
};

/** @param {string[]} files */
async function browserTests(files) {
  await ensureBrowser();
  // Before the files start, or two might install it at once.
  ensureLavapipe();
  ensureNodeWebgpu();
  const flags = ['--test', `--test-concurrency=${availableParallelism()}`, '--test-reporter=spec'];
  run(process.execPath, [...flags, ...files.map((name) => join(E2E, name))], { BIRNAM_QUICK: buildFlags.join('') });
}

/** A copy of webdriver.json that names the browser which the set-up chose. */
function webdriverSettings() {
  const settings = JSON.parse(readFileSync(join(ROOT, 'webdriver.json'), 'utf8'));
  settings['goog:chromeOptions'].binary = process.env.CHROME;
  const file = join(OUT, 'webdriver.json');
  writeFileSync(file, JSON.stringify(settings));
  return file;
}

/** @param {string} name */
async function runStage(name) {
  const start = performance.now();
  say(`stage ${name}`);
  await STAGES[name]();
  say(`stage ${name} passed in ${Math.round((performance.now() - start) / 1000)} s`);
}

/** The native tests leave a core idle, so in a whole run they go beside the browser's, and report when those end. */
function nativeInBackground() {
  ensureLavapipe();
  const log = join(OUT, 'native.log');
  const file = openSync(log, 'w');
  spawn(process.execPath, [import.meta.filename, 'native'], { stdio: ['ignore', file, file] }).on('exit', (code) => {
    const printed = readFileSync(log, 'utf8');
    // A passing run is summed up, so that a browser test's failure stays near the end of the output.
    console.error(code === 0 ? printed.match(/^(test result|birnam):.*/gm)?.join('\n') : printed);
    if (code !== 0) process.exitCode = 1;
  });
}

await main(async () => {
  const names = Object.keys(STAGES);
  const chosen = args.filter((arg) => arg !== '--quick');
  const unknown = chosen.find((name) => !names.includes(name));
  if (unknown) throw new SetupError(`there is no stage "${unknown}". The stages are ${names.join(', ')}.`);
  ensureNodeModules();
  ensureRust();
  ensureLinters();
  mkdirSync(OUT, { recursive: true });
  for (const name of chosen.length > 0 ? chosen : names.filter((name) => !ON_REQUEST.includes(name))) {
    await (name === 'native' && chosen.length === 0 ? nativeInBackground() : runStage(name));
  }
});
