// The versions of each host that Birnam installs beside, works with and refuses.

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../scripts/setup/shell.js';
import { emptyProject, npm, packInto } from './support/consumer.js';
import { engineRunner } from './support/engines.js';

/** npm resolves peers from manifests alone. These have the names, versions and peer ranges of the published packages. */
const MANIFESTS = {
  'three-0.182.0': {},
  'three-0.187.0': {},
  'three-9.0.0': {},
  'postprocessing-6.39.6': { three: '>= 0.168.0 < 0.188.0' },
  'react-18.3.1': {},
  'react-19.3.1': {},
  'react-three-fiber-8.18.0': { react: '>=18 <19', three: '>=0.133' },
  'react-three-fiber-9.8.2': { react: '>=19 <19.4', three: '>=0.156' },
  'babylonjs-core-8.0.0': {},
};
const SCOPED = { 'react-three-fiber': '@react-three/fiber', 'babylonjs-core': '@babylonjs/core' };

test('the packed package installs with no flags beside any host, old or yet to come', () => {
  const store = emptyProject();
  for (const [file, peerDependencies] of Object.entries(MANIFESTS)) {
    const [, name, version] = /(.*)-(.*)/.exec(file);
    mkdirSync(join(store, file));
    writeFileSync(
      join(store, file, 'package.json'),
      JSON.stringify({ name: SCOPED[name] ?? name, version, peerDependencies }),
    );
  }
  npm(store, 'pack', ...Object.keys(MANIFESTS).map((file) => `./${file}`));
  const birnam = packInto(store).replace('.tgz', '');
  /** `--offline` only keeps npm from the network. */
  const install = (...files) => {
    const project = emptyProject();
    npm(project, 'install', '--offline', ...[...files, birnam].map((file) => join(store, `${file}.tgz`)));
    return existsSync(join(project, 'node_modules', 'birnam', 'js', 'three.js'));
  };
  assert.ok(install('three-0.182.0', 'postprocessing-6.39.6'));
  assert.ok(install('three-0.187.0', 'react-19.3.1', 'react-three-fiber-9.8.2'));
  assert.ok(install('three-9.0.0', 'react-18.3.1', 'react-three-fiber-8.18.0'));
  assert.ok(install('babylonjs-core-8.0.0'));
  assert.throws(() => install('three-9.0.0', 'postprocessing-6.39.6'), /ERESOLVE/);
});

const versionOf = (folder) => JSON.parse(readFileSync(join(ROOT, 'node_modules', folder, 'package.json'))).version;

for (const [host, body, option, folders] of [
  ['WebGLRenderer', ({ inThree }) => inThree('WebGLRenderer'), 'three', ['three-oldest-webgl', 'three']],
  ['WebGPURenderer', ({ inThree }) => inThree('WebGPURenderer'), 'three', ['three-oldest-webgpu', 'three']],
  ['Babylon.js', ({ inBabylon }) => inBabylon(), 'babylon', ['babylon-oldest', '@babylonjs/core']],
]) {
  for (const folder of folders) {
    test(`${host} ${versionOf(folder)} draws, hides, shadows, picks and counts an instance`, async (t) => {
      const { version, ...seen } = await (await engineRunner('hosts.js', { [option]: folder }))(t, body);
      assert.ok(versionOf(folder).startsWith(version), version);
      const picks = [
        [false, true],
        [true, true],
      ];
      assert.deepEqual(seen, { hues: ['blue', 'red'], casts: true, picks, counts: true });
    });
  }
}

test('a version that is too old is refused by name, and so is one that lacks a private member', async (t) => {
  const inBrowser = await engineRunner('hosts.js', { three: 'three-oldest-webgl' });
  const tooOld = await inBrowser(t, async ({ refusal }) => {
    const [{ WebGPURenderer }, { Impostors }] = await Promise.all([import('three/webgpu'), import('birnam/three')]);
    return refusal(Impostors.create(new WebGPURenderer()));
  });
  assert.match(tooOld, /^unsupported-host: .*WebGPURenderer 0\.182, and Birnam needs 0\.187 or later/);
  const changed = await (
    await engineRunner('three.js')
  )(t, async ({ Impostors, newRenderer, refusal }) => {
    const renderer = await newRenderer().init();
    renderer.lighting.getNode = undefined;
    return refusal(Impostors.create(renderer));
  });
  assert.match(changed, /^unsupported-host: three\.js r\d+ has no renderer\.lighting\.getNode/);
});
