// Runs one export of the WebGL module at a time, and answers as `decode-worker.js` does. That one would bring two more modules' glue.
// It is a source file, and lies here because a site that is built by esbuild copies this folder.

import * as glue from './birnam_webgl.js';

addEventListener('message', async ({ data: { name, args, module } }) => {
  try {
    const { memory } = await glue.default({ module_or_path: module });
    const result = Reflect.get(glue, name)(...args);
    const transfer = [result].flat().flatMap((part) => (ArrayBuffer.isView(part) ? [part.buffer] : []));
    postMessage({ result, memoryBytes: memory.buffer.byteLength }, { transfer });
  } catch (thrown) {
    postMessage({ failure: thrown.message, code: thrown.code ?? (thrown instanceof RangeError && 'out-of-memory') });
  }
});
