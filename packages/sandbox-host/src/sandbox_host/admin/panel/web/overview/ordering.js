/** @import { Home, Row } from "../types.js" */
import { MAIN } from "../lib/app.js";
import { urgency } from "../parts/status.js";

/** @typedef {"name" | "place" | "health" | "memory" | "cpu"} Column */
/** @typedef {{column: Column, isReversed: boolean}} Order */

/**
 * What each column sorts by, highest first. The name decides between equals.
 * @type {Record<Column, (row: Row, home: Home) => number>}
 */
const WEIGHTS = {
  name: () => 0,
  place: (row) => Number(row.group !== MAIN),
  health: urgency,
  memory: (row, home) => usageOf(row, home)?.[0] ?? -1,
  cpu: (row, home) => usageOf(row, home)?.[1] ?? -1,
};

/**
 * Return what an integration's sandbox uses. Outside one, there is no telling.
 * @param {Row} row
 * @param {Home} home
 */
export function usageOf(row, home) {
  return row.group === MAIN ? undefined : home.usage.get(row.group);
}

/**
 * Return the integrations in each place.
 * @param {Home} home
 */
export function byGroup(home) {
  /** @type {Map<string, [string, Row][]>} */
  const groups = new Map();
  for (const [domain, row] of home.integrations) {
    const members = groups.get(row.group) ?? [];
    members.push([domain, row]);
    groups.set(row.group, members);
  }
  return groups;
}

/**
 * Return the integrations that match a search, in order.
 * @param {Home} home
 * @param {string} search
 * @param {Order} order
 * @param {string} language
 */
export function listed(home, search, { column, isReversed }, language) {
  const words = plain(search).split(/\s+/);
  const { compare } = new Intl.Collator(language, { numeric: true });
  const weigh = (/** @type {Row} */ row) => WEIGHTS[column](row, home);
  const found = [...home.integrations]
    .filter(([domain, row]) => {
      const text = plain(`${row.name} ${domain} ${row.group === MAIN ? "" : row.group}`);
      return words.every((word) => text.includes(word));
    })
    .sort(([, a], [, b]) => weigh(b) - weigh(a) || compare(a.name, b.name));
  return isReversed ? found.reverse() : found;
}

/**
 * Return text without case and accents.
 * @param {string} text
 */
function plain(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
