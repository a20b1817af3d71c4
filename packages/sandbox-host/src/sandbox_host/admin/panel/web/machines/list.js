/** The sandboxes that run on other machines. */

/** @import { App } from "../lib/app.js" */
/** @import { Home, Machine } from "../types.js" */
import { h } from "../lib/dom.js";
import { byGroup } from "../overview/ordering.js";
import { button, card, icon } from "../parts/controls.js";

/** @type {Record<string, "good" | "warning" | "error">} */
const TONES = {
  connected: "good",
  cut: "warning",
  updating: "warning",
  unpaired: "warning",
  away: "error",
  outdated: "error",
};

/**
 * @param {App} app
 * @param {Machine} machine
 */
export function machineStatus(app, { status }) {
  return h("span.health", { class: TONES[status] }, app.t(`machines.status.${status}`));
}

/**
 * @param {App} app
 * @param {Home} home
 */
export function allMachines(app, home) {
  const { compare } = new Intl.Collator(app.hass.language, { numeric: true });
  const groups = byGroup(home);
  const lines = [...home.machines]
    .sort(([a], [b]) => compare(a, b))
    .map(([group, machine]) => {
      const names = (groups.get(group) ?? []).map(([, row]) => row.name);
      const runs = names.length ? app.formats.list(names) : app.t("machines.empty");
      return line(app, group, machine, runs);
    });
  const add = () => app.openDialog("pair", {});
  return card(
    app.t("machines.title"),
    lines.length ? h("ul", {}, lines) : h("p.hint", {}, app.t("machines.none")),
    h("div.actions", {}, button([icon("plus"), app.t("machines.add")], add, { class: "tonal" })),
  );
}

/**
 * The machine of one sandbox, if that is another one.
 * @param {App} app
 * @param {Home} home
 * @param {string} group
 */
export function ownMachine(app, home, group) {
  const machine = home.machines.get(group);
  return machine && card(app.t("machines.own"), h("ul", {}, line(app, group, machine)));
}

/**
 * @param {App} app
 * @param {string} group
 * @param {Machine} machine
 * @param {string} [runs] Its integrations, where the page does not show them anyway.
 */
function line(app, group, machine, runs) {
  const { status, name, address, release, last_seen: lastSeen } = machine;
  const isPaired = status !== "unpaired";
  const seen = lastSeen && app.formats.moment(new Date(lastSeen));
  /** @type {[string, string | null | undefined][]} */
  const facts = [
    ["name", name],
    ["address", address],
    ["release", release],
    ["last_seen", status === "connected" ? app.t("machines.now") : seen],
    ["runs", runs],
  ];
  /** @type {(key: string, dialog: string) => ReturnType<typeof h>} */
  const action = (key, dialog) =>
    button(app.t(`machines.${key}`), () => app.openDialog(dialog, { group }), {
      key,
      "aria-label": `${app.t(`machines.${key}`)}: ${group}`,
    });
  const needsLook = runs && machine.needs_repair;
  return h(
    "li.line.wraps.machine",
    { key: group },
    icon("server-network"),
    h(
      "div.line-text",
      {},
      h(
        "div.marks",
        {},
        h("strong", {}, app.place(group)),
        machineStatus(app, machine),
        needsLook && h("a.chip", { href: "/config/repairs" }, app.t("needs.repair")),
      ),
      h(
        "dl",
        {},
        facts.map(
          ([key, value]) =>
            value &&
            h("div", { key }, h("dt.hint", {}, app.t(`machines.facts.${key}`)), h("dd", {}, value)),
        ),
      ),
    ),
    h(
      "div.actions",
      {},
      action(isPaired ? "pair_again" : "pair", "pair"),
      action(isPaired ? "unpair" : "run_here", "unpair"),
    ),
  );
}
