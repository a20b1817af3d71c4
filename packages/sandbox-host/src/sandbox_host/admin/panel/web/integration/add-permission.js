/** @import { App } from "../lib/app.js" */
/** @import { Grant } from "../types.js" */
import { control, h } from "../lib/dom.js";
import { loadPickers } from "../lib/pickers.js";
import { define, View } from "../lib/view.js";
import { button, field, icon, loading, notice, select } from "../parts/controls.js";
import { KINDS } from "./kinds.js";

/**
 * The ways to pick entities, each with its selector and what goes before a picked id.
 * @type {Record<string, {selector: object, prefix: string}>}
 */
const PICKERS = {
  entity: { selector: { entity: { multiple: true } }, prefix: "" },
  device: { selector: { device: { multiple: true } }, prefix: "device:" },
  area: { selector: { area: { multiple: true } }, prefix: "area:" },
  label: { selector: { label: { multiple: true } }, prefix: "label:" },
};
const SCOPES = [...Object.keys(PICKERS), "typed", "everything"];

/** @typedef {{app: App, add: (grants: Grant[]) => Promise<unknown>}} Props */

/**
 * The form that gives a permission which has not been asked for.
 * @extends {View<Props>}
 */
class AddPermission extends View {
  #isOpen = false;
  #kind = "read";
  #scope = "entity";
  #text = "";
  /** @type {string[]} */
  #picked = [];
  #error = "";
  /** @type {"loading" | "ready" | "missing"} */
  #pickers = "loading";

  /** @override */
  draw() {
    const { app } = this;
    if (!this.#isOpen) {
      const label = [icon("plus"), app.t("add.open")];
      return h(
        "div.actions",
        {},
        button(label, () => this.#open(), { class: "tonal" }),
      );
    }
    const isScope = KINDS[this.#kind]?.isScope;
    const scopes = SCOPES.filter((each) => this.#pickers !== "missing" || !PICKERS[each]);
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#add();
    };
    return h(
      "form.add",
      { "aria-label": app.t("add.open"), onsubmit },
      h(
        "div.fields",
        {},
        select(app.t("add.kind"), this.#named("kinds", Object.keys(KINDS)), this.#kind, (kind) =>
          this.#choose(kind, this.#scope),
        ),
        isScope &&
          select(app.t("add.scope"), this.#named("scopes", scopes), this.#scope, (scope) =>
            this.#choose(this.#kind, scope),
          ),
      ),
      h("p.hint", {}, app.t(`add.hints.${this.#kind}`)),
      this.#input(),
      this.#error && notice("error", this.#error),
      h(
        "div.actions",
        {},
        h("button.button.filled", { disabled: !this.#values().length }, app.t("permissions.allow")),
        button(app.t("cancel"), () => this.#close()),
      ),
    );
  }

  /**
   * @param {string} part
   * @param {string[]} values
   * @returns {[string, string][]}
   */
  #named(part, values) {
    return values.map((each) => [each, this.app.t(`add.${part}.${each}`)]);
  }

  #input() {
    const { app } = this;
    const kind = KINDS[this.#kind];
    const picker = kind?.isScope && PICKERS[this.#scope];
    if (kind?.only) return null;
    if (kind?.isScope && this.#scope === "everything") {
      return notice("warning", app.t("add.everything_warning"));
    }
    if (picker && this.#pickers === "loading") return loading(app.t("loading"));
    if (picker) {
      return h("ha-selector", {
        key: this.#scope,
        ".hass": app.hass,
        ".selector": picker.selector,
        ".required": false,
        ".value": this.#picked,
        "onvalue-changed": (/** @type {CustomEvent<{value?: string[]}>} */ event) => {
          this.#picked = event.detail.value ?? [];
          this.update();
        },
      });
    }
    const input = h("input", {
      list: "suggestions",
      placeholder: kind?.example ?? "light.*",
      autocapitalize: "none",
      spellcheck: "false",
      ".value": this.#text,
      oninput: (/** @type {Event} */ event) => {
        this.#text = control(event).value;
        this.update();
      },
    });
    const options = this.#suggestions().map((value) => h("option", { key: value, value }));
    return [
      field(app.t("add.value"), input, kind?.isScope && app.t("add.pattern_hint")),
      h("datalist", { id: "suggestions" }, options),
    ];
  }

  #suggestions() {
    const { states, services } = this.app.hass;
    if (KINDS[this.#kind]?.isScope) {
      return [...new Set(Object.keys(states).map((each) => `${each.split(".")[0]}.*`))].sort();
    }
    const actions = this.#kind === "actions" ? Object.entries(services) : [];
    return actions.flatMap(([domain, its]) => Object.keys(its).map((it) => `${domain}.${it}`));
  }

  #values() {
    const kind = KINDS[this.#kind];
    const picker = kind?.isScope && PICKERS[this.#scope];
    if (kind?.only) return [kind.only];
    if (picker) return this.#picked.map((each) => picker.prefix + each);
    if (kind?.isScope && this.#scope === "everything") return ["*"];
    return this.#text.trim() ? [this.#text] : [];
  }

  /**
   * @param {string} kind
   * @param {string} scope
   */
  #choose(kind, scope) {
    if (scope !== this.#scope) this.#picked = [];
    [this.#kind, this.#scope, this.#error] = [kind, scope, ""];
    this.update();
  }

  async #open() {
    this.#isOpen = true;
    this.#focus("select");
    try {
      await loadPickers(this);
      this.#pickers = "ready";
    } catch {
      // A frontend that has changed costs only the pickers. Any value can be typed.
      [this.#pickers, this.#scope] = ["missing", "typed"];
    }
    this.update();
  }

  #close() {
    [this.#isOpen, this.#text, this.#picked, this.#error] = [false, "", [], ""];
    this.#focus("button");
  }

  /** @param {"select" | "button"} tag */
  #focus(tag) {
    this.update();
    queueMicrotask(() => this.querySelector(tag)?.focus());
  }

  async #add() {
    try {
      await this.props.add(this.#values().map((value) => ({ kind: this.#kind, value })));
      this.#close();
    } catch (error) {
      this.#error = this.app.words.error(error);
      this.update();
    }
  }
}

define("sandbox-add-permission", AddPermission);
