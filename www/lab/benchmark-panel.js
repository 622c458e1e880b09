// The benchmark's button and its table.

import { byId, element, table } from '../shared/dom.js';
import { showError, showNotice, withProgress } from '../shared/messages.js';
import { runBenchmark } from './benchmark.js';
import { megabytes } from './metrics.js';
import { bakeOptions, labelOf } from './recipe.js';

/** @import { Subject } from './sources.js' */
/** @import { BenchmarkReport, Side } from './benchmark.js' */
/** @import { State } from './state.js' */

const whole = (/** @type {number} */ count) => count.toLocaleString('en');
const time = (/** @type {number | undefined} */ ms) =>
  ms === undefined ? 'no timer' : `${ms.toFixed(ms < 10 ? 2 : 1)} ms`;

/** @type {Record<string, (side: Side) => string>} */
const COLUMNS = {
  Drawn: ({ drawn }) => whole(drawn.meshes + drawn.cards + drawn.splats),
  Triangles: ({ triangles }) => whole(triangles),
  Draws: ({ draws }) => whole(draws),
  Dispatches: ({ dispatches }) => whole(dispatches),
  CPU: ({ cpu }) => time(cpu),
  'GPU median': ({ gpu }) => time(gpu?.median),
  'GPU 95%': ({ gpu }) => time(gpu?.p95),
  Frame: ({ frame }) => time(frame),
};

/**
 * The table's text, with its heads first.
 * @param {BenchmarkReport} report
 */
function rowsOf({ mesh, impostor, error, technique }) {
  const errors = {
    Overlap: error.overlap.toFixed(3),
    Coverage: error.coverage.toFixed(3),
    Brightness: error.brightness.toFixed(3),
    Detail: error.detail.toFixed(2),
    Colour: error.perceptualError.toFixed(3),
  };
  const figures = (/** @type {Side} */ side) => Object.values(COLUMNS).map((text) => text(side));
  return [
    ['', ...Object.keys({ ...COLUMNS, ...errors })],
    ['Meshes', ...figures(mesh), ...Object.keys(errors).fill('')],
    [labelOf(technique), ...figures(impostor), ...Object.values(errors)],
  ];
}

/** @param {string[][]} rows */
function markdown([heads, ...rows]) {
  return [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function clearResults() {
  byId('results', HTMLElement).replaceChildren();
  byId('copy', HTMLElement).hidden = true;
}

/**
 * @param {{ subject: Subject, device: GPUDevice, signal: AbortSignal }} context
 * @param {State} state
 */
export async function benchmark({ subject: { name, model, saved }, ...context }, state) {
  const { contender, count, frames, height, directions, below } = state;
  const recipe = state[contender];
  if (!recipe || (recipe === 'saved' && !saved))
    throw new Error(`Choose a technique for ${contender.toUpperCase()} first.`);
  const width = Math.round((height * 16) / 9);
  const warmUp = Math.min(frames, 5);
  const impostor = recipe === 'saved' ? { saved } : { bake: bakeOptions(recipe, below) };
  const options = { ...context, model, ...impostor, count, frames, warmUp, width, height, directions: directions || 8 };
  const report = await withProgress('Benchmarking', ({ onProgress }) => runBenchmark({ ...options, onProgress }));
  context.signal.throwIfAborted();
  const { ratio, grid, pixelsWide, gpuBytes, adapter, error } = report;
  const headline = `The meshes take ${ratio.toFixed(1)} times as long as the impostors.`;
  const method =
    `${grid.join(' × ')} instances of ${name} at ${width} × ${height}, each ${pixelsWide.toFixed(1)} px wide, with an atlas of ` +
    `${megabytes(gpuBytes)}, on ${adapter}. The error is measured at ${error.pixels} px, their bounding spheres' width.`;
  const rows = rowsOf(report);
  const copy = async () => {
    await navigator.clipboard.writeText(`${markdown(rows)}\n\n${headline} ${method}\n`);
    showNotice('Copied the table, as Markdown.');
  };
  Object.assign(byId('copy', HTMLElement), { hidden: false, onclick: () => copy().catch(showError) });
  byId('results', HTMLElement).replaceChildren(
    table(rows),
    element('p', { className: 'verdict' }, element('strong', {}, headline), method),
  );
}
