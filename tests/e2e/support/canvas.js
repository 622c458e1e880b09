// Runs in the browser: what a host's canvas shows.

export const SIZE = [160, 120];

export function nextFrame() {
  return new Promise((resolve) => requestAnimationFrame(resolve));
}

/** Call it in the task that drew. A named picture is also kept in out/e2e/ for people to look at. */
export function capture(canvas, name) {
  const { width, height } = canvas;
  const copy = Object.assign(document.createElement('canvas'), { width, height });
  const context = copy.getContext('2d', { willReadFrequently: true });
  context.drawImage(canvas, 0, 0);
  if (name) globalThis.keepPicture(name, copy.toDataURL());
  const { data } = context.getImageData(0, 0, width, height);
  /** x and y run from -1 to 1, with y up. */
  const rgb = ({ x, y }) => {
    const start = 4 * (Math.floor(((1 - y) / 2) * height) * width + Math.floor(((1 + x) / 2) * width));
    return [...data.slice(start, start + 3)];
  };
  return { data, rgb, hue: (point) => hueOf(rgb(point)) };
}

/** Named by which channels are near the brightest. */
function hueOf(rgb) {
  const strong = rgb.map((value) => Number(value > 0.62 * Math.max(...rgb, 25)));
  return ['black', 'blue', 'green', 'cyan', 'red', 'magenta', 'yellow', 'grey'][parseInt(strong.join(''), 2)];
}

/** The share of the pixels in which two pictures plainly differ. */
export function differing(a, b) {
  let count = 0;
  for (let i = 0; i < a.data.length; i += 4)
    count += [0, 1, 2].some((c) => Math.abs(a.data[i + c] - b.data[i + c]) > 40);
  return (4 * count) / a.data.length;
}

/** How a call fails, as "code: message". */
export function refusal(promise) {
  return promise.then(
    () => 'accepted',
    (error) => `${error.code}: ${error.message}`,
  );
}

/** Takes the place of `console.warn`, and returns what it is given. */
export function warnings() {
  const found = [];
  console.warn = (message) => found.push(message);
  return found;
}
