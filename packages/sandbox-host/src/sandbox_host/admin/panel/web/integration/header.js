/** @import { App } from "../lib/app.js" */
/** @import { Subject } from "../types.js" */
import { MAIN } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { define, View } from "../lib/view.js";
import { ownMachine } from "../machines/list.js";
import { usageOf } from "../overview/ordering.js";
import { avatar } from "../parts/avatar.js";
import { chart } from "../parts/chart.js";
import { button, icon, notice } from "../parts/controls.js";
import { health, repairNotices } from "../parts/status.js";
import { nameOf } from "./names.js";

// More names than these are counted.
const MOST_NAMES = 4;

/** @typedef {{app: App, subject: Subject}} Props */

/**
 * Who an integration is, where it runs and why, and what can be done with it.
 * @extends {View<Props>}
 */
class Header extends View {
  #isBusy = false;
  #isConfirming = false;

  /** @override */
  draw() {
    const { app, subject } = this.props;
    const { domain, row, detail } = subject;
    const { running } = detail.versions;
    const kind = app.t(row.is_custom ? "about.custom" : "about.built_in");
    const about = [domain, kind, running && app.t("about.version", { version: running })];
    return [
      h(
        "section.card.header",
        {},
        h(
          "div.header-main",
          {},
          h(
            "div.identity",
            {},
            avatar(app, domain, row),
            h(
              "div.line-text",
              {},
              h("h2", {}, row.name),
              h("span.hint", {}, about.filter(Boolean).join(" · ")),
              h("span", { role: "status" }, health(app, row)),
            ),
          ),
          this.#where(),
          h("div.actions", {}, this.#actions()),
        ),
        this.#usage(),
      ),
      this.#notices(),
      ownMachine(app, subject.home, row.group),
    ];
  }

  #where() {
    const { app, subject } = this.props;
    const { row, detail, home } = subject;
    const reason = app.t(`reason.${row.reason}`, { lacks: row.lacks });
    const others = detail.neighbours.map((each) => nameOf(home, each));
    const names =
      others.length > MOST_NAMES
        ? app.t("where.others", { count: others.length })
        : app.formats.list(others);
    const isOutside = row.group === MAIN;
    const key = isOutside ? "main" : others.length ? "shared" : "own";
    return h(
      "p.where",
      { class: !isOutside && "protected" },
      icon(isOutside ? "home-outline" : "shield-check"),
      h("span", {}, app.t(`where.${key}`, { group: row.group, reason, names })),
    );
  }

  #actions() {
    const { app, subject } = this.props;
    const { domain, row, detail } = subject;
    const { previous } = detail.versions;
    const move = () => app.openMove({ rows: new Map([[domain, row]]) });
    if (row.group === MAIN) {
      return row.can_move && button(app.t("move.into"), move, { class: "filled" });
    }
    const pair = () => app.openDialog("pair", { group: row.group });
    const back = previous && [icon("undo"), app.t("versions.go_back", { version: previous })];
    return [
      this.#command("restart_only", "restart", app.t("restart"), "restarted"),
      button([icon("swap-horizontal"), app.t("move.open")], move, { class: "tonal", key: "move" }),
      !row.is_remote &&
        !detail.options?.is_external &&
        button([icon("server-network"), app.t("pair.open")], pair, { class: "tonal", key: "pair" }),
      back &&
        button(back, () => this.#confirm(!this.#isConfirming), {
          class: "tonal",
          key: "back",
          "aria-expanded": String(this.#isConfirming),
        }),
    ];
  }

  /** @param {boolean} isConfirming */
  #confirm(isConfirming) {
    this.#isConfirming = isConfirming;
    this.update();
  }

  /** Going back undoes more than the code, so it takes a second look. */
  #versionNotices() {
    const { app, subject } = this.props;
    const { ready, previous, is_declined: isDeclined } = subject.detail.versions;
    const [news, action] = isDeclined ? ["declined", "try_again"] : ["ready", "update"];
    return [
      this.#isConfirming &&
        previous &&
        notice(
          "warning",
          app.t("versions.warning", { version: previous }),
          button(app.t("cancel"), () => this.#confirm(false)),
          this.#command("go_back", "undo", app.t("versions.confirm"), "versions.went_back"),
        ),
      ready &&
        notice(
          "info",
          app.t(`versions.${news}`, { version: ready }),
          this.#command("update", "update", app.t(`versions.${action}`), "versions.updated"),
        ),
    ];
  }

  /**
   * @param {string} command
   * @param {string} symbol
   * @param {string} label
   * @param {string} done The key of what to say afterwards.
   */
  #command(command, symbol, label, done) {
    const props = { class: "tonal", key: command, "aria-disabled": String(this.#isBusy) };
    return button([icon(symbol), label], () => this.#run(command, done), props);
  }

  #usage() {
    const { app, subject } = this.props;
    const { row, home } = subject;
    if (row.group === MAIN) return null;
    const [size, load] = usageOf(row, home) ?? [];
    /** @type {["memory" | "cpu", string][]} */
    const tiles = [
      ["memory", size == null ? "–" : app.mib(size)],
      ["cpu", load == null ? "–" : app.formats.percent(load)],
    ];
    return h(
      "div.tiles",
      {},
      tiles.map(([measure, text]) =>
        h(
          "div.tile",
          {},
          h("span.hint", {}, app.t(`columns.${measure}`)),
          h("span.figure", {}, text),
          chart(home.history.get(row.group), measure),
        ),
      ),
    );
  }

  #notices() {
    const { app, subject } = this.props;
    const { domain, row, detail } = subject;
    const href = `/config/integrations/integration/${domain}`;
    const stay = () => app.call("assign", { integration: domain, group: row.group });
    return [
      (row.health === "failed" || row.health === "retrying") &&
        notice("warning", app.t("not_set_up"), h("a.button", { href }, app.t("open_entries"))),
      this.#versionNotices(),
      row.moves_to &&
        notice(
          "info",
          app.t("where.waiting", { place: app.place(row.moves_to) }),
          button(app.t("move.call_off"), () => app.attempt(stay)),
          button(app.t("restart_home"), () => app.attempt(() => app.restartHome())),
        ),
      repairNotices(app, detail.repairs),
    ];
  }

  /**
   * @param {string} command
   * @param {string} done
   */
  async #run(command, done) {
    if (this.#isBusy) return;
    const { app, subject } = this.props;
    this.#isBusy = true;
    this.update();
    if (await app.attempt(() => app.call(command, { integration: subject.domain }))) {
      app.toast(app.t(done, { name: subject.row.name }));
    }
    this.#isBusy = false;
    this.#confirm(false);
  }
}

define("sandbox-integration-header", Header);
