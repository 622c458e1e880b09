// The WebGL back end in a bare context, and the rules that it follows for particular devices.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('bare-webgl.js');

test('with no engine it draws meshes, cards and splats, by the given light and depth, and picks and recovers', async (t) => {
  const seen = await inBrowser(t, async ({ bareStage, CAMERA, SIZE }) => {
    const { gl, renderer, birnam, asset, id, shot } = await bareStage();
    const seen = {};
    for (const representation of ['mesh', 'impostor']) {
      birnam.configure({ representation });
      const { green } = shot(representation);
      const dark = shot('', { lights: { sunDirection: [0, 1, 0], sunColor: [0, 0, 0], ambient: [0.1, 0.1, 0.1] } });
      const hit = await renderer.pick(CAMERA, SIZE, { x: 0, y: -0.6 });
      const clipped = await renderer.pick(CAMERA, SIZE, { x: 0, y: -0.6 }, [[0, 1, 0, -3]]);
      const isAtTrunk = Math.hypot(hit.position[0], hit.position[1] - 1, hit.position[2]) < 0.6;
      seen[representation] = [
        green > 5e4,
        dark.green < green / 2,
        shot('', { wall: 0.9 }).green,
        hit.id === id,
        isAtTrunk,
        hit.base,
        clipped,
      ];
    }
    birnam.remove(id);
    await birnam.scatter({ assets: [asset], spacing: 20, area: [-300, -900, 300, -600] });
    const { green } = shot('splats');
    const { drawn } = await birnam.stats();
    seen.far = [green > 1e4, drawn.cards, drawn.splats > 100];

    const loss = gl.getExtension('WEBGL_lose_context');
    const changed = () =>
      new Promise((done) => birnam.addEventListener('statechange', () => setTimeout(done), { once: true }));
    await Promise.all([changed(), loss.loseContext()]);
    await Promise.all([changed(), loss.restoreContext()]);
    seen.recovered = shot().green === green;
    seen.engines = performance.getEntriesByType('resource').filter(({ name }) => name.includes('three')).length;
    return seen;
  });
  const near = [true, true, 0, true, true, [0, 0, 0], null];
  assert.deepEqual(seen, { mesh: near, impostor: near, far: [true, 0, true], recovered: true, engines: 0 });
});

test('loading and picking work in whatever state a host has left, and leave it so', async (t) => {
  const seen = await inBrowser(t, async ({ bareStage, CAMERA, SIZE }) => {
    const { gl, renderer, birnam, id, shot } = await bareStage();
    const before = shot().green;
    const pieces = [gl.SCISSOR_TEST, gl.CULL_FACE, gl.BLEND, gl.STENCIL_TEST, gl.RASTERIZER_DISCARD];
    pieces.forEach((capability) => gl.enable(capability));
    gl.scissor(9, 9, 1, 1);
    gl.colorMask(false, false, true, true);
    gl.depthMask(false);
    gl.depthFunc(gl.NEVER);
    gl.activeTexture(gl.TEXTURE2);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, gl.createBuffer());
    gl.bindVertexArray(gl.createVertexArray());
    gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, true);
    gl.pixelStorei(gl.UNPACK_ROW_LENGTH, 7);
    const names = [
      ...pieces,
      ...[gl.COLOR_WRITEMASK, gl.DEPTH_WRITEMASK, gl.DEPTH_FUNC, gl.ACTIVE_TEXTURE, gl.TEXTURE_BINDING_2D, gl.VIEWPORT],
      ...[
        gl.PIXEL_UNPACK_BUFFER_BINDING,
        gl.VERTEX_ARRAY_BINDING,
        gl.ELEMENT_ARRAY_BUFFER_BINDING,
        gl.FRAMEBUFFER_BINDING,
      ],
      ...[gl.UNPACK_FLIP_Y_WEBGL, gl.UNPACK_ROW_LENGTH, gl.CURRENT_PROGRAM],
    ];
    const state = () => names.map((name) => gl.getParameter(name)).map((it) => (it?.length ? String(it) : it));
    const left = state();
    const again = await birnam.loadAsset('/saved/hemi-octahedral.glb');
    birnam.remove(id);
    const [other] = birnam.add(again, { positions: [0, 0, 0] });
    const hit = await renderer.pick(CAMERA, SIZE, { x: 0, y: -0.6 });
    const changed = state().flatMap((value, i) => (value === left[i] ? [] : [i]));
    pieces.forEach((capability) => gl.disable(capability));
    gl.colorMask(true, true, true, true);
    gl.depthMask(true);
    return [hit?.id === other, changed, shot().green === before, gl.getError()];
  });
  assert.deepEqual(seen, [true, [], true, 0]);
});

