// Pointer events. react-three-fiber casts its rays synchronously and a pick waits for the GPU, so these are sent from
// here. The root's event manager still says which element to listen to, and where in the view the pointer is.

import { useStore, useThree } from '@react-three/fiber';
import { useEffect, useRef } from 'react';

/** @import { RootState } from '@react-three/fiber' */
/** @import { Camera, Vector2, Vector3 } from 'three' */
/** @import { ImpostorsObject } from './components.js' */

/**
 * @typedef {object} InstanceHit
 * @property {number} instanceId
 * @property {Vector3} point In world space.
 * @property {Vector3} base The instance's own position, in world space.
 * @property {number} distance
 * @property {number} delta How many pixels the pointer has moved since it went down.
 * @property {Vector2} pointer From -1 to 1, with y up.
 * @property {Camera} camera
 * @property {ImpostorsObject} object
 * @property {ImpostorsObject} eventObject
 * @property {MouseEvent} nativeEvent
 * @property {() => void} stopPropagation It does nothing, since other objects have had the event by now.
 */

/**
 * @typedef {InstanceHit & Pick<MouseEvent, (typeof NATIVE_FIELDS)[number]>} InstanceEvent
 * @typedef {'onClick' | 'onDoubleClick' | 'onContextMenu' | 'onWheel' | 'onPointerDown' | 'onPointerUp' | 'onPointerMove'
 *   | 'onPointerOver' | 'onPointerOut' | 'onPointerEnter' | 'onPointerLeave'} HandlerName
 * @typedef {Partial<Record<HandlerName, (event: InstanceEvent) => void>>
 *   & { onPointerMissed?: (event: MouseEvent) => void }} Handlers
 */

const NATIVE_FIELDS = /** @type {const} */ ([
  'type',
  'button',
  'buttons',
  'clientX',
  'clientY',
  'altKey',
  'ctrlKey',
  'metaKey',
  'shiftKey',
]);
/** @type {Record<string, HandlerName>} */
const CLICKS = { click: 'onClick', dblclick: 'onDoubleClick', contextmenu: 'onContextMenu' };
/** @type {Record<string, HandlerName>} */
const DIRECT = {
  ...CLICKS,
  wheel: 'onWheel',
  pointerdown: 'onPointerDown',
  pointerup: 'onPointerUp',
  pointermove: 'onPointerMove',
};
const HOVER_EVENTS = ['pointermove', 'pointerleave', 'pointercancel'];
/** @type {HandlerName[][]} */
const [ENTERS, LEAVES] = [
  ['onPointerOver', 'onPointerEnter'],
  ['onPointerOut', 'onPointerLeave'],
];
const HANDLERS = [...Object.values(DIRECT), ...ENTERS, ...LEAVES, 'onPointerMissed'];

/**
 * Calls the handlers among the props, and returns the other props.
 * @param {ImpostorsObject | undefined} object
 * @param {Handlers} props
 */
export function usePointer(object, props) {
  const [store, source, handlers] = [useStore(), useThree((state) => state.events.connected), useRef(props)];
  useEffect(() => void (handlers.current = props));
  useEffect(() => {
    if (!object || !source) return;
    const listening = new AbortController();
    const dispatcher = new Dispatcher(object, handlers, listening.signal);
    const listen = (/** @type {MouseEvent} */ event) => dispatcher.enqueue(event, store.getState());
    for (const type of new Set([...Object.keys(DIRECT), ...HOVER_EVENTS]))
      source.addEventListener(type, listen, { signal: listening.signal, passive: true });
    return () => listening.abort();
  }, [object, store, source]);
  return Object.fromEntries(Object.entries(props).filter(([name]) => !HANDLERS.includes(name)));
}

/** Picks for one event at a time, so that handlers are called in order. */
class Dispatcher {
  #object;
  #handlers;
  #signal;
  #queue = Promise.resolve();
  #downAt = [0, 0];
  #wentDownOnInstance = false;
  /** @type {MouseEvent | undefined} Earlier moves that are still waiting are dropped. */
  #lastMove;
  /** @type {InstanceEvent | undefined} */
  #hovered;

