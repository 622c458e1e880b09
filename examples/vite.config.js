// The examples are an ordinary Vite project. In the checkout, `birnam` resolves through the package's own exports.

import { fileURLToPath } from 'node:url';

const pages = [
  'index.html',
  'editor/index.html',
  'game/index.html',
  'babylon/index.html',
  'map/index.html',
  'raw/index.html',
];

export default {
  base: './',
  build: { rolldownOptions: { input: pages.map((page) => fileURLToPath(new URL(page, import.meta.url))) } },
};
