// Birnam's messages name options and calls. A visitor has neither, so these give a control or an export setting.

/** @type {[RegExp, string][]} */
const REMEDIES = [
  [/Wait until the state is 'ready', and try again/, 'Try again once the picture is back'],
  [/Dispose of assets, or use smaller tiles/, 'Remove a model, or close other tabs that use the GPU'],
  [/pass its `height`/, 'set its height in the list of models'],
  [/pass `vertexColors: false`/, 'export it without vertex colours'],
  [/pass `materials: .*alphaMode.*`/, 'export it with that material set to alpha clip'],
  [/pass `materials: .*metallic.*`/, "export it with that material's metallic set to 0"],
  [/Choose some with `node`, or load it as one model/, 'Export fewer of them'],
  [/, or [^,.]*`[^.]*(?=\.)/, ''],
];

/**
 * Any other sentence that tells the reader to use the API is left out.
 * @param {string} message
 */
export function forVisitors(message) {
  const reworded = REMEDIES.reduce((text, [pattern, remedy]) => text.replace(pattern, remedy), message);
  return reworded
    .replace(/(?<=\.) (If [^.]*, )?(pass|use|set|give|name|choose|call|raise)\b[^.]*`[^.]*\./gi, '')
    .replaceAll('`', '');
}
