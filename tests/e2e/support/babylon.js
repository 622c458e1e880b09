// Runs in the browser: a Babylon.js scene with a blue box and the impostor of a red gem.

import { FreeCamera } from '@babylonjs/core/Cameras/freeCamera.js';
import { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import { StandardMaterial } from '@babylonjs/core/Materials/standardMaterial.js';
import { Color3, Color4 } from '@babylonjs/core/Maths/math.color.js';
import { Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { CreateBox } from '@babylonjs/core/Meshes/Builders/boxBuilder.js';
import { Scene } from '@babylonjs/core/scene.js';
import { Impostors } from 'birnam/babylon';
import { capture, nextFrame, SIZE } from './canvas.js';
import './kit.js';

export * from './canvas.js';
export { Impostors, Scene, Vector3 };

/** All that these of Babylon's modules export. */
export async function babylon(...paths) {
  return Object.assign({}, ...(await Promise.all(paths.map((path) => import(`@babylonjs/core/${path}.js`)))));
}

/** The gem's centre is right of and above the middle of the view, so that no flip leaves it in place. */
export async function stage({ rightHanded = false, reversed = false, antialias = false } = {}) {
  const canvas = document.body.appendChild(
    Object.assign(document.createElement('canvas'), { width: SIZE[0], height: SIZE[1] }),
  );
  const engine = new WebGPUEngine(canvas, { antialias });
  await engine.initAsync();
  engine.useReverseDepthBuffer = reversed;
  const scene = Object.assign(new Scene(engine), {
    useRightHandedSystem: rightHanded,
    clearColor: new Color4(0, 0, 0, 1),
  });
  const camera = Object.assign(new FreeCamera('camera', new Vector3(0, 1, -8), scene), { minZ: 0.5, maxZ: 100 });
  camera.setTarget(new Vector3(0, 0, 0));
  const box = Object.assign(CreateBox('box', { size: 0.8 }, scene), { isVisible: false });
  box.material = Object.assign(new StandardMaterial('blue', scene), {
    emissiveColor: Color3.Blue(),
    disableLighting: true,
  });

  const impostors = await Impostors.create(scene);
  impostors.birnam.configure({ representation: 'impostor' });
  const centre = new Vector3(2, 1.5, 1);
  const gem = await impostors.birnam.bake(await impostors.birnam.createModel(globalThis.kit.gem()), {
    views: 7,
    tileSize: 16,
  });
  const [id] = impostors.birnam.add(gem, { positions: [2, 0.5, 1] });

  /** Draws a frame, and gives a function for its colour at a point in the world. */
  const frame = async (name) => {
    await scene.whenReadyAsync();
    await nextFrame();
    engine.beginFrame();
    scene.render();
    engine.endFrame();
    const { data, rgb, hue } = capture(canvas, name && `babylon-${name}`);
    const project = (point) => Vector3.TransformCoordinates(Vector3.FromArray(point), scene.getTransformMatrix());
    return { data, rgbAt: (...point) => rgb(project(point)), hueAt: (...point) => hue(project(point)) };
  };
  /** Babylon fetches and compiles a pass's shaders when it first draws one, and skips the pass until they are ready. */
  const loadedFrame = async (name) => {
    for (let quiet = 0; quiet < 2; ) {
      await frame();
      quiet = (await globalThis.isFetching()) || !engine.areAllEffectsReady() ? 0 : quiet + 1;
    }
    return frame(name);
  };
  /** The hue at the gem's centre. */
  const shot = async (name) => (await frame(name)).hueAt(...centre.asArray());
  /** With the box before the gem, and then behind it. */
  const occlusion = async (name) => {
    const toEye = camera.mode === 0 ? camera.position.subtract(centre).normalize() : camera.position.normalizeToNew();
    const hues = [];
    for (const metres of [1.8, -1.8]) {
      Object.assign(box, { isVisible: true, position: centre.add(toEye.scale(metres)) });
      hues.push(await shot(`${name}-box-${metres > 0 ? 'before' : 'behind'}`));
    }
    box.isVisible = false;
    return hues;
  };
  const pixelOf = (point) => {
    const { x, y } = Vector3.TransformCoordinates(point, scene.getTransformMatrix());
    return [((1 + x) / 2) * canvas.clientWidth, ((1 - y) / 2) * canvas.clientHeight];
  };
  /** Whether picking where the gem shows finds it, and at a point on it. */
  const picks = async () => {
    const hit = await impostors.pick(...pixelOf(centre));
    return hit?.id === id && Vector3.Distance(hit.point, centre) < 1.2;
  };
  return { engine, scene, camera, box, impostors, centre, pixelOf, frame, loadedFrame, shot, occlusion, picks };
}
