/** @import { App } from "../lib/app.js" */
/** @import { Home, Row } from "../types.js" */
/** @import { Column, Order } from "./ordering.js" */
import { MAIN } from "../lib/app.js";
import { control, h } from "../lib/dom.js";
import { define, View } from "../lib/view.js";
import { allMachines } from "../machines/list.js";
import { button, empty, icon, notice } from "../parts/controls.js";
import { repairNotices } from "../parts/status.js";
import { listed } from "./ordering.js";
import { memory, protection } from "./summary.js";
import { integrationTable } from "./table.js";

const MOVABLE = new Set(["preexisting", "can_move"]);
const WELCOMED = "sandbox-panel-welcomed";

/** @typedef {{app: App, home: Home, isCompact: boolean}} Props */

/**
 * All integrations, as a task manager shows them.
 * @extends {View<Props>}
 */
class Overview extends View {
  #search = "";
  /** @type {Order} */
  #order = { column: "memory", isReversed: false };
  /** @type {Set<string>} */
  #selected = new Set();

  /** @override */
  draw() {
    const { app, home } = this.props;
    const earlier = this.#rows((row) => MOVABLE.has(row.reason) && !row.moves_to);
    const propose = () => app.openMove({ rows: earlier, isProposal: true });
    const isFirstRun =
      earlier.size > 0 &&
      !localStorage.getItem(WELCOMED) &&
      !this.#rows((row) => row.reason === "assigned" || Boolean(row.moves_to)).size;
    const more = earlier.size > 0 && !isFirstRun && button(app.t("protection.more"), propose);
    // The first move's restart serves this too.
    const repairs = home.repairs.filter((each) => !isFirstRun || each.key !== "restart_required");
    const isProtected = this.#rows((row) => row.group !== MAIN).size > 0;
    return [
      repairNotices(app, repairs),
      this.#waitingMoves(),
      isFirstRun && this.#welcome(earlier.size, propose),
      (isProtected || !isFirstRun) &&
        h("div.summary", {}, protection(app, home, more), memory(app, home)),
      this.#list(),
      allMachines(app, home),
      this.#selection(),
    ];
  }

  /** Take the ticks away, once they have served. */
  clearSelection() {
    this.#selected.clear();
    this.update();
  }

  /** @param {(row: Row, domain: string) => boolean} test */
  #rows(test) {
    return new Map([...this.props.home.integrations].filter(([domain, row]) => test(row, domain)));
  }

  /**
   * @param {number} count
   * @param {() => void} propose
   */
  #welcome(count, propose) {
    const { app } = this;
    const dismiss = () => {
      localStorage.setItem(WELCOMED, "yes");
      this.update();
    };
    return h(
      "section.card.welcome",
      {},
      icon("shield-home"),
      h(
        "div",
        {},
        h("h2", {}, app.t("welcome.title")),
        h("p", {}, app.t("welcome.text", { count })),
        h(
          "div.actions",
          {},
          button(app.t("welcome.start"), propose, { class: "filled" }),
          button(app.t("welcome.dismiss"), dismiss),
        ),
      ),
    );
  }

  #waitingMoves() {
    const { app } = this;
    const count = this.#rows((row) => Boolean(row.moves_to)).size;
    const restart = button(app.t("restart_home"), () => app.attempt(() => app.restartHome()));
    return count > 0 && notice("info", app.t("overview.waiting", { count }), restart);
  }

  #list() {
    const { app, home, isCompact } = this.props;
    const rows = listed(home, this.#search, this.#order, app.hass.language);
    const search = h("input", {
      type: "search",
      placeholder: app.t("overview.search"),
      "aria-label": app.t("overview.search"),
      oninput: (/** @type {Event} */ event) => {
        this.#search = control(event).value;
        this.update();
      },
    });
    return h(
      "section.card.list",
      {},
      h(
        "div.list-head",
        {},
        h("h2", {}, app.t("overview.integrations")),
        h("label.search", {}, icon("magnify"), search),
      ),
      integrationTable({
        app,
        home,
        rows,
        isCompact,
        order: this.#order,
        selected: this.#selected,
        sortBy: (column) => this.#sortBy(column),
        select: (domains, isSelected) => this.#select(domains, isSelected),
      }),
      h("div", { role: "status" }, rows.length === 0 && this.#nothingFound()),
    );
  }

  /** One that is not in use has no row, but can be given its place beforehand. */
  #nothingFound() {
    const { app } = this;
    const domain = this.#search.trim().toLowerCase().replace(/\s+/g, "_");
    if (!domain) return empty("puzzle-outline", app.t("overview.none"));
    const link = h("a.button", { href: `/sandbox/${domain}` }, app.t("overview.open", { domain }));
    return h(
      "div.nothing",
      {},
      empty("magnify", app.t("overview.no_match")),
      /^\w+$/.test(domain) && link,
    );
  }

  #selection() {
    const { app } = this;
    const rows = this.#rows((_, domain) => this.#selected.has(domain));
    if (!rows.size) return null;
    const isOutside = [...rows.values()].every((row) => row.group === MAIN);
    const move = app.t(isOutside ? "move.into" : "move.open");
    return h(
      "div.selection",
      {},
      h("span", { role: "status" }, app.t("overview.selected", { count: rows.size })),
      button(app.t("overview.clear"), () => this.clearSelection()),
      button(move, () => app.openMove({ rows }), { class: "filled" }),
    );
  }

  /** @param {Column} column */
  #sortBy(column) {
    this.#order = { column, isReversed: column === this.#order.column && !this.#order.isReversed };
    this.update();
  }

  /**
   * @param {string[]} domains
   * @param {boolean} isSelected
   */
  #select(domains, isSelected) {
    for (const domain of domains) {
      if (isSelected) this.#selected.add(domain);
      else this.#selected.delete(domain);
    }
    this.update();
  }
}

define("sandbox-overview", Overview);

export { Overview };
