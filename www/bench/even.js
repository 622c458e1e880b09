// Even time: a frame's time when compute shaders have no more of the GPU than graphics has. docs/reference/performance.md has
// the method. On a user's GPU it is plain time; a data-centre GPU gives compute many times the units.
//
// While a frame is being timed, every dispatch first runs as k copies side by side, along z, on scratch copies of the
// buffers that it writes. That is what is timed. It then runs once on the real buffers, untimed.

import { mean, median, untilDone } from './timing.js';

/** Under this, the two kinds of shader share their units, and the difference is only the rasteriser's overhead. */
const MIN_UNEVEN = 2;
const MAX_PASSES = 1024;

/** Arithmetic and filtered reads, mixed about as in a frame. */
const PROBE = /* wgsl */ `
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var filtered: sampler;
@group(0) @binding(2) var result: texture_storage_2d<rgba8unorm, write>;
override ROUNDS: u32;

fn work(pixel: vec2f) -> vec4f {
  var sum = vec4(pixel, pixel.yx) * 1e-3;
  for (var round = 0u; round < ROUNDS; round++) {
    sum += textureSampleLevel(picture, filtered, pixel * 1e-3 + f32(round) * 0.01, 0.0);
    for (var step = 0; step < 8; step++) { sum = sum.yzwx * sum * 0.25 + 0.3; }
  }
  return sum;
}
@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
  return vec4(vec2f(vec2(i & 1u, i >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}
@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f { return work(at.xy); }
@compute @workgroup_size(8, 8) fn compute(@builtin(global_invocation_id) id: vec3u) {
  textureStore(result, id.xy, work(vec2f(id.xy) + 0.5));
}`;

/**
 * How many times as fast one function runs in a compute shader as in a fragment shader.
 * @param {GPUDevice} device
 */
export async function measureK(device) {
  // A software adapter has one set of cores, and would take minutes to say so.
  if (device.adapterInfo.isFallbackAdapter) return 1;
  const [side, module] = [2048, device.createShaderModule({ code: PROBE })];
  const { RENDER_ATTACHMENT, STORAGE_BINDING, TEXTURE_BINDING } = GPUTextureUsage;
  const format = 'rgba8unorm';
  const target = device.createTexture({ size: [side, side], format, usage: RENDER_ATTACHMENT | STORAGE_BINDING });
  const picture = device.createTexture({ size: [256, 256], format, usage: TEXTURE_BINDING });
  const resources = [picture.createView(), device.createSampler({ magFilter: 'linear' }), target.createView()];
  const constants = { ROUNDS: 256 };
  const drawn = device.createRenderPipeline({
    layout: 'auto',
    vertex: { module },
    fragment: { module, constants, targets: [{ format }] },
  });
  const computed = device.createComputePipeline({ layout: 'auto', compute: { module, constants } });
  const [drawnGroup, computedGroup] = [drawn, computed].map((pipeline, index) =>
    device.createBindGroup({
      layout: pipeline.getBindGroupLayout(0),
      entries: resources.slice(0, 2 + index).map((resource, binding) => ({ binding, resource })),
    }),
  );

  /** @param {GPUCommandEncoder} encoder */
  const draw = (encoder) => {
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: target.createView(), loadOp: 'clear', storeOp: 'store' }],
    });
    pass.setPipeline(drawn);
    pass.setBindGroup(0, drawnGroup);
    pass.draw(3);
    pass.end();
  };
  /** @type {(encoder: GPUCommandEncoder, copies: number) => void} */
  const compute = (encoder, copies) => {
    const pass = encoder.beginComputePass();
    pass.setPipeline(computed);
    pass.setBindGroup(0, computedGroup);
    pass.dispatchWorkgroups(side / 8, side / 8, copies);
    pass.end();
  };
  /** @param {(encoder: GPUCommandEncoder) => void} record */
  const time = async (record) => {
    const times = [];
    for (let run = 0; run < 5; run++) {
      const encoder = device.createCommandEncoder();
      record(encoder);
      times.push(await untilDone(device, () => device.queue.submit([encoder.finish()])));
    }
    return median(times);
  };
  // A second estimate, from runs of about equal length, leaves out the wait for the GPU's answer.
  const drawMs = await time(draw);
  const copies = Math.max(Math.round(drawMs / (await time((encoder) => compute(encoder, 1)))), 1);
  const k = (copies * drawMs) / (await time((encoder) => compute(encoder, copies)));
  for (const texture of [target, picture]) texture.destroy();
  return k;
}

/** @param {number} k */
export const copiesFor = (k) => (k < MIN_UNEVEN ? 1 : Math.round(k));

/** @param {Record<string, number>} passes */
export const totalMs = (passes) => Object.values(passes).reduce((sum, milliseconds) => sum + milliseconds, 0);

/**
 * Clears, copies and the gaps between passes, which no timestamp sees.
 * @param {number} plainMs Of one frame among many that are queued.
 * @param {Record<string, number>[]} frames The passes of the same frames, with each dispatch run once.
 */
export const betweenPassesMs = (plainMs, frames) => Math.max(plainMs - mean(frames.map(totalMs)), 0);

/** Stands between a device and those who draw on it. Make it before anything that it is to time. */
export class EvenClock {
  #device;
  #queries;
  /** The bindings of each layout that a shader may write. @type {WeakMap<GPUBindGroupLayout, number[]>} */
  #written = new WeakMap();
  /** @type {WeakMap<GPUBindGroup, GPUBindGroupDescriptor>} */
  #descriptors = new WeakMap();
  /** @type {WeakMap<GPUBuffer, GPUBuffer>} */
  #scratch = new WeakMap();
  /** The frame being timed. @type {{ copies: number, names: string[] } | undefined} */
  #frame;

