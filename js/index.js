export { BirnamError } from './error.js';
