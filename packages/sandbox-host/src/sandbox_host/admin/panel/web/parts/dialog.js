/** @import { App } from "../lib/app.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Home } from "../types.js" */
import { h } from "../lib/dom.js";
import { View } from "../lib/view.js";
import { iconButton } from "./controls.js";

/**
 * @template R
 * @typedef {object} Props
 * @property {App} app
 * @property {Home} home
 * @property {R} request
 * @property {(hasMoved: boolean) => void} onClose
 */

/**
 * A modal dialog, which fills the screen of a phone.
 * @template R
 * @extends {View<Props<R>>}
 */
export class Dialog extends View {
  /** While it is, the dialog takes no input and cannot be closed. */
  isBusy = false;

  connectedCallback() {
    queueMicrotask(() => this.querySelector("dialog")?.showModal());
  }

  /** Whether integrations that the user had selected have been dealt with. */
  get hasMoved() {
    return false;
  }

  /**
   * @param {string} title
   * @param {Child} body
   * @param {Child} foot
   */
  frame(title, body, foot) {
    return h(
      "dialog",
      {
        "aria-labelledby": "dialog-title",
        onclose: () => this.props.onClose(this.hasMoved),
        oncancel: (/** @type {Event} */ event) => void (this.isBusy && event.preventDefault()),
      },
      h(
        "div.dialog-head",
        {},
        iconButton("close", this.app.t("close"), () => this.isBusy || this.close()),
        h("h2", { id: "dialog-title" }, title),
      ),
      h("div.dialog-body", { inert: this.isBusy }, body),
      h("div.dialog-foot", {}, foot),
    );
  }

  close() {
    this.querySelector("dialog")?.close();
  }
}
