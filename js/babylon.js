// `birnam/babylon`: Birnam's instances in a Babylon.js scene.

export { Impostors } from './hosts/babylon/impostors.js';
