// The camera controls, fed with events outside a browser. page.test.js and seasons-guide.test.js drive them in one.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Controls } from '../../js/controls.js';

const heightAt = (x, z) => 200 * Math.sin(x / 90) * Math.cos(z / 70);
const distance = ({ position, target }) => Math.hypot(...position.map((value, axis) => value - target[axis]));

function start(options) {
  const canvas = Object.assign(new EventTarget(), { style: {}, clientHeight: 500, setPointerCapture() {} });
  const send = (type, fields) => canvas.dispatchEvent(Object.assign(new Event(type), fields));
  const drag = (clientX, clientY, button = 0) => {
    send('pointerdown', { pointerId: 1, clientX: 0, clientY: 0, button });
    send('pointermove', { pointerId: 1, clientX, clientY });
    send('pointerup', { pointerId: 1 });
  };
  const wheel = (deltaY) => send('wheel', { deltaY, deltaMode: 0 });
  return { controls: new Controls(canvas, options), send, drag, wheel };
}

for (const mode of ['orbit', 'fly', 'walk']) {
  test(`in ${mode} mode, no input takes the camera under the ground or out of its area`, () => {
    // At UTM coordinates.
    const [east, north] = [500_000, 5_000_000];
    const area = [east - 400, north - 400, east + 400, north + 400];
    const pose = { position: [east, 0, north + 100], target: [east, 0, north] };
    const { controls, send, drag, wheel } = start({ ...pose, mode, area, ground: { heightAt }, maxDistance: 900 });
    let seed = 1;
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647 - 0.5;
    const visited = new Set();
    for (let step = 0; step < 2000; step++) {
      if (step % 3 === 0) wheel(600 * random());
      else drag(400 * random(), 400 * random(), step % 3 === 1 ? 0 : 2);
      send(random() > 0 ? 'keydown' : 'keyup', { code: `Key${'WASDQE'[step % 6]}` });
      const { position, target } = controls.update(0.1);
      assert.ok(position[1] >= heightAt(position[0], position[2]) + 0.6 - 1e-9);
      const [x, , z] = mode === 'orbit' ? target : position;
      assert.ok(Math.max(Math.abs(x - east), Math.abs(z - north)) < 400.001);
      visited.add(position.join());
    }
    assert.ok(visited.size > 1000);
  });
}

test('zoom stops at its limits, and an orbit keeps its target over a hill', () => {
  const ground = { heightAt: (x) => (x > 30 ? 80 : 0) };
  const { controls, drag, wheel } = start({ position: [0, 20, 100], ground, minDistance: 5, maxDistance: 300 });
  const heights = Array.from({ length: 100 }, () => (drag((10 * Math.PI) / 1.8, 0), controls.pose.position[1]));
  assert.deepEqual([Math.max(...heights), Math.round(heights.at(-1))], [80.6, 20]);
  assert.ok(Math.hypot(...controls.pose.target) < 1e-9);
  for (const [deltaY, limit] of [
    [500, 300],
    [-500, 5],
  ]) {
    for (let notch = 0; notch < 50; notch++) wheel(deltaY);
    assert.equal(Math.round(distance(controls.pose)), limit);
  }
});

test('it ignores a button that is left to a tool, and all input once disabled or disposed', () => {
  const { controls, drag, wheel } = start();
  let inputs = 0;
  controls.addEventListener('input', () => inputs++);
  controls.buttons.left = null;
  drag(50, 0);
  drag(50, 0, 2);
  const { pose } = controls;
  controls.enabled = false;
  wheel(100);
  controls.enabled = true;
  controls.dispose();
  wheel(100);
  assert.deepEqual([inputs, controls.pose], [1, pose]);
});

test('a bad option is refused by name', () => {
  const bad = { mode: 'swim', position: [0, NaN, 0], ground: heightAt, maxDistance: 0.5, area: [1, 1, 0, 0], zoom: 2 };
  for (const [name, value] of Object.entries(bad)) {
    assert.throws(() => start({ [name]: value }), { code: 'invalid-argument', message: new RegExp(`^\`${name}\``) });
  }
});
