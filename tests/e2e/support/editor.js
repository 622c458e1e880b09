// The example editor, driven as a user would.

import { unzipSync } from 'three/addons/libs/fflate.module.js';
import { open } from './browser.js';
import { choose, downloaded, holdAnimationFrames, watchDevices } from './pages.js';

/** A project's instances by id, read by another library than the editor's. */
export function instancesIn(buffer) {
  const contents = unzipSync(new Uint8Array(buffer));
  const folders = Object.keys(contents).flatMap((name) => /^(\d+)\/ids$/.exec(name)?.[1] ?? []);
  const instances = folders.flatMap((folder) => {
    const array = (Type, name) => [...new Type(contents[`${folder}/${name}`].slice().buffer)];
    const [positions, flags] = [array(Float64Array, 'positions'), array(Uint8Array, 'flags')];
    const [rotations, scales, tints] = ['rotations', 'scales', 'tints'].map((name) => array(Float32Array, name));
    return array(Uint32Array, 'ids').map((id, i) => {
      const [position, scale, tint] = [positions, scales, tints].map((all) => all.slice(3 * i, 3 * i + 3));
      return [id, { folder, position, scale, tint, rotation: rotations.slice(4 * i, 4 * i + 4), flags: flags[i] }];
    });
  });
  return new Map(instances);
}

/** Painting throws random darts, and a small dab can miss. Each stroke gets a seed, so a test paints the same every time. */
function seedStrokes() {
  let strokes = 0;
  const reseed = () => {
    let state = Math.imul(++strokes, 0x9e3779b1);
    Math.random = () => ((state = Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  };
  addEventListener('pointerdown', reseed, { capture: true });
}

export async function openEditor(t, browser, origin, viewport = { width: 800, height: 560 }) {
  const page = await open(t, browser, `${origin}/editor/?draft`, {
    prepare: [watchDevices, holdAnimationFrames, seedStrokes],
  });
  await page.setViewportSize(viewport);
  const idle = () => page.waitForSelector('body[aria-busy=false]');
  const press = (key) => page.keyboard.press(key).then(idle);
  const save = async () => (await downloaded(page, () => press('Control+s'))).buffer;
  return {
    page,
    idle,
    press,
    save,
    text: (selector) => idle().then(() => page.textContent(selector)),
    take: (files) => choose(page, files).then(idle),
    instances: async () => instancesIn(await save()),
    /** Every sown plant, as its model's name, x, y, z, a component of its rotation and its scale, in order of x. */
    sown: async () => {
      await idle();
      return page.evaluate(() => {
        const { sowings, palette } = globalThis.editor;
        const nameOf = (asset) => palette.entries.find((entry) => entry.asset === asset).name;
        return sowings
          .within({ x: 0, z: 0, radius: 400 })
          .map(({ asset, position, rotation, scale }) => [nameOf(asset), ...position, rotation[1], scale[0]])
          .map(([name, ...numbers]) => [name, ...numbers.map((value) => Number(value.toFixed(3)))])
          .sort((a, b) => a[1] - b[1]);
      });
    },
    asksBeforeLeaving: () => page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true }))),
    kept: () => page.waitForSelector('body[aria-busy=false][data-keeping=kept]'),
    async drag(from, to) {
      await page.mouse.move(...from);
      await page.mouse.down();
      await page.mouse.move(...to, { steps: 2 });
      await page.mouse.up();
    },
  };
}
