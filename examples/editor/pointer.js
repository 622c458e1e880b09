// What the pointer does on the landscape, by the tool that is chosen.

import { showError } from '../../www/shared/messages.js';
import { Stroke } from './brush.js';
import { readBrush } from './controls.js';

/** @import { Vector3 } from 'three/webgpu' */
/** @import { Editor } from './editor.js' */

/** A press that travels farther than this many pixels is a drag, and selects nothing. */
const CLICK_SLOP = 4;

export class Pointer {
  #editor;
  #tool = '';
  /** @type {ReadableStreamDefaultController<Vector3> | undefined} Takes the points of the stroke under way. */
  #path;
  /** @type {PointerEvent | undefined} The press that may turn out to be a click. */
  #press;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    const { stage, selection } = editor;
    stage.canvas.addEventListener('pointerdown', (event) => {
      // A second finger means the camera.
      this.#endStroke();
      this.#press = undefined;
      if (event.button !== 0 || !event.isPrimary) return;
      if (this.#tool !== 'select') this.#startStroke(event);
      else if (selection.gizmo.dragging) editor.edit(() => selection.dragEnded);
      else this.#press = event;
    });
    stage.canvas.addEventListener('pointermove', (event) => this.#brush(event));
    stage.canvas.addEventListener('pointerleave', () => this.#brush());
    stage.canvas.addEventListener('pointerup', (event) => {
      const press = this.#press;
      if (press && Math.hypot(event.x - press.x, event.y - press.y) <= CLICK_SLOP) {
        editor.run(() => selection.click(press));
      }
    });
    for (const type of ['pointerup', 'pointercancel', 'blur']) addEventListener(type, () => this.#endStroke());
  }

  /** @param {string} tool */
  setTool(tool) {
    const { stage, selection } = this.#editor;
    this.#endStroke();
    this.#tool = document.body.dataset.tool = tool;
    stage.setLeftOrbits(tool === 'select');
    stage.land.showBrush(undefined);
    this.#editor.run(() => selection.set([]));
  }

  /**
   * A stroke is a job like any other. If it has to wait its turn, its points wait with it.
   * @param {PointerEvent} event
   */
  #startStroke(event) {
    const editor = this.#editor;
    const [tool, brush] = [this.#tool, readBrush()];
    const points = new ReadableStream({ start: (path) => void (this.#path = path) }).getReader();
    editor.edit(async () => {
      if (tool !== 'erase' && editor.palette.chosen.length === 0) await editor.imported;
      const entries = editor.palette.chosen;
      if (tool !== 'erase' && entries.length === 0) return showError('Tick, grow or import something to paint with.');
      const stroke = new Stroke(editor, { ...brush, entries }, tool);
      try {
        for (let point; (point = (await points.read()).value);) {
          await stroke.moveTo(point);
          if (editor.history.changes(stroke.step)) editor.showProgress();
        }
      } finally {
        editor.history.record(stroke.step);
      }
    });
    this.#brush(event);
  }

  /** @param {PointerEvent} [event] */
  #brush(event) {
    if (this.#tool === 'select') return;
    const { stage } = this.#editor;
    const point = event && stage.groundUnder(event);
    stage.land.showBrush(point, readBrush().radius);
    stage.redraw();
    if (point) this.#path?.enqueue(point);
  }

  #endStroke() {
    this.#path?.close();
    this.#path = undefined;
  }
}
