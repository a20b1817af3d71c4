/** @import { App } from "../lib/app.js" */
/** @import { Home, Point, Row, Usage } from "../types.js" */
/** @import { Column, Order } from "./ordering.js" */
import { MAIN } from "../lib/app.js";
import { h, keep } from "../lib/dom.js";
import { avatar } from "../parts/avatar.js";
import { chart } from "../parts/chart.js";
import { checkbox, icon } from "../parts/controls.js";
import { health, needs, placeMark } from "../parts/status.js";
import { byGroup, usageOf } from "./ordering.js";

/**
 * @typedef {object} Table
 * @property {App} app
 * @property {Home} home
 * @property {[string, Row][]} rows
 * @property {boolean} isCompact Whether place and health go below the name.
 * @property {Order} order
 * @property {Set<string>} selected
 * @property {(column: Column) => void} sortBy
 * @property {(domains: string[], isSelected: boolean) => void} select
 */

/** @param {Table} table */
export function integrationTable(table) {
  const { app, home, rows, isCompact, selected } = table;
  const groups = byGroup(home);
  const lines = rows.map(([domain, row]) => {
    const sharers = groups.get(row.group)?.length ?? 1;
    const usage = usageOf(row, home);
    const points = usage && home.history.get(row.group);
    const inputs = [app, row, sharers, usage, points, isCompact, selected.has(domain)];
    return keep(domain, inputs, () => line(table, domain, row, sharers, usage, points));
  });
  return h(
    "table.integrations",
    { "aria-label": app.t("overview.integrations") },
    h("thead", {}, headings(table)),
    h("tbody", {}, lines),
    h("tfoot", {}, ownLine(table)),
  );
}

/** @param {Table} table */
function headings({ app, rows, isCompact, order, selected, sortBy, select }) {
  const domains = rows.map(([domain]) => domain);
  const count = domains.filter((each) => selected.has(each)).length;
  /** @type {Column[]} */
  const columns = isCompact
    ? ["name", "memory", "cpu"]
    : ["name", "place", "health", "memory", "cpu"];
  const all = checkbox(count > 0 && count === rows.length, (isOn) => select(domains, isOn), {
    "aria-label": app.t("overview.select_all"),
    ".indeterminate": count > 0 && count < rows.length,
  });
  return h(
    "tr",
    {},
    h("td.select", {}, h("label", {}, all)),
    columns.map((column) => {
      const isUp = (column === "name") !== order.isReversed;
      const sort = column === order.column && (isUp ? "ascending" : "descending");
      return h(
        `th.${column}-cell`,
        { scope: "col", "aria-sort": sort },
        h(
          "button",
          { type: "button", onclick: () => sortBy(column) },
          app.t(`columns.${column}`),
          sort && icon(isUp ? "arrow-up" : "arrow-down"),
        ),
      );
    }),
  );
}

/**
 * @param {Table} table
 * @param {string} domain
 * @param {Row} row
 * @param {number} sharers
 * @param {Usage | undefined} usage
 * @param {Point[] | undefined} points
 */
function line({ app, isCompact, selected, select }, domain, row, sharers, usage, points) {
  const place = placeMark(app, row, sharers);
  const status = h("div.marks", {}, health(app, row), needs(app, domain, row));
  const box = checkbox(selected.has(domain), (isOn) => select([domain], isOn), {
    "aria-label": app.t("overview.select", { name: row.name }),
  });
  const name = h(
    "div.line-text",
    {},
    h("a.name", { href: `/sandbox/${domain}` }, row.name),
    isCompact ? [place, status] : h("span.hint", {}, domain),
  );
  return h(
    "tr",
    { class: selected.has(domain) && "selected" },
    h("td.select", {}, h("label", {}, box)),
    h("th", { scope: "row" }, h("div.identity", {}, avatar(app, domain, row), name)),
    !isCompact && [h("td", {}, place), h("td", {}, status)],
    usageCells(app, usage, points, sharers > 1),
  );
}

/**
 * Home Assistant itself, for comparison.
 * @param {Table} table
 */
function ownLine({ app, home, isCompact }) {
  const name = h(
    "div.line-text",
    {},
    h("span", {}, app.t("place.main")),
    h("span.hint", {}, app.t("overview.main_hint")),
  );
  return h(
    "tr",
    {},
    h("td.select"),
    h(
      "th",
      { scope: "row", colspan: isCompact ? 1 : 3 },
      h("div.identity", {}, h("span.own", {}, icon("home-assistant")), name),
    ),
    usageCells(app, home.usage.get(MAIN), home.history.get(MAIN), false),
  );
}

/**
 * @param {App} app
 * @param {Usage | undefined} usage
 * @param {Point[] | undefined} points
 * @param {boolean} isShared
 */
function usageCells(app, usage, points, isShared) {
  const [size, load] = usage ?? [];
  /** @type {["memory" | "cpu", string | false][]} */
  const cells = [
    ["memory", size != null && app.mib(size)],
    ["cpu", load != null && app.formats.percent(load)],
  ];
  return cells.map(([measure, text]) => {
    const shared = isShared && h("span.hint", {}, app.t("overview.shared"));
    const value = text ? [chart(points, measure), h("span.number", {}, text, shared)] : "–";
    return h("td", {}, h("div.usage", { class: !text && "hint" }, value));
  });
}
