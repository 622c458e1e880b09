// An impostor's atlas, with the tiles lit that the eye's direction reads.

import { byId, element } from '../forest/dom.js';
import { toward } from './state.js';

/** @import { Asset, AtlasPicture } from 'birnam' */
/** @import { State } from './state.js' */

export class Sheet {
  #root = byId('sheet', HTMLElement);
  /** @type {{ asset: Asset, key: string, picture: AtlasPicture } | undefined} */
  #shown;

  /**
   * Reads the atlas back only when another is to be shown.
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
      return;
    }
    const [{ tiles }, active] = [asset.info, asset.activeTiles(toward(azimuth, elevation))];
    if (this.#shown?.asset !== asset || this.#shown.key !== key) {
      const picture = await asset.readAtlas({ channel, level });
      const { width, height } = picture.image;
      Object.assign(canvas, { width, height }).getContext('2d')?.putImageData(picture.image, 0, 0);
      this.#root.classList.toggle('coarse', width < canvas.clientWidth);
      this.#shown = { asset, key, picture };
    }
    const { image, columns, level: shown, levels } = this.#shown.picture;
    const [width, height] = [100 / columns, 100 / Math.ceil(tiles / columns)];
    const light = (/** @type {(typeof active)[number]} */ { tile, weight }) => {
      const made = element('i', {});
      const [left, top] = [(tile % columns) * width, Math.floor(tile / columns) * height];
      made.style.cssText = `--weight: ${weight}; left: ${left}%; top: ${top}%; width: ${width}%; height: ${height}%`;
      return made;
    };
    lights.replaceChildren(...active.map(light));
    const shares = active.map(({ tile, weight }) => `${tile} (${Math.round(100 * weight)}%)`).join(', ');
    note.textContent = `Level ${shown} of 0 to ${levels - 1}, ${image.width / columns} texels a tile. In use: ${shares}.`;
  }
}
