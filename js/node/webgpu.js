// Gives Node the globals through which wgpu finds WebGPU in a browser.

/** A variable, so that the type checker does not look for an optional peer. */
const PACKAGE = 'webgpu';

/** Called for the first job that needs a GPU, so that the others run without the package. */
export async function installWebgpu() {
  if (globalThis.navigator?.gpu) return;
  const { create, globals } = await import(PACKAGE).catch((cause) => {
    const message =
      cause.code === 'ERR_MODULE_NOT_FOUND'
        ? 'Baking and measuring under Node need the `webgpu` package. Run `npm install --save-dev webgpu`.'
        : `The \`webgpu\` package did not load (${cause.message}). Install it again, or use the native command.`;
    throw new Error(message, { cause });
  });
  Object.assign(globalThis, globals, { Window: Object });
  const navigator = { gpu: create([]), userAgent: 'Node.js' };
  Object.defineProperty(globalThis, 'navigator', { value: navigator, configurable: true });
  // Dawn's set of features can be iterated, but lacks this method of a Set.
  globals.GPUSupportedFeatures.prototype.values ??= globals.GPUSupportedFeatures.prototype[Symbol.iterator];
}
