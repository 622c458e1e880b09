// Keeps the work in the browser as it changes, in IndexedDB.
//
// Each landscape that is started or opened is a draft of its own, and only its user discards one. A tab holds a
// lock on its draft, so no other tab is offered it or writes over it. A write is one transaction, so a crash leaves
// the draft as it was before or after. A download never counts as saving, since a page is not told if it was refused.

import { createStore, delMany, get, getMany, keys, setMany } from 'idb-keyval';

/** @import { Project } from './project.js' */
/** @typedef {{ id: string, changedAt: number, planted: number, sown?: boolean, names: string[] }} Draft */

const store = createStore('birnam-editor', 'drafts');
/** @type {(id: string, part: string) => string} */
const keyOf = (id, part) => `${id}/${part}`;
const lockOf = (/** @type {string} */ id) => `birnam-editor/${id}`;

/**
 * Those that no tab has open, newest first.
 * @returns {Promise<Draft[]>}
 */
export async function listDrafts() {
  const summaries = (await keys(store)).filter((key) => String(key).endsWith('/summary'));
  const { held = [] } = await navigator.locks.query();
  return /** @type {Draft[]} */ (await getMany(summaries, store))
    .filter((draft) => draft && !held.some(({ name }) => name === lockOf(draft.id)))
    .sort((a, b) => b.changedAt - a.changedAt);
}

/** @param {string} id */
export async function discardDraft(id) {
  const release = await lock(id);
  try {
    await delMany(
      (await keys(store)).filter((key) => String(key).startsWith(keyOf(id, ''))),
      store,
    );
  } finally {
    release();
  }
}

/**
 * Resolves to a function that lets go.
 * @param {string} id
 * @returns {Promise<() => void>}
 */
function lock(id) {
  return new Promise((resolve, reject) => {
    /** @param {Lock | null} granted */
    const hold = (granted) => {
      if (!granted) throw new Error('That landscape is open in another tab.');
      return new Promise((release) => resolve(() => release(undefined)));
    };
    navigator.locks.request(lockOf(id), { ifAvailable: true }, hold).catch(reject);
  });
}

export class Autosave {
  #capture;
  #onChange;
  /** @type {{ id: string, release: () => void, stored: Map<Blob, string> } | undefined} Made at the first change. */
  #draft;
  #changed = false;
  /** @type {Promise<void> | undefined} */
  #writing;
  /** Why the last write failed, if it did. @type {unknown} */
  failure;

  /**
   * @param {() => Promise<Project>} capture
   * @param {() => void} onChange Told when `state` may have changed.
   */
  constructor(capture, onChange) {
    this.#capture = capture;
    this.#onChange = onChange;
  }

  /** @returns {'untouched' | 'keeping' | 'kept' | 'failed'} */
  get state() {
    if (this.#writing) return 'keeping';
    if (this.#changed) return 'failed';
    return this.#draft ? 'kept' : 'untouched';
  }

  /** Whether leaving now would lose anything. */
  get behind() {
    return this.#changed || this.#writing !== undefined;
  }

  /** Call it after each change. Those that come during a write share the next. */
  touch() {
    this.#changed = true;
    this.flush();
  }

  /** Resolves once all is kept, or that has failed. */
  async flush() {
    if (this.#changed) this.#writing ??= this.#catchUp();
    this.#onChange();
    await this.#writing;
  }

  /**
   * Leaves the present draft as it is, and goes on with another landscape.
   * @param {() => Promise<void>} open If it fails, nothing changes.
   */
  async startDraft(open) {
    await open();
    this.#leave();
    this.touch();
  }

  /**
   * Likewise, with one that was kept.
   * @param {string} id
   * @param {(project: Project) => Promise<void>} open
   */
  async resumeDraft(id, open) {
    const release = await lock(id);
    try {
      /** @type {(Omit<Project[0], 'file'> & { key: string })[] | undefined} */
      const kinds = await get(keyOf(id, 'kinds'), store);
      if (!kinds) throw new Error('That landscape has been discarded.');
      const [project, stored] = [/** @type {Project} */ ([]), new Map()];
      for (const { key, ...kind } of kinds) {
        const file = new Blob([/** @type {ArrayBuffer} */ (await get(key, store))]);
        stored.set(file, key);
        project.push({ ...kind, file });
      }
      await open(project);
      this.#leave();
      this.#draft = { id, release, stored };
      this.#onChange();
    } catch (error) {
      release();
      throw error;
    }
  }

  #leave() {
    this.#draft?.release();
    [this.#draft, this.#changed, this.failure] = [undefined, false, undefined];
  }

  async #catchUp() {
    try {
      while (this.#changed) {
        // The edit that called may not be complete until its task is.
        await new Promise((resolve) => setTimeout(resolve));
        this.#changed = false;
        await this.#write();
      }
      this.failure = undefined;
    } catch (error) {
      [this.#changed, this.failure] = [true, error];
    }
    this.#writing = undefined;
    this.#onChange();
  }

  /** An asset is large and never changes, so it is written once. */
  async #write() {
    const project = await this.#capture();
    const fresh = crypto.randomUUID();
    const draft = (this.#draft ??= { id: fresh, release: await lock(fresh), stored: new Map() });
    const { id, stored } = draft;
    const files = new Map(project.map(({ file }) => [file, stored.get(file) ?? keyOf(id, crypto.randomUUID())]));
    const planted = project.reduce((sum, { instances }) => sum + (instances?.ids.length ?? 0), 0);
    const sown = project.some(({ sowing }) => sowing);
    /** @type {[string, unknown][]} */
    const records = [
      [keyOf(id, 'summary'), { id, changedAt: Date.now(), planted, sown, names: project.map(({ name }) => name) }],
      [keyOf(id, 'kinds'), project.map(({ file, ...kind }) => ({ ...kind, key: files.get(file) }))],
    ];
    // As bytes, since Safari stores no Blob in a private window.
    for (const [file, key] of files) if (!stored.has(file)) records.push([key, await file.arrayBuffer()]);
    await setMany(records, store);
    draft.stored = files;
    const unused = [...stored].flatMap(([file, key]) => (files.has(file) ? [] : [key]));
    if (unused.length > 0) await delMany(unused, store);
  }
}
