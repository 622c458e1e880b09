// Keeps the work in the browser as it changes, in IndexedDB.
//
// A landscape becomes a draft at its first change, and only its user discards one. A tab holds a
// lock on its draft, so no other tab is offered it or writes over it. A write is one transaction, so a crash leaves
// the draft as it was before or after. A download never counts as saving, since a page is not told if it was refused.

import { createStore, delMany, get, getMany, keys, setMany } from 'idb-keyval';
import { fromVersion2 } from './project.js';

/** @import { Project, SavedModel } from './project.js' */
/** @typedef {{ id: string, title?: string, changedAt: number, planted: number, sown?: boolean, names: string[] }} Draft */

/** During a stroke or a drag, writes are this far apart. */
const BUSY_WRITE_MS = 500;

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
 * Resolves to a function that releases the lock.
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
  /** Edits and imports that have begun, and are not yet part of the landscape. */
  #unfinished = 0;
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
    if (this.#changed && !this.#writing) return 'failed';
    if (this.behind) return 'keeping';
    return this.#draft ? 'kept' : 'untouched';
  }

  get hasDraft() {
    return this.#draft !== undefined;
  }

  /** Whether leaving now would lose anything. */
  get behind() {
    return this.#changed || this.#writing !== undefined || this.#unfinished > 0;
  }

  /** Counts the landscape as not kept, until the function that it returns is called. */
  hold() {
    this.#unfinished++;
    this.#onChange();
    return () => {
      this.#unfinished--;
      this.#onChange();
    };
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
   * Leaves the present draft as it is, and goes on with a landscape from a file.
   * @param {() => Promise<void>} open If it fails, nothing changes.
   */
  async startDraft(open) {
    await open();
    await this.#writing;
    this.#leave();
    this.#onChange();
  }

  /**
   * Likewise, with one that was kept.
   * @param {string} id
   * @param {(project: Project) => Promise<void>} open
   */
  async resumeDraft(id, open) {
    const release = await lock(id);
    try {
      /** @type {[(Omit<SavedModel, 'file'> & { key: string })[] | undefined, Omit<Project, 'models'> | undefined]} */
      const [kinds, rest] = /** @type {any} */ (await getMany([keyOf(id, 'kinds'), keyOf(id, 'rest')], store));
      if (!kinds) throw new Error('That landscape has been discarded.');
      const [models, stored] = [/** @type {SavedModel[]} */ ([]), new Map()];
      for (const { key, ...model } of kinds) {
        const file = new Blob([/** @type {ArrayBuffer} */ (await get(key, store))]);
        stored.set(file, key);
        models.push({ ...model, file });
      }
      // A draft from version 2 has no such record, and holds each sowing in its model.
      await open(rest ? { ...rest, models } : fromVersion2(models));
      await this.#writing;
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
        await new Promise((resolve) => setTimeout(resolve, this.#unfinished > 0 ? BUSY_WRITE_MS : 0));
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
    const { models, ...rest } = await this.#capture();
    // Otherwise the browser may delete drafts when the disk fills, and Safari does after a week without a visit.
    if (!this.#draft) navigator.storage.persist().catch(() => {});
    const fresh = crypto.randomUUID();
    const draft = (this.#draft ??= { id: fresh, release: await lock(fresh), stored: new Map() });
    const { id, stored } = draft;
    const files = new Map(models.map(({ file }) => [file, stored.get(file) ?? keyOf(id, crypto.randomUUID())]));
    const planted = models.reduce((sum, { instances }) => sum + (instances?.ids.length ?? 0), 0);
    const [sown, names] = [rest.sowings.length > 0, models.map(({ name }) => name)];
    /** @type {[string, unknown][]} */
    const records = [
      [keyOf(id, 'summary'), { id, title: rest.title, changedAt: Date.now(), planted, sown, names }],
      [keyOf(id, 'rest'), rest],
      [keyOf(id, 'kinds'), models.map(({ file, ...model }) => ({ ...model, key: files.get(file) }))],
    ];
    // As bytes, since Safari stores no Blob in a private window.
    for (const [file, key] of files) if (!stored.has(file)) records.push([key, await file.arrayBuffer()]);
    await setMany(records, store);
    draft.stored = files;
    const unused = [...stored].flatMap(([file, key]) => (files.has(file) ? [] : [key]));
    if (unused.length > 0) await delMany(unused, store);
  }
}
