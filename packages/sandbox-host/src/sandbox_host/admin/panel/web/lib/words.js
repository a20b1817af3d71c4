/** @import { CommandError, Hass, Phrase, Repair } from "../types.js" */
import { Formats } from "./formats.js";

/** @typedef {Record<string, string | number>} Values */

const CATEGORIES = ["config_panel", "exceptions", "issues"];
// In a phrase these placeholders are quantities. Others, such as a port, are names.
const QUANTITIES = new Set(["used", "limit", "seconds", "old", "new"]);

/** Sandbox's translations. Home Assistant fills in English where a language has none. */
export class Words {
  #texts;
  #plurals;

  /** @param {Hass} hass */
  static async load(hass) {
    /** @type {{resources: Record<string, string>}[]} */
    const parts = await Promise.all(
      CATEGORIES.map((category) =>
        hass.callWS({
          type: "frontend/get_translations",
          language: hass.language,
          integration: ["sandbox"],
          category,
        }),
      ),
    );
    return new Words(hass, new Map(parts.flatMap((each) => Object.entries(each.resources))));
  }

  /**
   * @param {Hass} hass
   * @param {Map<string, string>} texts
   */
  constructor(hass, texts) {
    this.#texts = texts;
    this.#plurals = new Intl.PluralRules(hass.language);
    this.formats = new Formats(hass);
  }

  /**
   * Return one of the panel's texts. With a `count`, the key leads to its plural forms.
   * @param {string} key
   * @param {Values} values
   */
  text(key, values = {}) {
    const { count } = values;
    const forms = typeof count === "number" ? [`.${this.#plurals.select(count)}`, ".other"] : [""];
    const found = forms.map((form) => this.#find(`config_panel.ui.${key}${form}`, values));
    return found.find(Boolean) ?? key;
  }

  /**
   * Return a text that the server has chosen, as the start of a sentence.
   * @param {Phrase} phrase
   */
  phrase({ key, placeholders }) {
    const values = Object.entries(placeholders).map(([name, value]) => [
      name,
      QUANTITIES.has(name) && /^\d+$/.test(value) ? Number(value) : value,
    ]);
    const text = this.#find(`config_panel.${key}`, Object.fromEntries(values)) ?? key;
    // A name keeps its case.
    const startsWithName = this.#texts.get(`component.sandbox.config_panel.${key}`)?.[0] === "{";
    return startsWithName ? text : text.charAt(0).toUpperCase() + text.slice(1);
  }

  /** @param {Repair} repair */
  repair({ key, placeholders }) {
    // Some placeholders are Markdown code spans.
    const title = this.#find(`issues.${key}.title`, placeholders)?.replaceAll("`", "");
    return title ?? this.text("repairs.other");
  }

  /**
   * Say why a command has failed.
   * @param {unknown} failure
   */
  error(failure) {
    const error = /** @type {CommandError} */ (failure ?? {});
    const key = `exceptions.${error.translation_key}.message`;
    const own = error.translation_domain === "sandbox";
    const known = own && this.#find(key, error.translation_placeholders ?? {});
    return known || error.message || this.text("errors.connection");
  }

  /**
   * @param {string} key
   * @param {Values} values
   */
  #find(key, values) {
    return this.#texts.get(`component.sandbox.${key}`)?.replace(/\{(\w+)\}/g, (whole, name) => {
      const value = values[name] ?? whole;
      return typeof value === "number" ? this.formats.number(value) : value;
    });
  }
}
