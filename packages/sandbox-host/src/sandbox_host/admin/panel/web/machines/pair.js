/** @import { Machine, Pairing } from "../types.js" */
import { copy } from "../lib/clipboard.js";
import { control, h } from "../lib/dom.js";
import { define } from "../lib/view.js";
import { byGroup } from "../overview/ordering.js";
import { button, field, icon, loading, notice, select } from "../parts/controls.js";
import { Dialog } from "../parts/dialog.js";
import { machineStatus } from "./list.js";

/** @typedef {{group?: string}} Request Without a sandbox, the user names one. */
/** @typedef {"python" | "docker"} Way */

/** @type {Way[]} */
const WAYS = ["python", "docker"];

/**
 * Shows the command that pairs a machine with a sandbox, until a machine has run it.
 * @extends {Dialog<Request>}
 */
class PairDialog extends Dialog {
  #name = "";
  /** @type {Pairing | undefined} */
  #pairing;
  /** @type {string | null | undefined} */
  #pairedBefore;
  #url = "";
  /** @type {Way} */
  #way = "python";
  #copying = "";
  #error = "";
  #isAsking = false;
  #isExpired = false;
  #timer = 0;

  /** @override */
  connectedCallback() {
    super.connectedCallback();
    this.#name = this.props.request.group ?? "";
    if (this.#name) this.#ask();
    this.app.hass.connection.addEventListener("ready", this.#check);
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
    this.app.hass.connection.removeEventListener("ready", this.#check);
  }

  /** A restart of Home Assistant voids the code, but a lost connection alone does not. */
  #check = async () => {
    const pairing = this.#pairing;
    if (!pairing) return;
    /** @type {Promise<{is_open: boolean}>} */
    const answer = this.app.call("check_code", { code: pairing.code });
    const isOpen = await answer.then(
      ({ is_open }) => is_open,
      // Sandbox has yet to add its commands, so Home Assistant is starting.
      (error) => error?.code !== "unknown_command",
    );
    if (!isOpen && pairing === this.#pairing) this.#expire();
  };

  #expire() {
    clearTimeout(this.#timer);
    this.#isExpired = true;
    this.update();
  }

  /** @override */
  draw() {
    const { app, home, request } = this.props;
    const pairing = this.#pairing;
    const group = pairing?.group ?? request.group;
    const title = group ? app.t("pair.title", { group }) : app.t("machines.add");
    const machine = pairing && home.machines.get(pairing.group);
    if (pairing && machine?.paired_at && machine.paired_at !== this.#pairedBefore) {
      const done = button(app.t("pair.done"), () => this.close(), { class: "filled", key: "go" });
      return this.frame(title, this.#success(pairing.group, machine), [
        h("div", { role: "status" }, h("p", {}, machineStatus(app, machine))),
        h("div.actions", {}, done),
      ]);
    }
    if (pairing && !this.#isExpired) {
      return this.frame(title, this.#command(pairing), this.#waiting(pairing));
    }
    const go = button(app.t(group ? "pair.renew" : "pair.show"), () => this.#ask(), {
      class: "filled",
      key: "go",
      "aria-disabled": String(this.#isAsking),
    });
    return this.frame(title, group ? this.#consequences(group) : this.#naming(), [
      this.#error && notice("error", this.#error),
      h(
        "div",
        { role: "status" },
        this.#isAsking ? loading(app.t("loading")) : pairing && h("p", {}, app.t("pair.expired")),
      ),
      h("div.actions", {}, go),
    ]);
  }

  #naming() {
    const { app } = this;
    const input = h("input", {
      autofocus: true,
      autocapitalize: "none",
      ".value": this.#name,
      oninput: (/** @type {Event} */ event) => {
        this.#name = control(event).value;
      },
    });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#ask();
    };
    return [
      h("p", {}, app.t("machines.none")),
      h("form", { onsubmit }, field(app.t("move.name"), input, app.t("pair.name_hint"))),
    ];
  }

