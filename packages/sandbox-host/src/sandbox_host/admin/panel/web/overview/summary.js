/** The two cards that say how much of the home is protected, and what uses its memory. */

/** @import { App } from "../lib/app.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Home } from "../types.js" */
import { MAIN } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { bar, card, icon } from "../parts/controls.js";
import { byGroup } from "./ordering.js";

const LARGEST = 3;
const RING = "M50 6 a44 44 0 1 1 0 88 a44 44 0 1 1 0 -88";

/**
 * @param {App} app
 * @param {Home} home
 * @param {Child} action
 */
export function protection(app, home, action) {
  const rows = [...home.integrations.values()];
  const inside = rows.filter((row) => row.group !== MAIN).length;
  const outside = rows.length - inside;
  const dashes = `${inside} ${rows.length}`;
  const ring = h(
    "svg",
    { viewBox: "0 0 100 100", "aria-hidden": "true" },
    h("path.track", { d: RING }),
    inside > 0 && h("path", { d: RING, pathLength: rows.length, "stroke-dasharray": dashes }),
  );
  const rest = outside ? app.t("protection.outside", { count: outside }) : app.t("protection.all");
  return card(
    app.t("protection.title"),
    h(
      "div.protection",
      {},
      h("div.ring", {}, ring, icon(inside ? "shield-check" : "shield-outline")),
      h(
        "div",
        {},
        h("p.figure", {}, app.t("protection.inside", { inside, count: rows.length })),
        rows.length > 0 && h("p.hint", {}, rest),
        action,
      ),
    ),
  );
}

/**
 * @param {App} app
 * @param {Home} home
 */
export function memory(app, home) {
  const sandboxes = [...byGroup(home)]
    .flatMap(([group, members]) => {
      const size = home.usage.get(group)?.[0];
      const [domain, row] = members[0] ?? [];
      if (group === MAIN || size === undefined) return [];
      const name =
        members.length > 1
          ? app.t("memory.shared", { name: row?.name ?? group, count: members.length - 1 })
          : h("a", { href: `/sandbox/${domain}` }, row?.name);
      return [{ group, name, size }];
    })
    .sort((a, b) => b.size - a.size);
  const rest = sandboxes.splice(LARGEST + Number(sandboxes.length === LARGEST + 1));
  if (rest.length) {
    const size = rest.reduce((sum, each) => sum + each.size, 0);
    sandboxes.push({ group: "", name: app.t("memory.rest", { count: rest.length }), size });
  }
  const own = home.usage.get(MAIN)?.[0];
  if (own !== undefined) sandboxes.push({ group: MAIN, name: app.t("place.main"), size: own });

  const most = Math.max(1, ...sandboxes.map((each) => each.size));
  const lines = sandboxes.map(({ group, name, size }) =>
    h(
      "li",
      { key: group },
      h("span.consumer", {}, name),
      bar(size / most, group === MAIN ? "neutral" : undefined),
      h("span.number", {}, app.mib(size)),
    ),
  );
  const hint = sandboxes.length < 2 && h("p.hint", {}, app.t("memory.none"));
  return card(app.t("columns.memory"), h("ul.consumers", {}, lines), hint);
}
