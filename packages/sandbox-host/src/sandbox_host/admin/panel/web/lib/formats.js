/** @import { Hass } from "../types.js" */

// The choices in a user's profile, each with a locale that writes numbers that way.
/** @type {Record<string, string>} */
const NUMBER_LOCALES = {
  comma_decimal: "en-US",
  decimal_comma: "de",
  space_comma: "fr",
  quote_decimal: "de-CH",
  none: "en-US",
};

/** Writes numbers and times as the user's profile asks. */
export class Formats {
  #whole;
  #percent;
  #time;
  #dateTime;
  #date;
  #list;

  /** @param {Hass} hass */
  constructor({ locale, config }) {
    const { language, number_format: numbers, time_format: times } = locale;
    const numberLocale = numbers === "system" ? undefined : (NUMBER_LOCALES[numbers] ?? language);
    const grouping = numbers === "none" ? { useGrouping: false } : {};
    this.#whole = new Intl.NumberFormat(numberLocale, { maximumFractionDigits: 0, ...grouping });
    this.#percent = new Intl.NumberFormat(numberLocale, {
      style: "percent",
      minimumFractionDigits: 1,
      ...grouping,
    });

    const system = new Intl.DateTimeFormat(undefined, { hour: "numeric" }).resolvedOptions();
    /** @type {Record<string, Intl.DateTimeFormatOptions["hourCycle"]>} */
    const cycles = { 12: "h12", 24: "h23", system: system.hourCycle };
    const timeZone = locale.time_zone === "server" ? config.time_zone : undefined;
    /** @type {Intl.DateTimeFormatOptions} */
    const clock = { timeZone, hourCycle: cycles[times], timeStyle: "medium" };
    this.#time = new Intl.DateTimeFormat(language, clock);
    this.#dateTime = new Intl.DateTimeFormat(language, { ...clock, dateStyle: "medium" });
    this.#date = new Intl.DateTimeFormat(language, { timeZone });
    this.#list = new Intl.ListFormat(language);
  }

  /** @param {number} value */
  number(value) {
    return this.#whole.format(value);
  }

  /** @param {number} value From 0 to 100. */
  percent(value) {
    return this.#percent.format(value / 100);
  }

  /**
   * Return a time, with its date unless that is today's.
   * @param {Date} time
   */
  moment(time) {
    const isToday = this.#date.format(time) === this.#date.format(new Date());
    return (isToday ? this.#time : this.#dateTime).format(time);
  }

  /** @param {string[]} items */
  list(items) {
    return this.#list.format(items);
  }
}
