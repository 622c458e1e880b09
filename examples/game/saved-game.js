// The felled trees, kept in localStorage. A tree is saved by its cell, since its id changes with each scatter.

import { useEffect, useState } from 'react';
import { showError } from '../../www/shared/messages.js';

/** @typedef {{ position: [number, number, number], radius: number }} StumpData */
/** @typedef {{ erased: number[], stumps: StumpData[] }} SavedGame */

const KEY = 'birnam-woodcutter';
/** @type {SavedGame} */
const NEW_GAME = { erased: [], stumps: [] };

/** @returns {SavedGame | undefined} */
function load() {
  try {
    const { erased, stumps } = JSON.parse(localStorage.getItem(KEY) ?? '');
    return { erased: [...erased], stumps: [...stumps] };
  } catch {
    return undefined;
  }
}

export function useSavedGame() {
  const [game, setGame] = useState(() => load() ?? NEW_GAME);

  // Follow other tabs, so that this one does not save over what they have felled.
  useEffect(() => {
    const follow = (/** @type {StorageEvent} */ { key }) => key === KEY && setGame(load() ?? NEW_GAME);
    addEventListener('storage', follow);
    return () => removeEventListener('storage', follow);
  }, []);

  /** @param {SavedGame} next */
  const save = (next) => {
    setGame(next);
    try {
      localStorage.setItem(KEY, JSON.stringify(next));
    } catch {
      showError('This browser cannot keep the game, so the trees will be back after a reload.');
    }
  };

  /** @type {(cells: Int32Array, stump: StumpData) => void} */
  const addStump = (cells, stump) => save({ erased: [...game.erased, ...cells], stumps: [...game.stumps, stump] });
  return { game, addStump, reset: () => save(NEW_GAME) };
}
