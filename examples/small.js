// What the two small examples share.

/** @import { Birnam } from 'birnam' */

export const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
const status = /** @type {HTMLElement} */ (document.querySelector('[role=status]'));

addEventListener('error', ({ message }) => (status.textContent = message));

/**
 * Plants spruces on flat ground, and leaves a glade at the origin. With `?draft`, they are few and coarse.
 * @param {Birnam} birnam
 */
export async function plantForest(birnam) {
  const draft = new URLSearchParams(location.search).has('draft');
  if (draft) birnam.configure({ representation: 'impostor' });
  const spruce = await birnam.bake(await birnam.growTree('spruce'), draft ? { views: 3, tileSize: 32 } : {});
  await birnam.scatter({ assets: [spruce], count: draft ? 400 : 1_000_000, spacing: 9, scale: [0.6, 1.1], tint: 0.4 });
  birnam.remove(birnam.query({ center: [0, 0, 0], radius: 20 }));
  status.textContent = '';
}