  /**
   * @param {ImpostorsObject} object
   * @param {{ current: Handlers }} handlers
   * @param {AbortSignal} signal
   */
  constructor(object, handlers, signal) {
    this.#object = object;
    this.#handlers = handlers;
    this.#signal = signal;
  }

  /**
   * @param {MouseEvent} event
   * @param {RootState} state
   */
  enqueue(event, state) {
    const { type, clientX, clientY } = event;
    if (type === 'pointerdown') this.#downAt = [clientX, clientY];
    if (type === 'pointermove') this.#lastMove = event;
    if (!state.events.enabled || !handlersFor(type).some((name) => Object(this.#handlers.current)[name])) return;
    const pointer = type in DIRECT ? pointerOf(event, state) : undefined;
    const delta = Math.hypot(clientX - this.#downAt[0], clientY - this.#downAt[1]);
    this.#queue = this.#queue
      .then(() => this.#dispatch(event, pointer, state.camera, delta))
      // Unmounting rejects a pick that is under way.
      .catch((error) => void (this.#signal.aborted || reportError(error)));
  }

  /**
   * @param {MouseEvent} nativeEvent
   * @param {Vector2 | undefined} pointer
   * @param {Camera} camera
   * @param {number} delta
   */
  async #dispatch(nativeEvent, pointer, camera, delta) {
    const [{ type }, object] = [nativeEvent, this.#object];
    if (this.#signal.aborted || (type === 'pointermove' && nativeEvent !== this.#lastMove)) return;
    const isShown = pointer && object.visible && object.birnam.state === 'ready';
    const hit = isShown ? await object.pick(pointer, camera) : null;
    if (this.#signal.aborted) return;

    /** @type {InstanceEvent | undefined} */
    let event;
    if (pointer && hit?.id !== undefined) {
      const native = Object(Object.fromEntries(NATIVE_FIELDS.map((name) => [name, nativeEvent[name]])));
      const where = {
        instanceId: hit.id,
        point: hit.point,
        base: hit.base,
        distance: hit.distance,
        delta,
        pointer,
        camera,
      };
      event = { ...native, ...where, object, eventObject: object, nativeEvent, stopPropagation() {} };
    }
    const [handlers, left] = [this.#handlers.current, this.#hovered];
    if (type === 'pointerdown') this.#wentDownOnInstance = Boolean(event);
    if (HOVER_EVENTS.includes(type) && left?.instanceId !== event?.instanceId) {
      this.#hovered = event;
      if (left) for (const name of LEAVES) handlers[name]?.({ ...left, nativeEvent });
      if (event) for (const name of ENTERS) handlers[name]?.(event);
    }
    // As on a mesh, a click must also have begun on the object.
    if (event && (this.#wentDownOnInstance || !(type in CLICKS))) handlers[DIRECT[type]]?.(event);
    if (!event && pointer && type in CLICKS) handlers.onPointerMissed?.(nativeEvent);
  }
}

/**
 * The handlers that need a pick for an event of this type.
 * @param {string} type
 */
function handlersFor(type) {
  if (HOVER_EVENTS.includes(type)) return [DIRECT[type], ...ENTERS, ...LEAVES];
  if (type === 'pointerdown') return [DIRECT[type], ...Object.values(CLICKS)];
  return type in CLICKS ? [DIRECT[type], 'onPointerMissed'] : [DIRECT[type]];
}

/**
 * Where the event is in this root's view. A portal's `compute` leaves the raycaster alone for one that is outside it.
 * @param {MouseEvent} event
 * @param {RootState} state
 */
function pointerOf(event, state) {
  const { raycaster } = state;
  const previous = raycaster.camera;
  Object.assign(raycaster, { camera: undefined });
  state.events.compute?.(event, state, state.previousRoot?.getState());
  const isInside = Boolean(raycaster.camera);
  raycaster.camera ??= previous;
  return isInside ? state.pointer.clone() : undefined;
}
