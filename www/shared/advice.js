/**
 * What a visitor can do to get WebGPU on this device.
 * @param {{ userAgent: string, maxTouchPoints: number }} device
 * @param {boolean} isSecure
 * @returns {string[]}
 */
export function adviceFor({ userAgent, maxTouchPoints }, isSecure) {
  const has = (/** @type {RegExp} */ pattern) => pattern.test(userAgent);
  if (!isSecure) return ['Open this page over HTTPS, or from localhost.'];
  // An iPad calls itself a Mac.
  if (has(/iPhone|iPad/) || (has(/Macintosh/) && maxTouchPoints > 1)) {
    return ['Update to iOS or iPadOS 26 or later. Every browser on this device depends on that.'];
  }
  if (has(/Android/)) return ['Open this page in an up-to-date Chrome, on Android 12 or later.'];
  if (has(/Firefox\//)) return ['Update Firefox, or set dom.webgpu.enabled in about:config.'];
  if (!has(/Chrome\//)) return ['Use Safari 26 or later, or an up-to-date Chrome, Edge or Firefox.'];
  const advice = ["Turn on graphics acceleration in the browser's settings. chrome://gpu tells why WebGPU is off."];
  if (has(/Linux/)) advice.push('On Linux, turn on #enable-unsafe-webgpu and #enable-vulkan in chrome://flags.');
  return advice;
}
