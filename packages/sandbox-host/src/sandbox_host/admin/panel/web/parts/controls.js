/** Native controls, which the styles make look like Home Assistant's. */

/** @import { Child, Children, Props } from "../lib/dom.js" */
import { control, h } from "../lib/dom.js";

/** @param {string} name One of Material Design's. */
export function icon(name) {
  return h("ha-icon", { icon: `mdi:${name}`, "aria-hidden": "true" });
}

/**
 * @param {Child} label
 * @param {(event: Event) => unknown} action
 * @param {Props} [props]
 */
export function button(label, action, props = {}) {
  return h("button.button", { type: "button", onclick: action, ...props }, label);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => unknown} action
 */
export function iconButton(name, label, action) {
  const props = { type: "button", "aria-label": label, title: label, onclick: action };
  return h("button.icon-button", props, icon(name));
}

/**
 * @param {boolean} isChecked
 * @param {(isChecked: boolean) => unknown} onChange
 * @param {Props} [props]
 */
export function checkbox(isChecked, onChange, props = {}) {
  const onchange = (/** @type {Event} */ event) => onChange(control(event).checked);
  return h("input", { type: "checkbox", ".checked": isChecked, onchange, ...props });
}

/**
 * A line with a name, what there is to say about it, and a switch.
 * @param {{key: string, name: string, hint?: Child, symbol?: string, disabled?: boolean}} about
 * @param {boolean} isOn
 * @param {(isOn: boolean) => unknown} onChange
 */
export function switchLine({ key, name, hint, symbol, disabled }, isOn, onChange) {
  return h(
    "label.line",
    { key },
    symbol && icon(symbol),
    lineText(name, hint),
    checkbox(isOn, onChange, { role: "switch", disabled }),
  );
}

/**
 * @param {Child} name
 * @param {Child} [hint]
 */
export function lineText(name, hint) {
  return h("span.line-text", {}, h("span", {}, name), hint && h("span.hint", {}, hint));
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} choices
 * @param {string} value
 * @param {(value: string) => unknown} onChange
 */
export function select(label, choices, value, onChange) {
  const onchange = (/** @type {Event} */ event) => onChange(control(event).value);
  const options = choices.map(([each, text]) => h("option", { key: each, value: each }, text));
  return field(label, h("select", { ".value": value, onchange }, options));
}

/**
 * @param {string} label
 * @param {Child} input
 * @param {Child} [hint]
 */
export function field(label, input, hint) {
  const name = h("span.field-name", {}, label);
  return h("label.field", { key: label }, name, input, hint && h("span.hint", {}, hint));
}

/**
 * @param {string} title
 * @param {Children} children
 */
export function card(title, ...children) {
  return h("section.card", { key: title }, h("h2", {}, title), children);
}

/**
 * @param {"info" | "warning" | "error"} tone
 * @param {Child} text
 * @param {Children} actions
 */
export function notice(tone, text, ...actions) {
  const symbols = { info: "information-outline", warning: "alert-outline", error: "alert-circle" };
  return h(
    `div.notice.${tone}`,
    { role: tone === "error" ? "alert" : null },
    icon(symbols[tone]),
    h("span.notice-text", {}, text),
    actions,
  );
}

/**
 * @param {string} symbol
 * @param {string} text
 */
export function empty(symbol, text) {
  return h("p.empty", {}, icon(symbol), text);
}

/** @param {string} text */
export function loading(text) {
  return h("p.empty", { role: "status" }, h("span.spinner"), text);
}

/**
 * A bar that repeats a number beside it, and so is hidden from screen readers.
 * @param {number} part From 0 to 1.
 * @param {string} [tone]
 */
export function bar(part, tone) {
  const style = `width: ${(100 * Math.min(part, 1)).toFixed(1)}%`;
  return h("span.bar", { "aria-hidden": "true", class: tone }, h("span", { style }));
}
