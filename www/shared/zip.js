// Zips, through zip.js, which is fetched only when there is one.

/** Entries are unpacked into memory. */
const MAX_BYTES = 2 ** 31;

/**
 * A zip's files. Each `read` checks that file's checksum.
 * @param {Blob} blob
 * @param {'strict' | 'balanced'} [strictness] `'strict'` also refuses a zip whose two lists of names differ.
 */
export async function listZip(blob, strictness = 'balanced') {
  const { BlobReader, BlobWriter, ZipReader } = await import('@zip.js/zip.js');
  const reader = new ZipReader(new BlobReader(blob), { strictness, checkCrc32: true, useWebWorkers: false });
  const entries = (await reader.getEntries()).flatMap((entry) => (entry.directory ? [] : [entry]));
  if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > MAX_BYTES) {
    throw new RangeError('It unpacks to more than the limit of 2 GB.');
  }
  return entries.map((entry) => ({
    name: entry.filename,
    read: async () => new File([await entry.getData(new BlobWriter())], entry.filename),
  }));
}

/**
 * Stores without compressing.
 * @param {[string, Blob][]} files
 */
export async function makeZip(files) {
  const { BlobReader, BlobWriter, ZipWriter } = await import('@zip.js/zip.js');
  const writer = new ZipWriter(new BlobWriter(), { level: 0, useWebWorkers: false });
  for (const [name, blob] of files) await writer.add(name, new BlobReader(blob));
  return writer.close();
}
