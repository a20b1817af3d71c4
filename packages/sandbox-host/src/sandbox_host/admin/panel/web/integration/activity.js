/** @import { App } from "../lib/app.js" */
/** @import { Tag } from "../lib/dom.js" */
/** @import { Deed, LogLine, Subject } from "../types.js" */
import { h, keep } from "../lib/dom.js";
import { card, empty, icon, lineText } from "../parts/controls.js";

/** @type {Record<string, string>} */
const SYMBOLS = {
  called: "play-circle-outline",
  refused: "cancel",
  fired: "bullhorn-outline",
  published: "upload-network-outline",
};
/** @type {[number, string][]} */
const LEVELS = [
  [40, "error"],
  [30, "warning"],
  [20, "info"],
];

/**
 * What an integration has done in the home, and its log. The newest comes first.
 * @param {App} app
 * @param {Subject} subject
 */
export function activity(app, { domain, detail: { deeds = [], log = [] } }) {
  const href = `/config/logs?filter=${encodeURIComponent(domain)}`;
  return [
    card(
      app.t("activity.deeds"),
      deeds.length
        ? newestFirst(app, "activity.deeds", deeds, deed)
        : empty("sleep", app.t("activity.no_deeds")),
    ),
    card(
      app.t("activity.log"),
      log.length
        ? newestFirst(app, "activity.log", log, logLine)
        : empty("text-box-outline", app.t("activity.no_log")),
      h("div.actions", {}, h("a.button", { href }, app.t("activity.full_log"))),
    ),
  ];
}

/**
 * @template {{id: number}} T
 * @param {App} app
 * @param {string} title
 * @param {T[]} items
 * @param {(app: App, item: T) => Tag} draw
 */
function newestFirst(app, title, items, draw) {
  const lines = items.map((each) => keep(each.id, [app, each], () => draw(app, each)));
  return h("ul.scrolls", { tabindex: 0, "aria-label": app.t(title) }, lines.reverse());
}

/**
 * @param {App} app
 * @param {Deed} deed
 */
function deed(app, { time, kind, name, entities, more_entities: count }) {
  const names = entities.map((each) => app.hass.states[each]?.attributes.friendly_name ?? each);
  if (count) names.push(app.t("activity.more", { count }));
  return h(
    "li.line",
    {},
    icon(SYMBOLS[kind] ?? "circle-small"),
    lineText(app.t(`activity.${kind}`, { name }), app.formats.list(names.map(String))),
    moment(app, time),
  );
}

/**
 * @param {App} app
 * @param {LogLine} line
 */
function logLine(app, { time, level, logger, text }) {
  const tone = LEVELS.find(([least]) => level >= least)?.[1] ?? "debug";
  return h(
    "li.log-line",
    {},
    h(
      "div.marks",
      {},
      h(`span.chip.${tone}`, {}, app.t(`activity.levels.${tone}`)),
      moment(app, time),
      h("span.hint", {}, logger),
    ),
    h("pre", {}, text),
  );
}

/**
 * @param {App} app
 * @param {number} seconds
 */
function moment(app, seconds) {
  const time = new Date(seconds * 1000);
  return h("time.hint", { datetime: time.toISOString() }, app.formats.moment(time));
}