test('without BC7 an atlas becomes ASTC and looks the same, and without either the cost is reported', async (t) => {
  const seen = await inBrowser(t, async ({ bareStage, differing, warnings }) => {
    const told = warnings();
    const noBc7 = { EXT_texture_compression_bptc: null };
    // One step of alpha to coverage would count as a difference.
    const [rows, blended] = [[], { target: { multisampled: false } }];
    for (const extensions of [{ ...noBc7, WEBGL_compressed_texture_astc: null }, noBc7, {}]) {
      const { birnam, asset, shot } = await bareStage(extensions);
      birnam.configure({ representation: 'impostor' });
      rows.push({
        picture: shot(`encoding-${rows.length}`, blended),
        bytes: asset.gpuBytes,
        compressed: asset.info.compressed,
      });
    }
    const [plain, astc, bc7] = rows;
    return {
      compressed: rows.map((row) => row.compressed),
      bytes: [plain.bytes / bc7.bytes, astc.bytes / bc7.bytes],
      brightness: astc.picture.green / bc7.picture.green,
      differing: differing(astc.picture, bc7.picture),
      told,
    };
  });
  t.diagnostic(JSON.stringify(seen));
  assert.deepEqual([seen.compressed, seen.bytes.map(Math.round), seen.told.length], [[false, true, true], [4, 1], 1]);
  assert.match(seen.told[0], /four times the memory/);
  assert.ok(Math.abs(seen.brightness - 1) < 0.03 && seen.differing < 0.01);
});

test('draws take flat varyings from the first vertex, and then restore the convention', async (t) => {
  const seen = await inBrowser(t, async ({ bareStage }) => {
    const calls = [];
    const extension = { FIRST_VERTEX_CONVENTION_WEBGL: 'first', PROVOKING_VERTEX_WEBGL: 'convention' };
    extension.provokingVertexWEBGL = (convention) => calls.push(convention);
    const { getParameter, drawElementsInstanced } = WebGL2RenderingContext.prototype;
    Object.assign(WebGL2RenderingContext.prototype, {
      getParameter(name) {
        return name === 'convention' ? 'last' : getParameter.call(this, name);
      },
      drawElementsInstanced(...given) {
        calls.push('draw');
        drawElementsInstanced.apply(this, given);
      },
    });
    (await bareStage({ WEBGL_provoking_vertex: extension })).shot();
    return calls.filter((call, i) => call !== calls[i - 1]);
  });
  assert.deepEqual(seen, ['first', 'draw', 'last']);
});

test("the GLSL suits ANGLE's Direct3D back end and Adreno's drivers", async (t) => {
  const sources = await inBrowser(t, async ({ bareStage, glsl }) => {
    await bareStage();
    return ['cards', 'solids', 'splats', 'meshes'].flatMap((program) =>
      ['vertex', 'color', 'host', 'pick'].map((entry) => glsl(program, entry)),
    );
  });
  assert.equal(sources.flat().length, 32);
  for (const [declarations, main] of sources) {
    // A host declares its own attributes between the two, and ANGLE crashes on one that follows a use of gl_InstanceID.
    assert.doesNotMatch(declarations, /gl_InstanceID/);
    assert.doesNotMatch(main, /^in /m);
    // Some drivers narrow a struct's members to 16 bits. Only tile numbers, which fit, are integers in one.
    const members = [...declarations.matchAll(/^struct \w+ {\n([^}]*)\n}/gm)].flatMap(([, body]) => body.split('\n'));
    const risky = members.filter(
      (member) => !/^(highp (float|vec\d)|bool|birnam_\w+) \w+;$|^highp uvec3 tiles;$/.test(member),
    );
    assert.deepEqual([members.length > 0, risky], [declarations.includes('struct '), []]);
  }
});

test('a stream loads the tiles around the camera, and they are drawn until it is disposed', async (t) => {
  const seen = await inBrowser(t, async ({ bareStage }) => {
    const { birnam, asset, id, shot } = await bareStage();
    const alone = shot().green;
    birnam.remove(id);
    const asked = [];
    const load = (x, z) => (
      asked.push([x, z]),
      x === 0 && z === 0 ? [{ asset, transforms: { positions: [0, 0, 0] } }] : null
    );
    const stream = await birnam.stream({ reach: 10, tiles: { size: 100, load } });
    const arrived = new Promise((done) => birnam.addEventListener('tileload', ({ tile }) => tile.x === 0 && done()));
    const before = shot().green;
    await arrived;
    const streamed = shot().green;
    stream.dispose();
    return [asked.every(([x, z]) => [-1, 0].includes(x) && z === 0), before, streamed === alone, shot().green];
  });
  assert.deepEqual(seen, [true, 0, true, 0]);
});
