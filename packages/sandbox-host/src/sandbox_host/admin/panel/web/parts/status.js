/** The short marks that say where an integration runs, how it is, and what it needs. */

/** @import { App } from "../lib/app.js" */
/** @import { Home, Repair, Row } from "../types.js" */
import { MAIN } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { icon, notice } from "./controls.js";

/** @type {Record<string, "good" | "warning" | "error">} */
const TONES = {
  running: "good",
  starting: "warning",
  restarting: "warning",
  reconnecting: "warning",
  waiting: "warning",
  no_machine: "error",
  retrying: "warning",
  failed: "error",
  crashing: "error",
  held_back: "error",
};

/**
 * Return how much an integration needs a look, for sorting.
 * @param {Row} row
 */
export function urgency({ health, needs, crashes }) {
  const weights = { error: 100, warning: 10, good: 0 };
  return weights[TONES[health] ?? "good"] + 20 * needs.length + Math.min(crashes, 1);
}

/**
 * @param {App} app
 * @param {Row} row
 */
export function health(app, row) {
  const crashes = row.crashes > 0 && app.t("crashes.count", { count: row.crashes });
  return h(
    "span.health",
    { class: TONES[row.health] },
    app.t(`health.${row.health}`),
    crashes && h("span.hint", {}, ` · ${crashes}`),
  );
}

/**
 * @param {App} app
 * @param {Row} row
 * @param {number} sharers How many integrations are in its sandbox.
 */
export function placeMark(app, row, sharers) {
  if (row.group === MAIN) {
    return h("span.place", {}, icon("home-outline"), app.t("place.main"));
  }
  if (row.is_remote) {
    const text = app.t("place.remote");
    return h("span.place.protected", { title: row.group }, icon("server-network"), text);
  }
  const text = app.t(sharers > 1 ? "place.shared" : "place.own");
  return h("span.place.protected", { title: row.group }, icon("shield-check"), text);
}

/**
 * Name a place, with its machine if that is another one.
 * @param {App} app
 * @param {Home} home
 * @param {string} group
 */
export function placeName(app, home, group) {
  const machine = home.machines.get(group);
  if (!machine) return app.place(group);
  const { name } = machine;
  return app.t(name ? "place.on_machine" : "place.elsewhere", { group, name });
}

/**
 * @param {App} app
 * @param {string} domain
 * @param {Row} row
 */
export function needs(app, domain, row) {
  const href = `/sandbox/${domain}`;
  return row.needs.map((need) => h("a.chip", { key: need, href }, app.t(`needs.${need}`)));
}

/**
 * @param {App} app
 * @param {Repair[]} repairs
 */
export function repairNotices(app, repairs) {
  const link = h("a.button", { href: "/config/repairs" }, app.t("repairs.open"));
  const titles = new Set(repairs.map((each) => app.words.repair(each)));
  return [...titles].map((title) => notice("warning", title, link));
}
