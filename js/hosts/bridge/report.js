// Tells the console why the impostors are missing from a frame, or are drawn worse. Throwing instead would leave the
// host in the middle of a pass.

export class Reporter {
  /** @type {Set<string>} */
  #reported = new Set();

  /**
   * Each message is logged once.
   * @param {string} message The cause and the remedy.
   */
  warn(message) {
    if (this.#isNew(message)) console.warn(`Birnam: ${message}`);
  }

  /**
   * Each error is logged once.
   * @param {unknown} error Why a frame was left out.
   */
  fail(error) {
    // Byte counts and sizes differ from frame to frame.
    if (this.#isNew(String(error).replace(/\d+/g, ''))) console.error('Birnam: the impostors cannot be drawn.', error);
  }

  /** @param {string} key */
  #isNew(key) {
    return this.#reported.size < this.#reported.add(key).size;
  }
}
