// The races. In each view the contenders run in order and then in reverse, so that a change in the GPU's clock
// favours none. One that fails drops out, and the rest go on.

import { ENTRIES, RACES } from './contenders.js';
import { ContactSheet } from './pictures.js';
import { viewpoints } from './scene.js';
import { Stage } from './stage.js';
import { mean, timeQueued, worstMs } from './timing.js';

/** @import { Settings } from 'birnam' */
/** @import { Run } from './run.js' */
/** @import { StageTiming } from './stage.js' */
/** @import { Viewpoint } from './scene.js' */
/** @import { Drawer } from './timing.js' */

/**
 * @typedef {Drawer & { picture(): ReturnType<Stage['picture']>, enter?(): void, time?: Stage['time'],
 *   info?(coverage: number): object, dispose?(): Promise<unknown> }} Contender
 * @typedef {{ frameMs: number, cpuMs: number, coverage: number, info?: object } & Partial<StageTiming>} Timing
 * @typedef {Record<string, Timing>} Timings By view.
 */

/** @param {Run} run */
export function forest(run) {
  return Stage.lend(run, async (stage) => {
    const { birnam, model } = stage;
    const views = viewpoints(run.options.count);
    const asset = await stage.bake();
    await stage.plant(asset, run.options.count);
    const [planted] = birnam.read();
    const defaults = birnam.settings;
    const sheet = new ContactSheet(run.options, views.length, ENTRIES.length);
    /** @type {Record<string, Timings>} */
    const timings = {};

    for (const { entries, meshesNear } of RACES) {
      /** @type {Map<string, Contender>} */
      const field = new Map();
      for (const { id, settings, hosted } of entries) {
        await run.attempt(`forest: ${id}`, async () => {
          if (settings) field.set(id, onStage(stage, { ...defaults, ...settings }));
          else if (hosted)
            field.set(id, await (await import(`./${hosted}.js`).catch(noThree)).createHosted(run, planted));
          else
            field.set(
              id,
              await (await import('./peer.js').catch(noThree)).createPeer(run, planted.transforms, meshesNear),
            );
        });
      }
      Object.assign(timings, await race(run, field, views, sheet));
      for (const [id, contender] of field)
        await run.attempt(`forest: freeing ${id}`, async () => contender.dispose?.());
    }
    await run.attempt('forest: pictures', async () => (run.pictures = await sheet.toPng()));
    return {
      triangles: model.triangles,
      asset: asset.info,
      views: views.map(({ name }) => name),
      pictureRows: ENTRIES.map(({ id }) => id),
      timings,
      speedUps: speedUps(timings),
    };
  });
}

/**
 * @param {unknown} error
 * @returns {never}
 */
export function noThree(error) {
  throw new Error(`three.js did not load. Run \`npm ci\`, and build the site again. (${error})`);
}

/**
 * @param {Stage} stage
 * @param {Settings} settings
 * @returns {Contender}
 */
function onStage(stage, settings) {
  return {
    device: stage.device,
    enter: () => stage.birnam.configure(settings),
    draw: (view, frame) => stage.draw(view, frame),
    picture: () => stage.picture(),
    time: (view) => stage.time(view),
  };
}

/**
 * Returns the timings of those that finish.
 * @param {Run} run
 * @param {Map<string, Contender>} field
 * @param {Viewpoint[]} views
 * @param {ContactSheet} sheet
 */
async function race(run, field, views, sheet) {
  /** @type {Record<string, Timings>} */
  const timings = Object.fromEntries([...field.keys()].map((id) => [id, {}]));
  for (const [column, view] of views.entries()) {
    /** @type {Record<string, { frameMs: number, cpuMs: number }>} */
    const firstLaps = {};
    for (const [id, contender] of [...field, ...[...field].reverse()]) {
      if (!timings[id]) continue;
      const finished = await run.attempt(`forest: ${id}`, async () => {
        /** @type {{ frameMs: number, cpuMs: number }} */
        const latest = await lap(contender, view, run.options.frames);
        run.step(`${view.name}, ${id}: ${latest.frameMs.toFixed(2)} ms a frame`);
        const first = firstLaps[id];
        if (!first) return (firstLaps[id] = latest);

        const { image, coverage } = await contender.picture();
        sheet.put(
          image,
          column,
          ENTRIES.findIndex((entry) => entry.id === id),
        );
        return (timings[id][view.name] = {
          ...latest,
          frameMs: mean([first.frameMs, latest.frameMs]),
          cpuMs: mean([first.cpuMs, latest.cpuMs]),
          coverage,
          info: contender.info?.(coverage),
        });
      });
      if (!finished) delete timings[id];
    }
  }
  return timings;
}

/**
 * @param {Contender} contender
 * @param {Viewpoint} view
 * @param {number} frames
 */
export async function lap(contender, view, frames) {
  contender.enter?.();
  if (contender.time) return contender.time(view);
  // three.js rasterises, so its plain time stands for its even time. That leaves out its compute, in its favour.
  const timing = await timeQueued(contender, view, frames);
  contender.draw(view, 0);
  return timing;
}

/**
 * How many times faster Birnam is than each rival: by view, and its worst against theirs.
 * @param {Record<string, Timings>} timings
 */
function speedUps(timings) {
  /** @type {Record<string, { worstView: number, byView: Record<string, number> }>} */
  const ratios = {};
  for (const [ours, ...rivals] of RACES.map(({ entries }) => entries.map(({ id }) => id))) {
    for (const rival of rivals.filter((id) => timings[id] && timings[ours])) {
      // A view that shows no trees says nothing of speed.
      const byView = Object.entries(timings[ours]).map(([view, { frameMs, coverage }]) => [
        view,
        coverage > 0 ? timings[rival][view].frameMs / frameMs : NaN,
      ]);
      ratios[rival] = {
        worstView: worstMs(timings[rival]) / worstMs(timings[ours]),
        byView: Object.fromEntries(byView),
      };
    }
  }
  return ratios;
}
