#!/usr/bin/env node
// `npx birnam`: the native command's own code, built as wasm.

import { readFileSync } from 'node:fs';
import { initSync, runCommand } from '../wasm/birnam_cli.js';

const streams = [process.stdout, process.stderr];
// A closed pipe only means that nobody is reading.
for (const stream of streams) stream.on('error', () => {});

initSync({ module: readFileSync(new URL('../wasm/birnam_cli_bg.wasm', import.meta.url)) });
const code = await runCommand(process.argv.slice(2));

// A live GPU device keeps Node's event loop running, so the process exits once its output has been written.
await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))));
process.exit(code);
