// An Object3D's descendants, as the nodes that importing chooses among.

import { PropertyBinding } from 'three/webgpu';

/** @import { LOD, Mesh, Object3D } from 'three/webgpu' */

/**
 * @typedef {object} Node
 * @property {Object3D} object
 * @property {string} name
 * @property {number | null} parent Its place in the list.
 * @property {Mesh[]} meshes
 * @property {boolean} hidden
 * @property {boolean} isRead Whether it shows, or was asked for by name. The textures of others may not have loaded.
 */

/**
 * Each node comes after its parent. Of a `LOD`, only the finest level is listed.
 * @param {Object3D} top
 * @param {readonly string[]} asked
 */
export function nodesOf(top, asked) {
  /** @type {Node[]} */
  const nodes = [];
  /**
   * @param {Object3D} object
   * @param {number | null} parent
   * @param {boolean} hidden
   */
  const visit = (object, parent, hidden) => {
    const name = asked.includes(object.name) ? object.name : nameInFile(object);
    const isRead = asked.includes(name) || (!hidden && (parent === null || nodes[parent].isRead));
    const levels = 'isLOD' in object ? /** @type {LOD} */ (object).levels.map((level) => level.object) : [];
    const meshes = 'isMesh' in object ? [/** @type {Mesh} */ (object)] : [];
    const index = nodes.push({ object, name, parent, meshes, hidden, isRead }) - 1;
    for (const child of object.children.filter((each) => !levels.includes(each, 1))) {
      if (isPrimitive(child, object) && !asked.includes(child.name)) meshes.push(/** @type {Mesh} */ (child));
      else visit(child, index, !child.visible && child !== levels[0]);
    }
  };
  visit(top, null, false);
  return nodes;
}

/**
 * `GLTFLoader` strips punctuation and numbers repeats, which makes "Oak_LOD1.001" "Oak_LOD1001". It keeps the original.
 * @param {Object3D} object
 */
function nameInFile({ name, userData }) {
  const isLoaded =
    typeof userData.name === 'string' && name.startsWith(PropertyBinding.sanitizeNodeName(userData.name));
  return isLoaded && /^(_\d+)?$/.test(name.slice(PropertyBinding.sanitizeNodeName(userData.name).length))
    ? userData.name
    : name;
}

/**
 * `GLTFLoader` makes a node with several materials a group, of meshes that were no nodes in the file.
 * @param {Object3D} child
 * @param {Object3D} parent
 */
function isPrimitive(child, parent) {
  const isBare = 'isMesh' in child && child.visible && child.children.length === 0 && !('name' in child.userData);
  return isBare && 'isGroup' in parent && 'name' in parent.userData && /_\d+$/.test(child.name);
}
