// The buttons that save an asset, #save, and export its atlas, #export.

import { byId } from './dom.js';
import { download } from './files.js';
import { complain, tell, withProgress } from './messages.js';

/** @import { Asset, Task } from 'birnam' */
/** @typedef {{ name: string, asset: Asset } | undefined} Choice */

/** @param {() => Choice | Promise<Choice>} chosen */
export function bindSaving(chosen) {
  /** @type {(id: string, make: (asset: Asset, name: string, task: Task) => Promise<File[]>) => void} */
  const bind = (id, make) => {
    /** @param {Task} task */
    const save = async (task) => {
      const choice = await chosen();
      if (!choice) return tell('Nothing is baked yet.');
      (await make(choice.asset, `${choice.name.replace(/[\s/\\]+/g, '-')}.impostor`, task)).forEach(download);
    };
    byId(id, HTMLElement).onclick = () => withProgress('Saving', save).catch(complain);
  };
  bind('save', async (asset, name, task) => [new File([await asset.save(task)], `${name}.glb`)]);
  bind('export', (asset, name, task) => asset.exportAtlas({ name, ...task }));
}
