/** @import { App } from "../lib/app.js" */
/** @import { Grant, Permission, Subject } from "../types.js" */
import { MAIN } from "../lib/app.js";
import { h, keep } from "../lib/dom.js";
import { define, View } from "../lib/view.js";
import { button, card, empty, icon, lineText, switchLine } from "../parts/controls.js";
import { KINDS } from "./kinds.js";
import { nameOf } from "./names.js";
import "./add-permission.js";

const ORDER = Object.keys(KINDS);
const FRONTEND_SYMBOL = "application-outline";

/** @typedef {{app: App, subject: Subject}} Props */

/**
 * What an integration asks for, has, was declined, and gets from its neighbours.
 * @extends {View<Props>}
 */
class Permissions extends View {
  /** @override */
  draw() {
    const { app, subject } = this.props;
    const { detail, home } = subject;
    const names = detail.neighbours.map((each) => nameOf(home, each)).join();
    // Neighbours may have a great many permissions.
    const inputs = [app, detail.permissions, names];
    return [
      this.#requests(),
      this.#switches(),
      names && keep("shared", inputs, () => this.#shared()),
    ];
  }

  #requests() {
    const { app, subject } = this.props;
    const { asked, frontend } = subject.detail.permissions;
    const lines = asked.map((each) =>
      this.#request(keyOf(each), this.#about(each), (isYes) => answer([each], isYes)),
    );
    if (frontend === "asked") {
      lines.push(
        this.#request("frontend", this.#aboutFrontend(), (isYes) => ({ frontend: isYes })),
      );
    }
    // What comes with a warning takes an answer of its own.
    const plain = asked.filter((each) => !each.warning);
    const allowAll = () => app.attempt(() => this.#send(answer(plain, true)));
    const all = plain.length === lines.length ? "all" : "all_plain";
    return (
      lines.length > 0 &&
      h(
        "section.card.requests",
        {},
        h("h2", {}, app.t("permissions.asked")),
        lines,
        plain.length > 1 &&
          h("div.actions", {}, button(app.t(`permissions.${all}`), allowAll, { class: "filled" })),
      )
    );
  }

  /**
   * @param {string} key
   * @param {{name: string, hint: string, symbol: string}} about
   * @param {(isYes: boolean) => object} fields
   */
  #request(key, { name, hint, symbol }, fields) {
    const { app } = this;
    const reply = (/** @type {boolean} */ isYes) => () =>
      app.attempt(() => this.#send(fields(isYes)));
    return h(
      "div.line.wraps",
      { key, role: "group", "aria-label": name },
      icon(symbol),
      lineText(name, hint),
      h(
        "div.actions",
        {},
        button(app.t("permissions.decline"), reply(false)),
        button(app.t("permissions.allow"), reply(true), { class: "tonal" }),
      ),
    );
  }

  #switches() {
    const { app, subject } = this.props;
    const { allowed, declined, frontend, unasked } = subject.detail.permissions;
    const has = new Set(allowed);
    const standing = new Set(unasked.map(keyOf));
    const about = (/** @type {Permission} */ each) =>
      standing.has(keyOf(each))
        ? { ...this.#about(each), hint: app.t("permissions.unasked") }
        : this.#about(each);
    // In one order whatever their state, so that a switch stays under the finger.
    const lines = [...allowed, ...declined]
      .sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind) || (a.value < b.value ? -1 : 1))
      .map((each) =>
        this.#switch(keyOf(each), about(each), has.has(each), (on) => answer([each], on)),
      );
    if (frontend === "allowed" || frontend === "declined") {
      const isOn = frontend === "allowed";
      lines.push(this.#switch("frontend", this.#aboutFrontend(), isOn, (on) => ({ frontend: on })));
    }
    const intro = app.t(`permissions.${subject.row.group === MAIN ? "dormant" : "intro"}`);
    const add = (/** @type {Grant[]} */ allow) => this.#send({ allow });
    return card(
      app.t("tabs.permissions"),
      lines.length
        ? [h("p.hint", {}, intro), lines]
        : empty("shield-check-outline", app.t("permissions.none")),
      h("sandbox-add-permission", { ".props": { app, add } }),
    );
  }

  /**
   * @param {string} key
   * @param {{name: string, hint: string, symbol: string}} about
   * @param {boolean} actual
   * @param {(isOn: boolean) => object} fields
   */
  #switch(key, about, actual, fields) {
    const isOn = this.shown(key, actual);
    const hint = [!isOn && this.app.t("permissions.declined"), about.hint]
      .filter(Boolean)
      .join(" ");
    return switchLine({ ...about, key, hint }, isOn, (value) =>
      this.flip(key, value, () => this.#send(fields(value))),
    );
  }

  #shared() {
    const { app, subject } = this.props;
    const { detail, home } = subject;
    const lines = Object.entries(detail.permissions.shared).flatMap(([domain, permissions]) => {
      const from = app.t("permissions.from", { name: nameOf(home, domain) });
      return permissions.map((each) => {
        const { name, symbol } = this.#about(each);
        const link = h("a", { href: `/sandbox/${domain}` }, from);
        return h("div.line", {}, icon(symbol), lineText(name, link));
      });
    });
    const names = app.formats.list(detail.neighbours.map((each) => nameOf(home, each)));
    return card(
      app.t("permissions.shared"),
      h("p.hint", {}, app.t("permissions.shared_hint", { names })),
      lines,
    );
  }

  /** @param {Permission} permission */
  #about({ kind, name, warning }) {
    const { words } = this.app;
    const symbol = KINDS[kind]?.symbol ?? "key-outline";
    return { name: words.phrase(name), hint: warning ? words.phrase(warning) : "", symbol };
  }

  #aboutFrontend() {
    const { app } = this;
    const [name, hint] = [app.t("permissions.frontend"), app.t("permissions.frontend_hint")];
    return { name, hint, symbol: FRONTEND_SYMBOL };
  }

  /** @param {object} fields */
  #send(fields) {
    return this.app.call("answer", { integration: this.props.subject.domain, ...fields });
  }
}

/** @param {Grant} grant */
function keyOf({ kind, value }) {
  return `${kind} ${value}`;
}

/**
 * @param {Grant[]} grants
 * @param {boolean} isYes
 */
function answer(grants, isYes) {
  return { [isYes ? "allow" : "decline"]: grants.map(({ kind, value }) => ({ kind, value })) };
}

define("sandbox-permissions", Permissions);
