/** The options that are on or off. Each takes effect as it is flipped. */

/** @import { App } from "../lib/app.js" */
/** @import { View } from "../lib/view.js" */
/** @import { Options } from "../types.js" */
import { switchLine } from "../parts/controls.js";

/** The options that open parts of the network, with their icons. */
export const ZONES = { network: "lan", internet: "web", home_network: "router-network" };

/**
 * @param {View<{app: App}>} view
 * @param {Options} options
 */
export function zoneSwitches(view, options) {
  const isOffline = options.values.network?.value === false;
  return Object.entries(ZONES).map(([name, symbol]) =>
    optionSwitch(view, options, name, symbol, isOffline && name !== "network"),
  );
}

/**
 * @param {View<{app: App}>} view
 * @param {Options} options
 * @param {string} name
 * @param {string} symbol
 * @param {boolean} isOverruled Whether another option keeps it off.
 */
export function optionSwitch(view, { group, values }, name, symbol, isOverruled = false) {
  const { app } = view;
  const option = values[name];
  if (!option) return null;
  const key = `${group} ${name}`;
  const isFixed = option.source === "yaml";
  const about = {
    key,
    symbol,
    name: app.t(`options.names.${name}`),
    hint: app.t(isFixed ? "options.in_yaml" : `options.hints.${name}`),
    disabled: isFixed || isOverruled,
  };
  return switchLine(about, !isOverruled && view.shown(key, option.value === true), (isOn) => {
    // A no stays a no when the defaults change. A yes follows them where it can.
    const options = { [name]: isOn && option.inherited ? null : isOn };
    view.flip(key, isOn, () => app.call("set_options", { group: group ?? undefined, options }));
  });
}
