// `birnam/three/webgl`. The build writes the module below from `js/hosts/three/webgl/index.js`.

export { BirnamError } from '../core/error.js';
export { Impostors } from '../wasm/three-webgl.js';
