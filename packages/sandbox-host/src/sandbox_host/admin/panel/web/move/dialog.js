/** @import { Home, Move, MoveRequest, Row } from "../types.js" */
import { MAIN } from "../lib/app.js";
import { control, h } from "../lib/dom.js";
import { define } from "../lib/view.js";
import { byGroup } from "../overview/ordering.js";
import { button, field, loading, notice, select } from "../parts/controls.js";
import { Dialog } from "../parts/dialog.js";
import { placeName } from "../parts/status.js";
import { movePreview, Ticks } from "./preview.js";

// No sandbox's name can start with a colon.
const [USUAL, SEPARATE, NEW] = [":usual", ":separate", ":new"];
const TYPING_MS = 400;

/**
 * One preview for any number of moves, which then take at most one restart.
 * @extends {Dialog<MoveRequest>}
 */
class MoveDialog extends Dialog {
  #target = USUAL;
  #name = "";
  #files = "";
  /** @type {Move[]} */
  #moves = [];
  #isLooking = false;
  /** @type {string[]} */
  #errors = [];
  /** @type {Set<string>} */
  #done = new Set();
  #round = 0;
  #ticks = new Ticks({ rows: new Map() }, () => this.update());

  /** @override */
  connectedCallback() {
    super.connectedCallback();
    const { request, home } = this.props;
    this.#ticks = new Ticks(request, () => this.update());
    this.#target = likeliestTarget([...request.rows.values()], home);
    this.#preview();
  }

  disconnectedCallback() {
    this.#round += 1;
  }

  /** @override */
  get hasMoved() {
    return this.#done.size > 0;
  }

