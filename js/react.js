// `birnam/react`: components for react-three-fiber, on either renderer.

import { useFrame, useThree } from '@react-three/fiber';
import { createContext, createElement, useContext, useEffect, useImperativeHandle, useMemo } from 'react';
import { badArgument } from './core/error.js';
import { Library } from './hosts/react/library.js';
import { usePointer } from './hosts/react/pointer.js';
import { useWork } from './hosts/react/work.js';

/** @import { ThreeElements } from '@react-three/fiber' */
/** @import { ReactNode, Ref, RefObject } from 'react' */
/** @import { Object3D } from 'three' */
/** @import { Asset } from './core/asset.js' */
/** @import { Handlers } from './hosts/react/pointer.js' */
/** @import { Field, ScatterOptions } from './core/placing-types.js' */
/** @import * as T from './core/types.js' */

/**
 * @typedef {import('./three.js').Impostors | import('./three/webgl.js').Impostors} ImpostorsObject
 * @typedef {import('./hosts/react/pointer.js').InstanceEvent} InstanceEvent
 */

/**
 * @typedef {object} Planted
 * @property {number} [height] In metres, whatever the file's units.
 * @property {boolean} [saved] Whether it is a saved asset. By default, whether its name ends in `.impostor.glb`.
 * @property {T.BakeOptions} [bake] For a model.
 * @property {(ids: Uint32Array) => void} [onPlaced] Told the ids, each time that they change.
 */

const Context = createContext(/** @type {{ impostors: ImpostorsObject, library: Library } | undefined} */ (undefined));

/**
 * One object that holds every instance below it. It suspends until it has started.
 * @param {Omit<ThreeElements['group'], 'ref' | 'args' | keyof Handlers> & Handlers
 *   & { wind?: number, ref?: Ref<ImpostorsObject | undefined> }} props
 * @returns {ReactNode}
 */
export function Impostors({ children, wind = 0, ref, ...rest }) {
  const renderer = useThree((state) => state.gl);
  const impostors = useWork([renderer], async (signal, onEnd) => {
    const entry = await ('isWebGPURenderer' in renderer ? import('./three.js') : import('./three/webgl.js'));
    const made = await entry.Impostors.create(/** @type {any} */ (renderer), { signal });
    onEnd(() => made.dispose());
    return made;
  });
  const props = usePointer(impostors, rest);
  const shared = useMemo(() => impostors && { impostors, library: new Library(impostors.birnam) }, [impostors]);
  useImperativeHandle(ref, () => impostors, [impostors]);
  useEffect(() => impostors?.birnam.setEnvironment({ wind }), [impostors, wind]);
  useFrame(({ clock }) => impostors?.birnam.state === 'ready' && impostors.birnam.setTime(clock.elapsedTime));
  if (!shared) return null;
  return createElement(
    'primitive',
    { ...props, object: impostors },
    createElement(Context, { value: shared }, children),
  );
}

/** The nearest `<Impostors>`'s object, whose `birnam` is the whole API. */
export function useImpostors() {
  return useShared().impostors;
}

function useShared() {
  const shared = useContext(Context);
  if (!shared) throw badArgument('<Impostors>', 'must be around this component');
  return shared;
}

/**
 * Scatters one model or several. `ground` may also be a mesh, or a ref to one.
 * @param {Omit<ScatterOptions, 'assets' | 'ground'> & Planted
 *   & { src: string | string[], ground?: Field | Object3D | RefObject<Object3D | null> }} props
 * @returns {ReactNode}
 */
export function Scatter({ src, height, saved, bake, onPlaced, ...options }) {
  return usePlanted({ src, height, saved, bake, onPlaced }, options, async (impostors, load, signal) => {
    const { ground: given, scale = [1, 1], ...rest } = options;
    const mesh = given && 'current' in given ? given.current : given;
    if (mesh === null)
      throw badArgument('ground', 'is a ref to nothing. Mount its mesh with this component, or before');
    const ground = mesh && 'isObject3D' in mesh ? impostors.groundOf(mesh) : mesh;
    // Only now, since React empties refs and hides meshes while it is suspended.
    const { assets, factor } = await load();
    return impostors.birnam.scatter({ ...rest, assets, ground, scale: [factor * scale[0], factor * scale[1]], signal });
  });
}

/**
 * An instance at each position. The props are those of `birnam.add`.
 * @param {Parameters<ImpostorsObject['birnam']['add']>[1] & Planted & { src: string }} props
 * @returns {ReactNode}
 */
export function Instances({ src, height, saved, bake, onPlaced, ...transforms }) {
  return usePlanted({ src, height, saved, bake, onPlaced }, transforms, async ({ birnam }, load) => {
    const { assets, factor } = await load();
    const scales = Float32Array.from(transforms.scales ?? new Float32Array(transforms.positions?.length).fill(1));
    return birnam.add(assets[0], { ...transforms, scales: scales.map((scale) => scale * factor) });
  });
}

/**
 * It suspends until the first instances stand. After a change, those stay until the next do.
 * @param {Planted & { src: string | string[] }} files
 * @param {object} options
 * @param {(impostors: ImpostorsObject, load: () => Promise<{ assets: Asset[], factor: number }>, signal: AbortSignal)
 *   => Promise<Uint32Array>} place `factor` brings the tallest asset to `height`.
 */
function usePlanted({ src, onPlaced, ...loading }, options, place) {
  const { impostors, library } = useShared();
  const invalidate = useThree((state) => state.invalidate);
  const ids = useWork([impostors, src, loading, options], async (signal, onEnd) => {
    const load = async () => {
      const assets = await Promise.all([src].flat().map((url) => library.borrow(url, loading, onEnd)));
      const tallest = Math.max(...assets.map(({ info: { bounds } }) => bounds.max[1] - bounds.min[1]));
      signal.throwIfAborted();
      return { assets, factor: (loading.height ?? tallest) / tallest };
    };
    const placed = await place(impostors, load, signal);
    onEnd(() => {
      if (impostors.birnam.state !== 'disposed') removeWhatIsLeft(impostors.birnam, placed);
      invalidate();
    });
    invalidate();
    return placed;
  });
  useEffect(() => void (ids && onPlaced?.(ids)), [ids]);
  return null;
}

/**
 * The app may have removed some itself.
 * @param {ImpostorsObject['birnam']} birnam
 * @param {Uint32Array} ids They run without a gap.
 */
function removeWhatIsLeft(birnam, ids) {
  const all = birnam.query({ center: [0, 0, 0], radius: Infinity });
  birnam.remove(all.filter((id) => id >= ids[0] && id < ids[0] + ids.length));
}
