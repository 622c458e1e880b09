// A host with no engine. It draws a sky and a flat field into its own multisampled colour and depth, lets Birnam
// draw over them, and resolves to the canvas.

import { Birnam } from 'birnam';
import { Controls } from 'birnam/controls';
import { showError, withProgress } from '../../www/shared/messages.js';
import { canvas, plantForest, requireWebgpu } from '../small.js';

const FOV_Y = 50;
/** With a `position` camera, depth is this over the distance along the view. */
const NEAR = 0.01;

// The sky, and the plane y = 0 with its depth. `ray` is the direction through a pixel, of length 1 along the view.
const BACKDROP = /* wgsl */ `
  struct Camera { forward: vec3f, height: f32, right: vec3f, up: vec3f }
  struct Corner { @builtin(position) position: vec4f, @location(0) ray: vec3f }
  struct Pixel { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }

  @group(0) @binding(0) var<uniform> camera: Camera;

  @vertex fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let clip = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Corner(vec4f(clip, 0.0, 1.0), camera.forward + clip.x * camera.right + clip.y * camera.up);
  }

  @fragment fn pixel(corner: Corner) -> Pixel {
    let sky = mix(vec3f(0.85, 0.88, 0.9), vec3f(0.4, 0.6, 0.85), sqrt(saturate(2.0 * normalize(corner.ray).y)));
    let color = select(sky, vec3f(0.2, 0.25, 0.13), corner.ray.y < 0.0);
    return Pixel(vec4f(color, 1.0), max(-corner.ray.y, 0.0) * ${NEAR} / camera.height);
  }`;

await requireWebgpu();
const context = /** @type {GPUCanvasContext} */ (canvas.getContext('webgpu'));
const format = navigator.gpu.getPreferredCanvasFormat();

/** Makes a device, and all that the host keeps on it. */
async function connect() {
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error('The GPU has not come back.');
  // With BC or ASTC, atlases take a quarter of the memory.
  const compression = /** @type {const} */ (['texture-compression-bc', 'texture-compression-astc']);
  const device = await adapter.requestDevice({
    requiredFeatures: compression.filter((it) => adapter.features.has(it)),
  });
  context.configure({ device, format });
  const module = device.createShaderModule({ code: BACKDROP });
  const backdrop = device.createRenderPipeline({
    layout: 'auto',
    vertex: { module },
    fragment: { module, targets: [{ format }] },
    depthStencil: { format: 'depth32float', depthWriteEnabled: true, depthCompare: 'always' },
    multisample: { count: 4 },
  });
  const camera = device.createBuffer({ size: 48, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
  const entries = [{ binding: 0, resource: { buffer: camera } }];
  const bindings = device.createBindGroup({ layout: backdrop.getBindGroupLayout(0), entries });
  return { device, backdrop, camera, bindings };
}

let gpu = await connect();
/** @type {{ color: GPUTexture, depth: GPUTexture } | undefined} */
let target;

const birnam = await Birnam.create({ device: gpu.device });
await plantForest(birnam);
const controls = new Controls(canvas, { position: [0, 30, 0], target: [80, 20, 0], maxDistance: 3000 });

/** The host owns the device, so it replaces a lost one. Birnam keeps its assets and instances meanwhile. */
async function reconnect() {
  try {
    [gpu, target] = [await connect(), undefined];
    await withProgress('The GPU was reset. Restoring the picture', (task) => birnam.setDevice(gpu.device, task));
  } catch (error) {
    showError(error, { label: 'Try again', act: reconnect });
  }
}
birnam.addEventListener('statechange', () => birnam.state === 'lost' && reconnect());

function fitTarget() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.max(Math.round(side * devicePixelRatio), 1),
  );
  if (target?.color.width === width && target.color.height === height) return target;
  Object.values(target ?? {}).forEach((texture) => texture.destroy());
  Object.assign(canvas, { width, height });
  /** @param {GPUTextureFormat} format */
  const texture = (format) =>
    gpu.device.createTexture({
      size: [width, height],
      format,
      sampleCount: 4,
      usage: GPUTextureUsage.RENDER_ATTACHMENT,
    });
  return (target = { color: texture(format), depth: texture('depth32float') });
}

/**
 * @param {GPURenderPassDescriptor} descriptor
 * @param {(pass: GPURenderPassEncoder) => void} [draw]
 */
function submitPass(descriptor, draw) {
  const encoder = gpu.device.createCommandEncoder();
  const pass = encoder.beginRenderPass(descriptor);
  draw?.(pass);
  pass.end();
  gpu.device.queue.submit([encoder.finish()]);
}

/**
 * The backdrop's `Camera`.
 * @param {import('birnam/controls').Pose} pose
 * @param {number} aspect
 */
function cameraUniform({ position, target }, aspect) {
  const gaze = target.map((value, axis) => value - position[axis]);
  const [x, y, z] = gaze.map((value) => value / Math.hypot(...gaze));
  const half = Math.tan((FOV_Y * Math.PI) / 360) / Math.hypot(x, z);
  const right = [-z, 0, x].map((value) => value * half * aspect);
  const up = [-x * y, x * x + z * z, -z * y].map((value) => value * half);
  return new Float32Array([x, y, z, position[1], ...right, 0, ...up, 0]);
}

function frame() {
  requestAnimationFrame(frame);
  if (birnam.state !== 'ready') return;
  const { color, depth } = fitTarget();
  const pose = controls.update();
  gpu.device.queue.writeBuffer(gpu.camera, 0, cameraUniform(pose, color.width / color.height));
  const view = color.createView();
  submitPass(
    {
      colorAttachments: [{ view, loadOp: 'clear', storeOp: 'store' }],
      depthStencilAttachment: {
        view: depth.createView(),
        depthLoadOp: 'clear',
        depthClearValue: 0,
        depthStoreOp: 'store',
      },
    },
    (pass) => {
      pass.setPipeline(gpu.backdrop);
      pass.setBindGroup(0, gpu.bindings);
      pass.draw(3);
    },
  );

  birnam.setCamera({ ...pose, fovY: FOV_Y });
  birnam.render({ color, depth });

  const resolveTarget = context.getCurrentTexture().createView();
  submitPass({ colorAttachments: [{ view, resolveTarget, loadOp: 'load', storeOp: 'discard' }] });
}
requestAnimationFrame(frame);
