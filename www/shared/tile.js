// One thing in a page's list of models: its thumbnail, name, size in metres and warnings.

import { element } from './dom.js';
import { rounded, sizeOf, withinScales } from './sizes.js';
import { drawThumbnail } from './thumbnail.js';

/** @import { Thing } from './importing.js' */

/**
 * Each action that is given gets a control. Renaming and resizing change the thing, and then tell the page.
 * @typedef {object} Actions
 * @property {HTMLInputElement} [box] A checkbox or a radio button, which the thumbnail presses.
 * @property {() => void} [onRename]
 * @property {() => void} [onResize]
 * @property {() => void} [onRemove]
 */

/**
 * @param {Thing} thing
 * @param {Actions} actions
 */
export function tileOf(thing, { box, onRename, onResize, onRemove }) {
  const canvas = element('canvas', { width: 0, height: 0 });
  // A thing without its picture is still of use, and whatever has lost the GPU is reported elsewhere.
  drawThumbnail(canvas, thing.asset).catch(() => {});
  const remove = element('button', { className: 'remove', title: 'Remove', onclick: onRemove }, '✕');
  const label = () => {
    remove.ariaLabel = `Remove ${thing.name}`;
    if (box) box.ariaLabel = thing.name;
  };
  label();

  const name = onRename
    ? element('input', { className: 'name', type: 'text', ariaLabel: 'Name', value: thing.name, maxLength: 80 })
    : element('span', { className: 'name', title: thing.name }, thing.name);
  if (name instanceof HTMLInputElement) {
    name.onchange = () => {
      name.value = thing.name = name.value.trim() || thing.name;
      label();
      onRename?.();
    };
  }

  const tile = element('li', { className: 'tile' }, element('label', {}, canvas, box ?? ''), name);
  tile.append(onRemove ? remove : '', sizeLine(thing, onResize));
  if (thing.warnings.length > 0) {
    const summary = element('summary', {}, `${thing.warnings.length} warning${thing.warnings.length > 1 ? 's' : ''}`);
    tile.append(element('details', {}, summary, ...thing.warnings.map((text) => element('p', {}, text))));
  }
  return tile;
}

/**
 * @param {Thing} thing
 * @param {() => void} [onResize]
 */
function sizeLine(thing, onResize) {
  const own = sizeOf(thing.asset.info.bounds);
  const line = element('p', { className: 'size' });
  if (!onResize || own.height === 0) {
    const scale = onResize ? thing.scale : 1;
    line.append(`${rounded(scale * own.height)} m tall, ${rounded(scale * own.width)} m wide`);
    return line;
  }
  const height = element('input', { type: 'number', min: '0', step: 'any', ariaLabel: 'Height in metres' });
  const show = () => {
    height.value = `${rounded(thing.scale * own.height)}`;
    const note = thing.scale === 1 ? '' : ` (${rounded(own.height)} m tall in its file)`;
    rest.data = ` m tall, ${rounded(thing.scale * own.width)} m wide${note}`;
  };
  const rest = new Text();
  height.onchange = () => {
    const isValid = height.valueAsNumber > 0;
    if (isValid) thing.scale = withinScales(height.valueAsNumber / own.height);
    show();
    if (isValid) onResize();
  };
  show();
  line.append(height, rest);
  return line;
}
