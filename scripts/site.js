// `npm start` and `npm run build`.

import { trunk } from './build.js';
import { main } from './setup/shell.js';

await main(() => trunk(process.argv[2] === 'serve' ? 'serve' : 'build', process.argv.slice(3)));
