// Gives wgpu a GPUDevice that already exists.
//
// wgpu 31 can wrap a foreign GPUTexture but not a GPUDevice, which it always requests from `navigator.gpu`. A custom
// back end would repeat all of its browser code. So for one synchronous call, `navigator.gpu.requestAdapter` is
// replaced by a function whose adapter returns the device.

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
