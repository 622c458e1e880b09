// A host with no engine. It draws a sky and a flat field into its own multisampled colour and depth, lets Birnam
// draw over them, and resolves to the canvas.

import { Birnam } from 'birnam';
import { canvas, plantForest, requireWebgpu } from '../small.js';

const EYE_HEIGHT = 30;
const FOV_Y = 50;
/** With a `position` camera, depth is this over the distance along the view. */
const NEAR = 0.01;

await requireWebgpu();
const adapter = /** @type {GPUAdapter} */ (await navigator.gpu.requestAdapter());
const device = await adapter.requestDevice();
const context = /** @type {GPUCanvasContext} */ (canvas.getContext('webgpu'));
const format = navigator.gpu.getPreferredCanvasFormat();
context.configure({ device, format });

// The camera stays level, so the field's distance depends on a pixel's height alone.
const module = device.createShaderModule({
  code: /* wgsl */ `
    struct Corner { @builtin(position) position: vec4f, @location(0) slope: f32 }
    struct Pixel { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }

    @vertex fn corner(@builtin(vertex_index) index: u32) -> Corner {
      let clip = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
      return Corner(vec4f(clip, 0.0, 1.0), clip.y * tan(radians(${FOV_Y}.0 / 2.0)));
    }

    @fragment fn pixel(corner: Corner) -> Pixel {
      let sky = mix(vec3f(0.85, 0.88, 0.9), vec3f(0.4, 0.6, 0.85), sqrt(saturate(2.0 * corner.slope)));
      let color = select(sky, vec3f(0.2, 0.25, 0.13), corner.slope < 0.0);
      return Pixel(vec4f(color, 1.0), max(-corner.slope, 0.0) * ${NEAR / EYE_HEIGHT});
    }`,
});
const backdrop = device.createRenderPipeline({
  layout: 'auto',
  vertex: { module },
  fragment: { module, targets: [{ format }] },
  depthStencil: { format: 'depth32float', depthWriteEnabled: true, depthCompare: 'always' },
  multisample: { count: 4 },
});

const birnam = await Birnam.create({ device });
await plantForest(birnam);

/** @type {{ color: GPUTexture, depth: GPUTexture } | undefined} */
let target;

function fitTarget() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.max(Math.round(side * devicePixelRatio), 1),
  );
  if (target?.color.width === width && target.color.height === height) return target;
  Object.values(target ?? {}).forEach((texture) => texture.destroy());
  Object.assign(canvas, { width, height });
  /** @param {GPUTextureFormat} format */
  const texture = (format) =>
    device.createTexture({ size: [width, height], format, sampleCount: 4, usage: GPUTextureUsage.RENDER_ATTACHMENT });
  return (target = { color: texture(format), depth: texture('depth32float') });
}

/**
 * @param {GPURenderPassDescriptor} descriptor
 * @param {(pass: GPURenderPassEncoder) => void} [draw]
 */
function submitPass(descriptor, draw) {
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginRenderPass(descriptor);
  draw?.(pass);
  pass.end();
  device.queue.submit([encoder.finish()]);
}

/** @param {number} milliseconds */
function frame(milliseconds) {
  const { color, depth } = fitTarget();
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
      pass.setPipeline(backdrop);
      pass.draw(3);
    },
  );

  const heading = milliseconds / 20_000;
  birnam.setCamera({
    position: [0, EYE_HEIGHT, 0],
    target: [Math.cos(heading), EYE_HEIGHT, Math.sin(heading)],
    fovY: FOV_Y,
  });
  birnam.render({ color, depth });

  const resolveTarget = context.getCurrentTexture().createView();
  submitPass({ colorAttachments: [{ view, resolveTarget, loadOp: 'load', storeOp: 'discard' }] });
  requestAnimationFrame(frame);
}
requestAnimationFrame(frame);
