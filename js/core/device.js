// Which device an engine is on, and what happens when that is lost.

import { adopt } from './adopt.js';
import { badArgument, BirnamError } from './error.js';
import { runTask } from './task.js';
import { Device } from '../wasm/birnam.js';
import { abortable } from '../workers.js';

/** @import { Running } from './task.js' */
/** @import { Engine } from '../wasm/birnam.js' */

/** The waits before each attempt to replace a device. Just after a crash, the browser has no adapter to give. */
const RETRY_MS = [0, 100, 500, 2000, 5000];
/** A device that lasts this long resets the count of attempts. If devices keep failing sooner, recovery gives up. */
const STABLE_MS = 3000;
const COMPRESSION_FEATURES = ['texture-compression-bc', 'texture-compression-astc'];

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
  // A core device never has less than WebGPU's default limits. Not every browser lists the feature that says so.
  const { maxTextureDimension2D, maxComputeInvocationsPerWorkgroup, maxColorAttachments } = device.limits;
  if (maxTextureDimension2D < 8192 || maxComputeInvocationsPerWorkgroup < 256 || maxColorAttachments < 8) {
    const message =
      "The device is in WebGPU's compatibility mode, as on older phones, and Birnam needs core WebGPU. " +
      "Ask for 'core-features-and-limits' where the adapter has it, and use 'birnam/three/webgl' elsewhere.";
    throw new BirnamError('no-webgpu', message);
  }
}

/**
 * Without a compressed format, atlases take four times the memory. A software adapter is not compressed by default.
 * @param {GPUDevice} device
 * @param {boolean} [compress]
 */
export function warnIfUncompressed(device, compress = !device.adapterInfo?.isFallbackAdapter) {
  if (!compress || COMPRESSION_FEATURES.some((feature) => device.features.has(feature))) return;
  console.warn(
    'Birnam: the device has no compressed texture format, so atlases take four times the memory. ' +
      `Request whichever of '${COMPRESSION_FEATURES.join("' and '")}' the adapter has, or pass \`compress: false\`.`,
  );
}

export class DeviceLink {
  #engine;
  #lifetime;
  #onChange;
  #onFailure;
  #device;
  /** @type {GPUDevice | undefined} A device that the host gave after a loss, and that could not be moved to. `recover` retries it. */
  #offered;
  #owned = false;
  #lost = false;
  #since = 0;
  #attempts = 0;
  /** @type {Set<Promise<void>>} Moves to another device that are under way. */
  #moves = new Set();

  /**
   * @param {{ engine: Engine, device: GPUDevice, owned: boolean, lifetime: AbortSignal, onChange: () => void,
   *   onFailure: (error: unknown) => void }} parts
   */
  constructor({ engine, device, owned, lifetime, onChange, onFailure }) {
    this.#engine = engine;
    this.#lifetime = lifetime;
    this.#onChange = onChange;
    this.#onFailure = onFailure;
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
    if (device === this.#device && !this.#lost && this.#moves.size === 0) return;
    const move = this.#move(device, task, owned).finally(() => this.#moves.delete(move));
    this.#moves.add(move);
    await move;
  }

  /**
   * @param {GPUDevice} device
   * @param {Running} task
   * @param {boolean} owned
   */
  async #move(device, task, owned) {
    try {
      await this.#engine.setDevice(await adopt(device), task);
    } catch (error) {
      if (this.#lost && !owned) this.#offered = device;
      throw error;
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
    this.#offered = undefined;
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
    if (link) link.#onLost(device);
  }

  /** @param {GPUDevice} device */
  #onLost(device) {
    if (device !== this.#device || this.#lost || this.#lifetime.aborted) return;
    this.#lost = true;
    this.#engine.loseDevice();
    if (performance.now() - this.#since > STABLE_MS) this.#attempts = 0;
    if (this.#owned) this.#recoverAutomatically();
    this.#onChange();
  }

  /**
   * Retries a failed recovery, on the device that the host last gave or else on a new one of its own.
   * @param {Running} task
   */
  async recover(task) {
    await this.#movesEnded(task);
    if (!this.#lost) return;
    if (this.#offered) return this.move(this.#offered, task);
    if (!this.#owned)
      throw new BirnamError('device-lost', "The lost device was the host's. Give another to setDevice.");
    const device = await requestDevice(await findAdapter());
    try {
      await this.#movesEnded(task);
      if (this.#lost) await this.move(device, task, true);
    } catch (error) {
      // Another call may have got there first.
      if (this.#lost) throw error;
    } finally {
      if (device !== this.#device) device.destroy();
    }
  }

  /**
   * Waits for moves under way, since a device from the host takes priority.
   * @param {Running} task
   */
  async #movesEnded({ signal }) {
    while (this.#moves.size > 0) await abortable(Promise.allSettled(this.#moves), signal);
  }

  async #recoverAutomatically() {
    /** @type {unknown} */
    let failure = new BirnamError('device-lost', 'The GPU device keeps being lost. Call recover, or reload the page.');
    const wanted = () => this.#lost && this.#owned && !this.#lifetime.aborted;
    while (this.#attempts < RETRY_MS.length) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS[this.#attempts++]));
      if (!wanted()) return;
      this.#offered = undefined;
      try {
        return await runTask(this.#lifetime, {}, (task) => this.recover(task));
      } catch (error) {
        failure = error;
      }
    }
    if (wanted()) this.#onFailure(failure);
  }
}

/**
 * Reports a failed recovery that no caller is waiting for. It is logged unless a listener calls `preventDefault`.
 * @param {EventTarget} birnam
 * @param {unknown} error
 */
export function reportFailedRecovery(birnam, error) {
  const message = error instanceof Error ? error.message : String(error);
  if (birnam.dispatchEvent(new ErrorEvent('recoveryfailed', { error, message, cancelable: true }))) {
    console.error('Birnam: the GPU device cannot be replaced. Call recover or setDevice, or reload.', error);
  }
}
