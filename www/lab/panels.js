// The mesh and its impostors side by side: their pictures, and what is known of each.

import { byId, element } from '../shared/dom.js';
import { heat, megabytes } from './metrics.js';
import { recipeForm } from './recipe.js';
import { SLOTS, toward } from './state.js';
import { RADIUS } from './comparison.js';
import { bestOf, verdictOn } from './verdict.js';

/** @import { Birnam } from 'birnam' */
/** @import { Change, Slot, State } from './state.js' */
/** @import { Entry, Comparison } from './comparison.js' */

/** That of a 1080-pixel frame with a 60° field of view, as `measure` uses. */
const FOCAL_PIXELS = 935;
/** The sRGB value that `measure` shows both pictures over. */
const MID_GREY = 118;
/** The difference in sRGB values, of 255, that gets the hottest colour. */
const HOTTEST = 96;
const HEAT_TABLE = Array.from({ length: 256 }, (_, value) => [...heat(value / HOTTEST), 255]);

/** @param {string} name */
function panel(name) {
  const canvas = element('canvas', { width: 0, height: 0 });
  const bar = element('progress', { hidden: true, ariaLabel: `Progress of ${name}` });
  const ariaLabel = `${name}. The arrow keys orbit.`;
  const badge = element('span', { className: 'badge' }, name);
  const frame = element('div', { className: 'frame', tabIndex: 0, role: 'application', ariaLabel }, canvas, badge, bar);
  const verdict = element('p', { className: 'verdict' });
  return { root: element('div', { className: 'panel' }, frame, verdict), frame, canvas, badge, bar, verdict };
}

/**
 * Colours each pixel by the largest difference in any channel.
 * @param {ImageData} one
 * @param {ImageData} other
 */
function difference({ data: one, width }, { data: other }) {
  const picture = new ImageData(width, width);
  for (let at = 0; at < one.length; at += 4) {
    let most = 0;
    for (let channel = at; channel < at + 3; channel++) {
      const gap = (one[channel] - MID_GREY) * one[at + 3] - (other[channel] - MID_GREY) * other[at + 3];
      most = Math.max(most, Math.abs(gap) / 255);
    }
    picture.data.set(HEAT_TABLE[Math.round(most)], at);
  }
  return picture;
}

export class Panels {
  #mesh = panel('Mesh');
  #slots = SLOTS.map((slot) => ({ slot, ...panel(slot.toUpperCase()) }));
  /** @type {Map<Slot, (recipe: string) => void>} */
  #forms = new Map();

  /**
   * @param {State} state
   * @param {Change} change
   */
  constructor(state, change) {
    for (const { slot, root } of this.#slots) {
      const { menu, form, show } = recipeForm(slot.toUpperCase(), state[slot], (recipe) => change({ [slot]: recipe }));
      root.dataset.slot = slot;
      root.append(menu, form);
      this.#forms.set(slot, show);
    }
    byId('bench', HTMLElement).append(this.#mesh.root, ...this.#slots.map(({ root }) => root));
    const [, bar, , most] = /** @type {HTMLElement[]} */ ([...byId('key', HTMLElement).childNodes]);
    const stops = [0, 0.25, 0.5, 0.75, 1].map((share) => `rgb(${heat(share).join(' ')})`);
    bar.style.background = `linear-gradient(to right, ${stops.join(', ')})`;
    most.textContent = `${HOTTEST} of 255 apart, or more`;
  }

  /**
   * Puts a recipe that the visitor did not type into a panel's form.
   * @param {Slot} slot
   * @param {string} recipe
   */
  showRecipe(slot, recipe) {
    this.#forms.get(slot)?.(recipe);
  }

  get frames() {
    return [this.#mesh, ...this.#slots].map(({ frame }) => frame);
  }

  /** In device pixels: a small model is shown magnified by a whole number, so that its own pixels can be seen. */
  #fit(/** @type {number} */ size) {
    const room = (this.#mesh.frame.clientWidth + 1) * devicePixelRatio;
    const zoom = Math.max(Math.floor(room / size), 1);
    return { zoom, side: Math.ceil(room / zoom) };
  }

  /**
   * @param {Comparison} comparison
   * @param {State} state
   */
  describe({ subject: { name, model, asset, lacksMesh }, entries }, state) {
    byId('key', HTMLElement).hidden = state.show !== 'difference';
    const best = bestOf(Object.values(entries));
    const { zoom } = this.#fit(state.size);
    const figures = `${model.triangles.toLocaleString('en')} triangles, ${megabytes(asset.info.meshBytes)}`;
    this.#mesh.verdict.replaceChildren(
      element('strong', {}, name),
      lacksMesh ? 'It was saved without its mesh, so there is nothing to measure against' : figures,
      zoom > 1 ? `. Magnified ${zoom} times` : '',
    );
    this.#mesh.root.classList.toggle('empty', Boolean(lacksMesh));
    for (const { slot, root, badge, bar, verdict } of this.#slots) {
      const entry = entries[slot];
      const [headline, rest] = entry.fault ? ['', entry.fault] : verdictOn(entry, state.size);
      verdict.replaceChildren(element('strong', {}, headline), rest);
      badge.textContent = `${slot.toUpperCase()}${entry === best ? ' ★ best' : ''}`;
      verdict.classList.toggle('fault', Boolean(entry.fault));
      root.classList.toggle('empty', !entry.asset);
      Object.assign(bar, { hidden: !entry.work, value: entry.work?.done ?? 0 });
    }
  }

  /**
   * @param {Birnam} birnam
   * @param {Comparison} comparison
   * @param {State} state
   */
  async draw(birnam, comparison, { size, azimuth, elevation, sunAzimuth, sunElevation, show }) {
    const { zoom, side } = this.#fit(size);
    const distance = (2 * RADIUS * FOCAL_PIXELS) / size;
    const [x, y, z] = toward(azimuth, elevation);
    birnam.setEnvironment({ sunDirection: toward(sunAzimuth, sunElevation) });
    birnam.setCamera({
      position: [x * distance, y * distance, z * distance],
      target: [0, 0, 0],
      up: toward(azimuth, elevation + 90),
      fovY: (Math.atan(side / 2 / FOCAL_PIXELS) * 360) / Math.PI,
    });
    // A snapshot draws before it returns, so one instance can be each of them in turn.
    /** @param {Entry['asset']} asset */
    const shoot = (asset) => {
      comparison.show(asset);
      return birnam.snapshot({ width: side, height: side, output: show === 'albedo' ? 'albedo' : 'color' });
    };
    const assets = SLOTS.map((slot) => comparison.entries[slot].asset);
    const shotOfMesh = comparison.subject.lacksMesh ? undefined : shoot(undefined);
    const [mesh, ...others] = await Promise.all([shotOfMesh, ...assets.map((asset) => asset && shoot(asset))]);
    const pictures = [
      mesh,
      ...others.map((one) => (mesh && one && show === 'difference' ? difference(mesh, one) : one)),
    ];
    for (const [index, { canvas }] of [this.#mesh, ...this.#slots].entries()) {
      const picture = pictures[index];
      canvas.width = canvas.height = side;
      canvas.style.width = `${(side * zoom) / devicePixelRatio}px`;
      if (picture) canvas.getContext('2d')?.putImageData(picture, 0, 0);
    }
  }
}
