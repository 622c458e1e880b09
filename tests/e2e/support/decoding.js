// In the page: small models, and what decoding them gives.

import * as decode from '/birnam/core/decode.js';
import { runTask } from '/birnam/core/task.js';

export { growModel } from '/birnam/core/decode.js';
export { filesFromDrop } from '/birnam/core/model-files.js';
export { runJob } from '/birnam/workers.js';
export * from './triangle.js';

export function decodeModel(source, { resolve, ...task } = {}) {
  return runTask(new AbortController().signal, task, (running) => decode.decodeModel(source, { ...running, resolve }));
}

/** The header that starts a decoded model's bytes. */
export function header(bytes) {
  const length = new DataView(bytes.buffer).getUint32(4, true);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(8, 8 + length)));
}

/** The number of triangles, or the error as "code: message". */
export async function outcome(source, options) {
  try {
    return header(await decodeModel(source, options)).parts.reduce((sum, part) => sum + part.indices / 3, 0);
  } catch (error) {
    return `${error.name === 'BirnamError' ? error.code : error.name}: ${error.message}`;
  }
}
