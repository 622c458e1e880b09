// Frame time, GPU time by pass, instances drawn, memory, the tier, and how the page started.

import { byId, element } from '../shared/dom.js';
import { markRows } from './marks.js';

/** @import { Stats } from 'birnam' */

/** @param {number} count */
export const grouped = (count) => count.toLocaleString('en');

/** @param {number} value */
const ms = (value) => `${value.toFixed(value < 10 ? 2 : 1)} ms`;

/**
 * @param {Stats} stats
 * @param {{ intervalMs: number, cpuMs: number, width: number, height: number, scale: number, tier: string }} frame
 */
export function showReadout({ instances, gpuBytes, drawn, passes }, { intervalMs, cpuMs, width, height, scale, tier }) {
  const gpuMs = passes.at(-1)?.milliseconds;
  const rate = 1000 / intervalMs;
  const gpu = element('span', {}, gpuMs ? ` · GPU ${ms(gpuMs)}` : '');
  byId('headline', HTMLElement).replaceChildren(`${rate.toFixed(rate < 10 ? 1 : 0)} fps`, gpu);

  const rows = [
    ['Frame', ms(intervalMs)],
    ['CPU', ms(cpuMs)],
    ['GPU', gpuMs === undefined ? 'no timer' : ms(gpuMs)],
    ...passes.slice(0, -1).map(({ name, milliseconds }) => [name, ms(milliseconds), 'part']),
    ['Instances', grouped(instances), 'first'],
    ['meshes', grouped(drawn.meshes), 'part meshes'],
    ['cards', grouped(drawn.cards), 'part cards'],
    ['splats', grouped(drawn.splats), 'part splats'],
    ['GPU memory', `${grouped(Math.round(gpuBytes / 1e6))} MB`, 'first'],
    ['Pixels', `${width} × ${height}${scale === 1 ? '' : ` (${Math.round(100 * scale)}%)`}`],
    ['Tier', tier],
    ...markRows(),
  ];
  const cells = rows.map(([name, value, className = '']) =>
    element('div', { className }, element('dt', {}, name), element('dd', {}, value)),
  );
  byId('figures', HTMLElement).replaceChildren(...cells);
}
