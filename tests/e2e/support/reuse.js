// Runs in the browser: lets one page serve test after test.
//
// A software GPU takes seconds to compile Birnam's pipelines, and next to nothing on a device that already has them.
// So a device that outlives a test is handed to a later one that asks for the like. Within a test, each request still
// gets a device of its own.

import { Birnam } from 'birnam';

/** Each living device, with what it was asked for. */
const requests = new Map();
let spare = [];
const birnams = [];
/** A device forgets a pipeline that nothing refers to. */
const pipelines = new WeakMap();

const { requestDevice } = GPUAdapter.prototype;
GPUAdapter.prototype.requestDevice = async function (descriptor) {
  const request = JSON.stringify(descriptor ?? {});
  const index = spare.findIndex((device) => requests.get(device) === request);
  if (index >= 0) return spare.splice(index, 1)[0];
  const device = await requestDevice.call(this, descriptor);
  requests.set(device, request);
  pipelines.set(device, []);
  device.lost.then(() => requests.delete(device));
  return device;
};

for (const name of Object.keys(GPUDevice.prototype).filter((name) => /^create.*Pipeline/.test(name))) {
  const create = GPUDevice.prototype[name];
  GPUDevice.prototype[name] = function (descriptor) {
    const pipeline = create.call(this, descriptor);
    pipelines.get(this)?.push(pipeline);
    return pipeline;
  };
}

const { destroy } = GPUDevice.prototype;
let isTidying = false;
GPUDevice.prototype.destroy = function () {
  if (isTidying) return;
  requests.delete(this);
  destroy.call(this);
};

const { create } = Birnam;
Birnam.create = async (...args) => {
  const birnam = await create.apply(Birnam, args);
  birnams.push(birnam);
  return birnam;
};

const classes = Object.getOwnPropertyNames(globalThis).filter((name) => /^(GPU|Cache)/.test(name));
/** What tests replace parts of. */
const patchable = [
  globalThis,
  console,
  caches,
  navigator.gpu,
  ...classes.flatMap((name) => globalThis[name].prototype ?? []),
];

/** Runs a test's body, and then undoes its patches and disposes of what it made. */
export async function isolated(body) {
  const before = patchable.map((object) => Object.getOwnPropertyDescriptors(object));
  const result = await body();
  for (const [index, object] of patchable.entries()) {
    Object.defineProperties(object, before[index]);
    if (object === globalThis) continue;
    for (const name of Object.getOwnPropertyNames(object)) if (!Object.hasOwn(before[index], name)) delete object[name];
  }
  isTidying = true;
  for (const birnam of birnams.splice(0)) birnam.dispose();
  isTidying = false;
  document.body.replaceChildren();
  // Errors in what it submitted last are still its own.
  await Promise.allSettled([...requests.keys()].map(({ queue }) => queue.onSubmittedWorkDone()));
  spare = [...requests.keys()];
  return result;
}
