/** @import { Point } from "../types.js" */
import { h } from "../lib/dom.js";

// A chart is at least this high, so that an idle sandbox does not look busy.
const MEASURES = {
  memory: { column: 1, least: 16 },
  cpu: { column: 2, least: 5 },
};

/**
 * A small chart of recent use, from zero. The number beside it serves a screen reader.
 * @param {Point[] | undefined} points
 * @param {keyof typeof MEASURES} measure
 */
export function chart(points, measure) {
  const { column, least } = MEASURES[measure];
  const known = (points ?? []).flatMap((point) => {
    const value = point[column];
    return value == null ? [] : [{ time: point[0], value }];
  });
  const start = known[0]?.time ?? 0;
  const span = (known.at(-1)?.time ?? 0) - start;
  const top = 1.15 * Math.max(least, ...known.map((each) => each.value));
  const line = known
    .map(({ time, value }) => [(100 * (time - start)) / span, 29 - (28 * value) / top])
    .map((place) => place.map((each) => each.toFixed(1)).join(" "))
    .join(" L");
  return h(
    `svg.chart.${measure}`,
    { viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" },
    span > 0 && [h("path.area", { d: `M0 30 L${line} L100 30` }), h("path", { d: `M${line}` })],
  );
}
