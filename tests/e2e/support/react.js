// Bundled with one version of React or another, and run in the browser: a react-three-fiber root with no DOM renderer.

import { createPortal, createRoot, events, extend } from '@react-three/fiber';
import { Impostors, Instances, Scatter } from 'birnam/react';
import { Component, createElement as h, Suspense } from 'react';
import * as THREE from 'three';

export { createPortal, h, Impostors, Instances, Scatter, THREE };

extend(THREE);

class Boundary extends Component {
  state = {};
  static getDerivedStateFromError = () => ({ failed: true });
  componentDidCatch(error) {
    this.props.onError(error);
  }
  render() {
    return this.state.failed ? null : this.props.children;
  }
}

export async function until(holds) {
  for (let frame = 0; !holds(); frame++) {
    if (frame > 3000) throw new Error(`It never held that ${holds}`);
    await new Promise(requestAnimationFrame);
  }
}

/** The camera looks at the middle of a 10 m tree that stands on the origin. */
export async function app({ hasEvents }) {
  // react-three-fiber reports even the errors that a boundary catches.
  addEventListener('error', (event) => event.error?.code && event.preventDefault());
  const canvas = document.body.appendChild(document.createElement('canvas'));
  const root = createRoot(canvas);
  const camera = { position: [0, 6, 30], rotation: [0, 0, 0], fov: 30 };
  const size = { width: 120, height: 60, top: 0, left: 0 };
  await root.configure({ camera, size, frameloop: 'demand', ...(hasEvents && { events }) });
  const ref = { current: undefined };
  let key = 0;
  const show = (child, props, wrap = (it) => it) =>
    root.render(h(Suspense, null, wrap(h(Impostors, { ref, ...props }, child))));
  /** Resolves to the component's ids, or to its error. */
  const place = (type, props, ...around) =>
    new Promise((resolve) => {
      const onError = (error) => resolve(error, key++);
      const child = h(type, { src: '/saved/hemi-octahedral.glb', saved: true, onPlaced: resolve, ...props });
      show(h(Boundary, { key, onError }, h(Suspense, null, child)), ...around);
    });
  return { canvas, ref, show, place };
}
