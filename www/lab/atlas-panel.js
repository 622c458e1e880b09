// An impostor's atlas, with the tiles outlined that the eye's direction reads.

import { byId, element } from '../shared/dom.js';
import { toward } from './state.js';

/** @import { Asset, AtlasPicture } from 'birnam' */
/** @import { State } from './state.js' */

export class AtlasPanel {
  #root = byId('sheet', HTMLElement);
  /** @type {{ asset: Asset, key: string, picture: Promise<AtlasPicture> } | undefined} */
  #shown;

  /**
   * Reads the atlas back only when another is to be shown. Gives how many mips it has.
   * @param {Asset | undefined} asset
   * @param {State} state
   */
  async draw(asset, { channel, level, azimuth, elevation }) {
    const [canvas, lights] = /** @type {[HTMLCanvasElement, HTMLElement]} */ ([...this.#root.children]);
    const [note, key] = [byId('sheet-note', HTMLElement), `${channel} ${level}`];
    this.#root.hidden = !asset;
    if (!asset) {
      this.#shown = undefined;
      note.textContent = 'Nothing is baked there yet.';
      return undefined;
    }
    const [{ tiles }, active] = [asset.info, asset.activeTiles(toward(azimuth, elevation))];
    const isNew = this.#shown?.asset !== asset || this.#shown.key !== key;
    const reading = isNew || !this.#shown ? { asset, key, picture: asset.readAtlas({ channel, level }) } : this.#shown;
    this.#shown = reading;
    const {
      image,
      columns,
      level: shown,
      levels,
    } = await reading.picture.catch((error) => {
      this.#shown = undefined;
      throw error;
    });
    if (this.#shown !== reading) return undefined;
    if (isNew) {
      Object.assign(canvas, { width: image.width, height: image.height }).getContext('2d')?.putImageData(image, 0, 0);
      this.#root.classList.toggle('coarse', image.width < canvas.clientWidth);
    }
    const [width, height] = [100 / columns, 100 / Math.ceil(tiles / columns)];
    const light = (/** @type {(typeof active)[number]} */ { tile, weight }) => {
      const made = element('i', {});
      const [left, top] = [(tile % columns) * width, Math.floor(tile / columns) * height];
      made.style.cssText = `--weight: ${weight}; left: ${left}%; top: ${top}%; width: ${width}%; height: ${height}%`;
      return made;
    };
    lights.replaceChildren(...active.map(light));
    const shares = active.map(({ tile, weight }) => `${tile} (${Math.round(100 * weight)}%)`).join(', ');
    note.textContent = `Mip ${shown} of 0 to ${levels - 1}, ${image.width / columns} texels a tile. In use: ${shares}.`;
    return levels;
  }
}
