// A static server and a headless Chrome with software WebGPU, both closed when the test file ends.

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, posix } from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import { PNG } from 'pngjs';
import { ensureBrowser, ensureFirefox, ensureLavapipe, ensureMesaEgl } from '../../../scripts/setup/graphics.js';
import { ROOT } from '../../../scripts/setup/shell.js';
import { onLavapipe } from './lavapipe.js';

const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};
const BLANK = '<!doctype html><script type="importmap">{"imports":{"birnam":"/birnam/index.js"}}</script><body>';

/**
 * Serves folders and single files by URL path, and returns the origin. A string is a folder; a Buffer is a file;
 * a function makes a file from the rest of the path, or returns null.
 * By default: the built site, this folder under /support/, and an empty page with the import map at /blank.html.
 */
export async function serve(extra = {}, headers = {}) {
  const routes = {
    '/': join(ROOT, 'dist'),
    '/support/': join(ROOT, 'tests', 'e2e', 'support'),
    '/blank.html': Buffer.from(BLANK),
    '/favicon.ico': Buffer.alloc(0),
    ...extra,
  };
  const longestFirst = Object.keys(routes).sort((a, b) => b.length - a.length);
  const server = createServer(async (request, response) => {
    const path = posix.normalize(decodeURIComponent(request.url.split('?')[0])).replace(/\/$/, '/index.html');
    const prefix = longestFirst.find((route) => path.startsWith(route));
    try {
      const source = routes[prefix];
      const rest = path.slice(prefix.length);
      const body =
        typeof source === 'string' ? await readFile(join(source, rest)) : source.call ? source(rest) : source;
      if (!body) throw new Error('There is no such file.');
      response
        .writeHead(200, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream', ...headers })
        .end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * Without `pictures`, pages are composited on the CPU, which is far quicker but leaves WebGPU canvases blank.
 * `swiftshader` is several times slower than lavapipe, but has ASTC and ETC2.
 */
export async function launch({ pictures = true, swiftshader = false } = {}) {
  await ensureBrowser();
  const { args } = JSON.parse(readFileSync(join(ROOT, 'webdriver.json'), 'utf8'))['goog:chromeOptions'];
  if (!pictures) args.push('--disable-gpu-compositing');
  const env = swiftshader ? process.env : onLavapipe();
  const browser = await chromium.launch({ executablePath: process.env.CHROME, args, env });
  after(() => browser.close());
  return browser;
}

/**
 * Firefox on the native tests' adapter, for `runner`. Puppeteer drives it, since Playwright needs a build of its own
 * or a nightly one.
 */
export async function launchFirefox() {
  const { launch } = await import('puppeteer-core');
  const browser = await launch({
    browser: 'firefox',
    executablePath: ensureFirefox(),
    env: { ...process.env, ...ensureLavapipe(), ...ensureMesaEgl() },
    extraPrefsFirefox: {
      'webgl.force-enabled': true,
      'dom.webgpu.enabled': true,
      'dom.webgpu.allow-software-adapter': true,
      'gfx.webgpu.ignore-blocklist': true,
      // Every page is at 127.0.0.1.
      'network.dns.disabled': true,
    },
  });
  after(() => browser.close());
  return browser;
}

/** Gives a list that fills with what a page throws, and with the errors that WebGPU reports. */
function watch(page) {
  const faults = [];
  page.setDefaultTimeout(300_000);
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('console', (message) => {
    if (/panicked|While (calling|encoding|validating)|Error while parsing WGSL|^Birnam:/m.test(message.text())) {
      faults.push(message.text());
    }
  });
  return faults;
}

/**
 * Opens a page for one test, which fails if the page throws or WebGPU reports an error. `prepare` is a function to
 * run in it before its scripts, or several.
 */
export async function open(t, browser, url, { prepare = [], ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 320, height: 200 }, ...options });
  const faults = watch(page);
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults.slice(0, 3), []);
  });
  for (const script of [prepare].flat()) await page.addInitScript(script);
  await page.goto(url);
  return page;
}

/** The page's pixels, as `{ width, height, data }`. A copy goes to out/e2e/ for people to look at. */
export async function screenshot(page, name) {
  const png = await page.screenshot();
  mkdirSync(join(ROOT, 'out', 'e2e'), { recursive: true });
  writeFileSync(join(ROOT, 'out', 'e2e', `${name}.png`), png);
  return PNG.sync.read(png);
}

/**
 * Returns a function that runs a test's body in an empty page, passing it what one of this folder's modules exports.
 * Bodies share the page, as reuse.js tells, until one throws. Its `fresh` gives one a page that nothing has run in.
 * `isFault` names more console messages that fail a test.
 */
export function runner(context, origin, module, isFault = () => false) {
  let shared;
  const start = async () => {
    const page = await context.newPage();
    const faults = watch(page);
    page.on('console', (message) => isFault(message) && faults.push(message.text()));
    await page.goto(`${origin}/blank.html`);
    return { page, faults };
  };
  const runIn = async ({ page, faults }, t, body) => {
    const imports = `Promise.all([import('/support/reuse.js'), import('/support/${module}')])`;
    const found = [];
    t.after(() => assert.deepEqual(found.slice(0, 3), []));
    return page
      .evaluate(`${imports}.then(([{ isolated }, module]) => isolated(() => (${body})(module)))`)
      .finally(() => found.push(...faults.splice(0)));
  };
  const run = async (t, body) => {
    const session = shared ?? (await start());
    shared = undefined;
    const result = await runIn(session, t, body).catch((error) =>
      session.page.close().then(() => Promise.reject(error)),
    );
    shared = session;
    return result;
  };
  const fresh = async (t, body) => {
    const session = await start();
    return runIn(session, t, body).finally(() => session.page.close());
  };
  return Object.assign(run, { fresh });
}

/** A `runner` that passes what kit.js offers. The options are those of `launch`. */
export async function kitRunner(routes, options) {
  return runner(await (await launch(options)).newContext(), await serve(routes), 'kit.js');
}
