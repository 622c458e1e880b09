/**
 * The camera's projection, with depth that runs from 1 at its near plane to 0 at its far one.
 * @param {import('three').Camera} camera
 */
export function reversedProjection(camera) {
  const { near = 0.1, far = 2000 } = /** @type {{ near?: number, far?: number }} */ (camera);
  const projection = camera.projectionMatrix.clone();
  const { elements } = projection;
  const slope = (elements[15] === 0 ? near : 1) / (far - near);
  [elements[2], elements[6], elements[10], elements[14]] = [0, 0, slope, slope * far];
  return projection;
}
