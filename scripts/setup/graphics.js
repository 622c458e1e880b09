// What the tests draw with: Chrome and its driver, Firefox, and on Linux the software Vulkan driver, lavapipe.

import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { apt, conda, npmPackage } from './packages.js';
import { CACHE, output, say, SetupError, which } from './shell.js';

/** Sets CHROME and CHROMEDRIVER, unless the user has. */
export async function ensureBrowser() {
  if (process.env.CHROME && process.env.CHROMEDRIVER) return;
  const pair = installedPair() ?? (apt(['chromium', 'chromium-driver']) ? installedPair() : undefined);
  [process.env.CHROME, process.env.CHROMEDRIVER] = pair ?? (await chromeForTesting());
}

/** A driver runs only the browser of its own major version. */
function installedPair() {
  const browser = process.env.CHROME ?? which('chromium', 'google-chrome', 'chromium-browser');
  const driver = which('chromedriver');
  if (!browser || !driver) return undefined;
  const [wanted, found] = [browser, driver].map((program) => output(program, ['--version'])?.match(/(\d+)\./)?.[1]);
  return wanted && wanted === found ? [browser, driver] : undefined;
}

async function chromeForTesting() {
  const { Browser, detectBrowserPlatform, getInstalledBrowsers, install, resolveBuildId } =
    await import('@puppeteer/browsers');
  const cacheDir = join(CACHE, 'chrome');
  try {
    const platform = detectBrowserPlatform();
    if (!platform) throw new Error('there is no build for this system');
    let buildId = (await getInstalledBrowsers({ cacheDir }))[0]?.buildId;
    if (!buildId) {
      say(`installing Chrome for Testing and its driver into ${cacheDir}`);
      buildId = await resolveBuildId(Browser.CHROME, platform, 'stable');
    }
    const browser = await install({ browser: Browser.CHROME, buildId, cacheDir });
    const driver = await install({ browser: Browser.CHROMEDRIVER, buildId, cacheDir });
    return [browser.executablePath, driver.executablePath];
  } catch (error) {
    throw new SetupError(
      `cannot install Chrome and chromedriver (${error}). Install both, of one version (on Debian: chromium and ` +
        'chromium-driver), and put them on PATH or name them in CHROME and CHROMEDRIVER.',
    );
  }
}

/** Returns the folder of the `webgpu` package, which `npx birnam` bakes with. At 132 MB, it is no dev dependency. */
export function ensureNodeWebgpu() {
  return npmPackage('webgpu', '0.6.2');
}

/** Returns the program. conda-forge's comes first, since a distribution's is often an older, long-term release. */
export function ensureFirefox() {
  if (process.env.FIREFOX) return process.env.FIREFOX;
  const prefix = conda('firefox', ['firefox']);
  const program = [prefix && join(prefix, 'bin', 'firefox'), which('firefox')].find((it) => it && existsSync(it));
  if (program) return program;
  throw new SetupError('cannot install Firefox. Install a current one, and put it on PATH or name it in FIREFOX.');
}

/**
 * Headless Firefox has no WebGL on Linux unless it is pointed at Mesa's EGL.
 * @returns {NodeJS.ProcessEnv | undefined} The variables that do so.
 */
export function ensureMesaEgl() {
  if (process.platform !== 'linux') return;
  const isInstalled = existsSync('/usr/share/glvnd/egl_vendor.d/50_mesa.json');
  if (!isInstalled && !apt(['libegl1', 'libegl-mesa0', 'libgl1-mesa-dri', 'libgles2'])) {
    throw new SetupError("cannot install Mesa's EGL. Install it (on Debian: libegl1 and libgl1-mesa-dri).");
  }
  return { MOZ_WEBGL_FORCE_EGL: '1', EGL_PLATFORM: 'surfaceless' };
}

/**
 * macOS and Windows need nothing: Metal and Direct3D always have an adapter.
 * @returns {NodeJS.ProcessEnv | undefined} The variables with which a program finds a driver in the cache.
 */
export function ensureLavapipe() {
  if (process.platform !== 'linux' || process.env.VK_ICD_FILENAMES) return;
  // conda-forge's comes first, since it runs these tests several times faster than Debian 12's.
  const prefix = conda('lavapipe', ['mesa-lavapipe', 'libvulkan-loader']);
  if (!prefix) {
    if (lavapipeIn('/usr') || apt(['mesa-vulkan-drivers', 'libvulkan1'])) return;
    throw new SetupError(
      "cannot install lavapipe, the software Vulkan driver. Install your distribution's mesa-vulkan-drivers, " +
        "or name another driver's manifest in VK_ICD_FILENAMES.",
    );
  }
  return {
    VK_ICD_FILENAMES: lavapipeIn(prefix),
    LD_LIBRARY_PATH: [join(prefix, 'lib'), process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
  };
}

/** @param {string} prefix */
function lavapipeIn(prefix) {
  const folder = join(prefix, 'share', 'vulkan', 'icd.d');
  const manifest = existsSync(folder) ? readdirSync(folder).find((name) => name.startsWith('lvp_icd')) : undefined;
  return manifest && join(folder, manifest);
}
