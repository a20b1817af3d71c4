/** Adds each subscription's news to what is known. What has not changed keeps its identity. */

/** @import { Detail, Home, HomeNews } from "../types.js" */

// As many as the server keeps.
const POINTS = 40;
const LINES = 100;

/**
 * @param {Home | undefined} home
 * @param {HomeNews} news
 * @returns {Home}
 */
export function mergeHome(home, news) {
  const history = new Map(home?.history);
  for (const [group, points] of Object.entries(news.history ?? {})) {
    history.set(group, append(history.get(group), points, POINTS));
  }
  return {
    integrations: mergeRows(home?.integrations, news.integrations),
    machines: mergeRows(home?.machines, news.machines),
    usage: mergeRows(home?.usage, news.usage),
    repairs: news.repairs ?? home?.repairs ?? [],
    history,
  };
}

/**
 * @param {Detail | undefined} detail
 * @param {Detail} news After the first, only some of its parts.
 * @returns {Detail}
 */
export function mergeDetail(detail, news) {
  const log = append(detail?.log, news.log, LINES);
  const deeds = append(detail?.deeds, news.deeds, LINES);
  return { ...detail, ...news, log, deeds };
}

/**
 * @template T
 * @param {Map<string, T> | undefined} known
 * @param {Record<string, T | null> | undefined} news
 */
function mergeRows(known, news) {
  const rows = new Map(known);
  for (const [key, row] of Object.entries(news ?? {})) {
    if (row) rows.set(key, row);
    else rows.delete(key);
  }
  return rows;
}

/**
 * @template T
 * @param {T[] | undefined} known
 * @param {T[] | undefined} added
 * @param {number} most
 */
function append(known, added, most) {
  return added ? [...(known ?? []), ...added].slice(-most) : (known ?? []);
}
