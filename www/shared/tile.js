// One row of a page's list of models: its thumbnail, name, size in metres and warnings.

import { element } from './dom.js';
import { rounded, sizeOf, withinScales } from './sizes.js';
import { thumbnailOf } from './thumbnail.js';
import { forVisitors } from './wording.js';

/** @import { ImportedModel } from './importing.js' */

/**
 * Each action that is given gets a control. Renaming and resizing change the model, and then tell the page.
 * @typedef {object} Actions
 * @property {HTMLInputElement} [box] A checkbox or a radio button, which the thumbnail presses.
 * @property {() => void} [onRename] Called at each keystroke.
 * @property {() => void} [onResize] Called when the field is left, or with `eager` at each keystroke.
 * @property {boolean} [eager]
 * @property {() => void} [onRemove]
 */

/**
 * @param {ImportedModel} model
 * @param {Actions} actions
 */
export function tileOf(model, { box, onRename, onResize, onRemove, eager }) {
  const canvas = thumbnailOf(model.asset);
  const remove = element('button', { className: 'remove', title: 'Remove' }, '✕');
  // The second click of a double click lands on the row that has moved up.
  remove.onclick = ({ detail }) => detail < 2 && onRemove?.();
  const label = () => {
    remove.ariaLabel = `Remove ${model.name}`;
    if (box) box.ariaLabel = model.name;
  };
  label();

  const name = onRename
    ? element('input', { className: 'name', type: 'text', ariaLabel: 'Name', value: model.name, maxLength: 80 })
    : element('span', { className: 'name', title: model.name }, model.name);
  if (name instanceof HTMLInputElement) {
    name.oninput = () => {
      model.name = name.value.trim() || model.name;
      label();
      onRename?.();
    };
    name.onchange = () => (name.value = model.name);
  }

  const tile = element('li', { className: 'tile' }, element('label', {}, canvas, box ?? ''), name);
  tile.append(onRemove ? remove : '', sizeLine(model, { onResize, eager }));
  // Where there is no height to set, the units do not matter.
  const warnings = model.warnings.filter((text) => onResize || !text.includes('`height`')).map(forVisitors);
  if (warnings.length > 0) {
    const summary = element('summary', {}, `${warnings.length} warning${warnings.length > 1 ? 's' : ''}`);
    tile.append(element('details', {}, summary, ...warnings.map((text) => element('p', {}, text))));
  }
  return tile;
}

/**
 * @param {ImportedModel} model
 * @param {Actions} actions
 */
function sizeLine(model, { onResize, eager }) {
  const own = sizeOf(model.asset.info.bounds);
  const line = element('p', { className: 'size' });
  if (!onResize || own.height === 0) {
    const scale = onResize ? model.scale : 1;
    line.append(`${rounded(scale * own.height)} m tall, ${rounded(scale * own.width)} m wide`);
    return line;
  }
  const height = element('input', { type: 'number', min: '0', step: 'any', ariaLabel: 'Height in metres' });
  const show = () => {
    height.value = `${rounded(model.scale * own.height)}`;
    const note = model.scale === 1 ? '' : ` (${rounded(own.height)} m tall in its file)`;
    rest.data = ` m tall, ${rounded(model.scale * own.width)} m wide${note}`;
  };
  const rest = new Text();
  const apply = () => {
    if (!(height.valueAsNumber > 0)) return;
    model.scale = withinScales(height.valueAsNumber / own.height);
    onResize();
  };
  if (eager) height.oninput = apply;
  height.onchange = () => {
    if (!eager) apply();
    show();
  };
  show();
  line.append(height, rest);
  return line;
}
