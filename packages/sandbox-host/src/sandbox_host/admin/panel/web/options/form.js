/** @import { App } from "../lib/app.js" */
/** @import { Option, Options } from "../types.js" */
import { control, h } from "../lib/dom.js";
import { define, View } from "../lib/view.js";
import { bar, button, card, field, lineText, notice } from "../parts/controls.js";

const SIZES = ["memory", "disk"];
const COUNTS = ["files", "threads", "processes"];
const TIMES = ["ready_seconds", "hang_seconds", "idle_seconds"];
const LISTS = ["devices", "read_paths", "write_paths"];
// From this part of a limit on, its bar is a warning.
const NEAR = 0.8;

/**
 * @typedef {object} Props
 * @property {App} app
 * @property {Options} options
 * @property {Record<string, number | null>} [use]
 * @property {number} [neighbours]
 */

/**
 * The limits, devices and paths of a sandbox, which are saved together.
 * @extends {View<Props>}
 */
class OptionsForm extends View {
  /**
   * What the user has typed and not saved, by option.
   * @type {Map<string, string>}
   */
  #typed = new Map();
  /**
   * The answer to the last save, until the subscription brings the same.
   * @type {{before: Options, after: Options} | undefined}
   */
  #saved;
  #error = "";
  #isBusy = false;

  get #options() {
    const { options } = this.props;
    return this.#saved?.before === options ? this.#saved.after : options;
  }

  /** @override */
  draw() {
    const { app, neighbours } = this.props;
    const { is_external: isExternal, is_remote: isRemote, leftovers, values } = this.#options;
    // A sandbox on another machine runs for as long as that is connected.
    const limits = [...SIZES, ...COUNTS, ...TIMES].filter(
      (it) => !isRemote || it !== "idle_seconds",
    );
    const clear = button(app.t("options.clear"), () => this.#save());
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#save();
    };
    return h(
      "form.stack",
      { onsubmit },
      isExternal && notice("info", app.t("options.external")),
      leftovers.length > 0 &&
        notice("warning", app.t("options.leftovers", { names: leftovers.join(", ") }), clear),
      card(
        app.t("tabs.limits"),
        h("p.hint", {}, app.t("options.limits_hint")),
        limits.map((name) => this.#limit(name, values[name])),
      ),
      "devices" in values &&
        card(
          app.t("options.access"),
          isRemote && h("p.hint", {}, app.t("options.remote")),
          h(
            "div.stack",
            {},
            LISTS.map((name) => this.#list(name, values[name])),
          ),
        ),
      this.#error && notice("error", this.#error),
      this.#typed.size > 0 &&
        h(
          "div.selection",
          {},
          h("span", {}, app.t(neighbours ? "options.restarts_shared" : "options.restarts")),
          button(app.t("cancel"), () => this.#discard()),
          h("button.button.filled", { "aria-disabled": String(this.#isBusy) }, app.t("save")),
        ),
    );
  }

  /**
   * @param {string} name
   * @param {Option | undefined} option
   */
  #limit(name, option) {
    if (!option) return null;
    const { app, use } = this.props;
    const [used, limit] = [use?.[name], Number(option.value)];
    const isSize = SIZES.includes(name);
    const unit = isSize ? app.t("units.mib_alone") : TIMES.includes(name) && app.t("units.seconds");
    const input = h("input", {
      type: "number",
      min: option.least,
      placeholder: app.formats.number(Number(option.inherited)),
      ...this.#editable(name, option, option.source === "inherited" ? "" : String(limit)),
    });
    const hint = app.t(option.source === "yaml" ? "options.in_yaml" : `options.hints.${name}`);
    const meter =
      used != null &&
      h(
        "span.meter",
        {},
        h("span.hint", {}, app.t("options.used", { used: isSize ? app.mib(used) : used })),
        bar(used / limit, used >= NEAR * limit ? "warning" : undefined),
      );
    return h(
      "label.line.wraps.limit",
      { key: name },
      lineText(app.t(`options.names.${name}`), hint),
      meter,
      h("span.amount", {}, input, h("span.hint", {}, unit)),
    );
  }

  /**
   * @param {string} name
   * @param {Option | undefined} option
   */
  #list(name, option) {
    if (!Array.isArray(option?.value)) return null;
    const { app } = this;
    const props = this.#editable(name, option, option.value.join("\n"));
    return field(
      app.t(`options.names.${name}`),
      h("textarea", { rows: 2, spellcheck: "false", autocapitalize: "none", ...props }),
      app.t(option.source === "yaml" ? "options.in_yaml" : `options.hints.${name}`),
    );
  }

  /**
   * @param {string} name
   * @param {Option} option
   * @param {string} stored
   */
  #editable(name, option, stored) {
    return {
      name,
      disabled: option.source === "yaml",
      ".value": this.#typed.get(name) ?? stored,
      oninput: (/** @type {Event} */ event) => {
        this.#typed.set(name, control(event).value);
        this.update();
      },
    };
  }

  /**
   * Return what typed text means for an option. With null, it is inherited.
   * @param {string} name
   * @param {string} text
   */
  #parse(name, text) {
    if (!LISTS.includes(name)) return text ? Number(text) : null;
    const lines = text.split("\n").flatMap((line) => line.trim() || []);
    return String(lines) === String(this.#options.values[name]?.inherited) ? null : lines;
  }

  #discard() {
    this.#typed.clear();
    this.#error = "";
    this.update();
  }

  async #save() {
    if (this.#isBusy) return;
    const { app, options: before } = this.props;
    const changes = [...this.#typed].map(([name, text]) => [name, this.#parse(name, text)]);
    const fields = { group: before.group ?? undefined, options: Object.fromEntries(changes) };
    this.#isBusy = true;
    this.update();
    try {
      this.#saved = { before, after: await app.call("set_options", fields) };
      this.#discard();
      app.toast(app.t("options.saved"));
    } catch (error) {
      this.#error = app.words.error(error);
    }
    this.#isBusy = false;
    this.update();
    queueMicrotask(() => this.querySelector(".error")?.scrollIntoView({ block: "center" }));
  }
}

define("sandbox-options-form", OptionsForm);
