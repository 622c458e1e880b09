// `npm test` runs the stages below; `npm test -- native e2e` runs some. With `--quick`, the browser's build is unoptimised.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildTypes, trunk } from './build.js';
import { ensureBrowser, ensureLavapipe } from './setup/graphics.js';
import { ensureNodeModules } from './setup/packages.js';
import { ensureLinters, ensureRust, ensureWasmBindgen, WASM_TARGET } from './setup/rust.js';
import { main, ROOT, run, runPackage, say, SetupError } from './setup/shell.js';

const E2E = join('tests', 'e2e');
const TEST = ['test', '--locked', '--all-features'];
/** These run only when named: `native` includes the first, and the rest are slow. */
const ON_REQUEST = ['cpu', 'git', 'next'];

const args = process.argv.slice(2);
const buildFlags = args.filter((arg) => arg === '--quick');
/** The `birnam` command is native only. */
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
  format() {
    ensureLinters();
    run('cargo', ['fmt', '--check']);
  },
  eslint() {
    runPackage('eslint/bin/eslint.js', ['--max-warnings=0']);
  },
  clippy() {
    ensureLinters();
    const builds = [
      ['--all-targets', '--all-features'],
      [`--target=${WASM_TARGET}`, '--lib', '--test=web', ...WITHOUT_COMMAND],
      [`--target=${WASM_TARGET}`, '--no-default-features', '--features=render'],
      [`--target=${WASM_TARGET}`, '--no-default-features'],
      [`--target=${WASM_TARGET}`, '--no-default-features', '--features=codecs'],
    ];
    for (const build of builds) run('cargo', ['clippy', '--locked', ...build, '--', '--deny=warnings']);
  },
  types() {
    buildOnce();
    runPackage('typescript/bin/tsc', []);
  },
  cpu() {
    run('cargo', [...TEST, '--lib', '--test=model']);
    run('cargo', ['test', '--locked', '--no-default-features', '--test=no_device', '--test=world']);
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
  git() {
    return browserTests(['git-install.js']);
  },
  next() {
    buildOnce();
    return browserTests(['next-app.js']);
  },
};

/** @param {string[]} files */
async function browserTests(files) {
  await ensureBrowser();
  const flags = ['--test', `--test-concurrency=${availableParallelism()}`, '--test-reporter=spec'];
  run(process.execPath, [...flags, ...files.map((name) => join(E2E, name))], { BIRNAM_QUICK: buildFlags.join('') });
}

/** A copy of webdriver.json that names the browser which the set-up chose. */
function webdriverSettings() {
  const settings = JSON.parse(readFileSync(join(ROOT, 'webdriver.json'), 'utf8'));
  settings['goog:chromeOptions'].binary = process.env.CHROME;
  const file = join(ROOT, 'out', 'webdriver.json');
  mkdirSync(join(ROOT, 'out'), { recursive: true });
  writeFileSync(file, JSON.stringify(settings));
  return file;
}

await main(async () => {
  const names = Object.keys(STAGES);
  const chosen = args.filter((arg) => arg !== '--quick');
  const unknown = chosen.find((name) => !names.includes(name));
  if (unknown) throw new SetupError(`there is no stage "${unknown}". The stages are ${names.join(', ')}.`);
  ensureNodeModules();
  ensureRust();
  for (const name of chosen.length > 0 ? chosen : names.filter((name) => !ON_REQUEST.includes(name))) {
    const start = performance.now();
    say(`stage ${name}`);
    await STAGES[name]();
    say(`stage ${name} passed in ${Math.round((performance.now() - start) / 1000)} s`);
  }
});
