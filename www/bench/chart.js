// The races as an SVG: a panel for each, with bars grouped by view on one linear scale.

import { RACES } from './contenders.js';

/** @import { Results } from './run.js' */

/** It has a contrast of over 4 to 1 with both white and a dark page. */
const INK = '#747e89';
const [LABELS, PANEL] = [104, 388];
const WIDTH = LABELS + RACES.length * PANEL;
const MAX_ENTRIES = Math.max(...RACES.map(({ entries }) => entries.length));
/** The legend has two entries in each row. */
const [LEGEND_TOP, LEGEND_PITCH] = [90, 18];
const TOP = LEGEND_TOP + Math.ceil(MAX_ENTRIES / 2) * LEGEND_PITCH + 14;
const [BAR, BAR_PITCH] = [16, 19];
const GROUP_PITCH = MAX_ENTRIES * BAR_PITCH + 17;
/** It leaves room in a panel for the value after the bar. */
const LONGEST_BAR = 330;

/**
 * @param {string} content
 * @param {number} x
 * @param {number} y
 */
function text(content, x, y, attributes = '') {
  const element = document.createElement('span');
  element.textContent = content;
  return `<text x="${x.toFixed(1)}" y="${y}" ${attributes}>${element.innerHTML}</text>`;
}

/**
 * @param {string} color
 * @param {number[]} box Left, top, width and height.
 */
function bar(color, [x, y, width, height]) {
  return `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${height}" rx="2" fill="${color}"/>`;
}

/**
 * @param {Results} results
 * @param {NonNullable<Results['forest']>} forest
 */
export function chart({ options, adapter, model }, { views, timings, speedUps }) {
  const slowest = Math.max(...Object.values(timings).flatMap((byView) => views.map((view) => byView[view].frameMs)));
  const title = `${options.count.toLocaleString('en')} trees: milliseconds a frame, in even time`;
  const marks = [
    text(title, 0, 20, 'font-size="20" font-weight="600"'),
    text(`Shorter is faster. ${options.width} × ${options.height}, ${model}, ${adapter?.name}`, 0, 42),
    ...views.map((view, row) => text(view, LABELS - 12, TOP + row * GROUP_PITCH + 13, 'text-anchor="end"')),
  ];
  for (const [column, race] of RACES.entries()) {
    const left = LABELS + column * PANEL;
    const entries = race.entries.filter(({ id }) => timings[id]);
    const lead = speedUps[race.entries.find(({ settings, hosted }) => !settings && !hosted)?.id ?? ''];
    const claim = lead ? `: ${lead.worstView.toFixed(1)}× three.js, worst views` : '';
    marks.push(text(race.title + claim, left, 78, 'font-size="13" font-weight="600"'));

    for (const [place, { id, label, color }] of entries.entries()) {
      const [keyLeft, keyTop] = [left + (place % 2) * 0.45 * PANEL, LEGEND_TOP + Math.floor(place / 2) * LEGEND_PITCH];
      marks.push(bar(color, [keyLeft, keyTop, 11, 11]), text(label, keyLeft + 16, keyTop + 10, 'font-size="13"'));
      for (const [row, view] of views.entries()) {
        const { frameMs } = timings[id][view];
        const [top, length] = [TOP + row * GROUP_PITCH + place * BAR_PITCH, (LONGEST_BAR * frameMs) / slowest];
        const style = id === race.entries[0].id ? `fill="${color}" font-weight="700"` : '';
        marks.push(bar(color, [left, top, length, BAR]));
        marks.push(
          text(frameMs.toFixed(Number(frameMs < 10) + Number(frameMs < 100)), left + length + 6, top + 13, style),
        );
      }
    }
  }
  const height = TOP + views.length * GROUP_PITCH - 10;
  const frame = `viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" height="${height}"`;
  const font = `font-family="system-ui, Helvetica, Arial, sans-serif" font-size="14" fill="${INK}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${frame} ${font} role="img"><title>${title}</title>\n${marks.join('\n')}\n</svg>\n`;
  return new Blob([svg], { type: 'image/svg+xml' });
}
