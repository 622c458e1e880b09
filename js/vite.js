// `import oak from './oak.glb?impostor&height=14'` gives the URL of the baked asset.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join, parse, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const COMMAND = fileURLToPath(new URL('./node/cli.js', import.meta.url));
/** Options of the command that choose other outputs than one asset. */
const REFUSED = ['out', 'split', 'by', 'png', 'help', 'version'];

/**
 * Bakes the models that are imported with `?impostor`. The query's other fields are options of `birnam bake`.
 * @param {{ cacheDir?: string }} [options] Where baked files are kept. The default is `birnam` in Vite's `cacheDir`.
 * @returns {import('vite').Plugin}
 */
export default function birnam({ cacheDir } = {}) {
  /** Bakes take turns, since each fills the GPU. */
  let queue = Promise.resolve();
  let folder = '';
  return {
    name: 'birnam',
    enforce: 'pre',
    configResolved(config) {
      folder = cacheDir ? resolve(config.root, cacheDir) : join(config.cacheDir, 'birnam');
    },
    async load(id) {
      const [file, query] = id.split(/\?(.*)/s);
      const fields = new URLSearchParams(query);
      if (!fields.has('impostor')) return;
      const flags = flagsOf(fields);
      // The name only tells imports apart. The command compares content, textures included, and bakes if it differs.
      const hash = createHash('sha256')
        .update(JSON.stringify([file, flags]))
        .digest('hex');
      const output = join(folder, hash.slice(0, 16), `${parse(file).name.replace(/[^\w-]/g, '_')}.impostor.glb`);
      this.addWatchFile(file);
      const baking = queue.then(() => bake(file, output, flags));
      queue = baking.then(ignore, ignore);
      for (const warning of await baking) this.warn(`${file}: ${warning}`);
      return `export { default } from ${JSON.stringify(`${output.replaceAll('\\', '/')}?url&no-inline`)};`;
    },
  };
}

export { birnam };

function ignore() {}

/** @param {URLSearchParams} fields In camel case or kebab case. */
function flagsOf(fields) {
  const options = [...fields].filter(([name]) => name !== 'impostor');
  return options.map(([field, value]) => {
    const name = field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (REFUSED.includes(name)) {
      throw new Error(`An import gives one asset, so it takes no \`${field}\`. To choose from a pack, use \`node\`.`);
    }
    return value === '' ? `--${name}` : `--${name}=${value}`;
  });
}

/**
 * Runs the command in a process of its own, so that it holds up no request and frees the GPU when it ends.
 * @param {string} file
 * @param {string} output
 * @param {string[]} flags
 * @returns {Promise<string[]>} The model's warnings.
 */
async function bake(file, output, flags) {
  const words = [COMMAND, 'bake', file, '--json', `--out=${output}`, ...flags];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, words).catch((failure) => failure);
  if (!stdout) throw new Error(`${file} was not baked. The command stopped: ${stderr}`);
  const report = JSON.parse(stdout);
  const { error, warnings } = report.files?.[0] ?? report;
  if (error) throw new Error(`${file} was not baked. ${error.message}`);
  return warnings;
}
