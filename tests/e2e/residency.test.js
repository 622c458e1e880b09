// Saved assets that arrive as they are needed, in both back ends.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch, open, serve } from './support/browser.js';
import { engineRunner, screenshotWhen } from './support/engines.js';
import { serveFile } from './support/file-server.js';
import { isGreen, share } from './support/pixels.js';

const routes = { '/file-server.txt': Buffer.from(await serveFile()) };
const inBrowser = await engineRunner('streaming.js', { routes });
const both = (expected) => ({ webgpu: expected, webgl: expected });

test('a file comes by ranges as its trees near, and then draws as it does whole', async (t) => {
  const { size, seen } = await inBrowser(
    t,
    async ({ BACK_ENDS, SERVER, publish, setMode, covered, difference, resident, next }) => {
      const [bytes, seen] = [await publish(), {}];
      for (const [name, create] of Object.entries(BACK_ENDS)) {
        const { birnam, draw } = await create();
        await setMode('ranges');
        const assets = [await birnam.loadAsset(`${SERVER}/tree.glb`), await birnam.loadAsset(bytes)];
        birnam.add(assets[0], { positions: [0, 0, 0] });
        const isAsWhole = async (distance) => {
          const streamed = await draw(distance, 'residency-fine');
          birnam.replaceAsset(...assets);
          const whole = await draw(distance);
          birnam.replaceAsset(assets[1], assets[0]);
          return difference(streamed, whole) < 0.001;
        };
        const found = (seen[name] = { start: assets.map(resident), far: covered(await draw(200)) > 10 });
        await birnam.settled();
        found.sent = [await setMode('ranges')];
        // A frame alone asks for what it lacks.
        await draw(17, 'residency-coarse');
        found.event = (await next(birnam, 'assetload')).asset === assets[0];
        await birnam.settled();
        found.near = [resident(assets[0]), await isAsWhole(17)];
        found.sent.push((await setMode('ranges')) < 0.2 * bytes.length);
        await draw(7);
        await birnam.settled();
        found.nearest = [resident(assets[0]), await isAsWhole(7)];
        found.savedAgain = (await birnam.loadAsset(await assets[0].save({ mesh: false }))).info.tiles;
        birnam.dispose();
      }
      return { size: bytes.length, seen };
    },
  );
  assert.ok(size > 400_000);
  const start = ['3', '0 and mesh'];
  const [near, nearest] = [
    ['0', true],
    ['0 and mesh', true],
  ];
  assert.deepEqual(seen, both({ start, far: true, sent: [180_000, true], event: true, near, nearest, savedAgain: 9 }));
});

test('a server that fails, cuts short, changes or lacks ranges keeps the trees showing', async (t) => {
  const seen = await inBrowser(t, async ({ BACK_ENDS, SERVER, setMode, covered, resident, next }) => {
    const seen = {};
    for (const [name, create] of Object.entries(BACK_ENDS)) {
      const [{ birnam, draw }, found] = [await create(), (seen[name] = {})];
      const reported = new Set();
      birnam.addEventListener('asseterror', (event) => event.preventDefault(reported.add(event.asset)));
      await setMode('ranges');
      const asset = await birnam.loadAsset(`${SERVER}/tree.glb`);
      birnam.add(asset, { positions: [0, 0, 0] });
      for (const mode of ['down', 'cut', 'changed']) {
        await setMode(mode);
        await draw(7);
        const code = await birnam.settled().catch((error) => error.code);
        found[mode] = [code, reported.delete(asset), asset.info.residentMesh, covered(await draw(7)) > 3000];
      }
      await setMode('ranges');
      while (!asset.info.residentMesh) await next(birnam, 'assetload');

      await setMode('whole');
      const second = await birnam.loadAsset(`${SERVER}/tree.glb`);
      birnam.replaceAsset(asset, second);
      await draw(7);
      await birnam.settled();
      found.whole = resident(second);
      await setMode('cut');
      found.first = await birnam.loadAsset(`${SERVER}/tree.glb`).catch((error) => error.code);
      birnam.dispose();
    }
    return seen;
  });
  const [down, changed] = ['fetch-failed', 'invalid-file'].map((code) => [code, true, false, true]);
  assert.deepEqual(seen, both({ down, cut: down, changed, whole: '0 and mesh', first: 'fetch-failed' }));
});

test('under `maxAssetBytes`, far assets give way to near ones', async (t) => {
  const seen = await inBrowser(t, async ({ BACK_ENDS, SERVER, setMode, difference }) => {
    await setMode('whole');
    const [file, seen] = [await (await fetch(`${SERVER}/tree.glb`)).blob(), {}];
    for (const [name, create] of Object.entries(BACK_ENDS)) {
      const refused = await create({ maxAssetBytes: 0 }).catch((error) => error.code);
      const maxAssetBytes = 16e6;
      const { birnam, draw } = await create({ maxAssetBytes });
      const assets = await Promise.all(Array.from({ length: 24 }, () => birnam.loadAsset(file)));
      birnam.add(assets[0], { positions: [0, 0, 0] });
      let [first, peak, worst] = [undefined, 0, 0];
      for (const [i, asset] of [...assets, assets[0]].entries()) {
        if (i > 0) birnam.replaceAsset(assets[i - 1], asset);
        await draw(17);
        await birnam.settled();
        const picture = await draw(17);
        worst = Math.max(worst, difference((first ??= picture), picture));
        peak = Math.max(peak, birnam.residency.bytes);
      }
      const evicted = assets.some(({ info }) => info.residentMip > 0);
      seen[name] = { refused, fits: peak <= maxAssetBytes, evicted, isSame: worst < 0.001 };
      birnam.dispose();
    }
    return seen;
  });
  assert.deepEqual(seen, both({ refused: 'invalid-argument', fits: true, evicted: true, isSame: true }));
});

