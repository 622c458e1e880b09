// The dialog that offers back what the browser has kept.

import { byId, element } from '../../www/shared/dom.js';
import { showError } from '../../www/shared/messages.js';
import { discardDraft, listDrafts } from './autosave.js';

/** @import { Draft } from './autosave.js' */

/**
 * Resolves to the id of the draft to restore, if one is chosen.
 * @param {Draft[]} [drafts]
 * @returns {Promise<string | undefined>}
 */
export async function chooseDraft(drafts) {
  const dialog = byId('drafts', HTMLDialogElement);
  const rows = (drafts ?? (await listDrafts())).map(({ id, title, changedAt, planted, sown, names }) => {
    const when = new Date(changedAt).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
    const summary = `${planted.toLocaleString('en')} planted${sown ? ', and more sown' : ''}: ${names.join(', ')}`;
    const discard = () => {
      if (confirm(`Discard the landscape of ${when} for good?`)) discardDraft(id).then(() => row.remove(), showError);
    };
    const row = element(
      'li',
      {},
      element('p', {}, title ? `${title}, ${when}` : when, element('span', { className: 'hint' }, summary)),
      element('button', { className: 'primary', value: id }, 'Restore'),
      element('button', { type: 'button', onclick: discard }, 'Discard'),
    );
    return row;
  });
  byId('draft-list', HTMLElement).replaceChildren(...rows);
  dialog.returnValue = '';
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  return dialog.returnValue || undefined;
}
