// The benchmark's button and its table.

import { byId, element } from '../forest/dom.js';
import { withProgress } from '../forest/status.js';
import { runBenchmark } from './benchmark.js';
import { megabytes } from './metrics.js';
import { bakeOptions, labelOf } from './recipe.js';

/** @import { Model } from 'birnam' */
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
 * @param {BenchmarkReport} report
 * @param {string} label
 */
function table({ mesh, impostor, error }, label) {
  const errors = {
    Overlap: error.overlap.toFixed(3),
    Coverage: error.coverage.toFixed(3),
    Brightness: error.brightness.toFixed(3),
    Colour: error.perceptualError.toFixed(3),
  };
  /** @type {(name: string, side: Side, extra: string[]) => HTMLElement} */
  const row = (name, side, extra) => {
    const cells = [...Object.values(COLUMNS).map((text) => text(side)), ...extra].map((text) =>
      element('td', {}, text),
    );
    return element('tr', {}, element('th', { scope: 'row' }, name), ...cells);
  };
  const heads = ['', ...Object.keys({ ...COLUMNS, ...errors })].map((name) => element('th', { scope: 'col' }, name));
  const rows = [row('Meshes', mesh, Object.keys(errors).fill('')), row(label, impostor, Object.values(errors))];
  return element('table', {}, element('thead', {}, element('tr', {}, ...heads)), element('tbody', {}, ...rows));
}

/**
 * @param {{ model: Model, device: GPUDevice, signal: AbortSignal }} context
 * @param {State} state
 */
export async function race(context, { contender, count, frames, height, directions, ...state }) {
  const recipe = state[contender];
  if (!recipe) throw new Error(`Choose a technique for ${contender.toUpperCase()} first.`);
  const width = Math.round((height * 16) / 9);
  const options = { ...context, bake: bakeOptions(recipe), count, frames, width, height, directions: directions || 8 };
  const report = await withProgress('Benchmarking', (onProgress) => runBenchmark({ ...options, onProgress }));
  const { ratio, grid, pixelsWide, gpuBytes, adapter, error } = report;
  const headline = `The meshes take ${ratio.toFixed(1)} times as long as the impostors.`;
  const method =
    `${grid.join(' × ')} instances at ${width} × ${height}, each ${pixelsWide.toFixed(1)} px wide, with an atlas of ` +
    `${megabytes(gpuBytes)}, on ${adapter}. The error is measured at ${error.pixels} px, their bounding spheres' width.`;
  byId('results', HTMLElement).replaceChildren(
    table(report, labelOf(recipe)),
    element('p', { className: 'verdict' }, element('strong', {}, headline), method),
  );
}
