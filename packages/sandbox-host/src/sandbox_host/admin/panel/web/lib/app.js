/** @import { Hass, MoveRequest } from "../types.js" */
/** @import { Values, Words } from "./words.js" */

/**
 * @typedef {HTMLElement & {
 *   hass: Hass,
 *   showError(message: string): void,
 *   openDialog(name: string, request: object): void,
 * }} Root
 */

/** The name of the place that is no sandbox. */
export const MAIN = "main";

const CONNECTION_LOST = 3;

/** What every part of the page may use. There is a new one for each change of locale. */
export class App {
  #root;

  /**
   * @param {Root} root
   * @param {Words} words
   */
  constructor(root, words) {
    this.#root = root;
    this.words = words;
    this.formats = words.formats;
  }

  get hass() {
    return this.#root.hass;
  }

  /**
   * @param {string} key
   * @param {Values} [values]
   */
  t(key, values) {
    return this.words.text(key, values);
  }

  /** @param {number} size */
  mib(size) {
    return this.t("units.mib", { size });
  }

  /** @param {string} group */
  place(group) {
    return group === MAIN ? this.t("place.main") : this.t("place.named", { group });
  }

  /**
   * Send one of Sandbox's commands.
   * @template T
   * @param {string} name
   * @param {object} fields
   * @returns {Promise<T>}
   */
  call(name, fields) {
    return this.hass.callWS({ type: `sandbox/${name}`, ...fields });
  }

  /**
   * Do something for the user, say so if it fails, and return whether it worked.
   * @param {() => Promise<unknown>} work
   */
  async attempt(work) {
    this.#root.showError("");
    try {
      await work();
      return true;
    } catch (error) {
      this.#root.showError(this.words.error(error));
      return false;
    }
  }

  async restartHome() {
    const restart = { type: "call_service", domain: "homeassistant", service: "restart" };
    await this.hass.callWS(restart).catch((/** @type {{error?: {code: number}}} */ failure) => {
      // Home Assistant may hang up before it has answered.
      if (failure.error?.code !== CONNECTION_LOST) throw failure;
    });
    this.toast(this.t("restarting_home"));
  }

  /** @param {MoveRequest} request */
  openMove(request) {
    this.openDialog("move", request);
  }

  /**
   * @param {string} name The element is `sandbox-NAME-dialog`.
   * @param {object} request
   */
  openDialog(name, request) {
    this.#root.openDialog(name, request);
  }

  /** @param {string} message */
  toast(message) {
    this.fire("hass-notification", { message });
  }

  /**
   * Tell Home Assistant's frontend to do something.
   * @param {string} type
   * @param {object} [detail]
   */
  fire(type, detail = {}) {
    this.#root.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }
}
