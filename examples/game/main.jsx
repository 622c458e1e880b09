// Woodcutter: walk through a wood and fell its trees. They stay felled after a reload.
// `?draft` plants a copse at a low resolution, for a software renderer. In the browser's console, `game` is the canvas's state.

import { Canvas } from '@react-three/fiber';
import { Impostors, Scatter } from 'birnam/react';
import { StrictMode, Suspense, useRef, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { showFatalError } from '../../www/shared/failure.js';
import { Effects } from './effects.jsx';
import { Player } from './player.jsx';
import { useSavedGame } from './saved-game.js';
import { FallingTree, Stump } from './trees.jsx';
import { HALF_M, HAZE, heightAt, isWooded, Terrain } from './world.jsx';

/** @import { Tree } from './trees.jsx' */

const SPRUCE = new URL('../../www/hills/spruce.impostor.glb', import.meta.url).href;
const DRAFT = new URLSearchParams(location.search).has('draft');
const REACH_M = DRAFT ? 24 : HALF_M;

function Game() {
  const { game, addStump, reset } = useSavedGame();
  const [isPlanted, setPlanted] = useState(false);
  const [canFell, setCanFell] = useState(false);
  const [falling, setFalling] = useState(/** @type {{ tree: Tree, heading: number }[]} */ ([]));
  const player = useRef(/** @type {import('./player.jsx').PlayerHandle | null} */ (null));

  /** @type {(tree: Tree, cells: Int32Array, heading: number) => void} */
  const onFell = (tree, cells, heading) => {
    addStump(cells, { position: tree.position, radius: tree.radius });
    setFalling((all) => [...all, { tree, heading }]);
  };

  return (
    <>
      <Canvas
        onCreated={(state) => Object.assign(globalThis, { game: state })}
        shadows="percentage"
        dpr={DRAFT ? 0.4 : [1, 1.5]}
        camera={{ fov: 42, near: 1, far: 600 }}
      >
        <color attach="background" args={[HAZE]} />
        <fog attach="fog" args={[HAZE, 45, 220]} />
        <hemisphereLight args={['#cfe0ff', '#6a7040', 2]} />
        <Terrain onClick={({ point }) => player.current?.walkTo(point)} />
        {game.stumps.map((stump, index) => (
          <Stump key={index} {...stump} />
        ))}
        <Suspense>
          <Impostors wind={0.6}>
            <Scatter
              src={SPRUCE}
              saved
              height={11}
              spacing={8}
              area={[-REACH_M, -REACH_M, REACH_M, REACH_M]}
              ground={heightAt}
              mask={isWooded}
              scale={[0.7, 1.15]}
              tint={0.4}
              erased={game.erased}
              onPlaced={() => setPlanted(true)}
            />
            <Player ref={player} shadowSize={DRAFT ? 256 : 2048} onReach={setCanFell} onFell={onFell} />
            {falling.map((one) => (
              <FallingTree
                key={one.tree.id}
                {...one}
                onLanded={() => setFalling((all) => all.filter((other) => other !== one))}
              />
            ))}
          </Impostors>
        </Suspense>
        <Effects />
      </Canvas>
      <header className="card">
        <h1>Woodcutter</h1>
        <p className="hint">
          Walk up to a tree: tap the ground<span className="keys">, or use W, A, S and D. Space fells it</span>.
        </p>
      </header>
      <footer className="card">
        <button id="fell" disabled={!canFell} onClick={() => player.current?.fell()}>
          Fell
        </button>
        <span role="status">{isPlanted ? `${game.stumps.length} felled` : 'Planting…'}</span>
        <button disabled={game.stumps.length === 0} onClick={() => confirm('Replant every felled tree?') && reset()}>
          Replant
        </button>
      </footer>
    </>
  );
}

addEventListener('unhandledrejection', ({ reason }) => showFatalError(reason));
createRoot(/** @type {HTMLElement} */ (document.getElementById('root')), { onUncaughtError: showFatalError }).render(
  <StrictMode>
    <Game />
  </StrictMode>,
);