  /** @param {string} group */
  #consequences(group) {
    const { app, home } = this.props;
    const names = (byGroup(home).get(group) ?? []).map(([, row]) => row.name);
    const machine = home.machines.get(group);
    return [
      names.length > 0 && h("p", {}, app.t("pair.moves", { names: app.formats.list(names) })),
      machine?.paired_at && notice("info", app.t("pair.replaces")),
    ];
  }

  /** @param {Pairing} pairing */
  #command({ group, commands, install, python }) {
    const { app } = this;
    const chosen = commands.find((each) => each.url === this.#url) ?? commands[0];
    /** @param {(value: string) => void} store */
    const choose = (store) => (/** @type {string} */ value) => {
      store(value);
      this.#copying = "";
      this.update();
    };
    const ways = select(
      app.t("pair.way"),
      WAYS.map((each) => [each, app.t(`pair.ways.${each}`)]),
      this.#way,
      choose((way) => (this.#way = /** @type {Way} */ (way))),
    );
    const urls = select(
      app.t("pair.url"),
      commands.map(({ url }) => [url, url]),
      chosen?.url ?? "",
      choose((url) => (this.#url = url)),
    );
    return [
      this.#consequences(group),
      h("div.fields", {}, ways, commands.length > 1 && urls),
      h("p", {}, app.t(`pair.run.${this.#way}`)),
      h("pre.command", { dir: "ltr", translate: "no" }, chosen?.[this.#way]),
      h("p.hint", { key: "copying", role: "status" }, this.#copying && app.t(this.#copying)),
      this.#way === "python" &&
        h(
          "details",
          {},
          h("summary", {}, app.t("pair.install")),
          h("p", {}, app.t("pair.install_hint", { python })),
          h("pre.command", { dir: "ltr", translate: "no" }, install),
        ),
      h("p.hint", {}, app.t("pair.trust")),
    ];
  }

  /** @param {Pairing} pairing */
  #waiting({ expires }) {
    const { app } = this;
    const time = app.formats.moment(new Date(expires));
    const label = [icon("content-copy"), app.t("pair.copy")];
    return [
      h(
        "div",
        { role: "status" },
        h("p.empty", {}, h("span.spinner"), app.t("pair.waiting", { time })),
      ),
      h(
        "div.actions",
        {},
        button(label, () => this.#copy(), { class: "filled", key: "go" }),
      ),
    ];
  }

  /**
   * @param {string} group
   * @param {Machine} machine
   */
  #success(group, { name, status }) {
    const { app, home } = this.props;
    const key = status === "connected" ? "pair.success" : "pair.preparing";
    return [
      h("p.paired", {}, icon("check-circle"), app.t(key, { group, name })),
      !byGroup(home).has(group) && h("p", {}, app.t("pair.next")),
      h("p.hint", {}, app.t("pair.keep_running")),
    ];
  }

  async #copy() {
    const command = this.querySelector(".command");
    if (!command) return;
    // Safari copies only while something is selected, and a user can then do it by hand.
    getSelection()?.selectAllChildren(command);
    this.#copying = await copy(command.textContent ?? "").then(
      () => "pair.copied",
      () => "pair.not_copied",
    );
    this.update();
  }

  async #ask() {
    if (this.#isAsking) return;
    const { app } = this;
    [this.#isAsking, this.#error] = [true, ""];
    this.update();
    try {
      /** @type {Pairing} */
      const pairing = await app.call("pair", { group: this.#name, url: location.origin });
      [this.#pairing, this.#isExpired, this.#copying] = [pairing, false, ""];
      this.#pairedBefore = this.props.home.machines.get(pairing.group)?.paired_at;
      // The browser's clock may differ from Home Assistant's.
      this.#timer = setTimeout(() => this.#expire(), 1000 * pairing.seconds);
    } catch (error) {
      this.#error = app.words.error(error);
    }
    this.#isAsking = false;
    this.update();
  }
}

define("sandbox-pair-dialog", PairDialog);
