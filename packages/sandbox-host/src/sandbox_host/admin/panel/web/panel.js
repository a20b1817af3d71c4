/** The element that Home Assistant's frontend loads: the toolbar, and the page for a path. */

/** @import { Hass, Home } from "./types.js" */
/** @import { Overview } from "./overview/overview.js" */
import { App } from "./lib/app.js";
import { h, render } from "./lib/dom.js";
import { follow, RETRY_MS } from "./lib/feed.js";
import { mergeHome } from "./lib/state.js";
import { define } from "./lib/view.js";
import { Words } from "./lib/words.js";
import { icon, iconButton, loading, notice } from "./parts/controls.js";
import "./integration/page.js";
import "./machines/pair.js";
import "./machines/unpair.js";
import "./move/dialog.js";
import "./options/page.js";
import "./overview/overview.js";

const STYLES = ["base", "controls", "overview", "integration", "move", "machines"];
// No integration's domain has a hyphen.
const SETTINGS = "all-sandboxes";
// Below this width, the table has no room for all its columns.
const COMPACT_PX = 860;

class SandboxPanel extends HTMLElement {
  /** @type {Hass | undefined} */
  #hass;
  /** @type {App | undefined} */
  #app;
  /** @type {Home | undefined} */
  #home;
  /** @type {{name: string, request: object} | undefined} */
  #opened;
  /** @type {(() => void) | undefined} */
  #stop;
  #path = "";
  #error = "";
  #feedError = "";
  #isNarrow = false;
  #isCompact = false;
  #page = document.createElement("div");
  #sizes = new ResizeObserver(() => this.#draw());
  #styled = Promise.all(STYLES.map((name) => this.#addStyle(name)));

  get hass() {
    return /** @type {Hass} */ (this.#hass);
  }

  /** There is a new one for each change of any state, which is no reason to draw. */
  set hass(hass) {
    const before = this.#hass;
    this.#hass = hass;
    if (hass.language !== before?.language || hass.locale !== before.locale) this.#translate();
    else if (hass.dockedSidebar !== before.dockedSidebar) this.#draw();
  }

  /** @param {boolean} isNarrow */
  set narrow(isNarrow) {
    this.#isNarrow = isNarrow;
    this.#draw();
  }

  /** @param {{path: string}} route */
  set route({ path }) {
    if (path === this.#path) return;
    const isOtherPage = path.split("/")[1] !== this.#path.split("/")[1];
    [this.#path, this.#error] = [path, ""];
    this.#draw();
    if (isOtherPage) {
      this.#page.querySelector("main")?.scrollTo(0, 0);
      this.#page.querySelector("h1")?.focus();
    }
  }

  connectedCallback() {
    this.shadowRoot?.append(this.#page);
    this.#sizes.observe(this);
    this.#stop = follow(
      this.hass.connection,
      { type: "sandbox/subscribe" },
      mergeHome,
      (home) => {
        [this.#home, this.#feedError] = [home, ""];
        this.#draw();
      },
      (error) => {
        this.#feedError = error;
        this.#draw();
      },
    );
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    this.#stop?.();
  }

  /** @param {string} message */
  showError(message) {
    this.#error = message;
    this.#draw();
  }

  /**
   * @param {string} name
   * @param {object} request
   */
  openDialog(name, request) {
    this.#opened = { name, request };
    this.#draw();
  }

  /** @param {string} name */
  #addStyle(name) {
    const link = document.createElement("link");
    link.rel = "stylesheet";
    link.href = new URL(`styles/${name}.css`, import.meta.url).href;
    (this.shadowRoot ?? this.attachShadow({ mode: "open" })).append(link);
    return new Promise((resolve) => {
      link.onload = link.onerror = resolve;
    });
  }

  async #translate() {
    const { hass } = this;
    const [words] = await Promise.all([Words.load(hass).catch(() => null), this.#styled]);
    if (hass.language !== this.hass.language || hass.locale !== this.hass.locale) return;
    if (words) this.#app = new App(this, words);
    // The connection was lost meanwhile.
    else if (this.isConnected) setTimeout(() => this.#translate(), RETRY_MS);
    this.#draw();
  }

  #draw() {
    const app = this.#app;
    if (!app) return;
    const [, page = "", tab] = this.#path.split("/");
    this.#isCompact = this.offsetWidth < COMPACT_PX;
    this.#page.className = this.#isCompact ? "page compact" : "page";
    const dismiss = iconButton("close", app.t("close"), () => this.showError(""));
    render(this.#page, [
      this.#toolbar(app, page),
      h("main", {}, this.#content(app, page, tab)),
      this.#error && h("div.snack", {}, notice("error", this.#error, dismiss)),
      this.#dialog(app),
    ]);
  }

  /**
   * @param {App} app
   * @param {string} page
   */
  #toolbar(app, page) {
    const hasMenu = this.#isNarrow || this.hass.dockedSidebar === "always_hidden";
    /** @type {(symbol: string, label: string, href: string) => ReturnType<typeof h>} */
    const link = (symbol, label, href) =>
      h("a.icon-button", { key: href, href, "aria-label": label, title: label }, icon(symbol));
    return h(
      "header.toolbar",
      {},
      page
        ? link("arrow-left", app.t("back"), "/sandbox")
        : hasMenu && iconButton("menu", app.t("menu"), () => app.fire("hass-toggle-menu")),
      h("h1", { tabindex: -1 }, app.t("title")),
      !page && link("cog-outline", app.t("settings.title"), `/sandbox/${SETTINGS}`),
    );
  }

  /**
   * @param {App} app
   * @param {string} page
   * @param {string | undefined} tab
   */
  #content(app, page, tab) {
    const home = this.#home;
    if (this.#feedError) return notice("error", app.t("errors.feed", { cause: this.#feedError }));
    if (!home) return loading(app.t("loading"));
    const domain = page.toLowerCase();
    const isCompact = this.#isCompact;
    return [
      // It stays, to keep its search and its order for the way back.
      h("sandbox-overview", { hidden: Boolean(page), ".props": { app, home, isCompact } }),
      page === SETTINGS
        ? h("sandbox-settings", { ".props": { app } })
        : page && h("sandbox-integration", { key: domain, ".props": { app, home, domain, tab } }),
    ];
  }

  /** @param {App} app */
  #dialog(app) {
    const home = this.#home;
    const { name, request } = this.#opened ?? {};
    const onClose = (/** @type {boolean} */ hasMoved) => {
      /** @type {Overview | null} */
      const overview = this.#page.querySelector("sandbox-overview");
      if (hasMoved) overview?.clearSelection();
      this.#opened = undefined;
      this.#draw();
    };
    return (
      home && request && h(`sandbox-${name}-dialog`, { ".props": { app, home, request, onClose } })
    );
  }
}

define("sandbox-panel", SandboxPanel);
