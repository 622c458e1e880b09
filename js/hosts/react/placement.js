// Ties a component's instances and assets to its life.

import { useThree } from '@react-three/fiber';
import { createContext, useContext, useEffect, useRef } from 'react';
import { finite } from '../../core/arguments.js';
import { badArgument, BirnamError } from '../../core/error.js';
import { useJob } from './job.js';

/** @import { Asset } from '../../core/asset.js' */
/** @import { AssetCache } from './assets.js' */
/** @import { ImpostorsObject, Planted } from './components.js' */

/** @typedef {(assets: Asset[], factor: number, signal: AbortSignal) => Promise<Uint32Array>} Place `factor` brings the tallest asset to `height`. */

export const Context = createContext(
  /** @type {{ impostors: ImpostorsObject, cache: AssetCache } | undefined} */ (undefined),
);

export function useShared() {
  const shared = useContext(Context);
  if (!shared) throw badArgument('<Impostors>', 'must be around this component');
  return shared;
}

/**
 * It suspends until the first instances are placed. After a change those stay until the next are, if there is room.
 * @param {Planted & { src: string | string[] }} props
 * @param {object} options A change in these places the instances again.
 * @param {(impostors: ImpostorsObject) => Place} prepare Called before the files load, since React empties refs and
 *   hides meshes while it is suspended.
 */
export function usePlacement({ src, onPlaced, ...loading }, options, prepare) {
  const { impostors, cache } = useShared();
  const invalidate = useThree((state) => state.invalidate);
  const removeShown = useRef(/** @type {(() => void) | undefined} */ (undefined));
  const ids = useJob([impostors, src, loading, options], async ({ signal, onEnd }) => {
    const [urls, { height }] = [[src].flat(), loading];
    if (urls.length === 0 || !urls.every((url) => typeof url === 'string' && url))
      throw badArgument('src', "must be a file's address, or a list of them");
    if (height !== undefined && finite('height', height) <= 0) throw badArgument('height', 'must be above 0');
    const place = prepare(impostors);
    const assets = await Promise.all(urls.map((url) => cache.acquire(url, loading, { signal, onEnd })));
    signal.throwIfAborted();
    const tallest = Math.max(...assets.map(({ info: { bounds } }) => bounds.max[1] - bounds.min[1]));
    const attempt = () => place(assets, height === undefined ? 1 : height / tallest, signal);
    const placed = await attempt().catch((error) => {
      if (!removeShown.current || !hasCode(error, 'limit-exceeded', 'out-of-memory')) throw error;
      removeShown.current();
      return attempt();
    });

    let isRemoved = false;
    const remove = () => {
      if (!isRemoved && impostors.birnam.state !== 'disposed') removeRemaining(impostors.birnam, placed);
      isRemoved = true;
      if (removeShown.current === remove) removeShown.current = undefined;
      invalidate();
    };
    onEnd(remove);
    if (!signal.aborted) removeShown.current = remove;
    invalidate();
    return placed;
  });
  useEffect(() => void (ids && onPlaced?.(ids)), [ids]);
  return null;
}

/** @type {(error: unknown, ...codes: string[]) => boolean} */
const hasCode = (error, ...codes) => error instanceof BirnamError && codes.includes(error.code);

/**
 * The app may have removed some itself.
 * @param {ImpostorsObject['birnam']} birnam
 * @param {Uint32Array} ids
 */
function removeRemaining(birnam, ids) {
  const exists = birnam.has(ids);
  birnam.remove(ids.filter((_, index) => exists[index]));
}
