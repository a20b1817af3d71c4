/** @import { App } from "../lib/app.js" */
/** @import { View } from "../lib/view.js" */
/** @import { Host, Subject } from "../types.js" */
import { h } from "../lib/dom.js";
import { ZONES, zoneSwitches } from "../options/switches.js";
import { card, empty, icon, lineText } from "../parts/controls.js";

/** @type {Record<string, string | undefined>} */
const SYMBOLS = { internet: ZONES.internet, home_network: ZONES.home_network };
const MACHINE_SYMBOL = "server";

/**
 * Where an integration may connect, and whom it has talked to.
 * @param {View<{app: App}>} view
 * @param {Subject} subject
 */
export function network(view, { detail }) {
  const { app } = view;
  const { options, neighbours, hosts = [] } = detail;
  if (!options || options.is_external) {
    return card(app.t("network.zones"), h("p", {}, app.t("options.external")));
  }
  const machine = options.is_remote
    ? lineText(app.t("network.both_machines"), app.t("network.both_hint"))
    : lineText(app.t("network.zone.this_machine"), app.t("network.machine_hint"));
  const newest = [...hosts].sort((a, b) => b.last_seen.localeCompare(a.last_seen));
  return [
    card(
      app.t("network.zones"),
      h("p.hint", {}, app.t(neighbours.length ? "options.restarts_shared" : "options.restarts")),
      zoneSwitches(view, options),
      h("div.line", {}, icon(MACHINE_SYMBOL), machine),
    ),
    card(
      app.t("network.hosts"),
      newest.length
        ? h(
            "ul",
            {},
            newest.map((each) => host(app, each)),
          )
        : empty("lan-disconnect", app.t("network.no_hosts")),
    ),
  ];
}

/**
 * @param {App} app
 * @param {Host} host
 */
function host(app, { address, zone, ports, last_seen }) {
  const about = [
    app.t(`network.zone.${zone}`),
    ports.length > 0 && app.t("network.ports", { count: ports.length, ports: ports.join(", ") }),
  ];
  return h(
    "li.line",
    { key: `${zone} ${address}` },
    icon(SYMBOLS[zone] ?? MACHINE_SYMBOL),
    lineText(address, about.filter(Boolean).join(" · ")),
    h("time.hint", { datetime: last_seen }, app.formats.moment(new Date(last_seen))),
  );
}
