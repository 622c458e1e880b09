// The results, as elements of the page.

import { element, table } from '../shared/dom.js';
import { chart } from './chart.js';
import { ENTRIES } from './contenders.js';

/** @import { Timings } from './forest.js' */
/** @import { Run } from './run.js' */

/** @param {string | number | undefined} value */
function shown(value) {
  if (typeof value === 'string') return value;
  // A cost that is the difference of two timings can be lost in the clock's noise.
  if (Number(value) < 0) return 'too small to measure';
  return Number.isFinite(value) ? Number(value).toLocaleString('en', { maximumSignificantDigits: 3 }) : '–';
}

/** @param {(string | number | undefined)[][]} rows The first is the heading. */
const figures = (...rows) => table(rows.map((row) => row.map(shown)));

/** @type {(blob: Blob, alt: string) => HTMLElement} */
const image = (blob, alt) => element('img', { src: URL.createObjectURL(blob), alt });

/**
 * @param {string} name
 * @param {Timings} timings
 */
function timingRows(name, timings) {
  const all = Object.values(timings);
  const gpu = [
    ['… 95th percentile', ...all.map((it) => it.slowMs)],
    ['… after a cut', ...all.map((it) => it.cutMs)],
  ];
  return [
    [name, ...all.map((it) => it.frameMs)],
    ...(all[0].slowMs === undefined ? [] : gpu),
    ['… CPU', ...all.map((it) => it.cpuMs)],
    ['… trees cover, % of the frame', ...all.map((it) => 100 * it.coverage)],
  ];
}

/** @param {Timings} timings */
const pathFigures = (timings) =>
  figures(
    ['Milliseconds a frame', 'Mean', '95th percentile'],
    ...Object.entries(timings).map(([name, { frameMs, slowMs }]) => [name, frameMs, slowMs]),
  );

/** @param {Run} run */
export function report({ results, pictures }) {
  const { k, forest, paths, usual, webgl, scale, cover, page, work } = results;
  /** @type {HTMLElement[]} */
  const parts = [
    element(
      'p',
      {},
      `Frames are in even time. Here compute shaders run ${shown(k)} times as fast as fragment shaders.`,
    ),
  ];
  if (forest) {
    const { views, timings, speedUps } = forest;
    const rivals = ENTRIES.filter(({ id }) => speedUps[id]);
    parts.push(
      element('h2', {}, 'Forest'),
      image(chart(results, forest), 'A chart of the table below'),
      figures(
        ['Milliseconds a frame', ...views],
        ...ENTRIES.flatMap(({ id, name }) => (timings[id] ? timingRows(name, timings[id]) : [])),
      ),
      element('h2', {}, 'Speed-ups'),
      figures(
        ['Times as fast as', ...views, 'worst against worst'],
        ...rivals.map(({ id, name }) => [name, ...Object.values(speedUps[id].byView), speedUps[id].worstView]),
      ),
    );
  }
  if (pictures) {
    const rows = `From the top: ${ENTRIES.map(({ name }) => name).join('; ')}.`;
    parts.push(element('h2', {}, 'Pictures'), element('p', {}, rows), image(pictures, 'What each drew in each view'));
  }
  if (paths) parts.push(element('h2', {}, 'Other paths'), pathFigures(paths.timings));
  if (usual) {
    const hosts = Object.entries(usual.timings);
    parts.push(
      element('h2', {}, 'In three.js, with antialiasing, a ground and a shadow map'),
      figures(
        ['Milliseconds a frame', ...Object.keys(hosts[0]?.[1] ?? {})],
        ...hosts.flatMap(([name, timings]) => timingRows(name, timings)),
      ),
    );
  }
  if (webgl) {
    parts.push(element('h2', {}, 'In a WebGLRenderer'));
    for (const [name, timings] of Object.entries(webgl.timings))
      parts.push(figures(['Milliseconds a frame', ...Object.keys(timings)], ...timingRows(name, timings)));
  }
  if (scale) {
    parts.push(
      element('h2', {}, `${scale.count.toLocaleString('en')} trees`),
      figures(['Milliseconds a frame', ...Object.keys(scale.timings)], ...timingRows('Birnam', scale.timings)),
      figures(
        ['Cost', ''],
        ['GPU memory an instance, bytes', scale.gpuBytesPerInstance],
        ['Scatter, ms', scale.scatterMs],
        ['Longest task meanwhile, ms', scale.longestTaskMs],
      ),
    );
  }
  if (cover) {
    parts.push(
      element('h2', {}, `A cover of ${cover.count.toLocaleString('en')} trees`),
      figures(['Milliseconds a frame', ...Object.keys(cover.timings)], ...timingRows('Birnam', cover.timings)),
      figures(
        ['Cost', ''],
        ['From the call to its first frame, ms', cover.readyMs],
        ['GPU memory added, MB', cover.addedBytes / 1e6],
      ),
    );
  }
  if (page) {
    parts.push(
      element('h2', {}, `The forest page, in ${shown(page.gpuBytes / 1e6)} MB`),
      figures(['Milliseconds a frame', ...Object.keys(page.timings)], ...timingRows('Birnam', page.timings)),
      pathFigures(page.paths),
    );
  }
  if (work) {
    parts.push(
      element('h2', {}, 'Work'),
      figures(
        ['Cost', ''],
        ...Object.entries(work.bake ?? {}).map(([kind, bake]) => [`Bake, ${kind}, ms`, bake?.medianMs]),
        ['Scatter and upload, ms', work.scatter?.medianMs],
        [`Moving ${shown(work.editNeighbours?.instances)} neighbours, CPU ms`, work.editNeighbours?.cpuMs],
        ['… bytes uploaded', work.editNeighbours?.bytes],
        ['Moving as many all over the forest, CPU ms', work.editSpread?.cpuMs],
        ['… bytes uploaded', work.editSpread?.bytes],
        [`Longest task during ${results.options.bakes} bakes, ms`, work.bakesWhileDrawing?.longestTaskMs],
        ['A surface layer over one tree, bytes', work.layers?.tree.surface],
        ['… over the forest', work.layers?.forest.surface],
        ['Download without the worker’s modules, gzipped bytes', work.download?.gzipBytes],
      ),
    );
  }
  return parts;
}
