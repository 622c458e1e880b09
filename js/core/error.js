/**
 * @typedef {Exclude<import('../wasm/birnam.js').ErrorCode, 'needs-codecs' | 'write-failed'> | 'unsupported-host'}
 *   ErrorCode
 */

/** A failure of Birnam's. The call that failed has changed nothing. */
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
