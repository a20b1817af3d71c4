import { h } from "../lib/dom.js";
import { define } from "../lib/view.js";
import { byGroup } from "../overview/ordering.js";
import { button, lineText, notice } from "../parts/controls.js";
import { Dialog } from "../parts/dialog.js";

/** @typedef {{group: string}} Request */

/**
 * Asks what a sandbox is to do without its machine.
 * @extends {Dialog<Request>}
 */
class UnpairDialog extends Dialog {
  #isPaired = true;
  #runsHere = false;
  #error = "";

  /** @override */
  connectedCallback() {
    super.connectedCallback();
    const { home, request } = this.props;
    this.#isPaired = home.machines.get(request.group)?.status !== "unpaired";
    // An empty sandbox has nothing to wait with.
    this.#runsHere = !this.#isPaired || !byGroup(home).has(request.group);
  }

  /** @override */
  draw() {
    const { app, request } = this.props;
    const choices = h(
      "fieldset",
      {},
      h("legend", {}, app.t("unpair.text")),
      this.#choice("wait", false),
      this.#choice("here", true),
    );
    const go = app.t(this.#isPaired ? "machines.unpair" : "machines.run_here");
    return this.frame(
      app.t(this.#isPaired ? "unpair.title" : "unpair.title_here", request),
      this.#isPaired ? choices : h("p", {}, app.t("unpair.here_hint")),
      [
        this.#error && notice("error", this.#error),
        h(
          "div.actions",
          {},
          button(app.t("cancel"), () => this.close(), { disabled: this.isBusy }),
          button(go, () => this.#unpair(), { class: "filled", key: "go", disabled: this.isBusy }),
        ),
      ],
    );
  }

  /**
   * @param {string} key
   * @param {boolean} runsHere
   */
  #choice(key, runsHere) {
    const { app } = this;
    const onchange = () => {
      this.#runsHere = runsHere;
      this.update();
    };
    const isChecked = this.#runsHere === runsHere;
    return h(
      "label.line",
      { key },
      h("input", { type: "radio", name: "afterwards", ".checked": isChecked, onchange }),
      lineText(app.t(`unpair.${key}`), app.t(`unpair.${key}_hint`)),
    );
  }

  async #unpair() {
    const { app, request } = this.props;
    [this.isBusy, this.#error] = [true, ""];
    this.update();
    try {
      await app.call("unpair", { group: request.group, run_here: this.#runsHere });
      this.close();
    } catch (error) {
      [this.isBusy, this.#error] = [false, app.words.error(error)];
      this.update();
    }
  }
}

define("sandbox-unpair-dialog", UnpairDialog);
