// Fields, colours, covers and terrain as JavaScript gives them. What they place and draw is tested natively.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as THREE from 'three';
import { groundOf } from '../../js/three/ground.js';
import { ROOT } from '../../scripts/setup/shell.js';
import { kitRunner } from './support/browser.js';

const run = await kitRunner();

test("the manual's examples run", async (t) => {
  const manual = readFileSync(join(ROOT, 'docs', 'placing.md'), 'utf8');
  const examples = [...manual.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);
  assert.ok(examples.length > 1);
  const body = `async ({ oneGem }) => {
    const [{ birnam, asset: pine }, held] = [await oneGem(), []];
    const [tuft, console] = [pine, { assert: (holds) => held.push(holds) }];
    ${examples.join('\n')}
    return held;
  }`;
  assert.deepEqual(await run(t, body), Array(examples.length).fill(true));
});

test('a function, a raster and a canvas give the same trees, and a bad field changes nothing', async (t) => {
  const { counts, failures, left } = await run(t, async ({ oneGem, failure }) => {
    const { birnam, asset } = await oneGem();
    const [area, canvas] = [[0, 0, 100, 100], new OffscreenCanvas(100, 100)];
    Object.assign(canvas.getContext('2d'), { fillStyle: 'lime' }).fillRect(0, 0, 100, 30);
    const values = new Uint8Array(2 * 1001).fill(1, 0, 2 * 300);
    const scatter = (options) => birnam.scatter({ assets: [asset], spacing: 5, area, ...options });
    const counts = [];
    for (const mask of [(x, z) => z < 30, { values, columns: 2, area }, { image: canvas, area, channel: 'g' }]) {
      counts.push((await scatter({ mask })).length);
    }
    counts.push((await scatter({ count: 0 })).length);
    counts.push(
      (
        await scatter({
          area: {
            outline: [
              [0, 0],
              [100, 0],
              [0, 100],
            ],
          },
          count: 7,
        })
      ).length,
    );
    birnam.clear();
    const bad = [
      { mask: () => JSON.parse('{') },
      { ground: () => {} },
      { rules: [{ size: { values: [1, 1, 1], columns: 2, area } }] },
      { mask: new Float32Array(4) },
      { mask: { image: canvas, area, channel: 'red' } },
      { area: undefined },
    ];
    const failures = await Promise.all(bad.map((options) => failure(() => scatter(options))));
    return { counts, failures, left: birnam.read().length };
  });
  assert.ok(
    counts.slice(0, 3).every((count) => Math.abs(count - counts[0]) <= 2 && Math.abs(count - 120) < 12),
    String(counts),
  );
  assert.deepEqual([...counts.slice(3), left], [0, 7, 0]);
  const expected = [
    /`mask` failed at x = .*SyntaxError/,
    /`ground` failed .* returned undefined/,
    /`rules\[0\].size`.* holds 3 in rows of 2/,
    /`mask` must be a function/,
    /`mask.channel`/,
    /`count`/,
  ];
  failures.forEach((message, index) =>
    assert.match(message, new RegExp(`^invalid-argument: .*${expected[index].source}`)),
  );
});

test('ids come as one or as any iterable, and colours survive a restore', async (t) => {
  const found = await run(t, async ({ oneGem, middle }) => {
    const { birnam, asset, ids } = await oneGem();
    birnam.setColor(ids[0], [0, 0, 1]);
    const undo = birnam.read(new Set(ids));
    birnam.remove(ids.values());
    await birnam.restore(undo);
    const added = birnam.add(asset, { positions: [9, 0, 0], yaws: [180], scales: [2], tints: [0.5, 1, 1] });
    const [{ transforms, tints, colors }] = birnam.read(added);
    return [await middle(birnam), [...transforms.scales], Math.round(transforms.rotations[1]), [...tints], colors];
  });
  assert.deepEqual(found, ['blue', [2, 2, 2], 1, [0.5, 1, 1], undefined]);
});

test('groundOf gives the top of a mesh in the frame of the impostors, and continues it past the rim', () => {
  const ramp = new THREE.Mesh(new THREE.CircleGeometry(10, 4).rotateX(-Math.PI / 2));
  ramp.position.set(100, 5, 0);
  ramp.add(new THREE.Mesh(new THREE.BoxGeometry(2, 2, 2).translate(4, 0, 0)));
  const frame = new THREE.Object3D().translateX(40);
  const { values, columns, area } = groundOf(ramp, frame, { spacing: 2 });
  assert.deepEqual([columns, values.length, area.map(Math.round)], [11, 121, [50, -10, 70, 10]]);
  assert.deepEqual([values[0], values[5 * 11 + 5], values[5 * 11 + 7]], [5, 5, 6]);
  assert.throws(() => groundOf(new THREE.Mesh(new THREE.PlaneGeometry()), frame, {}), /face up/);
});
