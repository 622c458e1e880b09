// Finds and runs programs. The set-up prepends to this process's PATH, so every child sees what it installed.

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const WINDOWS = process.platform === 'win32';

/** Where tools are installed: outside the checkout, so that clones share them. */
export const CACHE = process.env.BIRNAM_CACHE ?? join(userCache(), 'birnam');

function userCache() {
  if (WINDOWS) return process.env.LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Caches');
  return process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache');
}

/** A failure whose message is all that the user needs. */
export class SetupError extends Error {}

/**
 * Runs a script's body, and reports a `SetupError` without a stack.
 * @param {() => unknown} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}

/**
 * On standard error, because `npm pack` prints its result on standard output.
 * @param {string} message
 */
export function say(message) {
  console.error(`birnam: ${message}`);
}

/**
 * The full path of the first of these programs that is on PATH.
 * @param {string[]} names
 */
export function which(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const files = names.map((name) => (WINDOWS ? `${name}.exe` : name));
  return files.flatMap((file) => folders.map((folder) => join(folder, file))).find(existsSync);
}

/** @param {string[]} folders */
export function prependPath(...folders) {
  process.env.PATH = [...folders, process.env.PATH].join(delimiter);
}

/**
 * What a command prints, or nothing if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 */
export function output(program, args) {
  const result = spawnSync(program, args, { cwd: ROOT, encoding: 'utf8' });
  return result.status === 0 ? result.stdout.trim() : undefined;
}

/**
 * Runs a command in the checkout, in the user's sight, and tells whether it succeeded.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function attempt(program, args, env) {
  return spawnSync(program, args, { cwd: ROOT, stdio: [0, 2, 2], env: { ...process.env, ...env } }).status === 0;
}

/**
 * Like `attempt`, for a command that must succeed.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function run(program, args, env) {
  if (!attempt(program, args, env)) throw new SetupError(`\`${[program, ...args].join(' ')}\` failed.`);
}

/**
 * Runs a program from `node_modules` through Node, which needs no shell on Windows.
 * @param {string} script
 * @param {string[]} args
 */
export function runPackage(script, args) {
  run(process.execPath, [join(ROOT, 'node_modules', script), ...args]);
}
