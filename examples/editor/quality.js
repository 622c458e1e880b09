// `?draft` starts empty and keeps everything coarse, for a slow or a software GPU.

export const DRAFT = new URLSearchParams(location.search).has('draft');

export const QUALITY = DRAFT
  ? { bake: { views: 5, tileSize: 32 }, groundCells: 48, shadowTexels: 128, pixelRatio: 0.25 }
  : { bake: {}, groundCells: 320, shadowTexels: 2048, pixelRatio: Math.min(devicePixelRatio, 2) };
