/** @import { App } from "./app.js" */
/** @import { Child } from "./dom.js" */
import { render } from "./dom.js";

// Far longer than a change takes to come back in a subscription.
const ECHO_MS = 2000;

/**
 * An element that draws itself from its `props` and its own fields.
 * @template {{app: App}} P
 */
export class View extends HTMLElement {
  /** @type {P | undefined} */
  #props;
  #isDue = false;
  /** @type {Map<string, {value: boolean}>} */
  #pending = new Map();

  get props() {
    return /** @type {P} */ (this.#props);
  }

  set props(props) {
    this.#props = props;
    this.update();
  }

  get app() {
    return this.props.app;
  }

  /** Draw again, once, after all that is changing now. */
  update() {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      render(this, this.draw());
    });
  }

  /** @returns {Child} */
  draw() {
    return null;
  }

  /**
   * Return what a switch shows: the user's wish while that is on its way.
   * @param {string} key
   * @param {boolean} actual
   */
  shown(key, actual) {
    return this.#pending.get(key)?.value ?? actual;
  }

  /**
   * Run the command behind a switch. If it fails, the switch goes back.
   * @param {string} key
   * @param {boolean} value
   * @param {() => Promise<unknown>} command
   */
  async flip(key, value, command) {
    const wish = { value };
    this.#pending.set(key, wish);
    this.update();
    const isDone = await this.app.attempt(command);
    setTimeout(
      () => {
        if (this.#pending.get(key) === wish) this.#pending.delete(key);
        this.update();
      },
      isDone ? ECHO_MS : 0,
    );
  }
}

/**
 * Define an element, unless a page that outlived an update of Sandbox has it already.
 * @param {string} name
 * @param {CustomElementConstructor} element
 */
export function define(name, element) {
  if (!customElements.get(name)) customElements.define(name, element);
}
