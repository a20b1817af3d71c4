/** @import { App } from "../lib/app.js" */
/** @import { Options } from "../types.js" */
import { h } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { define, View } from "../lib/view.js";
import { card, loading, notice, select } from "../parts/controls.js";
import { optionSwitch, zoneSwitches } from "./switches.js";
import "./form.js";

/** @typedef {{options: Options, groups: string[]}} State */

// The name whose options every custom integration's own sandbox follows.
const CUSTOM = "custom";

/** @typedef {{app: App}} Props */

/**
 * The defaults of all sandboxes, or the options of any one.
 * @extends {View<Props>}
 */
class SettingsPage extends View {
  #group = "";
  /** @type {State | undefined} */
  #state;
  #error = "";
  /** @type {(() => void) | undefined} */
  #stop;

  connectedCallback() {
    this.#follow(this.#group);
  }

  disconnectedCallback() {
    this.#stop?.();
  }

  /** @param {string} group */
  #follow(group) {
    this.#stop?.();
    this.#group = group;
    this.#stop = follow(
      this.app.hass.connection,
      { type: "sandbox/subscribe_options", group: group || undefined },
      (/** @type {State=} */ state, /** @type {State} */ news) => ({ ...state, ...news }),
      (state) => {
        [this.#state, this.#error] = [state, ""];
        this.update();
      },
      (error) => {
        this.#error = error;
        this.update();
      },
    );
  }

  /** @override */
  draw() {
    const { app } = this;
    if (this.#error) return notice("error", app.t("errors.feed", { cause: this.#error }));
    if (!this.#state) return loading(app.t("loading"));
    const { options, groups } = this.#state;
    /** @type {[string, string][]} */
    const scopes = [["", app.t("settings.all")]];
    for (const each of groups) {
      scopes.push([each, each === CUSTOM ? app.t("settings.custom") : app.place(each)]);
    }
    return [
      card(
        app.t("settings.title"),
        select(app.t("settings.scope"), scopes, this.#group, (group) => this.#follow(group)),
        h("p.hint", {}, app.t(options.group ? "options.restarts" : "settings.hint")),
        optionSwitch(this, options, "group_per_integration", "view-grid-outline"),
        optionSwitch(this, options, "require_confinement", "lock-outline"),
        zoneSwitches(this, options),
      ),
      h("sandbox-options-form", { key: `of ${options.group}`, ".props": { app, options } }),
    ];
  }
}

define("sandbox-settings", SettingsPage);
