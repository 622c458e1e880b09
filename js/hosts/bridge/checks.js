// Checks that a host is one that Birnam can work with. Package managers cannot make them: a peer range would also bind
// apps that never import that host's adapter.

import { BirnamError } from '../../core/error.js';

const VERSION_ORDER = new Intl.Collator('en', { numeric: true });

/** @type {(found: string, oldest: string) => boolean} */
export const isAtLeast = (found, oldest) => VERSION_ORDER.compare(found, oldest) >= 0;

/**
 * @param {string} host Its package's name.
 * @param {string} found
 * @param {string} oldest The oldest version that works. No version is too new until `requireMembers` says so.
 */
export function requireVersion(host, found, oldest) {
  if (isAtLeast(found, oldest)) return;
  throw new BirnamError('unsupported-host', `This app has ${host} ${found}, and Birnam needs ${oldest} or later.`);
}

/**
 * Fails by name if a host has dropped a member that is not part of its public API.
 * @param {string} host Its package's name and version.
 * @param {Record<string, unknown>} members The value of each, by name.
 */
export function requireMembers(host, members) {
  const missing = Object.keys(members).filter((name) => members[name] === undefined);
  if (missing.length === 0) return;
  const remedy = "Update Birnam, or use one of the host's versions that its README lists";
  throw new BirnamError('unsupported-host', `${host} has no ${missing.join(' or ')}, which Birnam needs. ${remedy}.`);
}
