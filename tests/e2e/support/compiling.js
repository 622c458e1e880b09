// Runs in the browser: notes how each of Birnam's pipelines is made, and whether it is used.

export * from './kit.js';

/** Birnam names a pipeline after its last entry point, which an engine does not. */
const isBirnams = ({ label, compute, fragment }) => label === (compute ?? fragment)?.entryPoint;

/** Gives a function that tells the names of those made at once, made ahead, and made in vain. */
export function watchPipelines() {
  const [atOnce, ahead, names, used] = [[], [], new Map(), new Set()];
  const wrap = (prototype, name, note) => {
    const own = prototype[name];
    prototype[name] = function (argument) {
      const result = own.call(this, argument);
      note(argument, result);
      return result;
    };
  };
  for (const name of ['createComputePipeline', 'createRenderPipeline']) {
    wrap(GPUDevice.prototype, name, (descriptor) => isBirnams(descriptor) && atOnce.push(descriptor.label));
    wrap(GPUDevice.prototype, `${name}Async`, (descriptor, promise) => {
      if (!isBirnams(descriptor)) return;
      ahead.push(descriptor.label);
      promise.then((pipeline) => names.set(pipeline, descriptor.label));
    });
  }
  for (const { prototype } of [GPUComputePassEncoder, GPURenderPassEncoder, GPURenderBundleEncoder]) {
    wrap(prototype, 'setPipeline', (pipeline) => used.add(pipeline));
  }
  const inVain = () => [...names].filter(([pipeline]) => !used.has(pipeline)).map(([, name]) => name);
  return () => ({ atOnce: [...atOnce], ahead: [...ahead], inVain: inVain() });
}

/**
 * Reports finished work as Firefox does: at the next submission, or after 100 ms. Chromium reports at once, often before
 * a prompt is due. Gives a function that counts the empty submissions.
 */
export function reportAsFirefox() {
  const { submit } = GPUQueue.prototype;
  const waiting = [];
  let prompts = 0;
  GPUQueue.prototype.submit = function (list) {
    prompts += Number(list.length === 0);
    submit.call(this, list);
    for (const report of waiting.splice(0)) report();
  };
  const delayed = (own) =>
    async function (...args) {
      await own.apply(this, args);
      await new Promise((report) => {
        waiting.push(report);
        setTimeout(report, 100);
      });
    };
  GPUQueue.prototype.onSubmittedWorkDone = delayed(GPUQueue.prototype.onSubmittedWorkDone);
  GPUBuffer.prototype.mapAsync = delayed(GPUBuffer.prototype.mapAsync);
  return () => prompts;
}

/** Has the browser refuse the shaders with this entry point, until the result is called. */
export function spoil(entryPoint) {
  const own = GPUDevice.prototype.createShaderModule;
  GPUDevice.prototype.createShaderModule = function ({ code, ...rest }) {
    return own.call(this, {
      ...rest,
      code: code.includes(`fn ${entryPoint}(`) ? `${code}const a = no_such_name;` : code,
    });
  };
  return () => (GPUDevice.prototype.createShaderModule = own);
}
