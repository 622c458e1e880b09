// Runs in the browser: a flight over a wood that is large enough for WebGL's far-field cache.

import { capture, stage, THREE } from './webgl.js';

export { THREE };

const [WIDTH, HEIGHT] = [256, 128];
/** The side of the squares whose mean colours are compared. */
const BLOCK = 8;

/** The mean of each channel in each square. */
function blocksOf({ data }) {
  const sums = new Float32Array((3 * WIDTH * HEIGHT) / BLOCK ** 2);
  for (let i = 0; i < WIDTH * HEIGHT; i++) {
    const block = Math.floor(i / WIDTH / BLOCK) * (WIDTH / BLOCK) + Math.floor((i % WIDTH) / BLOCK);
    for (const channel of [0, 1, 2]) sums[3 * block + channel] += data[4 * i + channel] / BLOCK ** 2;
  }
  return sums;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const detailOf = ({ data }) => sum(data.map((byte, i) => (i % 4 === 1 && i > 4 ? Math.abs(byte - data[i - 4]) : 0)));

export async function farWood(options, { height = 120, pitch = -0.25, halfWidth = 900 } = {}) {
  const { renderer, scene, camera, sun, floor, birnam, asset } = await stage(options);
  renderer.setSize(WIDTH, HEIGHT);
  Object.assign(camera, { aspect: WIDTH / HEIGHT, near: 10, far: 2e4 }).updateProjectionMatrix();
  renderer.shadowMap.enabled = false;
  floor.scale.setScalar(500);
  floor.material.color.set('black');
  birnam.configure({ representation: 'impostor' });
  await birnam.scatter({ assets: [asset], area: [-halfWidth, -3200, halfWidth, -200], spacing: 9 });

  let step = 0;
  const draw = (view = camera) => (renderer.render(scene, view), renderer.info.render.triangles);
  const fly = (frames) => {
    let triangles;
    for (const end = step + frames; step < end; step++) {
      camera.position.set(0.2 * step, height, -0.5 * step);
      camera.rotation.set(pitch, 0.002 * step, 0, 'YXZ');
      triangles = draw();
    }
    return triangles;
  };
  /** Flies until the cache has been fetched. three does not count the triangles of its windows. */
  const untilKept = async () => {
    fly(1);
    for (let tries = 0; tries < 400 && fly(1) > 0.5 * draw(camera.clone()); tries++)
      await new Promise((resolve) => setTimeout(resolve, 50));
  };
  await untilKept();

  /**
   * The next frame of the flight, over the same frame from another camera, which has no cache. `wrong` is the share of squares whose
   * colour differs plainly, and `red` the share of pixels that only the cache makes red.
   */
  const compare = (name) => {
    const [triangles, kept] = [fly(1), capture(renderer.domElement, `webgl-far-${name}-kept`)];
    const [all, fresh] = [draw(camera.clone()), capture(renderer.domElement, `webgl-far-${name}-fresh`)];
    const [own, other] = [kept, fresh].map(blocksOf);
    const redIn = ({ data }) => data.filter((red, i) => i % 4 === 0 && red > data[i + 1] + 30).length;
    return {
      isKept: triangles < 0.5 * all,
      light: sum(own) / sum(other),
      detail: detailOf(kept) / detailOf(fresh),
      wrong: own.filter((mean, i) => Math.abs(mean - other[i]) > 20).length / own.length,
      red: (redIn(kept) - redIn(fresh)) / (WIDTH * HEIGHT),
    };
  };
  return { renderer, scene, sun, birnam, draw, fly, compare, untilKept };
}
