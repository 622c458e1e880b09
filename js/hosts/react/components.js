import { useFrame, useThree } from '@react-three/fiber';
import { createElement, useEffect, useImperativeHandle, useMemo, useRef, version } from 'react';
import { finite } from '../../core/arguments.js';
import { badArgument } from '../../core/error.js';
import { requireVersion } from '../bridge/checks.js';
import { AssetCache } from './assets.js';
import { Context, usePlacement, useShared } from './placement.js';
import { usePointer } from './pointer.js';
import { useJob } from './job.js';

/** @import { ThreeElements } from '@react-three/fiber' */
/** @import { ReactNode, Ref, RefObject } from 'react' */
/** @import { Object3D } from 'three' */
/** @import { Field, Raster, ScatterOptions } from '../../core/placing-types.js' */
/** @import { BakeOptions, CreateOptions } from '../../core/types.js' */
/** @import { Handlers } from './pointer.js' */

/**
 * @typedef {import('../../three.js').Impostors | import('../../three/webgl.js').Impostors} ImpostorsObject
 * @typedef {import('./pointer.js').InstanceEvent} InstanceEvent
 */

/**
 * @typedef {object} Planted
 * @property {number} [height] In metres, whatever the file's units.
 * @property {boolean} [saved] Whether it is a saved asset. By default, whether its name ends in `.impostor.glb`.
 * @property {BakeOptions} [bake] For a model.
 * @property {(ids: Uint32Array) => void} [onPlaced] Called with the ids each time that they change.
 */

const OLDEST_REACT = '19';

/**
 * One object that holds every instance below it. It suspends until it has started.
 * @param {Omit<ThreeElements['group'], 'ref' | 'args' | keyof Handlers> & Handlers & { wind?: number,
 *   options?: Omit<CreateOptions, 'canvas' | 'device' | 'signal'>, ref?: Ref<ImpostorsObject | undefined> }} props
 *   `options` are those of `Impostors.create`. They are read once.
 * @returns {ReactNode}
 */
export function Impostors({ children, wind = 0, options, ref, ...rest }) {
  requireVersion('React', version, OLDEST_REACT);
  const [renderer, invalidate] = [useThree((state) => state.gl), useThree((state) => state.invalidate)];
  const impostors = useJob([renderer], async ({ signal, onEnd }) => {
    const entry = await ('isWebGPURenderer' in renderer ? import('../../three.js') : import('../../three/webgl.js'));
    const created = await entry.Impostors.create(/** @type {any} */ (renderer), { ...options, signal });
    for (const type of ['statechange', 'needsframe', 'assetload'])
      created.birnam.addEventListener(type, () => invalidate());
    onEnd(() => created.dispose());
    return created;
  });
  const props = usePointer(impostors, rest);
  const shared = useMemo(
    () => impostors && { impostors, cache: new AssetCache(impostors.birnam, 'isWebGLRenderer' in renderer) },
    [impostors],
  );
  useImperativeHandle(ref, () => impostors, [impostors]);
  useEffect(() => {
    impostors?.birnam.setEnvironment({ wind });
    invalidate();
  }, [impostors, wind]);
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

/**
 * Scatters one model or several. `ground` may also be a mesh, or a ref to one.
 * @param {Omit<ScatterOptions, 'assets' | 'ground'> & Planted
 *   & { src: string | string[], ground?: Field | Object3D | RefObject<Object3D | null> }} props
 * @returns {ReactNode}
 */
export function Scatter({ src, height, saved, bake, onPlaced, ...options }) {
  const read = useRef(/** @type {{ mesh: Object3D, raster: Raster } | undefined} */ (undefined));
  return usePlacement({ src, height, saved, bake, onPlaced }, options, (impostors) => {
    const { ground: given, scale = [1, 1], ...rest } = options;
    if (scale?.length !== 2) throw badArgument('scale', 'must be two numbers: the least and the most');
    const [minScale, maxScale] = [finite('scale', scale[0]), finite('scale', scale[1])];
    const isRef = 'current' in Object(given);
    let ground = isRef ? Object(given).current : given;
    if (isRef && !ground)
      throw badArgument('ground', 'is a ref to nothing. Mount its mesh with this component, or before');
    if (ground?.isObject3D) {
      if (read.current?.mesh !== ground) read.current = { mesh: ground, raster: impostors.groundOf(ground) };
      ground = read.current?.raster;
    }
    return (assets, factor, signal) =>
      impostors.birnam.scatter({ ...rest, assets, ground, scale: [factor * minScale, factor * maxScale], signal });
  });
}

/**
 * An instance at each position. The props are those of `birnam.add`.
 * @param {Parameters<ImpostorsObject['birnam']['add']>[1] & Planted & { src: string }} props
 * @returns {ReactNode}
 */
export function Instances({ src, height, saved, bake, onPlaced, ...transforms }) {
  return usePlacement({ src, height, saved, bake, onPlaced }, transforms, ({ birnam }) => {
    if (typeof src !== 'string') throw badArgument('src', "must be one file's address");
    const { positions, scales = new Float32Array(positions?.length).fill(1) } = transforms;
    if (typeof scales?.length !== 'number') throw badArgument('scales', 'must be an array of numbers');
    return async ([asset], factor) =>
      birnam.add(asset, { ...transforms, scales: Float32Array.from(scales, (scale) => scale * factor) });
  });
}
