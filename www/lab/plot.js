// Error against size on screen, with one line for each impostor.

import { byId } from '../shared/dom.js';

/** @import { Measurement } from 'birnam' */
/** @import { Metric } from './metrics.js' */
/** @import { Change, Slot } from './state.js' */

/** The edges of the plotted area, in the view box. */
const [LEFT, RIGHT, TOP, BOTTOM] = [48, 606, 10, 216];
/** Errors far past the limit would flatten the part that matters, so they leave by the top. */
const MAX_LIMITS = 4;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Round values that span a range.
 * @param {number} bottom
 * @param {number} top
 */
function ticks(bottom, top) {
  const power = 10 ** Math.floor(Math.log10((top - bottom) / 4));
  const step = power * ([1, 2, 5].find((factor) => (top - bottom) / (factor * power) <= 5) ?? 10);
  const [first, last] = [Math.floor(bottom / step + 1e-9), Math.ceil(top / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * step).toPrecision(3)));
}

/**
 * @param {[Slot, Measurement][]} results
 * @param {Metric} metric
 * @param {number} size The one that the panels show. A click chooses another.
 * @param {Change} change
 */
export function drawPlot(results, { of, limit, good, digits }, size, change) {
  const all = results.flatMap(([, { sizes }]) => sizes);
  const first = Math.floor(Math.log2(Math.min(2, ...all.map(({ pixels }) => pixels))));
  const last = Math.ceil(Math.log2(Math.max(128, size, ...all.map(({ pixels }) => pixels))));
  const highest = Math.max(1.2 * (limit ?? 0.1), ...all.map(of));
  const levels = ticks(
    Math.min(1.2 * (good?.[0] ?? 0), ...all.map(of)),
    Math.min(highest, MAX_LIMITS * (limit ?? Infinity)),
  );
  const x = (/** @type {number} */ pixels) => LEFT + ((RIGHT - LEFT) * (Math.log2(pixels) - first)) / (last - first);
  const y = (/** @type {number} */ error) =>
    BOTTOM - ((BOTTOM - TOP) * (error - levels[0])) / (levels[levels.length - 1] - levels[0]);
  const across = (/** @type {number} */ error) => ({ x1: LEFT, x2: RIGHT, y1: y(error), y2: y(error) });

  const lines = results.map(([slot, { sizes }]) => {
    const dots = sizes.map((score) => {
      const title = shape('title', {}, `${slot.toUpperCase()} at ${score.pixels} px: ${of(score).toFixed(digits)}`);
      return shape('circle', { cx: x(score.pixels), cy: y(of(score)), r: 3 }, title);
    });
    const points = sizes.map((score) => `${x(score.pixels)},${y(of(score))}`).join(' ');
    return shape('g', { 'data-slot': slot }, shape('polyline', { points }), ...dots);
  });
  const octaves = Array.from({ length: last - first + 1 }, (_, index) => 2 ** (first + index));
  const plot = byId('plot', SVGSVGElement);
  plot.replaceChildren(
    ...levels.map((level) => shape('line', across(level))),
    ...levels.map((level) => shape('text', { x: LEFT - 8, y: y(level) + 3, 'text-anchor': 'end' }, `${level}`)),
    ...octaves.map((pixels) =>
      shape('text', { x: x(pixels), y: BOTTOM + 19, 'text-anchor': 'middle' }, `${pixels} px`),
    ),
    ...(good ?? (limit ? [limit] : [])).map((level) => shape('line', { class: 'limit', ...across(level) })),
    shape('line', { class: 'now', x1: x(size), x2: x(size), y1: TOP, y2: BOTTOM }),
    ...lines,
  );
  plot.onclick = (event) => {
    const at = new DOMPoint(event.x, event.y).matrixTransform(plot.getScreenCTM()?.inverse());
    change({ size: 2 ** (first + ((last - first) * (at.x - LEFT)) / (RIGHT - LEFT)) });
  };
}
