// The tiles that a wood is planted from. The page and the worker share these.

/** Along a side of a tile's mask. */
export const MASK_CELLS = 512;
/** In a tile of the finest level. */
export const MASK_CELLS_PER_TREE = 2;