  /** @override */
  draw() {
    const { app, request } = this.props;
    const [first] = request.rows.values();
    const title =
      request.rows.size === 1 && first
        ? app.t("move.title_named", { name: first.name })
        : app.t("move.title");
    return this.frame(title, [this.#choices(), this.#previews()], this.#footer());
  }

  #choices() {
    const { app, home, request } = this.props;
    const rows = [...request.rows.values()];
    const groups = new Set([...home.integrations.values(), ...rows].map((row) => row.group));
    groups.delete(MAIN);
    for (const group of home.machines.keys()) groups.add(group);
    /** @type {[string, string][]} */
    const targets = [
      [USUAL, app.t("move.usual")],
      [SEPARATE, app.t("move.separate", { count: rows.length })],
      [MAIN, app.t("move.main")],
      [NEW, app.t("move.new")],
    ];
    for (const group of [...groups].sort()) targets.push([group, placeName(app, home, group)]);
    /** @param {(text: string) => void} store */
    const typed = (store) => (/** @type {Event} */ event) => {
      store(control(event).value);
      this.#preview(TYPING_MS);
    };
    const name = h("input", { ".value": this.#name, oninput: typed((it) => (this.#name = it)) });
    const files = h("textarea", { rows: 2, oninput: typed((it) => (this.#files = it)) });
    return [
      select(app.t("move.to"), targets, this.#target, (target) => {
        this.#target = target;
        this.#preview();
      }),
      this.#target === NEW && field(app.t("move.name"), name),
      this.#target === MAIN
        ? notice("warning", app.t("move.main_warning"))
        : h("p.hint", {}, app.t("move.keeps")),
      rows.length === 1 &&
        h(
          "details",
          {},
          h("summary", {}, app.t("move.files")),
          field(app.t("move.files_label"), files, app.t("move.files_hint")),
        ),
    ];
  }

  #previews() {
    const { app, request } = this.props;
    const rank = (/** @type {Move} */ move) => Number(!this.#ticks.isProposed(move));
    const items = this.#moves
      .filter((move) => !this.#done.has(move.integration))
      .sort((a, b) => rank(a) - rank(b))
      .map((move) => {
        const row = request.rows.get(move.integration);
        return row && movePreview(app, move, row, this.#ticks);
      });
    return h("ul.moves", {}, items);
  }

  #footer() {
    const { app } = this;
    const chosen = this.#chosen();
    const disabled = this.isBusy || this.#isLooking || !chosen.length;
    const needsRestart = chosen.some((move) => move.restart_required);
    const go = app.t(needsRestart ? "move.go_restart" : "move.go");
    const note = app.t(needsRestart ? "move.restart" : "move.no_restart", { count: chosen.length });
    return [
      this.#errors.map((error) => notice("error", error)),
      this.#progress() ?? h("p.hint", { role: "status" }, !disabled && note),
      h(
        "div.actions",
        {},
        needsRestart && button(app.t("move.later"), () => this.#move(false), { disabled }),
        button(go, () => this.#move(needsRestart), { class: "filled", key: "go", disabled }),
      ),
    ];
  }

  #progress() {
    const { app, request } = this.props;
    if (this.#isLooking) {
      return loading(app.t("move.looking", { done: this.#moves.length, all: request.rows.size }));
    }
    const done = this.#done.size;
    const all = done + this.#chosen().length;
    return this.isBusy ? loading(app.t("move.busy", { done, all })) : null;
  }

  #chosen() {
    const open = this.#moves.filter((move) => !this.#done.has(move.integration));
    return open.filter((move) => this.#ticks.ofMove(move).isOn);
  }

  #byName() {
    const { app, request } = this.props;
    const { compare } = new Intl.Collator(app.hass.language, { numeric: true });
    return [...request.rows].sort(([, a], [, b]) => compare(a.name, b.name)).map(([each]) => each);
  }

  #extraFiles() {
    return this.#files.split("\n").flatMap((line) => line.trim() || []);
  }

  /** Ask what the moves would do, unless the user goes on changing them. */
  async #preview(delay = 0) {
    const round = ++this.#round;
    const target = this.#target;
    const group = target === NEW ? this.#name.trim() : target;
    this.#moves = [];
    this.#isLooking = Boolean(group);
    this.#errors = [];
    this.update();
    await new Promise((resolve) => setTimeout(resolve, delay));
    if (!group || round !== this.#round) return;
    const fields = {
      integrations: this.#byName(),
      files: this.#extraFiles(),
      ...(target === USUAL || target === SEPARATE ? { separate: target === SEPARATE } : { group }),
    };
    try {
      for (const only of fields.integrations) {
        /** @type {{moves: Move[]}} */
        const { moves } = await this.app.call("preview_move", { ...fields, only });
        if (round !== this.#round) return;
        this.#moves.push(...moves);
        this.update();
      }
    } catch (error) {
      if (round !== this.#round) return;
      [this.#moves, this.#errors] = [[], [this.app.words.error(error)]];
    }
    this.#isLooking = false;
    this.update();
  }

  /** @param {boolean} mayRestart */
  async #move(mayRestart) {
    const { app } = this;
    const fail = (/** @type {unknown} */ error) => this.#errors.push(app.words.error(error));
    [this.isBusy, this.#errors] = [true, []];
    this.update();
    const chosen = this.#chosen();
    for (const move of chosen) await this.#moveOne(move).catch(fail);
    // After a failure the user should see that first, and may want to try again.
    if (mayRestart && !this.#errors.length) await app.restartHome().catch(fail);
    this.isBusy = false;
    this.update();
    if (this.#errors.length) return;
    if (!chosen.some((move) => move.restart_required)) {
      app.toast(app.t("move.done", { count: chosen.length }));
    }
    this.close();
  }

  /** @param {Move} move */
  async #moveOne(move) {
    const { integration, group } = move;
    await this.app.call("assign", { integration, group, files: this.#extraFiles() });
    const allow = (move.needs ?? [])
      .filter((each) => this.#ticks.ofPermission(move, each).isOn)
      .map(({ kind, value }) => ({ kind, value }));
    const frontend = (move.frontend && this.#ticks.ofFrontend(move).isOn) || undefined;
    if (allow.length || frontend) await this.app.call("answer", { integration, allow, frontend });
    this.#done.add(integration);
    this.update();
  }
}

/**
 * Guess where the user wants these to go: apart if they share, and out if they do not.
 * @param {Row[]} rows
 * @param {Home} home
 */
function likeliestTarget(rows, home) {
  if (rows.some((row) => row.group === MAIN)) return USUAL;
  const groups = byGroup(home);
  return rows.every((row) => groups.get(row.group)?.[1]) ? SEPARATE : MAIN;
}

define("sandbox-move-dialog", MoveDialog);
