// `npm run bench` builds the site, runs www/bench/ in Chrome on the machine's GPU, and saves what the page posts.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, dirname, extname, join, posix, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { OPTION_NAMES, readOptions } from '../www/bench/options.js';
import { trunk } from './build.js';
import { main, ROOT, say, SetupError, which } from './setup/shell.js';

const OUT = join(ROOT, 'out', 'bench');
const FILES = /^(results\.json|chart\.svg|pictures\.png|page-[a-z]+\.png)$/;
const SWITCHES = ['no-build', 'software'];
/** @type {Record<string, string>} */
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };
/** The developer features give timestamps unrounded, and the adapter's name. */
const FLAGS = ['--enable-unsafe-webgpu', '--enable-webgpu-developer-features', '--disable-gpu-watchdog'];
const GPU = ['--enable-gpu', '--ignore-gpu-blocklist'];
const LINUX_GPU = ['--enable-features=Vulkan', '--use-angle=vulkan', '--disable-vulkan-surface'];

function readFlags() {
  try {
    const options = Object.fromEntries([
      ...OPTION_NAMES.map((name) => [name, { type: 'string' }]),
      ...SWITCHES.map((name) => [name, { type: 'boolean' }]),
    ]);
    const flags = /** @type {Record<string, string>} */ (parseArgs({ options }).values);
    const query = new URLSearchParams(Object.entries(flags).filter(([name]) => OPTION_NAMES.includes(name)));
    readOptions(query);
    return { flags, query };
  } catch (error) {
    const known = [...OPTION_NAMES, ...SWITCHES].map((name) => `--${name}`).join(', ');
    throw new SetupError(`${/** @type {Error} */ (error).message}\nThe options are ${known}.`);
  }
}

/**
 * Serves the site and the model's folder, and takes the page's posts.
 * @param {string | undefined} model
 * @param {(failure: string) => void} onDone
 */
function createCollector(model, onDone) {
  return createServer(async (request, response) => {
    try {
      const path = posix.normalize(decodeURIComponent(String(request.url).split('?')[0]).replaceAll('\\', '/'));
      if (request.method === 'POST') {
        const [name, body] = [basename(path), await buffer(request)];
        if (name === 'log') say(String(body));
        if (FILES.test(name)) writeFileSync(join(OUT, name), body);
        if (name === 'done') onDone(String(body));
        response.writeHead(204).end();
      } else {
        const beside = model && path.match(/^\/model\/(.*)/)?.[1];
        const body = await readFile(beside ? join(dirname(model), beside) : join(ROOT, 'dist', path));
        response.writeHead(200, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' }).end(body);
      }
    } catch {
      response.writeHead(404).end();
    }
  });
}

/** @param {boolean} software */
async function launchChrome(software) {
  const { chromium } = await import('playwright-core');
  const adapter = software
    ? JSON.parse(readFileSync(join(ROOT, 'webdriver.json'), 'utf8'))['goog:chromeOptions'].args
    : [...GPU, ...(process.platform === 'linux' ? LINUX_GPU : [])];
  const executablePath = process.env.CHROME ?? which('google-chrome', 'chromium', 'chromium-browser');
  const browser = executablePath ? { executablePath } : { channel: 'chrome' };
  return chromium.launch({ ...browser, args: [...FLAGS, ...adapter] }).catch((error) => {
    throw new SetupError(`cannot start Chrome. Install it, or name it in CHROME.\n${error.message}`);
  });
}

await main(async () => {
  const { flags, query } = readFlags();
  // npm runs scripts in the checkout, wherever it was called from.
  const model = flags.model && resolve(process.env.INIT_CWD ?? '', flags.model);
  if (model && !existsSync(model)) throw new SetupError(`there is no file ${model}.`);
  if (model) query.set('model', `/model/${encodeURIComponent(basename(model))}`);
  query.set('post', '/post');

  if (!flags['no-build']) trunk('build', []);
  if (!existsSync(join(ROOT, 'dist', 'www', 'bench')))
    throw new SetupError('dist/ has no benchmark. Run `npm run build`.');
  mkdirSync(OUT, { recursive: true });
  const written = () => readdirSync(OUT).flatMap((name) => (FILES.test(name) ? join(OUT, name) : []));
  for (const file of written()) rmSync(file);

  const browser = await launchChrome(Boolean(flags.software));
  const server = createCollector(model, (failure) => server.emit('done', failure));
  try {
    await new Promise((listening) => server.listen(0, '127.0.0.1', () => listening(undefined)));
    const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
    const page = await browser.newPage();
    const ending = new Promise((end) => {
      server.on('done', end);
      page.on('crash', () => end('the page crashed.')).on('close', () => end('Chrome closed.'));
    });
    await page.goto(`http://127.0.0.1:${port}/www/bench/index.html?${query}`);
    const failure = await ending;
    for (const file of written()) say(`wrote ${file}`);
    if (failure) throw new SetupError(failure);
  } finally {
    await browser.close();
    server.close().closeAllConnections();
  }
});
