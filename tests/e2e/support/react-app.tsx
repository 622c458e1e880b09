// An app around the guide's component. `show` puts posts in its place, and `look` tells what has happened.

import { Canvas, useFrame } from '@react-three/fiber';
import { Impostors, type ImpostorsObject, Instances } from 'birnam/react';
import { Component, type ReactNode, StrictMode, Suspense } from 'react';
import { createRoot } from 'react-dom/client';
import { Wood } from './wood';

const engines = new Set<ImpostorsObject>();
const seen = { suspended: false, clicked: [] as number[], failure: '' };

function Watcher() {
  useFrame(({ scene }) => scene.traverse((it) => 'birnam' in it && engines.add(it as ImpostorsObject)));
  return null;
}

function Waiting() {
  seen.suspended = true;
  return null;
}

class Boundary extends Component<{ children: ReactNode }, { failed?: boolean }> {
  state = { failed: false };
  static getDerivedStateFromError(error: { code: string }) {
    seen.failure = error.code;
    return { failed: true };
  }
  render() {
    return this.state.failed ? null : this.props.children;
  }
}

async function webgpu({ canvas }: { canvas: unknown }) {
  const { WebGPURenderer } = await import('three/webgpu');
  return new WebGPURenderer({ canvas: canvas as HTMLCanvasElement }).init();
}

const root = createRoot(document.getElementById('root')!);
// react-three-fiber reports even the errors that a boundary catches.
addEventListener('error', (event) => event.error?.code === 'fetch-failed' && event.preventDefault());

function show({ posts, src = 'tree.impostor.glb' }: { posts?: number[]; src?: string }) {
  root.render(
    <StrictMode>
      <Canvas
        gl={location.search === '?webgpu' ? webgpu : undefined}
        camera={{ position: [0, 130, 150], fov: 50 }}
        flat
      >
        <Watcher />
        <ambientLight intensity={4} />
        <Boundary>
          <Suspense fallback={<Waiting />}>
            {posts ? (
              <Impostors wind={1}>
                <Instances src={src} positions={posts} height={30} />
              </Impostors>
            ) : (
              <Wood onTree={(id) => seen.clicked.push(id)} />
            )}
          </Suspense>
        </Boundary>
      </Canvas>
    </StrictMode>,
  );
}

function look() {
  const live = [...engines].filter(({ birnam }) => birnam.state !== 'disposed');
  const trees = live
    .flatMap(({ birnam }) => birnam.read())
    .flatMap(({ ids, transforms }) =>
      Array.from(ids, (id, i) => ({ id, at: [...transforms.positions.slice(3 * i, 3 * i + 3)] })),
    );
  const loads = performance
    .getEntriesByType('resource')
    .filter(({ name }) => name.endsWith('tree.impostor.glb')).length;
  return { ...seen, loads, engines: live.length, trees: trees.sort((a, b) => a.id - b.id).map(({ at }) => at) };
}

Object.assign(globalThis, { show, look });
show({});
