// The benchmark's page. A visitor presses Run. With `post=PREFIX` it starts by itself, and posts its results there.

import { byId, element } from '../shared/dom.js';
import { NUMBERS, readOptions } from './options.js';

const address = new URLSearchParams(location.search);

/**
 * Files are posted after every section, so a run that is cut short still leaves some.
 * @param {string} prefix
 */
async function runUnattended(prefix) {
  if (new URL(prefix, location.href).origin !== location.origin) throw new Error('`post` must be on this site.');
  let sending = Promise.resolve();
  /** @type {(name: string, body: BodyInit) => Promise<void>} */
  const post = (name, body) => {
    const send = async () => void (await fetch(`${prefix.replace(/\/$/, '')}/${name}`, { method: 'POST', body }));
    return (sending = sending.then(send).catch(console.error));
  };
  addEventListener('error', ({ message }) => post('log', `uncaught: ${message}`));
  addEventListener('unhandledrejection', ({ reason }) => post('log', `uncaught: ${reason}`));
  try {
    // Imported here so that a file that is missing is reported too.
    const [{ Run }, { chart }] = await Promise.all([import('./run.js'), import('./chart.js')]);
    const run = new Run(readOptions(address), (line) => post('log', line));
    const { results } = run;
    await run.start(async () => {
      await post('results.json', run.toJson());
      if (run.pictures) await post('pictures.png', run.pictures);
      for (const [name, png] of run.pagePictures) await post(`page-${name}.png`, png);
      run.pagePictures.clear();
      if (results.forest) await post('chart.svg', chart(results, results.forest));
    });
    await post('done', results.errors.join('\n'));
  } catch (error) {
    await post('done', String(error));
  }
}

function awaitVisitor() {
  const find = (/** @type {string} */ id) => byId(id, HTMLElement);
  const form = byId('options', HTMLFormElement);
  const inputs = [...form.querySelectorAll('input')];
  for (const input of inputs) {
    input.value = address.get(input.name) ?? String(NUMBERS[/** @type {keyof typeof NUMBERS} */ (input.name)]);
  }
  /** @type {(line: string, progress: number) => void} */
  const show = (line, progress) => {
    find('status').textContent = line;
    find('progress').setAttribute('value', String(progress));
  };

  form.onsubmit = async (event) => {
    event.preventDefault();
    for (const { name, value } of inputs) address.set(name, value);
    for (const id of ['run', 'copy']) find(id).toggleAttribute('disabled', true);
    for (const id of ['errors', 'results']) find(id).replaceChildren();
    try {
      const [{ Run }, { report }] = await Promise.all([import('./run.js'), import('./report.js')]);
      const run = new Run(readOptions(address), show);
      find('stop').onclick = () => run.stop();
      find('stop').toggleAttribute('disabled', false);
      find('copy').onclick = () =>
        navigator.clipboard.writeText(run.toJson()).then(
          () => (find('status').textContent = 'Copied.'),
          (error) => (find('status').textContent = `It could not be copied: ${error.message}`),
        );
      // A run that is stopped keeps the sections that it has finished.
      await run
        .start(() => find('results').replaceChildren(...report(run)))
        .finally(() => {
          find('errors').append(...run.results.errors.map((error) => element('li', {}, error)));
          find('copy').toggleAttribute('disabled', !run.results.adapter);
        });
      show(`Finished, on ${run.results.adapter?.name}.`, 1);
    } catch (error) {
      show(error instanceof Error ? error.message : String(error), 0);
    }
    find('stop').toggleAttribute('disabled', true);
    find('run').toggleAttribute('disabled', false);
  };
}

const prefix = address.get('post');
if (prefix === null) awaitVisitor();
else await runUnattended(prefix);
