// The buttons that save an asset, #save, and export its atlas, #export.

import { byId } from './dom.js';
import { download } from './files.js';
import { showError, showNotice, withProgress } from './messages.js';

/** @import { Asset, Task } from 'birnam' */
/** @typedef {{ name: string, asset: Asset, temporary?: boolean } | undefined} Choice A temporary asset is disposed of afterwards. */

/** @param {(task: Task) => Choice | Promise<Choice>} chosen */
export function bindSaving(chosen) {
  /** @type {(id: string, make: (asset: Asset, name: string, task: Task) => Promise<File[]>) => void} */
  const bind = (id, make) => {
    /** @param {Task} task */
    const save = async (task) => {
      const choice = await chosen(task);
      if (!choice) return showNotice('Nothing is baked yet.');
      const files = make(choice.asset, `${choice.name.replace(/[\s/\\]+/g, '-')}.impostor`, task);
      (await files.finally(() => choice.temporary && choice.asset.dispose())).forEach(download);
    };
    byId(id, HTMLElement).onclick = () => withProgress('Saving', save).catch(showError);
  };
  bind('save', async (asset, name, task) => [new File([await asset.save(task)], `${name}.glb`)]);
  // As square a grid as the lab shows, which for an octahedral atlas is its grid of views.
  const columnsOf = (/** @type {Asset} */ { info }) => Math.ceil(Math.sqrt(info.tiles));
  bind('export', (asset, name, task) => asset.exportAtlas({ name, columns: columnsOf(asset), ...task }));
}
