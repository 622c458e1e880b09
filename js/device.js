// Which device an engine is on, and what happens when that is lost.

import { adopt } from './adopt.js';
import { badArgument, BirnamError } from './error.js';
import { runTask } from './task.js';
import { Device } from './wasm/birnam.js';

/** @import { Running } from './task.js' */
/** @import { Engine } from './wasm/birnam.js' */

/** The waits before each attempt to replace a device. Just after a crash, the browser has no adapter to give. */
const RETRY_MS = [0, 100, 500, 2000, 5000];
/** A device that has lasted this long starts the attempts afresh. One that keeps failing sooner is given up on. */
const STABLE_MS = 3000;

export async function findAdapter() {
  return (await globalThis.navigator?.gpu?.requestAdapter({ powerPreference: 'high-performance' })) ?? undefined;
}

/** @param {unknown} [cause] */
export function noWebgpu(cause) {
  let reason = 'This browser has no WebGPU. Use a current Chrome, Edge, Firefox or Safari.';
  if (globalThis.isSecureContext === false)
    reason = 'WebGPU needs a secure page. Serve it over HTTPS, or from localhost.';
  else if (globalThis.navigator?.gpu) {
    reason =
      'WebGPU found no usable GPU. Turn on hardware acceleration in the browser, and update the graphics driver.';
  }
  return new BirnamError('no-webgpu', reason, { cause });
}

/**
 * A device with default limits. The wasm must have loaded.
 * @param {GPUAdapter | undefined} adapter
 */
export async function requestDevice(adapter) {
  if (!adapter) throw noWebgpu();
  const wanted = /** @type {GPUFeatureName[]} */ (Device.optionalFeatures());
  const requiredFeatures = wanted.filter((feature) => adapter.features.has(feature));
  return adapter.requestDevice({ label: 'Birnam', requiredFeatures }).catch((cause) => Promise.reject(noWebgpu(cause)));
}

/** @param {unknown} device */
export function checkDevice(device) {
  if (typeof GPUDevice === 'undefined' || !(device instanceof GPUDevice))
    throw badArgument('device', 'must be a GPUDevice');
}

export class DeviceLink {
  #engine;
  #lifetime;
  #onChange;
  #device;
  #owned = false;
  #lost = false;
  #since = 0;
  #attempts = 0;
  /** Counts moves, so that one can tell that a later one has replaced it. */
  #moves = 0;
  #movesUnderWay = 0;

  /**
   * @param {{ engine: Engine, device: GPUDevice, owned: boolean, lifetime: AbortSignal, onChange: () => void }} parts
   */
  constructor({ engine, device, owned, lifetime, onChange }) {
    this.#engine = engine;
    this.#lifetime = lifetime;
    this.#onChange = onChange;
    this.#device = device;
    this.#use(device, owned);
  }

  get device() {
    return this.#device;
  }

  get lost() {
    return this.#lost;
  }

  /**
   * @param {GPUDevice} device
   * @param {Running} task
   * @param {boolean} [owned]
   */
  async move(device, task, owned = false) {
    const move = ++this.#moves;
    if (device === this.#device && !this.#lost && this.#movesUnderWay === 0) return;
    this.#movesUnderWay++;
    try {
      const wasLost = this.#lost;
      const attempt = async () => this.#engine.setDevice(await adopt(device), task);
      // A host that destroys its old device and calls at once gets here before the news of that loss, which ends the move.
      await attempt().catch((error) =>
        !wasLost && this.#lost && move === this.#moves ? attempt() : Promise.reject(error),
      );
    } finally {
      this.#movesUnderWay--;
    }
    const [wasLost, ours] = [this.#lost, owned || (this.#owned && device === this.#device)];
    if (device !== this.#device) this.release();
    this.#use(device, ours);
    if (wasLost) this.#onChange();
  }

  /** Destroys the device, unless it is the host's. */
  release() {
    if (this.#owned) this.#device.destroy();
  }

  /**
   * @param {GPUDevice} device
   * @param {boolean} owned
   */
  #use(device, owned) {
    [this.#device, this.#owned, this.#lost, this.#since] = [device, owned, false, performance.now()];
    // A host's device may outlive this link by far, and must not keep it alive.
    DeviceLink.#watch(device, new WeakRef(this));
  }

  /**
   * @param {GPUDevice} device
   * @param {WeakRef<DeviceLink>} weak
   */
  static async #watch(device, weak) {
    await device.lost;
    const link = weak.deref();
    if (link) link.#noteLoss(device);
  }

  /** @param {GPUDevice} device */
  #noteLoss(device) {
    if (device !== this.#device || this.#lost || this.#lifetime.aborted) return;
    this.#lost = true;
    this.#engine.loseDevice();
    if (performance.now() - this.#since > STABLE_MS) this.#attempts = 0;
    if (this.#owned) this.#recover();
    this.#onChange();
  }

  async #recover() {
    let failure;
    const wanted = () => this.#lost && this.#owned && !this.#lifetime.aborted;
    while (this.#attempts < RETRY_MS.length) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS[this.#attempts++]));
      if (!wanted()) return;
      /** @type {GPUDevice | undefined} */
      let device;
      try {
        const fresh = (device = await requestDevice(await findAdapter()));
        // A device that the host is handing over goes first.
        if (!wanted() || this.#movesUnderWay > 0) device.destroy();
        else return await runTask(this.#lifetime, {}, (task) => this.move(fresh, task, true));
      } catch (error) {
        device?.destroy();
        failure = error;
      }
    }
    if (wanted()) console.error('Birnam: the GPU device cannot be replaced. Reload, or call setDevice.', failure ?? '');
  }
}