test('after a cut only the new view has needs, and one camera that draws two views has those of both', async (t) => {
  const seen = await inBrowser(t, async ({ BACK_ENDS, SERVER, setMode, resident }) => {
    await setMode('ranges');
    const { birnam, draw } = await BACK_ENDS.webgl();
    const assets = await Promise.all([0, 1, 2].map(() => birnam.loadAsset(`${SERVER}/tree.glb`)));
    assets.forEach((asset, i) => birnam.add(asset, { positions: [0, 0, 2000 * i] }));
    await Promise.all([draw(17), draw(17)]);
    await draw(-900);
    await birnam.settled();
    const afterCut = assets.map(resident);
    await Promise.all([draw(2017), draw(4017)]);
    await birnam.settled();
    const seen = [afterCut, assets.map(resident)];
    birnam.dispose();
    return seen;
  });
  assert.deepEqual(seen, [
    ['3', '3', '3'],
    ['3', '0', '0'],
  ]);
});

test('a snapshot, a measurement and an atlas picture wait for what they need', async (t) => {
  const seen = await inBrowser(t, async ({ BACK_ENDS, SERVER, setMode, resident }) => {
    const { birnam } = await BACK_ENDS.webgpu();
    await setMode('ranges');
    const asset = await birnam.loadAsset(`${SERVER}/tree.glb`);
    const { image, level } = await asset.readAtlas();
    const { sizes } = await birnam.measure(asset, { directions: 1, sizes: [8] });
    const seen = [image.width, level, Math.abs(sizes[0].coverage - 1) < 0.3, resident(asset)];
    birnam.add(asset, { positions: [0, 0, 0] });
    birnam.setCamera({ position: [0, 5, 17], target: [0, 5, 0], fovY: 30 });
    const taking = birnam.snapshot({ width: 96, height: 96 });
    birnam.setCamera({ position: [0, 5, 17], target: [0, 5, 99], fovY: 30 });
    return [...seen, (await taking).data.some((byte, i) => i % 4 === 3 && byte > 0), resident(asset)];
  });
  assert.deepEqual(seen, [288, 0, true, '3', true, '0']);
});

test('assets look the same once the pages have grown', async (t) => {
  const seen = await inBrowser(t, async ({ BACK_ENDS, SERVER, setMode, covered, difference }) => {
    await setMode('whole');
    const [file, seen] = [await (await fetch(`${SERVER}/tree.glb`)).blob(), {}];
    for (const [name, create] of Object.entries(BACK_ENDS)) {
      const { birnam, draw } = await create();
      birnam.configure({ representation: 'impostor' });
      let shown = await birnam.loadAsset(file);
      birnam.add(shown, { positions: [0, 0, 0] });
      const [first, before] = [await draw(17), birnam.residency.bytes];
      const more = await Promise.all(Array.from({ length: 10 }, () => birnam.loadAsset(file)));
      const errors = [];
      for (const asset of [...more, shown]) {
        birnam.replaceAsset(shown, (shown = asset));
        errors.push(difference(first, await draw(17)));
      }
      seen[name] = [covered(first) > 1000, birnam.residency.bytes > 4 * before, Math.max(...errors) < 0.001];
      birnam.dispose();
    }
    return seen;
  });
  assert.deepEqual(seen, both([true, true, true]));
});

test("a load before three.js's first frame reads no pixel-store state that waits for the GPU process", async (t) => {
  const read = await inBrowser(t, async ({ BACK_ENDS, SERVER, setMode }) => {
    await setMode('whole');
    const [{ birnam }, gl, read] = [await BACK_ENDS.webgl(), WebGL2RenderingContext.prototype, new Set()];
    const { getParameter } = gl;
    gl.getParameter = function (name) {
      read.add(name);
      return getParameter.call(this, name);
    };
    await birnam.loadAsset(`${SERVER}/tree.glb`).finally(() => (gl.getParameter = getParameter));
    birnam.dispose();
    return [gl.UNPACK_FLIP_Y_WEBGL, gl.UNPACK_ROW_LENGTH].map((name) => read.has(name));
  });
  assert.deepEqual(read, [true, false]);
});

test('the garden bakes plants and props, and shows them within its budget', async (t) => {
  const page = await open(t, await launch(), `${await serve()}/www/garden/?draft&count=3&mb=40`);
  await page.waitForSelector('body[data-state="ready"]', { state: 'attached' });
  assert.match(await page.textContent('#caption'), /^3 different models/);
  const [, used] = /^(\d+) MB/.exec(await page.textContent('#memory'));
  assert.ok(used > 0 && used <= 40, used);
  await screenshotWhen(page, 'garden', (picture) => share(picture, [0.5, 1], isGreen) > 0.1);
});
