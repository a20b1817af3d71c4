/** @import { App } from "../lib/app.js" */
/** @import { Crash, Subject } from "../types.js" */
import { copy } from "../lib/clipboard.js";
import { h } from "../lib/dom.js";
import { button, card, empty, icon } from "../parts/controls.js";
import { nameOf } from "./names.js";

/**
 * What to do next, by the start of a cause's key. For all others, it is to report it.
 * @type {[string, string][]}
 */
const ADVICE = [
  ["crash.over_", "limit"],
  ["crash.disk_full", "disk"],
  ["crash.no_folders", "disk"],
  ["crash.killed", "killed"],
  ["crash.told_to_end", "killed"],
];

/**
 * @param {App} app
 * @param {Subject} subject
 */
export function crashes(app, subject) {
  const items = subject.detail.crashes.map((each) => crash(app, subject, each));
  return card(
    app.t("tabs.crashes"),
    items.length ? h("ul", {}, items) : empty("check-circle-outline", app.t("crashes.none")),
  );
}

/**
 * @param {App} app
 * @param {Subject} subject
 * @param {Crash} crash
 */
function crash(app, { home }, { time, cause, culprit, stack, report }) {
  const when = new Date(time * 1000);
  const advice = ADVICE.find(([start]) => cause.key.startsWith(start))?.[1] ?? "report";
  const blame = culprit && app.t("crashes.culprit", { name: nameOf(home, culprit) });
  const copyReport = () =>
    copy(report).then(
      () => app.toast(app.t("crashes.copied")),
      () => app.toast(app.t("crashes.not_copied")),
    );
  return h(
    "li.crash",
    { key: time },
    icon("alert-circle"),
    h(
      "div.line-text",
      {},
      h("time.hint", { datetime: when.toISOString() }, app.formats.moment(when)),
      h("strong", {}, app.words.phrase(cause)),
      h("p", {}, [blame, app.t(`crashes.advice.${advice}`)].filter(Boolean).join(" ")),
      h(
        "div.actions",
        {},
        button([icon("content-copy"), app.t("crashes.copy")], copyReport, { class: "tonal" }),
        h("span.hint", {}, app.t("crashes.no_secrets")),
      ),
      stack && disclosure(app.t("crashes.stack"), stack),
      disclosure(app.t("crashes.report"), report),
    ),
  );
}

/**
 * @param {string} title
 * @param {string} text
 */
function disclosure(title, text) {
  return h("details", { key: title }, h("summary", {}, title), h("pre", {}, text));
}
