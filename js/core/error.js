/**
 * @typedef {'invalid-argument' | 'unknown-id' | 'disposed' | 'in-use' | 'cancelled' | 'invalid-file'
 *   | 'unsupported-file' | 'missing-file' | 'fetch-failed' | 'forbidden-uri' | 'empty-model' | 'limit-exceeded'
 *   | 'out-of-memory' | 'no-webgpu' | 'unsupported-host' | 'device-lost' | 'gpu'} ErrorCode
 */

/** Every failure of Birnam's. It leaves the object that it came from usable and unchanged. */
export class BirnamError extends Error {
  /**
   * @param {ErrorCode} code Stable, for programs.
   * @param {string} message For people: the cause and the remedy.
   * @param {ErrorOptions} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.name = 'BirnamError';
    /** @readonly */
    this.code = code;
  }
}

/**
 * An error that names the argument at fault: "`count` must be ...".
 * @param {string} name
 * @param {string} rule
 */
export function badArgument(name, rule) {
  return new BirnamError('invalid-argument', `\`${name}\` ${rule}.`);
}
