// Birnam's drawing rules, from shaders/rules/, as TSL functions.

import { wgsl, wgslFn } from 'three/tsl';
import { hostRules } from '../../../wasm/birnam.js';

/** @typedef {Record<string, (...parameters: unknown[]) => any>} Rules */

/** @type {Rules | undefined} */
let functions;

/** The functions of shaders/hosts.wgsl, by name. The wasm must have loaded. */
export function rules() {
  if (functions) return functions;
  const source = hostRules();
  const library = wgsl(source);
  // `wgslFn` takes the text of one function, so each gets a wrapper that includes the rest.
  const entries = [...source.matchAll(/^fn (\w+)\((.*)\)( -> \w+)/gm)].map(([, name, parameters, result]) => {
    const call = `${name}(${parameters.replace(/: \w+/g, '')})`;
    return [name, wgslFn(`fn call_${name}(${parameters})${result} { return ${call}; }`, [library])];
  });
  return (functions = /** @type {Rules} */ (Object.fromEntries(entries)));
}
