// A page that cannot start says why in its #failure, with advice that fits the device.

import { adviceFor } from './advice.js';
import { byId, element } from './dom.js';
import { messageOf } from './messages.js';

/** @param {unknown} error */
export function lacksWebgpu(error) {
  return error instanceof Error && 'code' in error && error.code === 'no-webgpu';
}

/** @param {unknown} error */
export function showFatalError(error) {
  document.body.dataset.state = 'failed';
  const link = element('a', { href: 'https://caniuse.com/webgpu' }, 'Which browsers have WebGPU');
  const advice = adviceFor(navigator, isSecureContext).map((line) => element('li', {}, line));
  const remedy = lacksWebgpu(error)
    ? element('ul', {}, ...advice, element('li', {}, link))
    : element('button', { onclick: () => location.reload() }, 'Reload');
  byId('failure-reason', HTMLElement).replaceChildren(element('p', {}, messageOf(error)), remedy);
}
