// The page's small mechanics: elements, keys, sliders and the status line.

/** @param {string} selector */
export function element(selector) {
  return /** @type {HTMLInputElement} */ (document.querySelector(selector));
}

/** @param {string} selector */
export function elements(selector) {
  return /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(selector)]);
}

/**
 * @param {string} text
 * @param {boolean} [failed]
 */
export function say(text, failed = false) {
  element('#status').textContent = text;
  element('#status').classList.toggle('failed', failed);
}

/** @param {unknown} error */
export function sayFailure(error) {
  say(error instanceof Error ? error.message : String(error), true);
}

/**
 * @param {string} selector A file input.
 * @param {(files: File[]) => void} handle
 */
export function onFiles(selector, handle) {
  const input = element(selector);
  input.addEventListener('change', () => {
    if (input.files?.length) handle([...input.files]);
    input.value = '';
  });
}

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Shows each slider's value, and lets each control's `data-key` press it. */
export function startControls() {
  for (const slider of elements('[type=range]')) {
    const show = () => slider.previousElementSibling?.replaceChildren(slider.value + slider.dataset.unit);
    slider.addEventListener('input', show);
    show();
  }
  addEventListener('keydown', (event) => {
    const modifiers = event.ctrlKey || event.metaKey ? (event.shiftKey ? 'ctrl+shift+' : 'ctrl+') : '';
    const control = elements('[data-key]').find(({ dataset }) =>
      dataset.key?.split(' ').includes(modifiers + event.key.toLowerCase()),
    );
    if (!control || event.altKey || control.closest('[inert]')) return;
    event.preventDefault();
    control.click();
  });
}
