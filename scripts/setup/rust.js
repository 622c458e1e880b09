// Rust with its wasm target, Trunk and wasm-bindgen: the user's own where they will do, else copies in the cache.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { activateConda, cachedConda, conda, versionIn } from './packages.js';
import { attempt, CACHE, output, prependPath, say, SetupError, which } from './shell.js';

export const WASM_TARGET = 'wasm32-unknown-unknown';
const CONDA_RUST = '1.96.0';
const TRUNK = '0.21.14';

export function ensureRust() {
  const environment = `rust-${CONDA_RUST}`;
  // An environment in the cache shows that rustup has failed here before, which can take it a while.
  if (rustWillDo() || (!cachedConda(environment) && addRustupTarget())) return;
  const packages = [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`, 'trunk', 'binaryen'];
  const prefix = conda(environment, packages);
  if (!prefix) {
    throw new SetupError(
      `cannot install Rust ${minimumRust()} or later with the ${WASM_TARGET} target. Install rustup (https://rustup.rs) ` +
        'or run `rustup update`. Where rustup cannot download, install micromamba, mamba or conda. Then run this again.',
    );
  }
  activateConda(prefix);
  useCondaLinker();
}

export function ensureTrunk() {
  // Without this, Trunk asks crates.io for its newest version at every start.
  process.env.TRUNK_SKIP_VERSION_CHECK = 'true';
  if (atLeast(output('trunk', ['--version']), TRUNK)) return;
  const prefix = conda(`trunk-${TRUNK}`, [`trunk=${TRUNK}`, 'binaryen']);
  if (prefix) activateConda(prefix);
  else cargoInstall('trunk', 'trunk', TRUNK);
}

/** The command must be of exactly the library's version. */
export function ensureWasmBindgen() {
  const version = versionIn('Cargo.lock', /name = "wasm-bindgen"\s+version = "(.+)"/);
  if (output('wasm-bindgen', ['--version'])?.split(' ')[1] === version && which('wasm-bindgen-test-runner')) return;
  cargoInstall('wasm-bindgen-cli', 'wasm-bindgen', version);
}

export function ensureLinters() {
  if (output('cargo', ['clippy', '--version']) && output('cargo', ['fmt', '--version'])) return;
  say('installing clippy and rustfmt with rustup');
  if (!attempt('rustup', ['component', 'add', 'clippy', 'rustfmt'])) {
    throw new SetupError('cannot install clippy and rustfmt. Install them from wherever your Rust came from.');
  }
}

function minimumRust() {
  return versionIn('Cargo.toml', /^rust-version = "(.+)"/m);
}

/**
 * @param {string | undefined} banner What `--version` printed.
 * @param {string} minimum
 */
function atLeast(banner, minimum) {
  return (banner?.split(' ')[1] ?? '0').localeCompare(minimum, 'en', { numeric: true }) >= 0;
}

function rustIsRecent() {
  return atLeast(output('rustc', ['--version']), minimumRust());
}

function rustWillDo() {
  return rustIsRecent() && existsSync(output('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET]) ?? '');
}

function addRustupTarget() {
  if (!which('rustup') || !rustIsRecent()) return false;
  say(`installing the ${WASM_TARGET} target with rustup`);
  return attempt('rustup', ['target', 'add', WASM_TARGET]) && rustWillDo();
}

/** Build scripts need a native linker. On Linux the environment brings one, under a name that rustc does not try. */
function useCondaLinker() {
  const host = output('rustc', ['--print', 'host-tuple']) ?? '';
  const compiler = which(`${host.split('-')[0]}-conda-linux-gnu-cc`);
  if (which('cc') || !compiler) return;
  process.env[`CARGO_TARGET_${host.toUpperCase().replaceAll('-', '_')}_LINKER`] ??= compiler;
  process.env.HOST_CC ??= compiler;
}

/**
 * @param {string} crate
 * @param {string} program
 * @param {string} version
 */
function cargoInstall(crate, program, version) {
  const root = join(CACHE, `${program}-${version}`);
  prependPath(join(root, 'bin'));
  if (which(program)?.startsWith(root)) return;
  say(`building ${crate} ${version} into ${root}. This takes some minutes, once.`);
  if (!attempt('cargo', ['install', crate, '--locked', '--version', version, '--root', root])) {
    throw new SetupError(
      `cannot install ${crate} ${version}. Cargo needs crates.io and a C linker: gcc on Linux, ` +
        'the Xcode command line tools on macOS, the Visual Studio C++ build tools on Windows.',
    );
  }
}
