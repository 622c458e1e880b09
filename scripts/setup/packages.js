// The package managers that the set-up installs from: conda-forge, apt and npm.

import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, CACHE, prependPath, ROOT, run, say, SetupError, which, WINDOWS } from './shell.js';

/**
 * The folder of a conda-forge environment in the cache, if it has been made.
 * @param {string} name
 */
export function cachedConda(name) {
  const prefix = join(CACHE, name);
  return existsSync(join(prefix, 'conda-meta', 'history')) ? prefix : undefined;
}

/**
 * Makes that environment if need be. Returns nothing if there is no conda client, or if it fails.
 * @param {string} name
 * @param {string[]} packages
 */
export function conda(name, packages) {
  const client = which('micromamba', 'mamba', 'conda') ?? process.env.MAMBA_EXE ?? process.env.CONDA_EXE;
  if (client && !cachedConda(name)) {
    const prefix = join(CACHE, name);
    say(`installing ${packages.join(', ')} from conda-forge into ${prefix}`);
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
    if (!attempt(client, [...args, ...packages])) rmSync(prefix, { recursive: true, force: true });
  }
  return cachedConda(name);
}

/** @param {string} prefix */
export function activateConda(prefix) {
  prependPath(join(prefix, 'bin'), ...(WINDOWS ? [join(prefix, 'Library', 'bin')] : []));
}

/**
 * Installs system packages, but only as root, as in a container: the set-up never asks for a password.
 * @param {string[]} packages
 */
export function apt(packages) {
  if (process.getuid?.() !== 0 || !which('apt-get')) return false;
  say(`installing ${packages.join(', ')} with apt-get`);
  attempt('apt-get', ['update', '-qq']);
  const args = ['install', '-qq', '--yes', '--no-install-recommends', ...packages];
  return attempt('apt-get', args, { DEBIAN_FRONTEND: 'noninteractive' });
}

/** Installs the lock file's packages unless they are there and newer than it. */
export function ensureNodeModules() {
  const receipt = join(ROOT, 'node_modules', '.package-lock.json');
  if (existsSync(receipt) && statSync(receipt).mtimeMs >= statSync(join(ROOT, 'package-lock.json')).mtimeMs) return;
  const npm = process.env.npm_execpath;
  if (!npm) throw new SetupError('the npm packages are missing or out of date. Run `npm ci`.');
  say('installing the npm packages into node_modules');
  // `npm pack --dry-run` and a global install pass their settings down through the environment.
  const plain = ['--include=dev', '--dry-run=false', '--global=false'];
  run(process.execPath, [npm, 'ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error', ...plain]);
}

/**
 * Installs one npm package into the cache if need be, and returns its folder.
 * @param {string} name
 * @param {string} version
 */
export function npmPackage(name, version) {
  const prefix = join(CACHE, `${name}-${version}`);
  if (!existsSync(join(prefix, 'node_modules', '.package-lock.json'))) {
    say(`installing ${name} ${version} from npm into ${prefix}`);
    const npm = process.env.npm_execpath;
    const args = ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', `${name}@${version}`];
    run(npm ? process.execPath : 'npm', npm ? [npm, ...args] : args);
  }
  return join(prefix, 'node_modules', name);
}

/**
 * The first group of a pattern in one of the checkout's files, where a version is written down once.
 * @param {string} file
 * @param {RegExp} pattern
 */
export function versionIn(file, pattern) {
  const version = pattern.exec(readFileSync(join(ROOT, file), 'utf8'))?.[1];
  if (!version) throw new SetupError(`${file} does not match ${pattern}.`);
  return version;
}