  /** @param {GPUDevice} device With `timestamp-query`. */
  constructor(device) {
    this.#device = device;
    this.#queries = device.createQuerySet({ type: 'timestamp', count: 2 * MAX_PASSES });
    const own = GPUDevice.prototype;
    device.createBuffer = (descriptor) => {
      const readable = descriptor.usage & GPUBufferUsage.STORAGE ? GPUBufferUsage.COPY_SRC : 0;
      return own.createBuffer.call(device, { ...descriptor, usage: descriptor.usage | readable });
    };
    device.createBindGroupLayout = (descriptor) => {
      const layout = own.createBindGroupLayout.call(device, descriptor);
      const written = [...descriptor.entries].filter(({ buffer }) => buffer?.type === 'storage');
      this.#written.set(
        layout,
        written.map(({ binding }) => binding),
      );
      return layout;
    };
    device.createBindGroup = (descriptor) => {
      const group = own.createBindGroup.call(device, descriptor);
      this.#descriptors.set(group, { ...descriptor, entries: [...descriptor.entries] });
      return group;
    };
    device.createCommandEncoder = (descriptor) => this.#watched(own.createCommandEncoder.call(device, descriptor));
  }

  /**
   * The milliseconds of each of a frame's passes, by name, with every dispatch run as so many copies.
   * @param {number} copies
   * @param {() => void} draw
   */
  async time(copies, draw) {
    this.start(copies);
    draw();
    return this.stop();
  }

  /**
   * Times the passes of every command encoder that is made from now until `stop`.
   * @param {number} copies
   */
  start(copies) {
    this.#frame = { copies, names: [] };
  }

  /** Gives what `time` does. The next frame may start at once. */
  async stop() {
    const [device, names] = [this.#device, this.#frame?.names ?? []];
    this.#frame = undefined;
    const { COPY_DST, COPY_SRC, MAP_READ, QUERY_RESOLVE } = GPUBufferUsage;
    const size = 16 * names.length;
    const [resolved, mapped] = [QUERY_RESOLVE | COPY_SRC, COPY_DST | MAP_READ].map((usage) =>
      device.createBuffer({ size, usage }),
    );
    const encoder = device.createCommandEncoder();
    encoder.resolveQuerySet(this.#queries, 0, 2 * names.length, resolved, 0);
    encoder.copyBufferToBuffer(resolved, 0, mapped, 0, size);
    device.queue.submit([encoder.finish()]);
    await mapped.mapAsync(GPUMapMode.READ);
    const stamps = new BigInt64Array(mapped.getMappedRange());
    /** @type {Record<string, number>} */
    const passes = {};
    for (const [index, name] of names.entries())
      passes[name] = (passes[name] ?? 0) + Math.max(Number(stamps[2 * index + 1] - stamps[2 * index]), 0) / 1e6;
    for (const buffer of [resolved, mapped]) buffer.destroy();
    return passes;
  }

  /** @param {GPUCommandEncoder} encoder */
  #watched(encoder) {
    const frame = this.#frame;
    if (!frame) return encoder;
    const own = GPUCommandEncoder.prototype;
    /** @param {string} name */
    const timed = (name = 'unnamed') => {
      const first = 2 * (frame.names.push(name) - 1);
      return { querySet: this.#queries, beginningOfPassWriteIndex: first, endOfPassWriteIndex: first + 1 };
    };
    encoder.beginRenderPass = (descriptor) =>
      own.beginRenderPass.call(encoder, { ...descriptor, timestampWrites: timed(descriptor.label) });
    encoder.beginComputePass = (descriptor) => {
      /** @type {GPUComputePipeline} */
      let pipeline;
      /** @type {GPUBindGroup} */
      let group;
      /** @type {(bound: GPUBindGroup, counts: [number, number, number], options?: GPUComputePassDescriptor) => void} */
      const dispatch = (bound, counts, options) => {
        const pass = own.beginComputePass.call(encoder, options);
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, bound);
        pass.dispatchWorkgroups(...counts);
        pass.end();
      };
      // Birnam's compute passes have one bind group and no indirect dispatch, so they call nothing else.
      return /** @type {any} */ ({
        setPipeline: (/** @type {GPUComputePipeline} */ given) => (pipeline = given),
        setBindGroup: (/** @type {number} */ _, /** @type {GPUBindGroup} */ given) => (group = given),
        dispatchWorkgroups: (across = 1, down = 1, deep = 1) => {
          const timestampWrites = timed(descriptor?.label);
          if (frame.copies === 1) return dispatch(group, [across, down, deep], { timestampWrites });
          dispatch(this.#onScratch(encoder, group), [across, down, deep * frame.copies], { timestampWrites });
          dispatch(group, [across, down, deep]);
        },
        end() {},
      });
    };
    return encoder;
  }

  /**
   * The same group, with copies of the buffers that can be written through it.
   * @param {GPUCommandEncoder} encoder
   * @param {GPUBindGroup} group
   */
  #onScratch(encoder, group) {
    const { layout, entries } = /** @type {GPUBindGroupDescriptor} */ (this.#descriptors.get(group));
    /** @param {GPUBindGroupEntry} entry */
    const redirected = (entry) => {
      if (!this.#written.get(layout)?.includes(entry.binding)) return entry;
      const resource = /** @type {GPUBufferBinding} */ (entry.resource);
      const { size, usage } = resource.buffer;
      const buffer = this.#scratch.get(resource.buffer) ?? this.#device.createBuffer({ size, usage });
      this.#scratch.set(resource.buffer, buffer);
      encoder.copyBufferToBuffer(resource.buffer, 0, buffer, 0, size);
      return { ...entry, resource: { ...resource, buffer } };
    };
    return this.#device.createBindGroup({ layout, entries: [...entries].map(redirected) });
  }
}
