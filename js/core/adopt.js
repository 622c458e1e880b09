// wgpu 31 wraps a foreign GPUTexture, but has no such call for a GPUDevice: its only way to one is to ask
// `navigator.gpu` itself, and a custom back end would repeat all of its browser code. So for exactly one synchronous call, in which it asks for an adapter,
// `navigator.gpu.requestAdapter` is shadowed by a function whose adapter hands out that device.

import { Device } from '../wasm/birnam.js';

/** @param {GPUDevice} device */
export function adopt(device) {
  const { gpu } = navigator;
  const adapter = { features: device.features, limits: device.limits, requestDevice: async () => device };
  // The host, or a debugging tool, may have shadowed it first.
  const before = Object.getOwnPropertyDescriptor(gpu, 'requestAdapter');
  Object.defineProperty(gpu, 'requestAdapter', { value: async () => adapter, configurable: true });
  try {
    return Device.request();
  } finally {
    if (before) Object.defineProperty(gpu, 'requestAdapter', before);
    else Reflect.deleteProperty(gpu, 'requestAdapter');
  }
}
