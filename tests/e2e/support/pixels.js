/** The share of the pixels, between two heights from 0 at the top to 1, whose red, green, blue and alpha pass a test. */
export function share({ width, height, data }, [top, bottom], passes) {
  const [start, end] = [top, bottom].map((level) => Math.round(level * height) * width);
  let count = 0;
  for (let pixel = start; pixel < end; pixel++) count += passes(...data.slice(4 * pixel, 4 * pixel + 4)) ? 1 : 0;
  return count / (end - start);
}

/** The mean difference in green between neighbours along rows: near 0 for a wash of colour, high for separate trees. */
export function detail({ width, height, data }, [top, bottom]) {
  const [start, end] = [top, bottom].map((level) => Math.round(level * height) * width);
  let sum = 0;
  for (let pixel = start + 1; pixel < end; pixel++) sum += Math.abs(data[4 * pixel + 1] - data[4 * pixel - 3]);
  return sum / (end - start);
}

export const isGreen = (r, g, b) => g > r && g > b;
