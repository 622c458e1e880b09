// Leaves and wood, through the JavaScript API and the WebGL back end.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('webgl.js');

test('a grown tree has a trunk, an autumn colour on its leaves alone, and a bare twin', async (t) => {
  const seen = await inBrowser(t, async ({ stage, SIZE }) => {
    const { birnam, floor, shot } = await stage({ antialias: true });
    floor.visible = false;
    const grow = async (options) =>
      birnam.bake(await birnam.growTree('pine', { height: 12, ...options }), { views: 4, tileSize: 32 });
    const [leafy, bare] = [await grow(), await grow({ leaves: false })];
    const ids = birnam.add(leafy, { positions: [0, 0, 0] });
    /** The shares of the tree's pixels that are blue, above and below the foot of the crown. */
    const blues = (part, representation) => {
      birnam.configure({ representation });
      birnam.setColor(ids, [0, 0, 1], { part });
      const { data } = shot(`${part}-${representation}`);
      const pixels = Array.from({ length: data.length / 4 }, (_, i) => data.subarray(4 * i, 4 * i + 3));
      const rows = pixels.flatMap(([r, g, b], i) => (r + g + b > 20 ? [[Math.floor(i / SIZE[0]), b > r]] : []));
      const [top, bottom] = [rows[0][0], rows.at(-1)[0]];
      const share = (from, to) => {
        const band = rows.filter(([row]) => row >= top + from * (bottom - top) && row <= top + to * (bottom - top));
        return Math.round(band.filter(([, isBlue]) => isBlue).length / band.length);
      };
      return [share(0, 0.4), share(0.8, 1)];
    };
    return {
      leaves: [blues('leaves', 'mesh'), blues('leaves', 'impostor')],
      all: blues('all', 'impostor'),
      top: Math.round(leafy.info.bounds.max[1]),
      radii: [leafy, bare].map(({ info }) => info.trunk.radius),
      isLighter: bare.info.meshBytes < leafy.info.meshBytes,
      refusal: await birnam.growTree('oak', { hieght: 3 }).catch(({ message }) => message),
    };
  });
  const { radii, refusal, ...rest } = seen;
  assert.deepEqual(rest, {
    leaves: [
      [1, 0],
      [1, 0],
    ],
    all: [1, 1],
    top: 12,
    isLighter: true,
  });
  assert.ok(radii[0] > 0.05 && Math.abs(radii[1] / radii[0] - 1) < 0.05, String(radii));
  assert.match(refusal, /`hieght`.*`seed`, `height`, `leaves`/);
});
