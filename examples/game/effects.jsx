// Post-processing with three's own passes: bloom on the lantern, a vignette, and tone mapping.

import { useFrame, useThree } from '@react-three/fiber';
import { useEffect, useRef } from 'react';
import { HalfFloatType, Vector2, WebGLRenderTarget } from 'three';
import { EffectComposer } from 'three/addons/postprocessing/EffectComposer.js';
import { OutputPass } from 'three/addons/postprocessing/OutputPass.js';
import { RenderPass } from 'three/addons/postprocessing/RenderPass.js';
import { ShaderPass } from 'three/addons/postprocessing/ShaderPass.js';
import { UnrealBloomPass } from 'three/addons/postprocessing/UnrealBloomPass.js';
import { VignetteShader } from 'three/addons/shaders/VignetteShader.js';

export function Effects() {
  const { gl, scene, camera, size, viewport } = useThree();
  const composer = useRef(/** @type {EffectComposer | undefined} */ (undefined));

  useEffect(() => {
    // MSAA gives the foliage soft edges.
    const made = new EffectComposer(gl, new WebGLRenderTarget(1, 1, { type: HalfFloatType, samples: 4 }));
    made.addPass(new RenderPass(scene, camera));
    made.addPass(new UnrealBloomPass(new Vector2(1, 1), 0.35, 0.3, 1.5));
    made.addPass(new OutputPass());
    made.addPass(new ShaderPass(VignetteShader));
    composer.current = made;
    return () => [made, ...made.passes].forEach((part) => part.dispose());
  }, [gl, scene, camera]);

  useEffect(() => {
    composer.current?.setPixelRatio(viewport.dpr);
    composer.current?.setSize(size.width, size.height);
  }, [gl, scene, camera, size, viewport.dpr]);

  // With a priority, this replaces react-three-fiber's own render.
  useFrame(() => composer.current?.render(), 1);
  return null;
}
