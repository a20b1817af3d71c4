/** @import { Home } from "../types.js" */

/**
 * Return another integration's name, or its domain if it is not in use.
 * @param {Home} home
 * @param {string} domain
 */
export function nameOf(home, domain) {
  return home.integrations.get(domain)?.name ?? domain;
}
