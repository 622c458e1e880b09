#!/usr/bin/env node
// `npx birnam`: the native command's own code, built as wasm.

import { readFileSync } from 'node:fs';
import { initSync, runCommand } from '../wasm/birnam_cli.js';

const words = process.argv.slice(2);
const streams = [process.stdout, process.stderr];
// A closed pipe only means that nobody is reading.
for (const stream of streams) stream.on('error', () => {});

/**
 * A live GPU device keeps Node's event loop running, so this ends the process once its output has been written.
 * @param {number} code
 */
async function exit(code) {
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  process.exit(code);
}

// Natively, a decoder's panic fails only its file. Wasm cannot recover from one, nor from running out of memory.
process.on('uncaughtException', (error) => {
  if (!(error instanceof WebAssembly.RuntimeError)) throw error;
  const message = `Decoding stopped (${error.message}). A file is damaged, or too large for Node. Export it again.`;
  console.error(`birnam: ${message}`);
  if (words.includes('--json')) console.log(JSON.stringify({ error: { code: 'invalid-file', message } }));
  exit(1);
});

initSync({ module: readFileSync(new URL('../wasm/birnam_cli_bg.wasm', import.meta.url)) });
await exit(await runCommand(words));
