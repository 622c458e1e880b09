// Error over directions, as a disc for each impostor. Its middle is straight above, and +z is at its foot.

import { byId, element } from '../shared/dom.js';
import { heat, nearestSize } from './metrics.js';
import { anglesOf, toward } from './state.js';

/** @import { Measurement } from 'birnam' */
/** @import { Metric } from './metrics.js' */
/** @import { Change, Slot, State } from './state.js' */

const SIDE = 200;

/** @type {WeakMap<Measurement, Uint16Array>} For each pixel, the nearest direction that was measured. */
const cells = new WeakMap();

/**
 * The degrees from the middle to the rim.
 * @param {Measurement} measurement
 */
function spanOf({ directions }) {
  return directions.some(([, y]) => y < 0) ? 180 : 90;
}

/** @type {(x: number, y: number, span: number) => { azimuth: number, elevation: number }} From -1 to 1, y down. */
const anglesAt = (x, y, span) => ({
  azimuth: (Math.atan2(x, y) * 180) / Math.PI,
  elevation: 90 - span * Math.hypot(x, y),
});

/** @param {Measurement} measurement */
function cellsOf(measurement) {
  const [{ directions }, span] = [measurement, spanOf(measurement)];
  const nearest = (/** @type {unknown} */ _, /** @type {number} */ pixel) => {
    const [across, down] = [pixel % SIDE, Math.floor(pixel / SIDE)].map((along) => (2 * along + 1) / SIDE - 1);
    const { azimuth, elevation } = anglesAt(across, down, span);
    const [x, y, z] = toward(azimuth, elevation);
    let [best, bestCosine] = [0, -1];
    directions.forEach((one, index) => {
      const cosine = one[0] * x + one[1] * y + one[2] * z;
      if (cosine > bestCosine) [best, bestCosine] = [index, cosine];
    });
    return best;
  };
  const found = cells.get(measurement) ?? Uint16Array.from({ length: SIDE * SIDE }, nearest);
  cells.set(measurement, found);
  return found;
}

/**
 * @param {[Slot, Measurement][]} results
 * @param {Metric} metric
 * @param {number} size
 * @param {Change} change
 */
export function drawMaps(results, { of, limit, good, digits }, size, change) {
  const errorsOf = (/** @type {Measurement} */ one) => nearestSize(one, size).byDirection.map(of);
  const largest = Math.max(1e-6, ...results.flatMap(([, one]) => errorsOf(one)));
  /** From 0 to 1, with the limit at a half. @param {number} error */
  const severity = (error) => error / (good ? 2 * good[Number(error > 0)] : limit ? 2 * limit : largest);
  const figures = results.map(([slot, measurement]) => {
    const [errors, span, picture] = [errorsOf(measurement), spanOf(measurement), new ImageData(SIDE, SIDE)];
    const colors = errors.map((error) => [...heat(severity(error)), 255]);
    cellsOf(measurement).forEach((cell, pixel) => picture.data.set(colors[cell], 4 * pixel));
    const ariaLabel = `Error of ${slot.toUpperCase()} by direction`;
    const canvas = element('canvas', { width: SIDE, height: SIDE, role: 'img', ariaLabel });
    canvas.getContext('2d')?.putImageData(picture, 0, 0);
    canvas.onclick = ({ offsetX, offsetY }) =>
      change(anglesAt((2 * offsetX) / canvas.clientWidth - 1, (2 * offsetY) / canvas.clientHeight - 1, span));

    const worst = errors.reduce((one, other) => (severity(other) > severity(one) ? other : one));
    const onclick = () => change(anglesOf(measurement.directions[errors.indexOf(worst)]));
    const caption = `${slot.toUpperCase()} at ${nearestSize(measurement, size).pixels} px: see worst, ${worst.toFixed(digits)}`;
    const eye = element('i', {});
    const dome = element('div', { className: 'dome' }, canvas, eye);
    const figure = element('figure', {}, dome, element('button', { onclick }, caption));
    [figure.dataset.slot, eye.dataset.span] = [slot, `${span}`];
    return figure;
  });
  byId('maps', HTMLElement).replaceChildren(...figures);
}

/**
 * Moves the ring that marks the eye's direction.
 * @param {State} state
 */
export function markEye({ azimuth, elevation }) {
  const [x, , z] = toward(azimuth, 0);
  for (const eye of byId('maps', HTMLElement).querySelectorAll('i')) {
    const reach = 50 * Math.min((90 - elevation) / Number(eye.dataset.span), 1);
    Object.assign(eye.style, { left: `${50 + reach * x}%`, top: `${50 + reach * z}%` });
  }
}
