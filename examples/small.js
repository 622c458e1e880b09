// What the two small examples share.

import { byId } from '../www/shared/dom.js';
import { showFatalError, lacksWebgpu } from '../www/shared/failure.js';
import { withProgress } from '../www/shared/messages.js';

export { requireWebgpu } from '../www/shared/device.js';

/** @import { Birnam } from 'birnam' */

export const canvas = byId('forest', HTMLCanvasElement);

addEventListener('error', (event) => {
  showFatalError(event.error ?? event.message);
  if (lacksWebgpu(event.error)) event.preventDefault();
});

/**
 * Plants spruces on flat ground, and leaves a glade at the origin. With `?draft`, they are few and coarse.
 * @param {Birnam} birnam
 */
export async function plantForest(birnam) {
  const draft = new URLSearchParams(location.search).has('draft');
  if (draft) birnam.configure({ representation: 'impostor' });
  const spruce = await withProgress('Growing a forest', async (task) =>
    birnam.bake(await birnam.growTree('spruce'), { ...task, ...(draft && { views: 3, tileSize: 32 }) }),
  );
  await birnam.scatter({ assets: [spruce], count: draft ? 400 : 1_000_000, spacing: 9, scale: [0.6, 1.1], tint: 0.4 });
  birnam.remove(birnam.query({ center: [0, 0, 0], radius: 20 }));
  document.body.dataset.state = 'ready';
}
