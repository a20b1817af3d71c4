/** @import { App } from "../lib/app.js" */
/** @import { Detail, Home, Subject } from "../types.js" */
import { MAIN } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { mergeDetail } from "../lib/state.js";
import { define, View } from "../lib/view.js";
import { card, empty, loading, notice } from "../parts/controls.js";
import { activity } from "./activity.js";
import { crashes } from "./crashes.js";
import { network } from "./network.js";
import "../options/form.js";
import "./header.js";
import "./permissions.js";

const TABS = ["permissions", "network", "limits", "crashes", "activity"];

/** @typedef {{app: App, home: Home, domain: string, tab?: string}} Props */

/**
 * One integration, as a phone shows an app's settings.
 * @extends {View<Props>}
 */
class IntegrationPage extends View {
  /** @type {Detail | undefined} */
  #detail;
  #error = "";
  /** @type {(() => void) | undefined} */
  #stop;

  connectedCallback() {
    this.#stop = follow(
      this.app.hass.connection,
      { type: "sandbox/subscribe_integration", integration: this.props.domain },
      mergeDetail,
      (detail) => {
        [this.#detail, this.#error] = [detail, ""];
        this.update();
      },
      (error) => {
        this.#error = error;
        this.update();
      },
    );
  }

  disconnectedCallback() {
    this.#stop?.();
  }

  /** @override */
  draw() {
    const { app, home, domain } = this.props;
    const detail = this.#detail;
    if (this.#error) return notice("error", app.t("errors.feed", { cause: this.#error }));
    if (!detail) return loading(app.t("loading"));
    const row = detail.integration;
    if (!row) return empty("puzzle-outline", app.t("errors.not_installed", { domain }));

    const subject = { domain, row, detail, home };
    const { allowed, declined, frontend } = detail.permissions;
    const tab = TABS.find((each) => each === this.props.tab) ?? "permissions";
    const hasAnswers = allowed.length + declined.length > 0 || frontend !== null;
    return [
      h("sandbox-integration-header", { ".props": { app, subject } }),
      row.group === MAIN
        ? [
            this.#outside(domain),
            hasAnswers && this.#tab("permissions", subject),
            detail.crashes.length > 0 && crashes(app, subject),
          ]
        : [this.#tabs(tab, subject), this.#tab(tab, subject)],
    ];
  }

  /** @param {string} domain */
  #outside(domain) {
    const { app } = this;
    const href = `/config/logs?filter=${encodeURIComponent(domain)}`;
    return card(
      app.t("outside.title"),
      h("p", {}, app.t("outside.text")),
      h("div.actions", {}, h("a.button", { href }, app.t("activity.full_log"))),
    );
  }

  /**
   * @param {string} current
   * @param {Subject} subject
   */
  #tabs(current, { domain, detail }) {
    const { app } = this;
    const { asked, frontend } = detail.permissions;
    /** @type {Record<string, number>} */
    const counts = {
      permissions: asked.length + Number(frontend === "asked"),
      crashes: detail.crashes.length,
    };
    const links = TABS.map((tab) =>
      h(
        "a",
        { key: tab, href: `/sandbox/${domain}/${tab}`, "aria-current": tab === current && "page" },
        app.t(`tabs.${tab}`),
        Boolean(counts[tab]) && h("span.badge", {}, app.formats.number(counts[tab] ?? 0)),
      ),
    );
    return h("nav.tabs", { "aria-label": app.t("tabs.label") }, links);
  }

  /**
   * @param {string} tab
   * @param {Subject} subject
   */
  #tab(tab, subject) {
    const { app } = this;
    const { row, detail, home } = subject;
    switch (tab) {
      case "network":
        return network(this, subject);
      case "limits": {
        const use = { ...detail.use, memory: home.usage.get(row.group)?.[0] ?? null };
        const props = { app, options: detail.options, use, neighbours: detail.neighbours.length };
        return detail.options && h("sandbox-options-form", { key: row.group, ".props": props });
      }
      case "crashes":
        return crashes(app, subject);
      case "activity":
        return activity(app, subject);
      default:
        return h("sandbox-permissions", { ".props": { app, subject } });
    }
  }
}

define("sandbox-integration", IntegrationPage);
