import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['dist', 'examples/dist', 'js/wasm', 'out', 'target', 'types'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  {
    files: ['js/**', 'www/**', 'examples/**', 'tests/**', 'benches/**'],
    languageOptions: { globals: globals.browser },
  },
  { files: ['**/*.jsx'], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  { files: ['js/*-worker.js'], languageOptions: { globals: globals.worker } },
  {
    files: ['js/node/**', 'js/vite.js', 'scripts/**', 'tests/**', '**/*.config.js'],
    languageOptions: { globals: globals.node },
  },
];
