// The entry of npm's scripts. It is the only one in the package, which is built already and lacks the sources.

import { existsSync } from 'node:fs';

const [task] = process.argv.splice(2, 1);
if (existsSync(new URL('../Cargo.toml', import.meta.url))) {
  const [{ main }, { TASKS }] = [await import('./setup/shell.js'), await import('./build.js')];
  await main(() => (task in TASKS ? TASKS[task](process.argv.slice(2)) : import(`./${task}.js`)));
} else if (task !== 'prepare') {
  console.error(`birnam: \`npm run ${task}\` needs a checkout of the repository. This is the built package.`);
  process.exitCode = 1;
}
