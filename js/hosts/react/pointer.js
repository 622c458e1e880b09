// Pointer events. react-three-fiber casts its rays at once, and a pick waits for the GPU, so these are sent from here.

import { useStore } from '@react-three/fiber';
import { useEffect, useRef } from 'react';

/** @import { RootState } from '@react-three/fiber' */
/** @import { Object3D, Vector3 } from 'three' */
/** @import { ImpostorsObject } from '../../react.js' */

/**
 * @typedef {object} InstanceEvent
 * @property {number} instanceId
 * @property {Vector3} point In world space.
 * @property {number} distance
 * @property {number} delta How many pixels the pointer has moved since it went down.
 * @property {ImpostorsObject} object
 * @property {MouseEvent} nativeEvent
 */

/**
 * @typedef {Partial<Record<'onClick' | 'onDoubleClick' | 'onContextMenu' | 'onPointerDown' | 'onPointerUp'
 *   | 'onPointerMove' | 'onPointerOver' | 'onPointerOut', (event: InstanceEvent) => void>>} Handlers
 */

/** @type {Record<string, (keyof Handlers)[]>} What each of the browser's events can call. */
const CALLS = {
  click: ['onClick'],
  dblclick: ['onDoubleClick'],
  contextmenu: ['onContextMenu'],
  pointerdown: ['onPointerDown'],
  pointerup: ['onPointerUp'],
  pointermove: ['onPointerMove', 'onPointerOver', 'onPointerOut'],
  pointerleave: ['onPointerOver', 'onPointerOut'],
};

/**
 * Calls the handlers among the props, and returns the other props.
 * @param {ImpostorsObject | undefined} object
 * @param {Handlers} props
 */
export function usePointer(object, props) {
  const [store, latest] = [useStore(), useRef(props)];
  useEffect(() => void (latest.current = props));
  useEffect(() => {
    if (!object) return;
    const listening = new AbortController();
    let [queue, down] = [Promise.resolve(), [0, 0]];
    /** @type {MouseEvent | undefined} */
    let lastMove;
    /** @type {InstanceEvent | undefined} */
    let hovered;

    /** @type {(nativeEvent: MouseEvent, delta: number) => Promise<void>} */
    const send = async (nativeEvent, delta) => {
      const { type } = nativeEvent;
      if (listening.signal.aborted || (type === 'pointermove' && nativeEvent !== lastMove)) return;
      const hit = type === 'pointerleave' ? undefined : await instanceAt(object, nativeEvent, store.getState());
      if (listening.signal.aborted) return;
      const event =
        hit?.id === undefined
          ? undefined
          : { instanceId: hit.id, point: hit.point, distance: hit.distance, delta, object, nativeEvent };
      if (CALLS[type].includes('onPointerOut') && hovered?.instanceId !== event?.instanceId) {
        if (hovered) latest.current.onPointerOut?.({ ...hovered, nativeEvent });
        if ((hovered = event)) latest.current.onPointerOver?.(hovered);
      }
      if (event) latest.current[CALLS[type][0]]?.(event);
    };

    // Unmounting rejects a pick that is under way.
    const report = (/** @type {unknown} */ error) => void (listening.signal.aborted || reportError(error));

    /** @param {MouseEvent} event */
    const listen = (event) => {
      if (event.type === 'pointerdown') down = [event.clientX, event.clientY];
      if (event.type === 'pointermove') lastMove = event;
      const delta = Math.hypot(event.clientX - down[0], event.clientY - down[1]);
      if (CALLS[event.type].some((name) => latest.current[name]))
        queue = queue.then(() => send(event, delta)).catch(report);
    };
    const { events, gl } = store.getState();
    for (const type of Object.keys(CALLS))
      (events.connected ?? gl.domElement).addEventListener(type, listen, { signal: listening.signal });
    return () => listening.abort();
  }, [object, store]);
  const names = Object.values(CALLS).flat().map(String);
  return Object.fromEntries(Object.entries(props).filter(([name]) => !names.includes(name)));
}

/**
 * The instance under the pointer, unless one of the scene's solid meshes hides it.
 * @param {ImpostorsObject} impostors
 * @param {MouseEvent} event
 * @param {RootState} state
 */
async function instanceAt(impostors, { clientX, clientY }, { gl, camera, scene, raycaster, pointer }) {
  const { left, top, width, height } = gl.domElement.getBoundingClientRect();
  const at = pointer.clone().set((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
  const hit = impostors.visible && impostors.birnam.state === 'ready' && (await impostors.pick(at, camera));
  if (!hit) return undefined;
  /** @type {Object3D[]} */
  const solids = [];
  scene.traverseVisible(
    (/** @type {any} */ it) => it.isMesh && it.material.visible && !it.material.transparent && solids.push(it),
  );
  raycaster.setFromCamera(at, camera);
  return raycaster.intersectObjects(solids, false).some(({ distance }) => distance < hit.distance) ? undefined : hit;
}
