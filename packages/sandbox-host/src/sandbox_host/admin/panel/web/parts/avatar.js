/** @import { App } from "../lib/app.js" */
/** @import { Row } from "../types.js" */
import { h } from "../lib/dom.js";
import { define, View } from "../lib/view.js";

/**
 * By path, the address of each icon that has been fetched, or null for one that failed.
 * @type {Map<string, string | null>}
 */
const icons = new Map();
/** @type {Map<string, Promise<void>>} */
const fetches = new Map();

/** @typedef {{app: App, domain: string, row: Row}} Props */

/**
 * An integration's icon if Home Assistant has it at hand, and otherwise its initial.
 * @extends {View<Props>}
 */
class Avatar extends View {
  /** @override */
  draw() {
    const { domain, row } = this.props;
    const path = row.icon && `/api/brands/integration/${domain}/${row.icon}`;
    const src = path && icons.get(path);
    if (src) return h("img", { src, alt: "" });
    if (path && !icons.has(path)) this.#fetch(path).then(() => this.update());
    const hue = [...domain].reduce((sum, each) => (sum * 31 + each.charCodeAt(0)) % 360, 0);
    const initial = [...row.name][0]?.toUpperCase();
    return h("span.initial", { style: `--hue: ${hue}`, "data-initial": initial });
  }

  /** @param {string} path */
  #fetch(path) {
    const fetching =
      fetches.get(path) ??
      this.app.hass
        .fetchWithAuth(path)
        .then(async (answer) => (answer.ok ? URL.createObjectURL(await answer.blob()) : null))
        .catch(() => null)
        .then((src) => void icons.set(path, src));
    fetches.set(path, fetching);
    return fetching;
  }
}

define("sandbox-avatar", Avatar);

/**
 * @param {App} app
 * @param {string} domain
 * @param {Row} row
 */
export function avatar(app, domain, row) {
  return h("sandbox-avatar", { ".props": { app, domain, row }, "aria-hidden": "true" });
}
