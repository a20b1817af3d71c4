/** What the dialog says about one integration's move. */

/** @import { App } from "../lib/app.js" */
/** @import { Move, MoveRequest, Permission, Row } from "../types.js" */
import { h } from "../lib/dom.js";
import { avatar } from "../parts/avatar.js";
import { checkbox, icon, lineText } from "../parts/controls.js";

// As many as a reader takes in.
const MOST_FILES = 20;

/** The user's ticks, where they differ from what was proposed. */
export class Ticks {
  /** @type {Map<string, boolean>} */
  #ticks = new Map();
  #request;
  #onChange;

  /**
   * @param {MoveRequest} request
   * @param {() => void} onChange
   */
  constructor(request, onChange) {
    this.#request = request;
    this.#onChange = onChange;
  }

  /**
   * A move to where it is does nothing, unless it brings files or calls another off.
   * @param {Move} move
   */
  isPossible({ integration, group, error, restart_required: needsRestart }) {
    const row = this.#request.rows.get(integration);
    return !error && (group !== row?.group || Boolean(needsRestart || row.moves_to));
  }

  /**
   * The panel itself proposes only what loses nothing by moving.
   * @param {Move} move
   */
  isProposed(move) {
    return (
      this.isPossible(move) && !(this.#request.isProposal && (move.advice || move.lacks?.length))
    );
  }

  /** @param {Move} move */
  ofMove(move) {
    const tick = this.#tick(move.integration, this.isProposed(move));
    return { ...tick, isOn: tick.isOn && this.isPossible(move) };
  }

  /**
   * What it needs starts ticked, unless it comes with a warning.
   * @param {Move} move
   * @param {Permission} permission
   */
  ofPermission(move, permission) {
    return this.#tick(
      `${move.integration} ${permission.kind} ${permission.value}`,
      !permission.warning,
    );
  }

  /** @param {Move} move */
  ofFrontend(move) {
    return this.#tick(`${move.integration} frontend`, false);
  }

  /**
   * @param {string} key
   * @param {boolean} proposed
   */
  #tick(key, proposed) {
    const set = (/** @type {boolean} */ isOn) => {
      this.#ticks.set(key, isOn);
      this.#onChange();
    };
    return { isOn: this.#ticks.get(key) ?? proposed, set };
  }
}

/**
 * @param {App} app
 * @param {Move} move
 * @param {Row} row
 * @param {Ticks} ticks
 */
export function movePreview(app, move, row, ticks) {
  const { isOn, set } = ticks.ofMove(move);
  const where = isOn
    ? app.t("move.to_place", { place: app.place(move.group) })
    : app.t("move.stays");
  return h(
    "li.move",
    { key: move.integration },
    h(
      "label.line",
      {},
      checkbox(isOn, set, { disabled: !ticks.isPossible(move) }),
      avatar(app, move.integration, row),
      lineText(row.name, where),
    ),
    h(
      "div.move-details",
      {},
      move.error && remark("error", app.words.phrase(move.error)),
      move.advice && remark("warning", app.words.phrase(move.advice)),
      move.lacks?.map((each) => remark("warning", app.words.phrase(each))),
      isOn && [consequences(app, move), permissions(app, move, ticks), given(app, move)],
    ),
  );
}

/**
 * @param {App} app
 * @param {Move} move
 */
function consequences(app, { notes = [], along = [], left = [] }) {
  const files = left.slice(0, MOST_FILES).join(", ");
  return [
    notes.map((each) => remark("info", app.words.phrase(each))),
    along.length > 0 && remark("info", app.t("move.along", { names: app.formats.list(along) })),
    files && remark("warning", app.t("move.left", { files })),
  ];
}

/**
 * @param {App} app
 * @param {Move} move
 * @param {Ticks} ticks
 */
function permissions(app, move, ticks) {
  const lines = (move.needs ?? []).map((each) => {
    const hint = each.warning ? app.words.phrase(each.warning) : "";
    return choice(app.words.phrase(each.name), hint, ticks.ofPermission(move, each));
  });
  if (move.frontend) {
    const [name, hint] = [app.t("permissions.frontend"), app.t("permissions.frontend_hint")];
    lines.push(choice(name, hint, ticks.ofFrontend(move)));
  }
  return lines.length > 0 && h("fieldset", {}, h("legend.hint", {}, app.t("move.allow")), lines);
}

/**
 * What it watches already, and may go on watching.
 * @param {App} app
 * @param {Move} move
 */
function given(app, { watching = [] }) {
  const items = watching.map((each) => h("li", {}, app.words.phrase(each.name)));
  const title = app.t("move.given", { count: items.length });
  return items.length > 0 && h("details", {}, h("summary", {}, title), h("ul", {}, items));
}

/**
 * @param {string} name
 * @param {string} hint
 * @param {{isOn: boolean, set: (isOn: boolean) => void}} tick
 */
function choice(name, hint, { isOn, set }) {
  return h("label.choice", {}, checkbox(isOn, set), lineText(name, hint));
}

/**
 * @param {"info" | "warning" | "error"} tone
 * @param {string} text
 */
function remark(tone, text) {
  const symbol = tone === "info" ? "information-outline" : "alert-outline";
  return h(`p.remark.${tone}`, {}, icon(symbol), h("span", {}, text));
}
