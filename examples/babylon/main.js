// A million trees around one of Babylon's own meshes. Click a tree to fell it.

import { ArcRotateCamera } from '@babylonjs/core/Cameras/arcRotateCamera.js';
import { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import { PointerEventTypes } from '@babylonjs/core/Events/pointerEvents.js';
import { DirectionalLight } from '@babylonjs/core/Lights/directionalLight.js';
import { HemisphericLight } from '@babylonjs/core/Lights/hemisphericLight.js';
import { StandardMaterial } from '@babylonjs/core/Materials/standardMaterial.js';
import { Color3 } from '@babylonjs/core/Maths/math.color.js';
import { Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { CreateBox } from '@babylonjs/core/Meshes/Builders/boxBuilder.js';
import { CreateGround } from '@babylonjs/core/Meshes/Builders/groundBuilder.js';
import { Scene } from '@babylonjs/core/scene.js';
import { Impostors } from 'birnam/babylon';
import { canvas, plantForest, requireWebgpu } from '../small.js';

await requireWebgpu();
// With BC or ASTC, atlases take a quarter of the memory. Babylon leaves out a feature that the GPU lacks.
const engine = new WebGPUEngine(canvas, {
  antialias: true,
  deviceDescriptor: { requiredFeatures: ['texture-compression-bc', 'texture-compression-astc'] },
});
await engine.initAsync();
addEventListener('resize', () => engine.resize());

const haze = new Color3(0.74, 0.82, 0.88);
const scene = new Scene(engine);
Object.assign(scene, { clearColor: haze.toColor4(), fogColor: haze, fogMode: Scene.FOGMODE_EXP, fogDensity: 0.0006 });
const camera = new ArcRotateCamera('camera', 0.8, 1.25, 90, new Vector3(0, 14, 0), scene);
Object.assign(camera, { upperBetaLimit: 1.55, lowerRadiusLimit: 15 }).attachControl();
new HemisphericLight('sky', Vector3.Up(), scene).intensity = 0.35;
new DirectionalLight('sun', new Vector3(-0.5, -0.8, -0.2), scene).intensity = 1.3;

/** @param {Color3} diffuseColor */
const matte = (diffuseColor) =>
  Object.assign(new StandardMaterial('matte', scene), { diffuseColor, specularColor: Color3.Black() });
CreateGround('ground', { width: 9000, height: 9000 }, scene).material = matte(new Color3(0.2, 0.26, 0.13));
const tower = CreateBox('tower', { size: 9, height: 34 }, scene);
tower.material = matte(new Color3(0.9, 0.4, 0.25));
tower.position.y = 17;

const impostors = await Impostors.create(scene);
await plantForest(impostors.birnam);

scene.onPointerObservable.add(async ({ event }) => {
  if (event.button !== 0) return;
  const hit = await impostors.pick(scene.pointerX, scene.pointerY);
  if (hit && !hit.cover) impostors.birnam.setFlags(hit.id, { hidden: true });
}, PointerEventTypes.POINTERTAP);

engine.runRenderLoop(() => scene.render());
